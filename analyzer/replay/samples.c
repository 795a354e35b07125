#include "analyzer/replay/samples.h"

#include "analyzer/replay/collector.h"

struct pass {
    struct replay *replay;
    unsigned needs;
    const struct stack_sink *sink;
    struct sample_reader *reader;
    struct collector *collectors[MAX_WORKERS];
};

static struct error *read_chunk(void *argument, size_t chunk, unsigned worker) {
    struct pass *pass = argument;
    if (pass->sink && !pass->collectors[worker])
        pass->collectors[worker] = collector_create(pass->replay, pass->needs, *pass->sink, worker);
    struct collector *collector = pass->collectors[worker];
    sample_reader_read(pass->reader, chunk, worker, collector ? collector_add : nullptr, collector);
    return nullptr;
}

// The job is a collector, which keeps its own worker's number whichever thread flushes it.
static struct error *flush(void *argument, size_t collector, unsigned) {
    const struct pass *pass = argument;
    if (pass->collectors[collector])
        collector_flush(pass->collectors[collector]);
    return nullptr;
}

struct error *weigh_samples(struct replay *replay, unsigned needs, const struct stack_sink *sink,
                            struct census *census) {
    struct pass pass = {replay, needs, sink};
    RETURN_IF_ERROR(sample_reader_create(replay, needs, &pass.reader));
    size_t chunks = replay->trace->chunks.count;
    size_t collectors = sink ? min_u64(replay->workers->count, chunks) : 0;
    if (needs & NEED_TIME) // Collectors count from the start, and are made on the workers.
        trace_find_times(replay->trace, replay->workers);
    const char *phase = needs & NEED_BRANCH_STACK ? "Reading branches" : "Reading samples";
    error_destroy(workers_run(replay->workers, phase, chunks, read_chunk, &pass));
    error_destroy(workers_run(replay->workers, "Resolving names", collectors, flush, &pass));
    sample_reader_census(pass.reader, census);
    for (unsigned i = 0; i < collectors; i++)
        collector_destroy(pass.collectors[i]);
    sample_reader_destroy(pass.reader);
    return nullptr;
}
