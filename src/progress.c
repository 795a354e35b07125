#include "src/progress.h"

#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "src/clock.h"
#include "src/memory.h"
#include "src/threads.h"

#define REDRAW_NS (100 * NS_PER_MS)
#define BAR_WIDTH 20

struct progress {
    pthread_t painter;
    pthread_mutex_t lock;
    pthread_cond_t hide_wanted;
    uint64_t started;
    uint64_t delay_ns;
    bool on_terminal;
    bool drawn;
    bool paused;
    bool hidden;
    uint64_t due; // Of the next drawing.
    const char *phase;
    uint64_t steps;
    atomic_uint_fast64_t done;
};

static void draw(struct progress *progress) {
    char bar[BAR_WIDTH + 16] = "";
    if (progress->steps) {
        uint64_t percent = min_u64(100, progress->done * 100 / progress->steps);
        int filled = (int)(percent * BAR_WIDTH / 100);
        snprintf(bar, sizeof bar, " [%-*.*s] %3d%%", BAR_WIDTH, filled,
                 "====================", (int)percent);
    }
    double seconds = (double)(now_ns() - progress->started) / NS_PER_SECOND;
    fprintf(stderr, progress->on_terminal ? "\r%s%s %.1f s\033[K" : "%s%s %.1f s\n",
            progress->phase, bar, seconds);
    progress->drawn = true;
}

static void *paint(void *argument) {
    struct progress *progress = argument;
    pthread_mutex_lock(&progress->lock);
    while (!progress->hidden) {
        condition_wait_for(&progress->hide_wanted, &progress->lock,
                           growth(now_ns(), progress->due));
        uint64_t now = now_ns();
        if (progress->hidden || now < progress->due)
            continue;
        if (!progress->paused)
            draw(progress);
        progress->due = now + (progress->on_terminal ? REDRAW_NS : 4 * REDRAW_NS);
    }
    pthread_mutex_unlock(&progress->lock);
    return nullptr;
}

struct progress *progress_create(uint64_t delay_ns) {
    struct progress *progress = allocate_zeroed(1, sizeof *progress);
    progress->started = now_ns();
    progress->delay_ns = delay_ns;
    progress->due = progress->started + max_u64(delay_ns, REDRAW_NS);
    progress->on_terminal = isatty(STDERR_FILENO);
    progress->phase = "Starting";
    struct error *error = thread_start("progress", paint, progress, &progress->painter);
    if (!error)
        return progress;
    error_destroy(error);
    free(progress);
    return nullptr;
}

void progress_destroy(struct progress *progress) {
    if (!progress)
        return;
    progress_hide(progress);
    pthread_join(progress->painter, nullptr);
    free(progress);
}

void progress_begin(struct progress *progress, const char *phase, uint64_t steps) {
    if (!progress)
        return;
    pthread_mutex_lock(&progress->lock);
    progress->phase = phase;
    progress->steps = steps;
    progress->done = 0;
    if (!progress->hidden && !progress->paused && (progress->drawn || !progress->delay_ns))
        draw(progress);
    pthread_mutex_unlock(&progress->lock);
}

void progress_advance(struct progress *progress, uint64_t steps) {
    if (progress)
        atomic_fetch_add_explicit(&progress->done, steps, memory_order_relaxed);
}

void progress_pause(struct progress *progress) {
    if (!progress)
        return;
    pthread_mutex_lock(&progress->lock);
    if (progress->drawn && progress->on_terminal)
        fputs(WIPE_LINE, stderr);
    progress->drawn = false;
    progress->paused = true;
    pthread_mutex_unlock(&progress->lock);
}

void progress_resume(struct progress *progress) {
    if (!progress)
        return;
    pthread_mutex_lock(&progress->lock);
    progress->paused = false;
    progress->due = now_ns() + max_u64(progress->delay_ns, REDRAW_NS);
    pthread_mutex_unlock(&progress->lock);
}

void progress_hide(struct progress *progress) {
    if (!progress)
        return;
    progress_pause(progress);
    pthread_mutex_lock(&progress->lock);
    progress->hidden = true;
    pthread_cond_signal(&progress->hide_wanted);
    pthread_mutex_unlock(&progress->lock);
}
