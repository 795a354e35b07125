#include "analyzer/output/timeline_json.h"

#include "analyzer/output/values.h"

// The CPUs are the threads of a made-up process, with ids above any that the kernel gives.
#define CPUS_PID (UINT32_C(1) << 30)
#define EVENT_OPENING ",\n{\"ph\":\""

// Perfetto cuts a time to whole nanoseconds after reading it as a double, so it can lose one. It
// drops a span that then overlaps the one before, and hides a mark at the very start of a span.
#define ROUNDING_NS 1

// For all of an event but its names. It is then written through a pointer, which is faster
// than appending each piece.
#define EVENT_ROOM 256
#define put_literal(at, text) ((uint8_t *)mempcpy(at, text, sizeof(text) - 1))

struct known_track {
    name_id comm; // That it was last given.
    uint32_t size;
    char opening[56]; // Of each of its events, up to the time. It is copied whole, which is faster.
};

static inline struct span quote(struct timeline_writer *writer, name_id name) {
    vector_cover(&writer->quoted, name);
    struct span *quoted = &writer->quoted.items[name];
    if (!quoted->size) {
        CLEANUP(buffer_deinit) struct buffer text = {};
        append_json_string(&text, catalog_name(writer->catalog, name));
        *quoted = (struct span){arena_copy(&writer->storage, text.bytes, text.size), text.size};
    }
    return *quoted;
}

static inline uint8_t *put_text(uint8_t *at, struct span text) {
    return mempcpy(at, text.bytes, text.size);
}

static inline uint8_t *put_microseconds(uint8_t *at, uint64_t ns) {
    at = put_decimal(at, ns / 1000);
    unsigned rest = (unsigned)(ns % 1000);
    *at++ = '.';
    *at++ = (uint8_t)('0' + rest / 100);
    *at++ = (uint8_t)('0' + rest / 10 % 10);
    *at++ = (uint8_t)('0' + rest % 10);
    return at;
}

static void write_name(struct timeline_writer *writer, const char *kind, struct track track) {
    buffer_format(&writer->output->text,
                  EVENT_OPENING
                  "M\",\"pid\":%u,\"tid\":%u,\"name\":\"%s_name\",\"args\":{\"name\":",
                  track.pid, track.tid, kind);
    append_json_string(&writer->output->text, catalog_name(writer->catalog, track.comm));
    buffer_append_string(&writer->output->text, "}}");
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
        struct known_track added = {};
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

static inline uint8_t *begin_event(struct timeline_writer *writer, char phase, struct track track,
                                   uint64_t time, size_t names_size) {
    const struct known_track *known = find_track(writer, track);
    uint8_t *at = buffer_room(&writer->output->text, EVENT_ROOM + names_size);
    memcpy(at, known->opening, sizeof known->opening);
    at[strlen(EVENT_OPENING)] = (uint8_t)phase;
    return put_microseconds(at + known->size, max_u64(time, writer->start) - writer->start);
}

static inline void end_event(struct timeline_writer *writer, uint8_t *at) {
    *at++ = '}';
    writer->output->text.size = (size_t)(at - writer->output->text.bytes);
    output_spill(writer->output);
}

static inline uint8_t *begin_span(struct timeline_writer *writer, struct track track,
                                  struct time_span span, name_id name) {
    struct span quoted = quote(writer, name);
    uint8_t *at = begin_event(writer, 'X', track, span.from, quoted.size);
    at = put_microseconds(put_literal(at, ",\"dur\":"), span.to - span.from - ROUNDING_NS);
    return put_text(put_literal(at, ",\"name\":"), quoted);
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
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        writer->state_names[state] = catalog_add_name(catalog, state_name(state));
}

void timeline_end(struct timeline_writer *writer) {
    buffer_append_string(&writer->output->text, "\n]}\n");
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
    uint8_t *at = begin_span(writer, cpu, slice->span, slice->holder->comm);
    at = put_decimal(put_literal(at, ",\"args\":{\"tid\":"), slice->holder->tid);
    end_event(writer, put_literal(at, "}"));
}

void timeline_write_interval(struct timeline_writer *writer, const struct interval *interval) {
    writer->has_states = true;
    uint8_t *at = begin_span(writer, track_of(interval->actor), interval->span,
                             writer->state_names[interval->state]);
    if (interval->state == STATE_RUNNING && interval->cpu != NO_ID) {
        at = put_decimal(put_literal(at, ",\"args\":{\"cpu\":"), interval->cpu);
        at = put_literal(at, "}");
    }
    end_event(writer, at);
}

static void write_arrow_end(struct timeline_writer *writer, char phase, struct track track,
                            uint64_t time) {
    track.comm = NAME_NONE; // A waker's name is from another time than its track has reached.
    uint8_t *at = begin_event(writer, phase, track, time, 0);
    at = put_literal(at, ",\"name\":\"wakeup\",\"cat\":\"sched\",\"bp\":\"e\",\"id\":");
    end_event(writer, put_decimal(at, writer->arrows));
}

void timeline_write_wakeup(struct timeline_writer *writer, const struct wait *wait,
                           bool with_arrow) {
    uint64_t once_runnable = wait->woken_at + 2 * (uint64_t)ROUNDING_NS;
    struct span waker = quote(writer, wait->waker->comm);
    uint8_t *at = begin_event(writer, 'i', track_of(wait->actor), once_runnable, waker.size);
    at = put_text(put_literal(at, ",\"name\":\"wakeup\",\"args\":{\"waker\":"), waker);
    if (wait->waker->kind == ACTOR_THREAD)
        at = put_decimal(put_literal(at, ",\"waker_tid\":"), wait->waker->tid);
    end_event(writer, put_literal(at, "}"));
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
    struct span category = quote(writer, event), name = quote(writer, function);
    uint8_t *at = begin_event(writer, 'i', track, time, category.size + name.size);
    at = put_text(put_literal(at, ",\"cat\":"), category);
    end_event(writer, put_text(put_literal(at, ",\"name\":"), name));
}
