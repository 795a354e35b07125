#include "analyzer/output/timeline_json.h"

#include "analyzer/output/values.h"

// The CPUs are the threads of a made-up process, with ids above any that the kernel gives.
#define CPUS_PID (UINT32_C(1) << 30)
#define PROCESS_TRACK NO_ID

#define append_literal(out, text) buffer_append(out, text, sizeof(text) - 1)

static void append_name(struct timeline_writer *writer, name_id name) {
    vector_cover(&writer->quoted, name);
    struct span *quoted = &writer->quoted.items[name];
    if (!quoted->size) {
        CLEANUP(buffer_deinit) struct buffer text = {0};
        append_json_string(&text, catalog_name(writer->catalog, name));
        *quoted = (struct span){arena_copy(&writer->storage, text.bytes, text.size), text.size};
    }
    buffer_append(&writer->output->text, quoted->bytes, quoted->size);
}

static void append_microseconds(struct buffer *out, uint64_t ns) {
    buffer_append_decimal(out, ns / 1000);
    unsigned rest = (unsigned)(ns % 1000);
    char decimals[] = {'.', (char)('0' + rest / 100), (char)('0' + rest / 10 % 10),
                       (char)('0' + rest % 10)};
    buffer_append(out, decimals, sizeof decimals);
}

static struct buffer *begin_event(struct timeline_writer *writer, char phase, struct track track) {
    struct buffer *out = &writer->output->text;
    output_spill(writer->output);
    append_literal(out, ",\n{\"ph\":\"");
    buffer_append_char(out, phase);
    append_literal(out, "\",\"pid\":");
    buffer_append_decimal(out, track.pid);
    append_literal(out, ",\"tid\":");
    buffer_append_decimal(out, track.tid);
    return out;
}

static void write_track_name(struct timeline_writer *writer, struct track track, bool of_process) {
    map_set(&writer->named, pair_key(track.pid, of_process ? PROCESS_TRACK : track.tid),
            track.comm);
    struct buffer *out = begin_event(writer, 'M', track);
    buffer_format(out,
                  ",\"name\":\"%s_name\",\"args\":{\"name\":", of_process ? "process" : "thread");
    append_name(writer, track.comm);
    append_literal(out, "}}");
}

// Names the track first, if it is new or its thread was renamed.
static struct buffer *begin_timed_event(struct timeline_writer *writer, char phase,
                                        struct track track, uint64_t time) {
    if (track.comm && map_get(&writer->named, pair_key(track.pid, track.tid)) != track.comm) {
        write_track_name(writer, track, false);
        if (track.pid == track.tid || !map_get(&writer->named, pair_key(track.pid, PROCESS_TRACK)))
            write_track_name(writer, track, true);
    }
    struct buffer *out = begin_event(writer, phase, track);
    append_literal(out, ",\"ts\":");
    append_microseconds(out, max_u64(time, writer->start) - writer->start);
    return out;
}

static struct buffer *begin_span(struct timeline_writer *writer, struct track track,
                                 struct time_span span) {
    struct buffer *out = begin_timed_event(writer, 'X', track, span.from);
    append_literal(out, ",\"dur\":");
    append_microseconds(out, span.to - span.from);
    append_literal(out, ",\"name\":");
    return out;
}

static struct track track_of(const struct actor *actor) {
    return (struct track){actor->pid, actor->tid, actor->comm};
}

void timeline_begin(struct timeline_writer *writer, struct output *output,
                    const struct catalog *catalog, uint64_t start) {
    *writer = (struct timeline_writer){output, catalog, start};
    buffer_format(
        &output->text,
        "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
        "{\"ph\":\"M\",\"pid\":%u,\"name\":\"process_name\",\"args\":{\"name\":\"CPUs\"}}",
        CPUS_PID);
}

void timeline_end(struct timeline_writer *writer) {
    append_literal(&writer->output->text, "\n]}\n");
    map_deinit(&writer->named);
    vector_deinit(&writer->quoted);
    arena_deinit(&writer->storage);
}

void timeline_write_slice(struct timeline_writer *writer, const struct slice *slice) {
    struct track cpu = {CPUS_PID, CPUS_PID + 1 + slice->cpu};
    if (!map_get(&writer->named, pair_key(cpu.pid, cpu.tid)))
        write_track_name(writer,
                         (struct track){cpu.pid, cpu.tid,
                                        catalog_format_name(writer->catalog, "CPU %u", slice->cpu)},
                         false);
    struct buffer *out = begin_span(writer, cpu, slice->span);
    append_name(writer, slice->holder->comm);
    append_literal(out, ",\"args\":{\"tid\":");
    buffer_append_decimal(out, slice->holder->tid);
    append_literal(out, "}}");
}

void timeline_write_interval(struct timeline_writer *writer, const struct interval *interval) {
    struct buffer *out = begin_span(writer, track_of(interval->actor), interval->span);
    buffer_append_char(out, '"');
    buffer_append_string(out, state_name(interval->state));
    append_literal(out, "\"}");
}

static void write_arrow_end(struct timeline_writer *writer, char phase, struct track track,
                            uint64_t time) {
    track.comm = NAME_NONE; // A waker's name is from another time than its track has reached.
    struct buffer *out = begin_timed_event(writer, phase, track, time);
    append_literal(out, ",\"name\":\"wakeup\",\"cat\":\"sched\",\"bp\":\"e\",\"id\":");
    buffer_append_decimal(out, writer->arrows);
    buffer_append_char(out, '}');
}

void timeline_write_wakeup(struct timeline_writer *writer, const struct wait *wait,
                           bool with_arrow) {
    struct buffer *out = begin_timed_event(writer, 'i', track_of(wait->actor), wait->woken_at);
    append_literal(out, ",\"name\":\"wakeup\",\"args\":{\"waker\":");
    append_name(writer, wait->waker->comm);
    if (wait->waker->kind == ACTOR_THREAD) {
        append_literal(out, ",\"waker_tid\":");
        buffer_append_decimal(out, wait->waker->tid);
    }
    append_literal(out, "}}");
    if (!with_arrow)
        return;
    writer->arrows++;
    write_arrow_end(writer, 's', track_of(wait->waker), wait->woken_at);
    write_arrow_end(writer, 'f', track_of(wait->actor), wait->woken_at);
}

void timeline_write_sample(struct timeline_writer *writer, struct track track, uint64_t time,
                           name_id event, name_id function) {
    struct buffer *out = begin_timed_event(writer, 'i', track, time);
    append_literal(out, ",\"cat\":");
    append_name(writer, event);
    append_literal(out, ",\"name\":");
    append_name(writer, function);
    buffer_append_char(out, '}');
}
