#include "recorder/events/drain.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "src/clock.h"
#include "src/threads.h"

#define RING_SIZE (4 * MIB)
#define RECORDS_PER_RING 2048 // So copied stacks get larger rings.
#define ALL_RINGS_SIZE (256 * MIB)
#define LEAST_DEFAULT_RING_SIZE (512 * KIB)
#define SIDEBAND_RING_SIZE (512 * KIB)
#define WAKEUP_RING_SIZE (512 * KIB) // Of a CPU that is not recorded.
// A reader that merges by time holds one chunk of each CPU.
#define CHUNK_SIZE MIB
#define ALL_CHUNKS_SIZE (32 * MIB)
#define LEAST_CHUNK_SIZE (128 * KIB)
// docs/performance.md works this out.
#define CPUS_PER_THREAD 8
#define IDLE_ROUND_MS 100
// Sideband comes in bursts, and a wakeup for each record would cost more than it gains.
#define SIDEBAND_PAUSE_US 1000
// A record gets its time a little before it gets its place in the ring.
#define IN_FLIGHT_NS NS_PER_MS

struct drain_thread {
    struct drain *drain;
    pthread_t id;
    size_t first_place, end_place;
};

struct stream *drain_stream(const struct drain *drain, size_t place, bool sideband) {
    struct stream *stream = &drain->streams[2 * place + !sideband];
    return stream->ring.control ? stream : nullptr;
}

static size_t power_of_two_from(size_t power, size_t size) {
    while (power < size)
        power *= 2;
    return power;
}

static size_t choose_ring_size(struct drain_options options, size_t cpus) {
    size_t usual = max_u64(RING_SIZE, RECORDS_PER_RING * options.usual_record_size);
    size_t size = options.ring_size
                      ? options.ring_size
                      : max_u64(LEAST_DEFAULT_RING_SIZE,
                                min_u64(usual, ALL_RINGS_SIZE / power_of_two_from(1, cpus)));
    return power_of_two_from((size_t)getpagesize(), max_u64(size, 4 * options.usual_record_size));
}

static bool hears_other_cpus(const struct event_table *events) {
    vector_for_each (event, &events->list)
        if (event->flags & EVENT_OTHER_CPUS)
            return true;
    return false;
}

static struct error *map_rings(struct drain *drain, const struct abilities *abilities,
                               size_t sideband_size) {
    const struct target *target = drain->context.target;
    for (size_t i = 0; i < 2 * drain->cpu_count; i++) {
        struct stream *stream = &drain->streams[i];
        uint32_t cpu = target->online_cpus.items[i / 2];
        stream->header = stream_header(cpu, i % 2 == 0);
        bool is_recorded = u32_vector_has(&target->cpus, cpu);
        size_t size = min_u64(drain->ring_size, is_recorded ? SIZE_MAX : WAKEUP_RING_SIZE);
        if (i % 2 == 0)
            RETURN_IF_ERROR(ring_init(&stream->ring, abilities, cpu, sideband_size, 1));
        else if (is_recorded || hears_other_cpus(drain->context.events))
            RETURN_IF_ERROR(ring_init(&stream->ring, abilities, cpu, size,
                                      (uint32_t)min_u64(size / 4, CHUNK_SIZE)));
    }
    return nullptr;
}

// Halves the rings until the limit on locked memory allows them.
static struct error *fit_rings(struct drain *drain, const struct abilities *abilities,
                               size_t least_size) {
    for (size_t sideband_size = SIDEBAND_RING_SIZE;;) {
        struct error *error = map_rings(drain, abilities, sideband_size);
        if (!error || (error->code != EPERM && error->code != ENOMEM))
            return error;
        error_destroy(error);
        for (size_t i = 0; i < 2 * drain->cpu_count; i++)
            ring_deinit(&drain->streams[i].ring);
        bool sideband_can_shrink = sideband_size > (size_t)getpagesize();
        if (sideband_can_shrink &&
            (sideband_size >= drain->ring_size || drain->ring_size <= least_size))
            sideband_size /= 2;
        else if (drain->ring_size > least_size)
            drain->ring_size /= 2;
        else
            return error_create("there is no locked memory left for the rings; raise ulimit -l or "
                                "kernel.perf_event_mlock_kb, or end your other recordings");
    }
}

struct error *drain_init(struct drain *drain, struct stream_context context,
                         const struct abilities *abilities, struct drain_options options) {
    const struct target *target = context.target;
    size_t cpus = (hears_other_cpus(context.events) ? &target->online_cpus : &target->cpus)->count;
    context.chunk_size = max_u64(LEAST_CHUNK_SIZE, min_u64(CHUNK_SIZE, ALL_CHUNKS_SIZE / cpus));
    size_t threads = options.threads ? options.threads : 1 + (cpus - 1) / CPUS_PER_THREAD;
    *drain = (struct drain){
        .context = context,
        .cpu_count = target->online_cpus.count,
        .ring_size = choose_ring_size(options, target->cpus.count),
        .thread_count = min_u64(threads, target->online_cpus.count),
        .stop_fd = eventfd(0, EFD_CLOEXEC),
    };
    drain->wanted_ring_size = drain->ring_size;
    drain->streams = allocate_zeroed(2 * drain->cpu_count, sizeof *drain->streams);
    if (drain->stop_fd < 0)
        return explain_refusal(abilities, "an eventfd", &(struct perf_event_attr){});
    return fit_rings(drain, abilities,
                     power_of_two_from((size_t)getpagesize(), 2 * options.usual_record_size));
}

void drain_deinit(struct drain *drain) {
    if (!drain->streams)
        return;
    drain_stop(drain);
    for (size_t i = 0; i < 2 * drain->cpu_count; i++)
        stream_deinit(&drain->streams[i]);
    free(drain->streams);
    close(drain->stop_fd);
}

static bool collect(struct drain *drain, size_t first_place, size_t end_place, bool sideband,
                    bool flush) {
    bool took = false;
    for (size_t place = first_place; place < end_place; place++) {
        struct stream *stream = drain_stream(drain, place, sideband);
        took |= stream && stream_collect(stream, &drain->context, flush);
    }
    return took;
}

void drain_find_births(struct drain *drain, struct map *births) {
    drain->context.births = births;
    collect(drain, 0, drain->cpu_count, true, false);
    drain->context.births = nullptr;
}

static void *keep_empty(void *argument) {
    const struct drain_thread *thread = argument;
    struct drain *drain = thread->drain;
    thread_hurry();
    AUTO_VECTOR VECTOR(struct pollfd) waits = {};
    vector_push(&waits, (struct pollfd){drain->stop_fd, POLLIN});
    for (size_t i = 2 * thread->first_place; i < 2 * thread->end_place; i++)
        if (drain->streams[i].ring.control)
            vector_push(&waits, (struct pollfd){drain->streams[i].ring.fd, POLLIN});
    while (!waits.items[0].revents) {
        bool had_sideband = collect(drain, thread->first_place, thread->end_place, true, false);
        collect(drain, thread->first_place, thread->end_place, false, false);
        if (had_sideband)
            usleep(SIDEBAND_PAUSE_US);
        poll(waits.items, waits.count, IDLE_ROUND_MS);
    }
    return nullptr;
}

struct error *drain_start(struct drain *drain) {
    size_t count = drain->thread_count;
    vector_reserve(&drain->threads, count);
    for (size_t i = 0; i < count; i++) {
        struct drain_thread *thread = &drain->threads.items[i];
        *thread = (struct drain_thread){drain, .first_place = i * drain->cpu_count / count,
                                        .end_place = (i + 1) * drain->cpu_count / count};
        RETURN_IF_ERROR(thread_start("cgrec-drain", keep_empty, thread, &thread->id));
        drain->threads.count++;
    }
    return nullptr;
}

void drain_stop(struct drain *drain) {
    eventfd_write(drain->stop_fd, 1);
    vector_for_each (thread, &drain->threads)
        pthread_join(thread->id, nullptr);
    vector_deinit(&drain->threads);
}

void drain_flush(struct drain *drain, struct journal *journal) {
    uint64_t complete = now_ns() - IN_FLIGHT_NS;
    journal_flush(journal);
    collect(drain, 0, drain->cpu_count, true, true);
    collect(drain, 0, drain->cpu_count, false, true);
    sink_put(journal->sink,
             (struct cgz_header){.kind = CGZ_FLUSH, .ring = CGZ_NO_RING, .last_time = complete},
             (struct span){});
}

struct record_counts drain_counts(const struct drain *drain) {
    struct record_counts total = {};
    for (size_t i = 0; i < 2 * drain->cpu_count; i++) {
        total.samples += drain->streams[i].counts.samples;
        total.switches += drain->streams[i].counts.switches;
        total.lost += drain->streams[i].counts.lost;
        total.discarded += drain->streams[i].counts.discarded;
    }
    return total;
}
