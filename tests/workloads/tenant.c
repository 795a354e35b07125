// Stands for a container's load. Each thread works for WORK_MS of CPU time, then sleeps for
// REST_MS, until SECONDS have passed on the wall clock. By default one thread never rests.
//   usage: tenant SECONDS [WORK_MS REST_MS [THREADS]]
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static double deadline, work_seconds = 0.001, rest_seconds;

static double now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

__attribute__((noinline)) void work(void) {
    for (double end = now(CLOCK_THREAD_CPUTIME_ID) + work_seconds;
         now(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int i = 0; i < 10000; i++)
            continue;
}

static void *serve(void *unused) {
    time_t whole = (time_t)rest_seconds;
    struct timespec rest = {whole, (long)((rest_seconds - (double)whole) * 1e9)};
    while (now(CLOCK_MONOTONIC) < deadline) {
        work();
        if (rest_seconds > 0)
            nanosleep(&rest, NULL);
    }
    return unused;
}

int main(int argc, char **argv) {
    deadline = now(CLOCK_MONOTONIC) + (argc > 1 ? strtod(argv[1], NULL) : 1);
    if (argc > 3) {
        work_seconds = strtod(argv[2], NULL) / 1000;
        rest_seconds = strtod(argv[3], NULL) / 1000;
    }
    pthread_t thread;
    for (long others = argc > 4 ? strtol(argv[4], NULL, 10) - 1 : 0; others > 0; others--)
        if (pthread_create(&thread, NULL, serve, NULL))
            return 1;
    serve(NULL);
    return 0;
}
