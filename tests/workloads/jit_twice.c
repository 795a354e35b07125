// Runs generated code at one address, first under the name "first" and then as "second", for the
// same time each, and tells profilers so in a perf map. Prints the map's path.
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define CODE_SIZE 256

// Refers to nothing outside itself, so that a copy runs anywhere.
__attribute__((noinline, no_stack_protector)) static void count(void) {
    for (volatile int i = 0; i < 200000; i++)
        continue;
}

static void run_as(const char *name, char *code, FILE *map) {
    memcpy(code, (const void *)count, CODE_SIZE);
    __builtin___clear_cache(code, code + CODE_SIZE);
    fprintf(map, "%jx %x %s\n", (uintmax_t)(uintptr_t)code, CODE_SIZE, name);
    fflush(map);
    for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
        ((void (*)(void))code)();
}

int main(void) {
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    char *code = mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!map || code == MAP_FAILED)
        return 1;
    run_as("first", code, map);
    run_as("second", code, map);
    puts(path);
    return fclose(map);
}
