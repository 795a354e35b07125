// Work that the first thread to need it does, while the others wait. All zeroes is not done yet.
//
//     if (once_begin(&once)) { ...; once_end(&once); }
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "src/base.h"

struct once {
    atomic_bool done;
    pthread_mutex_t lock;
};

static inline bool once_begin(struct once *once) {
    if (atomic_load_explicit(&once->done, memory_order_acquire))
        return false;
    pthread_mutex_lock(&once->lock);
    if (!once->done)
        return true;
    pthread_mutex_unlock(&once->lock);
    return false;
}

static inline bool once_is_under_way(struct once *once) {
    if (atomic_load_explicit(&once->done, memory_order_relaxed))
        return false;
    if (pthread_mutex_trylock(&once->lock))
        return true;
    pthread_mutex_unlock(&once->lock);
    return false;
}

static inline void once_end(struct once *once) {
    once->done = true;
    pthread_mutex_unlock(&once->lock);
}
