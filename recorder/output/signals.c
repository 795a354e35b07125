#include "recorder/output/signals.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>

#include "src/clock.h"

static struct {
    sem_t wakeups;
    atomic_int stop;
    atomic_bool typed;
} caught;

static void on_signal(int number, siginfo_t *info, void *) {
    int saved = errno;
    if (number != SIGCHLD) {
        caught.typed = number == SIGINT && info->si_code == SI_KERNEL;
        caught.stop = number;
    }
    wake_main_thread();
    errno = saved;
}

struct error *signals_catch() {
    if (sem_init(&caught.wakeups, 0, 0) != 0)
        return error_from_errno("cannot make a semaphore");
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP};
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    sigaction(SIGCHLD, &action, nullptr);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) // Under nohup it stays ignored.
        sigaction(SIGHUP, &action, nullptr);
    // A write then fails with an error, which says what happened.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return nullptr;
}

int stop_signal() {
    return caught.stop;
}

bool stop_signal_was_typed() {
    return caught.typed;
}

void wake_main_thread() {
    sem_post(&caught.wakeups);
}

void sleep_until_woken(uint64_t deadline) {
    struct timespec until = timespec_from_ns(deadline);
    sem_clockwait(&caught.wakeups, CLOCK_MONOTONIC, &until);
}
