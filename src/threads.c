#include "src/threads.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "src/clock.h"

#define HURRIED_NICENESS (-15)

struct error *thread_start(const char *name, void *(*function)(void *), void *argument,
                           pthread_t *thread) {
    errno = pthread_create(thread, nullptr, function, argument);
    if (errno)
        return error_from_errno("cannot start a thread");
    pthread_setname_np(*thread, name);
    return nullptr;
}

bool thread_join_within(pthread_t thread, uint64_t ns) {
    struct timespec until = timespec_from_ns(clock_ns(CLOCK_REALTIME) + ns);
    return pthread_timedjoin_np(thread, nullptr, &until) == 0;
}

bool condition_wait_for(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t ns) {
    struct timespec until = timespec_from_ns(clock_ns(CLOCK_MONOTONIC) + ns);
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until) == 0;
}

void thread_hurry() {
    setpriority(PRIO_PROCESS, (id_t)gettid(), HURRIED_NICENESS);
}
