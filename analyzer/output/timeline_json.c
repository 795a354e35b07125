#include "analyzer/output/timeline_json.h"

#include "analyzer/output/values.h"

// The CPUs are the threads of a made-up process, with ids above any that the kernel gives.
#define CPUS_PID (UINT32_C(1) << 30)
#define EVENT_OPENING ",\n{\"ph\":\""

// Perfetto cuts a time to whole nanoseconds after reading it as a double, so it can lose one. It
// drops a span that then overlaps the one before, and hides a mark at the very start of a span.
#define ROUNDING_NS 1

#define append_literal(out, text) buffer_append(out, text, sizeof(text) - 1)

struct known_track {
    name_id comm; // That it was last given.
    uint32_t size;
    char opening[56]; // Of each of its events, up to the time. It is copied whole, which is faster.
};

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

static inline void append_microseconds(struct buffer *out, uint64_t ns) {
    buffer_append_decimal(out, ns / 1000);
    unsigned rest = (unsigned)(ns % 1000);
    char decimals[] = {'.', (char)('0' + rest / 100), (char)('0' + rest / 10 % 10),
                       (char)('0' + rest % 10)};
    buffer_append(out, decimals, sizeof decimals);
}

static void write_name(struct timeline_writer *writer, const char *kind, struct track track) {
    buffer_format(&writer->output->text,
                  EVENT_OPENING
                  "M\",\"pid\":%u,\"tid\":%u,\"name\":\"%s_name\",\"args\":{\"name\":",
                  track.pid, track.tid, kind);
    append_name(writer, track.comm);
    append_literal(&writer->output->text, "}}");
}

// A process has the name of its main thread, and until that is seen, of its first.
static void name_track(struct timeline_writer *writer, struct track track) {
    write_name(writer, "thread", track);
    if (track.pid == track.tid || !map_get(&writer->named_processes, track.pid))
        write_name(writer, "process", track);
    map_set(&writer->named_processes, track.pid, true);
}

// Names the track too, if it is new or its thread was renamed.
static const struct known_track *find_track(struct timeline_writer *writer, struct track track) {
    uint64_t number = map_get(&writer->track_numbers, pair_key(track.pid, track.tid));
    if (!number) {
        struct known_track added = {0};
        added.size = (uint32_t)snprintf(
            added.opening, sizeof added.opening,
            EVENT_OPENING "?\",\"pid\":%u,\"tid\":%u,\"ts\":", track.pid, track.tid);
        vector_push(&writer->tracks, added);
        number = writer->tracks.count;
        map_set(&writer->track_numbers, pair_key(track.pid, track.tid), number);
    }
    struct known_track *known = &writer->tracks.items[number - 1];
    if (track.comm && known->comm != track.comm) {
        known->comm = track.comm;
        name_track(writer, track);
    }
    return known;
}

static struct buffer *begin_event(struct timeline_writer *writer, char phase, struct track track,
                                  uint64_t time) {
    struct buffer *out = &writer->output->text;
    output_spill(writer->output);
    const struct known_track *known = find_track(writer, track);
    uint8_t *opening = buffer_room(out, sizeof known->opening);
    memcpy(opening, known->opening, sizeof known->opening);
    opening[strlen(EVENT_OPENING)] = (uint8_t)phase;
    out->size += known->size;
    append_microseconds(out, max_u64(time, writer->start) - writer->start);
    return out;
}

static struct buffer *begin_span(struct timeline_writer *writer, struct track track,
                                 struct time_span span) {
    struct buffer *out = begin_event(writer, 'X', track, span.from);
    append_literal(out, ",\"dur\":");
    append_microseconds(out, span.to - span.from - ROUNDING_NS);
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
    map_set(&writer->named_processes, CPUS_PID, true);
}

void timeline_end(struct timeline_writer *writer) {
    append_literal(&writer->output->text, "\n]}\n");
    map_deinit(&writer->track_numbers);
    map_deinit(&writer->named_processes);
    vector_deinit(&writer->tracks);
    vector_deinit(&writer->quoted);
    arena_deinit(&writer->storage);
}

bool timeline_has_track(const struct timeline_writer *writer, const struct actor *actor) {
    return map_get(&writer->track_numbers, pair_key(actor->pid, actor->tid));
}

void timeline_write_slice(struct timeline_writer *writer, const struct slice *slice) {
    struct track cpu = {CPUS_PID, CPUS_PID + 1 + slice->cpu};
    if (!map_get(&writer->track_numbers, pair_key(cpu.pid, cpu.tid)))
        cpu.comm = catalog_format_name(writer->catalog, "CPU %u", slice->cpu);
    struct buffer *out = begin_span(writer, cpu, slice->span);
    append_name(writer, slice->holder->comm);
    append_literal(out, ",\"args\":{\"tid\":");
    buffer_append_decimal(out, slice->holder->tid);
    append_literal(out, "}}");
}

void timeline_write_interval(struct timeline_writer *writer, const struct interval *interval) {
    struct buffer *out = begin_span(writer, track_of(interval->actor), interval->span);
    writer->has_states = true;
    buffer_append_char(out, '"');
    buffer_append_string(out, state_name(interval->state));
    buffer_append_char(out, '"');
    if (interval->state == STATE_RUNNING && interval->cpu != NO_ID) {
        append_literal(out, ",\"args\":{\"cpu\":");
        buffer_append_decimal(out, interval->cpu);
        buffer_append_char(out, '}');
    }
    buffer_append_char(out, '}');
}

static void write_arrow_end(struct timeline_writer *writer, char phase, struct track track,
                            uint64_t time) {
    track.comm = NAME_NONE; // A waker's name is from another time than its track has reached.
    struct buffer *out = begin_event(writer, phase, track, time);
    append_literal(out, ",\"name\":\"wakeup\",\"cat\":\"sched\",\"bp\":\"e\",\"id\":");
    buffer_append_decimal(out, writer->arrows);
    buffer_append_char(out, '}');
}

void timeline_write_wakeup(struct timeline_writer *writer, const struct wait *wait,
                           bool with_arrow) {
    uint64_t once_runnable = wait->woken_at + 2 * (uint64_t)ROUNDING_NS;
    struct buffer *out = begin_event(writer, 'i', track_of(wait->actor), once_runnable);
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
    write_arrow_end(writer, 'f', track_of(wait->actor), once_runnable);
}

void timeline_write_sample(struct timeline_writer *writer, struct track track, uint64_t time,
                           name_id event, name_id function) {
    // Samples are written after all states, so their older names would undo a renaming.
    if (writer->has_states && map_get(&writer->track_numbers, pair_key(track.pid, track.tid)))
        track.comm = NAME_NONE;
    struct buffer *out = begin_event(writer, 'i', track, time);
    append_literal(out, ",\"cat\":");
    append_name(writer, event);
    append_literal(out, ",\"name\":");
    append_name(writer, function);
    buffer_append_char(out, '}');
}
