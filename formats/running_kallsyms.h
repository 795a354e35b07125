// This host's /proc/kallsyms. The kernel takes 50 ms and more to write it, so it can be read ahead,
// and a reading that nobody waits for can be cut short. All zeroes is one that has not begun.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "src/buffer.h"

struct running_kallsyms {
    bool reads_ahead;
    pthread_t reader;
    atomic_bool abandoned;
    struct buffer text;
};

void running_kallsyms_deinit(struct running_kallsyms *kallsyms);
// For a piped or compressed perf.data. That seldom has the build id that finds its kernel in perf's
// cache, and reading it leaves CPUs idle.
void running_kallsyms_read_ahead(struct running_kallsyms *kallsyms);
// Hands the text over. It is empty if it cannot be read, or was abandoned.
struct buffer running_kallsyms_take(struct running_kallsyms *kallsyms);

// Any thread may call this at any time.
static inline void running_kallsyms_abandon(struct running_kallsyms *kallsyms) {
    kallsyms->abandoned = true;
}
