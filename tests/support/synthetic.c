#include "tests/support/synthetic.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "formats/cgz.h"
#include "tests/support/testing.h"

#define CHUNK_SIZE (128 * KIB)

struct pending {
    struct buffer bytes;
    uint64_t first_time;
    uint64_t last_time;
};

struct synthetic {
    struct cgz_writer writer;
    struct cgz_packer packer;
    struct event_table events;
    VECTOR(struct pending) rings;
    struct pending sideband;
    struct pending facts;
    uint32_t blobs;
};

static void write_payload(struct synthetic *trace, struct cgz_header header, struct span payload) {
    struct cgz_packed chunk = {header};
    assert_ok(cgz_pack(&trace->packer, &payload, 1, &chunk));
    assert_ok(cgz_write(&trace->writer, &chunk));
    buffer_deinit(&chunk.bytes);
}

static void write_chunk(struct synthetic *trace, struct cgz_header header, struct span payload) {
    if (!trace->writer.chunks) {
        CLEANUP(buffer_deinit) struct buffer table = {};
        event_table_encode(&trace->events, &table);
        write_payload(trace, (struct cgz_header){.kind = CGZ_EVENTS}, buffer_span(&table));
    }
    write_payload(trace, header, payload);
}

static void flush(struct synthetic *trace, struct pending *pending, uint16_t kind, uint32_t ring,
                  size_t from_size) {
    if (pending->bytes.size < from_size)
        return;
    write_chunk(trace,
                (struct cgz_header){.kind = kind,
                                    .ring = ring,
                                    .first_time = pending->first_time,
                                    .last_time = pending->last_time},
                buffer_span(&pending->bytes));
    buffer_deinit(&pending->bytes);
    *pending = (struct pending){};
}

struct synthetic *synthetic_create(const char *path) {
    struct synthetic *trace = allocate_zeroed(1, sizeof *trace);
    trace->packer.level = 1;
    trace->writer.fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    assert_true(trace->writer.fd >= 0);
    return trace;
}

static void flush_all(struct synthetic *trace) {
    flush(trace, &trace->facts, CGZ_FACTS, CGZ_NO_RING, 1);
    flush(trace, &trace->sideband, CGZ_SIDEBAND, CGZ_NO_RING, 1);
    for (uint32_t cpu = 0; cpu < trace->rings.count; cpu++)
        flush(trace, &trace->rings.items[cpu], CGZ_RECORDS, cpu, 1);
}

void synthetic_flush(struct synthetic *trace, uint64_t time) {
    flush_all(trace);
    write_chunk(trace, (struct cgz_header){.kind = CGZ_FLUSH, .last_time = time}, (struct span){});
}

void synthetic_finish(struct synthetic *trace) {
    flush_all(trace);
    write_chunk(trace, (struct cgz_header){.kind = CGZ_END}, (struct span){});
    close(trace->writer.fd);
    cgz_packer_deinit(&trace->packer);
    event_table_deinit(&trace->events);
    vector_deinit(&trace->rings);
    free(trace);
}

uint32_t synthetic_event(struct synthetic *trace, const char *name, struct perf_event_attr attr,
                         uint32_t flags) {
    attr.size = sizeof attr;
    attr.sample_id_all = 1;
    attr.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    struct event *event = event_table_add(&trace->events, &attr, name, flags);
    vector_push(&event->ids, trace->events.list.count);
    return event_index(&trace->events, event);
}

uint32_t synthetic_clock(struct synthetic *trace) {
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_CPU_CLOCK,
                                   .sample_period = 1,
                                   .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD |
                                                  PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_CGROUP};
    return synthetic_event(trace, "cpu-clock", attr, EVENT_PROFILED);
}

void synthetic_add_id(struct synthetic *trace, uint32_t event, uint64_t id) {
    vector_push(&trace->events.list.items[event].ids, id);
}

void synthetic_group(struct synthetic *trace, uint32_t leader, uint32_t member) {
    trace->events.list.items[member].leader = leader;
}

void synthetic_fact(struct synthetic *trace, struct fact fact) {
    fact_encode(&fact, &trace->facts.bytes);
    flush(trace, &trace->facts, CGZ_FACTS, CGZ_NO_RING, CHUNK_SIZE);
}

void synthetic_property(struct synthetic *trace, const char *key, const char *value) {
    synthetic_fact(trace, (struct fact){FACT_PROPERTY, .property = {key, value}});
}

uint64_t synthetic_blob(struct synthetic *trace, struct span contents) {
    write_chunk(trace, (struct cgz_header){.kind = CGZ_BLOB, .ring = ++trace->blobs}, contents);
    return trace->blobs;
}

void synthetic_sideband(struct synthetic *trace, struct sideband sideband) {
    sideband_encode(trace->events.list.items, &sideband, &trace->sideband.bytes);
    flush(trace, &trace->sideband, CGZ_SIDEBAND, CGZ_NO_RING, CHUNK_SIZE);
}

void synthetic_comm(struct synthetic *trace, uint64_t time, uint32_t pid, uint32_t tid,
                    const char *name) {
    synthetic_sideband(trace, (struct sideband){PERF_RECORD_COMM, time, pid, tid, .comm = {name}});
}

void synthetic_functions(struct synthetic *trace, uint32_t pid, const char *const *names) {
    CLEANUP(buffer_deinit) struct buffer map = {};
    size_t count = 0;
    for (; names[count]; count++)
        buffer_format(&map, "%" PRIx64 " 100 %s\n", SYNTHETIC_FUNCTION(count) - 0x10, names[count]);
    uint64_t blob = synthetic_blob(trace, buffer_span(&map));
    synthetic_fact(trace, (struct fact){FACT_FILE, .file = {FILE_PERF_MAP, blob, pid}});
    uint64_t start = SYNTHETIC_FUNCTION(0) - 0x10;
    struct mapping_record code = {start, 0x100 * count, start, .path = "//anon",
                                  .executable = true};
    synthetic_sideband(trace, (struct sideband){PERF_RECORD_MMAP, 0, pid, pid, .mapping = code});
}

static void append_word(struct buffer *out, uint64_t word) {
    buffer_append(out, &word, sizeof word);
}

static void append_words(struct buffer *out, struct words words) {
    buffer_append(out, words.items, words.count * 8);
}

static void append_task_and_time(struct buffer *out, const struct synthetic_sample *sample) {
    buffer_append(out, (uint32_t[]){sample->pid, sample->tid ? sample->tid : sample->pid}, 8);
    append_word(out, sample->time);
}

static struct pending *begin_record(struct synthetic *trace, const struct synthetic_sample *origin,
                                    size_t *start) {
    vector_cover(&trace->rings, origin->cpu);
    struct pending *ring = &trace->rings.items[origin->cpu];
    flush(trace, ring, CGZ_RECORDS, origin->cpu, CHUNK_SIZE);
    ring->first_time = ring->bytes.size ? min_u64(ring->first_time, origin->time) : origin->time;
    ring->last_time = max_u64(ring->last_time, origin->time);
    *start = ring->bytes.size;
    append_word(&ring->bytes, 0);
    return ring;
}

static void end_record(struct buffer *out, size_t start, uint32_t type, uint16_t misc) {
    struct perf_event_header header = {type, misc, (uint16_t)(out->size - start)};
    memcpy(out->bytes + start, &header, sizeof header);
}

static void append_tail(struct buffer *out, uint64_t has, const struct synthetic_sample *sample) {
    if (has & PERF_SAMPLE_READ)
        append_words(out, sample->counters);
    if (has & PERF_SAMPLE_CALLCHAIN) {
        append_word(out, sample->chain.count);
        append_words(out, sample->chain);
    }
    if (has & PERF_SAMPLE_RAW) {
        uint32_t padded = (uint32_t)((sample->raw.size + 11) / 8 * 8 - 4);
        buffer_append(out, &padded, sizeof padded);
        buffer_append(out, sample->raw.bytes, sample->raw.size);
        buffer_repeat(out, 0, padded - sample->raw.size);
    }
    if (has & PERF_SAMPLE_BRANCH_STACK) {
        append_word(out, sample->branches.count / 3);
        append_words(out, sample->branches);
    }
    if (has & PERF_SAMPLE_REGS_USER) {
        append_word(out, sample->registers.count ? PERF_SAMPLE_REGS_ABI_64 : 0);
        append_words(out, sample->registers);
    }
    if (has & PERF_SAMPLE_STACK_USER) {
        append_word(out, sample->stack.size);
        buffer_append(out, sample->stack.bytes, sample->stack.size);
        if (sample->stack.size)
            append_word(out, sample->stack.size);
    }
    if (has & PERF_SAMPLE_CGROUP)
        append_word(out, sample->cgroup);
}

void synthetic_sample(struct synthetic *trace, struct synthetic_sample sample) {
    size_t start;
    struct buffer *out = &begin_record(trace, &sample, &start)->bytes;
    uint64_t has = trace->events.list.items[sample.event].attr.sample_type;
    append_word(out, sample.event + 1);
    if (has & PERF_SAMPLE_IP)
        append_word(out, sample.ip);
    append_task_and_time(out, &sample);
    if (has & PERF_SAMPLE_PERIOD)
        append_word(out, sample.period);
    append_tail(out, has, &sample);
    end_record(out, start, PERF_RECORD_SAMPLE,
               sample.ip >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
}

void synthetic_record(struct synthetic *trace, uint32_t type, uint16_t misc, struct span body,
                      struct synthetic_sample origin) {
    size_t start;
    struct buffer *out = &begin_record(trace, &origin, &start)->bytes;
    buffer_append(out, body.bytes, body.size);
    append_task_and_time(out, &origin);
    append_word(out, origin.event + 1);
    end_record(out, start, type, misc);
}
