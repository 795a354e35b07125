// Spends three quarters of its CPU time under `heavy` and one quarter under `light`.
//   usage: split [SECONDS]
#include <stdlib.h>
#include <time.h>

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

__attribute__((noinline)) void hot(double seconds) {
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        for (volatile int i = 0; i < 200000; i++)
            continue;
}

__attribute__((noinline)) void heavy(double seconds) {
    hot(seconds * 0.75);
}

__attribute__((noinline)) void light(double seconds) {
    hot(seconds * 0.25);
}

int main(int argc, char **argv) {
    double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
    heavy(seconds);
    light(seconds);
    return 0;
}
