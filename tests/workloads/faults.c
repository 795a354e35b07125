// Takes exactly 1,000 page faults in `touch`, along known paths:
//   main;front;parse 200   main;front;render 150   main;front 150   main;back 430   main;rare 70
#include <sys/mman.h>
#include <unistd.h>

#define PAGES 1000

static char *next_page;
static long page_size;

__attribute__((noinline)) static void step(void) {
    next_page += page_size;
}

// It calls another function, so that it has a frame of its own.
__attribute__((noinline)) void touch(int pages) {
    for (; pages; pages--) {
        *(volatile char *)next_page = 1;
        step();
    }
}

__attribute__((noinline)) void parse(void) {
    touch(200);
}

__attribute__((noinline)) void render(void) {
    touch(150);
}

__attribute__((noinline)) void front(void) {
    parse();
    render();
    touch(150);
}

__attribute__((noinline)) void back(void) {
    touch(430);
}

__attribute__((noinline)) void rare(void) {
    touch(70);
}

int main(void) {
    page_size = sysconf(_SC_PAGESIZE);
    size_t size = PAGES * (size_t)page_size;
    next_page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (next_page == MAP_FAILED)
        return 1;
    madvise(next_page, size, MADV_NOHUGEPAGE);
    front();
    back();
    rare();
    return 0;
}
