// usage: stacks SHAPE MILLISECONDS
// Spends that much CPU time under one known stack, which begins main;outer;in_SHAPE.
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, used))
#define UNTIL_DONE while (!done)

static volatile sig_atomic_t done;
static volatile long sink;

KEPT void hot(void) {
    UNTIL_DONE
    sink++;
}

KEPT void in_plain(void) {
    hot();
}

KEPT void in_large(void) {
    volatile char array[20000];
    for (size_t i = 0; i < sizeof array; i++)
        array[i] = 1;
    hot();
}

KEPT void recurse(int depth) {
    if (depth)
        recurse(depth - 1);
    else
        hot();
    sink++;
}

KEPT void in_deep(void) {
    recurse(299);
}

// Both together make the compiler describe the frame with DWARF expressions.
KEPT void in_realigned(void) {
    _Alignas(64) volatile char aligned[64];
    volatile char *variable = __builtin_alloca(16 + (size_t)done);
    aligned[0] = variable[0] = 1;
    hot();
    sink += aligned[0];
}

KEPT void handler(int number) {
    hot();
    sink += number;
}

KEPT void in_signal(void) {
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
}

KEPT int compare(const void *a, const void *b) {
    hot();
    return *(const int *)a - *(const int *)b;
}

KEPT void in_callback(void) {
    int numbers[] = {2, 1};
    qsort(numbers, 2, sizeof *numbers, compare);
}

KEPT void coroutine(void) {
    hot();
}

KEPT void in_coroutine(void) {
    static char stack[65536];
    ucontext_t here, there;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    there.uc_link = &here;
    makecontext(&there, coroutine, 0);
    swapcontext(&here, &there);
}

KEPT void in_clock(void) {
    struct timespec now;
    UNTIL_DONE
    clock_gettime(CLOCK_MONOTONIC, &now);
}

KEPT void in_jit(void) {
    // Makes a frame record, calls its argument, and returns.
#ifdef __aarch64__
    static const unsigned code[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#elif defined TRAMPOLINE // Makes none, like Python's.
    static const char code[11] = "\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3";
#else
    static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
#endif
    char *page = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
#ifdef TRAMPOLINE // As process 1 of a container.
    dprintf(creat("/tmp/perf-1.map", 0600), "%lx b py::f\n", (unsigned long)page);
#endif
    __builtin___clear_cache(page, page + sizeof code);
    ((void (*)(void (*)(void)))page)(hot);
}

KEPT void in_read(void) {
    char bytes[64];
    int fd = open("/dev/zero", O_RDONLY);
    UNTIL_DONE
    sink += read(fd, bytes, sizeof bytes);
}

static sem_t semaphore;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

KEPT void take_semaphore(void) {
    sem_wait(&semaphore);
}

KEPT void take_mutex(void) {
    pthread_mutex_lock(&mutex);
}

// Makes the main thread sleep in both of the above, again and again.
KEPT void *rival(void *unused) {
    for (;;) {
        pthread_mutex_lock(&mutex);
        sem_post(&semaphore);
        usleep(200);
        pthread_mutex_unlock(&mutex);
        usleep(200);
    }
    return unused;
}

KEPT void in_locks(void) {
    pthread_t thread;
    sem_init(&semaphore, 0, 0);
    pthread_create(&thread, NULL, rival, NULL);
    for (int round = 0; round < 300; round++) {
        take_semaphore();
        take_mutex();
        pthread_mutex_unlock(&mutex);
    }
}

KEPT void *thread_main(void *unused) {
    in_large();
    return unused;
}

KEPT void in_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, thread_main, NULL);
    pthread_join(thread, NULL);
}

// Its frame is too large for a small copy to reach main.
KEPT void outer(void (*shape)(void)) {
    volatile char array[1024];
    array[0] = 1;
    shape();
    sink += array[0];
}

static void finish(int number) {
    done = number;
}

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*run)(void);
    } shapes[] = {{"plain", in_plain},         {"large", in_large},
                  {"deep", in_deep},           {"signal", in_signal},
                  {"realigned", in_realigned}, {"callback", in_callback},
                  {"clock", in_clock},         {"jit", in_jit},
                  {"read", in_read},           {"locks", in_locks},
                  {"thread", in_thread},       {"coroutine", in_coroutine}};
    for (size_t i = 0; count == 3 && i < sizeof shapes / sizeof *shapes; i++) {
        if (strcmp(words[1], shapes[i].name) != 0)
            continue;
        long milliseconds = strtol(words[2], NULL, 10);
        struct timeval time = {milliseconds / 1000, milliseconds % 1000 * 1000};
        signal(SIGPROF, finish);
        setitimer(ITIMER_PROF, &(struct itimerval){.it_value = time}, NULL);
        outer(shapes[i].run);
        return 0;
    }
    return 2;
}
