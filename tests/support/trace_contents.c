#include "tests/support/trace_contents.h"

#include <sys/mman.h>

#include "formats/sample.h"
#include "formats/sideband.h"
#include "src/file.h"

static bool count_sample(const struct event_table *events, const struct record *record,
                         struct trace_contents *contents) {
    struct sample sample;
    if (!sample_decode_head(events, record, &sample) || !sample_decode_tail(&sample))
        return false;
    struct counter_reader counters;
    counter_reader_init(&counters, sample.origin.event->attr.read_format, sample.counters);
    for (struct counter_value counter; counter_reader_next(&counters, &counter);)
        contents->hash += hash_u64(counter.value);
    contents->samples++;
    contents->weight += sample.period;
    return true;
}

static void count_record(const struct event_table *events, const struct record *record,
                         struct trace_contents *contents) {
    if (record->type >= FIRST_USER_RECORD_TYPE)
        return;
    struct span bytes = record_bytes(record);
    contents->hash += hash_bytes(bytes.bytes, bytes.size) + record_time(events, record);
    contents->lost += record_lost_count(record);
    contents->sideband += record_is_sideband(record->type);
    struct sideband sideband;
    if (record->type == PERF_RECORD_SAMPLE)
        contents->broken += !count_sample(events, record, contents);
    else if (record_is_sideband(record->type))
        contents->broken += !sideband_decode(events, record, &sideband);
}

void count_records(const struct event_table *events, struct span records,
                   struct trace_contents *contents) {
    struct cursor cursor = cursor_over(records);
    for (struct record record; record_next(&cursor, &record);)
        count_record(events, &record, contents);
    contents->broken += cursor.overrun;
}

struct trace_contents read_contents(const struct trace *trace) {
    struct trace_contents contents = {};
    count_records(&trace->events, buffer_span(&trace->sideband), &contents);
    CLEANUP(chunk_reader_deinit) struct chunk_reader reader = {};
    for (size_t i = 0; i < trace->chunks.count; i++) {
        struct cursor cursor = cursor_over(trace_read_records(trace, i, &reader));
        for (struct record record; record_next(&cursor, &record);)
            if (!record_is_sideband(record.type))
                count_record(&trace->events, &record, &contents);
        contents.broken += cursor.overrun;
    }
    vector_for_each (fact, &trace->facts) {
        CLEANUP(buffer_deinit) struct buffer blob = {};
        if (fact->kind == FACT_FILE && trace_read_blob(trace, fact->file.blob, &blob)) {
            contents.blob_size += blob.size;
            contents.hash += hash_bytes(blob.bytes, blob.size);
        }
    }
    return contents;
}

int memory_file(struct span contents) {
    int fd = memfd_create("test", MFD_CLOEXEC);
    if (fd < 0 || !write_fully(fd, contents.bytes, contents.size))
        abort();
    return fd;
}

char *descriptor_path(int fd) {
    return string_format("/proc/self/fd/%d", fd);
}

struct error *open_bytes(struct span bytes, unsigned workers, struct trace **trace) {
    AUTO_CLOSE int fd = memory_file(bytes);
    AUTO_FREE char *path = descriptor_path(fd);
    return trace_open(path, WHOLE_SAMPLES, &(struct workers){workers}, trace);
}
