#include "formats/trace.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <unistd.h>

#include "formats/byte_order.h"
#include "formats/record.h"

#define BLOB_READINGS 4

void trace_destroy(struct trace *trace) {
    if (!trace)
        return;
    vector_for_each (fd, &trace->descriptors)
        close(*fd);
    vector_deinit(&trace->descriptors);
    event_table_deinit(&trace->events);
    vector_deinit(&trace->facts);
    buffer_deinit(&trace->sideband);
    vector_deinit(&trace->chunks);
    vector_deinit(&trace->blob_parts);
    running_kallsyms_deinit(trace->running_kallsyms);
    notes_deinit(trace->damage);
    notes_deinit(trace->notes);
    arena_deinit(&trace->storage);
    free(trace);
}

const char *trace_property(const struct trace *trace, const char *key) {
    const char *value = "";
    vector_for_each (fact, &trace->facts)
        if (fact->kind == FACT_PROPERTY && strcmp(fact->property.key, key) == 0)
            value = fact->property.value;
    return value;
}

const struct fact *trace_fact(const struct trace *trace, enum fact_kind kind) {
    for (size_t i = trace->facts.count; i--;)
        if (trace->facts.items[i].kind == kind)
            return &trace->facts.items[i];
    return nullptr;
}

static bool append_chunk(const struct trace *trace, const struct trace_chunk *chunk,
                         struct chunk_reader *reader, struct buffer *out) {
    size_t before = out->size;
    const char *fault = chunk_load(reader, chunk, out);
    if (fault)
        notes_add(trace->damage, "%s: the chunk at byte %" PRIu64 " is damaged (%s) and %sleft out",
                  trace->path, chunk->offset, fault, out->size > before ? "its stacks are " : "");
    return !fault;
}

struct span trace_read_chunk(const struct trace *trace, const struct trace_chunk *chunk,
                             struct chunk_reader *reader) {
    reader->contents.size = 0;
    if (!chunk->missing)
        append_chunk(trace, chunk, reader, &reader->contents);
    return buffer_span(&reader->contents);
}

struct span trace_read_records(const struct trace *trace, size_t index,
                               struct chunk_reader *reader) {
    struct span records = trace_read_chunk(trace, &trace->chunks.items[index], reader);
    if (trace->swapped)
        swap_records(&trace->events, reader->contents.bytes, records.size);
    return records;
}

static size_t first_part_of(const chunk_vector *parts, uint64_t blob) {
    size_t low = 0;
    for (size_t high = parts->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (parts->items[middle].ring < blob)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Any number of facts can name one blob, and each has it unpacked anew.
static bool may_read_blob(const struct trace *trace, size_t size) {
    uint64_t before = atomic_fetch_add(trace->blob_bytes_read, size);
    if (before + size <= BLOB_READINGS * trace_memory_allowance(trace))
        return true;
    notes_add(trace->damage, "%s: it uses its stored files beyond the limit, so some are left out",
              trace->path);
    return false;
}

bool trace_read_blob(const struct trace *trace, uint64_t blob, struct buffer *contents) {
    CLEANUP(chunk_reader_deinit) struct chunk_reader reader = {};
    const chunk_vector *parts = &trace->blob_parts;
    size_t first = first_part_of(parts, blob), end = first, size = 0;
    for (; end < parts->count && parts->items[end].ring == blob; end++)
        size += parts->items[end].size;
    if (end == first || !may_read_blob(trace, size))
        return false;
    prefer_huge_pages(buffer_room(contents, size + 1), size); // A text will want its NUL.
    for (size_t i = first; i < end; i++)
        if (!append_chunk(trace, &parts->items[i], &reader, contents))
            return false;
    return true;
}

void trace_check_blobs(const struct trace *trace) {
    CLEANUP(chunk_reader_deinit) struct chunk_reader reader = {};
    vector_for_each (part, &trace->blob_parts)
        trace_read_chunk(trace, part, &reader);
}

void trace_note_broken_record(const struct trace *trace) {
    notes_add(trace->damage, "%s: some records are malformed and left out", trace->path);
}

struct time_search {
    struct trace *trace;
    struct chunk_reader readers[MAX_WORKERS];
};

static struct error *find_chunk_times(void *argument, size_t index, unsigned worker) {
    struct time_search *search = argument;
    struct cursor records =
        cursor_over(trace_read_records(search->trace, index, &search->readers[worker]));
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    bool lossless = true;
    for (struct record record; record_next(&records, &record);) {
        lossless &= record.type != PERF_RECORD_LOST;
        uint64_t time = record_time(&search->trace->events, &record);
        if (time && time != UINT64_MAX) {
            first = min_u64(first, time);
            last = max_u64(last, time);
        }
    }
    search->trace->chunks.items[index].first_time = min_u64(first, last);
    search->trace->chunks.items[index].last_time = last;
    search->trace->chunks.items[index].lossless = lossless;
    return nullptr;
}

void trace_find_times(struct trace *trace, const struct workers *workers) {
    if (trace->times_known)
        return;
    struct time_search search = {.trace = trace};
    error_destroy(
        workers_run(workers, "Finding times", trace->chunks.count, find_chunk_times, &search));
    for (unsigned i = 0; i < workers->count; i++)
        chunk_reader_deinit(&search.readers[i]);
    trace->times_known = true;
}
