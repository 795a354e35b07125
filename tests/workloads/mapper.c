// Maps a file as code, or else some memory as a JIT runtime does, says "ready", and exits once
// there is a file named `go`.
//   usage: mapper [FILE]
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int fd = argc > 1 ? open(argv[1], O_RDONLY) : -1;
    int flags = MAP_PRIVATE | (argc > 1 ? 0 : MAP_ANONYMOUS);
    if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, flags, fd, 0) == MAP_FAILED)
        return 1;
    puts("ready");
    fflush(stdout);
    while (access("go", F_OK) != 0)
        usleep(10000);
    return 0;
}
