// Threads that live on their own, unlike the workers.
#pragma once

#include <pthread.h>

#include "src/error.h"

[[nodiscard]] struct error *thread_start(const char *name, void *(*function)(void *),
                                         void *argument, pthread_t *thread);
// These are false if the time ran out.
bool thread_join_within(pthread_t thread, uint64_t ns);
bool condition_wait_for(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t ns);
// Lets the calling thread go ahead of a busy host's other work, where that is permitted.
void thread_hurry();
