// Makes many threads, processes or switches. It prints "ready" once they are under way.
//   usage: crowd threads COUNT | churn SECONDS | forks COUNT | switches SECONDS | noise SECONDS
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TOUCHED_PAGES 10
#define NOISE_SIZE 16384

static pthread_barrier_t start;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void say_ready(void) {
    puts("ready");
    fflush(stdout);
}

// Each call has exactly TOUCHED_PAGES page faults of its own.
__attribute__((noinline)) void *touch_pages(void *unused) {
    size_t page = (size_t)getpagesize();
    volatile char *pages =
        mmap(NULL, TOUCHED_PAGES * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < TOUCHED_PAGES; i++)
        pages[i * page] = 1;
    munmap((void *)pages, TOUCHED_PAGES * page);
    return unused;
}

static void *touch_when_started(void *unused) {
    pthread_barrier_wait(&start);
    return touch_pages(unused);
}

// They all touch their pages at SIGUSR1, as do one more thread and a child that start only then.
static void make_threads(int count) {
    sigset_t go;
    sigemptyset(&go);
    sigaddset(&go, SIGUSR1);
    sigprocmask(SIG_BLOCK, &go, NULL);
    touch_pages(NULL);
    pthread_barrier_init(&start, NULL, (unsigned)count + 1);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    pthread_t *threads = calloc((size_t)count + 1, sizeof *threads);
    for (int i = 0; i < count; i++)
        if (pthread_create(&threads[i], &small, touch_when_started, NULL))
            exit(1);
    say_ready();
    sigwaitinfo(&go, NULL);
    pthread_barrier_wait(&start);
    pthread_create(&threads[count], &small, touch_pages, NULL);
    for (int i = 0; i <= count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    if (fork() == 0)
        _exit(touch_pages(NULL) != NULL);
    wait(NULL);
}

static void churn_threads(double seconds) {
    say_ready();
    pthread_t thread;
    for (double end = now() + seconds; now() < end;)
        if (pthread_create(&thread, NULL, touch_pages, NULL) == 0)
            pthread_join(thread, NULL);
}

static void make_processes(int count) {
    signal(SIGCHLD, SIG_IGN);
    say_ready();
    for (int i = 0; i < count; i++)
        if (fork() == 0)
            _exit(execlp("true", "true", NULL));
    wait(NULL);
}

// Before each switch, so many bytes of the stack become random, which no copy can compress.
static void make_switches(double seconds, size_t noise_size) {
    char noise[noise_size + 1];
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    int there[2], back[2];
    if (sched_setaffinity(0, sizeof one, &one) || pipe(there) || pipe(back))
        exit(1);
    char ball = 0;
    if (fork() == 0) {
        close(there[1]);
        while (read(there[0], &ball, 1) == 1 && write(back[1], &ball, 1) == 1)
            continue;
        _exit(0);
    }
    say_ready();
    for (double end = now() + seconds; now() < end;)
        if ((noise_size && getrandom(noise, noise_size, 0) < 0) || write(there[1], &ball, 1) != 1 ||
            read(back[0], &ball, 1) != 1)
            exit(1);
    close(there[1]);
    wait(NULL);
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    double amount = strtod(argv[2], NULL);
    if (strcmp(argv[1], "threads") == 0)
        make_threads((int)amount);
    else if (strcmp(argv[1], "churn") == 0)
        churn_threads(amount);
    else if (strcmp(argv[1], "forks") == 0)
        make_processes((int)amount);
    else
        make_switches(amount, strcmp(argv[1], "noise") == 0 ? NOISE_SIZE : 0);
    return 0;
}
