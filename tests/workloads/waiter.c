// Waits in known ways. At its end each thread prints a CSV row of what it measured itself: the time
// inside its waiting calls, and the kernel's own account from /proc/thread-self/schedstat.
//   usage: waiter sleep|pipe|lock|compete|three|rare|exec|chatter|input
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000LL
#define ROUNDS 5
#define KEEP __attribute__((noinline))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t locked, passed;
static int pipe_ends[2];
static _Thread_local long long waited_ns, last_start_ns, longest_ns, longest_start_ns;

static long long now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static void begin_wait(void) {
    last_start_ns = now(CLOCK_REALTIME);
}

static void end_wait(void) {
    long long length = now(CLOCK_REALTIME) - last_start_ns;
    waited_ns += length;
    if (length > longest_ns)
        longest_ns = length, longest_start_ns = last_start_ns;
}

static void read_schedstat(long long *running, long long *queued) {
    FILE *schedstat = fopen("/proc/thread-self/schedstat", "re");
    now(CLOCK_THREAD_CPUTIME_ID); // Brings the kernel's account up to date.
    if (!schedstat || fscanf(schedstat, "%lld %lld", running, queued) != 2)
        *running = *queued = 0;
    if (schedstat)
        fclose(schedstat);
}

static void report(void) {
    char name[16];
    long long running, queued, read_at;
    struct rusage usage;
    // Again if it was held up, so that all figures are of one moment.
    do {
        read_at = now(CLOCK_REALTIME);
        read_schedstat(&running, &queued);
        getrusage(RUSAGE_THREAD, &usage);
    } while (now(CLOCK_REALTIME) - read_at > MS / 2);
    pthread_getname_np(pthread_self(), name, sizeof name);
    printf("%s,%d,%lld,%lld,%lld,%lld,%lld,%lld,%ld,%ld\n", name, gettid(), waited_ns, longest_ns,
           longest_start_ns, read_at, running, queued, usage.ru_nvcsw, usage.ru_nivcsw);
    fflush(stdout);
}

// Frame pointers miss the function that calls the C library, so this one is there to be missed.
KEEP void doze(long long ms) {
    begin_wait();
    nanosleep(&(struct timespec){ms / 1000, ms % 1000 * MS}, NULL);
    end_wait();
}

KEEP void spin(long long ms) {
    for (long long end = now(CLOCK_THREAD_CPUTIME_ID) + ms * MS;
         now(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int i = 0; i < 50000; i++)
            continue;
}

KEEP void receive(void) {
    char byte;
    begin_wait();
    if (read(pipe_ends[0], &byte, 1) != 1)
        abort();
    end_wait();
}

KEEP void send_byte(void) {
    if (write(pipe_ends[1], "", 1) != 1)
        abort();
}

KEEP void acquire(void) {
    begin_wait();
    pthread_mutex_lock(&lock);
    end_wait();
}

KEEP void sleeper(void) {
    for (int i = 0; i < ROUNDS; i++) {
        spin(20);
        doze(60);
    }
}

KEEP void reader(void) {
    for (int i = 0; i < ROUNDS; i++)
        receive();
}

KEEP void writer(void) {
    for (int i = 0; i < ROUNDS; i++) {
        doze(i == 2 ? 200 : 40);
        send_byte();
    }
}

KEEP void holder(void) {
    for (int i = 0; i < ROUNDS; i++) {
        pthread_mutex_lock(&lock);
        sem_post(&locked);
        doze(60);
        pthread_mutex_unlock(&lock);
        sem_wait(&passed);
    }
}

KEEP void contender(void) {
    for (int i = 0; i < ROUNDS; i++) {
        sem_wait(&locked);
        acquire();
        pthread_mutex_unlock(&lock);
        sem_post(&passed);
    }
}

KEEP void rival(void) {
    spin(300);
}

KEEP void deadlocked(void) {
    acquire();
}

// These two change their ways at SIGUSR1.
static sem_t midway;

KEEP void late_riser(void) {
    while (sem_wait(&midway))
        continue;
    spin(60000);
}

KEEP void early_quitter(void) {
    while (sem_trywait(&midway))
        spin(1);
    receive();
}

KEEP void rare_worker(void) {
    while (sem_wait(&midway))
        continue;
    spin(50);
    report();
    receive();
}

KEEP void usurper(void) {
    spin(20);
    doze(50);
    execlp("sleep", "sleep", "0.1", NULL);
}

KEEP void listener(void) {
    pipe_ends[0] = STDIN_FILENO;
    receive();
}

// These two take turns as fast as they can, and never wait long.
KEEP void ping(void) {
    for (long long end = now(CLOCK_MONOTONIC) + 1500 * MS; now(CLOCK_MONOTONIC) < end;) {
        sem_post(&locked);
        sem_wait(&passed);
    }
    report();
    execlp("true", "true", NULL);
}

KEEP void pong(void) {
    while (!sem_wait(&locked))
        sem_post(&passed);
}

static void reach_midway(int signal) {
    (void)signal;
    sem_post(&midway);
    sem_post(&midway);
}

struct part {
    const char *play;
    const char *name;
    void (*act)(void);
};

static const struct part parts[] = {
    {"sleep", "sleeper", sleeper},
    {"pipe", "reader", reader},
    {"pipe", "writer", writer},
    {"lock", "holder", holder},
    {"lock", "contender", contender},
    {"compete", "left", rival},
    {"compete", "right", rival},
    {"three", "deadlocked", deadlocked},
    {"three", "late_riser", late_riser},
    {"three", "early_quitter", early_quitter},
    {"rare", "rare_worker", rare_worker},
    {"exec", "usurper", usurper},
    {"input", "listener", listener},
    {"chatter", "ping", ping},
    {"chatter", "pong", pong},
};

static void *perform(void *argument) {
    const struct part *part = argument;
    pthread_setname_np(pthread_self(), part->name);
    part->act();
    report();
    return NULL;
}

int main(int argc, char **argv) {
    const char *play = argc > 1 ? argv[1] : "sleep";
    if (pipe(pipe_ends) || sem_init(&locked, 0, 0) || sem_init(&passed, 0, 0) ||
        sem_init(&midway, 0, 0))
        return 1;
    if (strcmp(play, "compete") == 0 || strcmp(play, "chatter") == 0) {
        cpu_set_t one = {0};
        CPU_SET(sched_getcpu(), &one);
        sched_setaffinity(0, sizeof one, &one);
    }
    if (strcmp(play, "three") == 0)
        pthread_mutex_lock(&lock);
    signal(SIGUSR1, reach_midway);
    puts("comm,tid,waited_ns,longest_ns,longest_start_ns,read_at_ns,running_ns,queued_ns,voluntary,"
         "involuntary");
    fflush(stdout);
    pthread_t threads[sizeof parts / sizeof *parts];
    size_t count = 0;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (strcmp(parts[i].play, play) == 0 &&
            pthread_create(&threads[count++], NULL, perform, (void *)&parts[i]))
            return 1;
    while (count)
        pthread_join(threads[--count], NULL);
    return 0;
}
