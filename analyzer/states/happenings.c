#include "analyzer/states/happenings.h"

#include "analyzer/replay/deferred.h"
#include "analyzer/states/throttle_marks.h"
#include "src/parse.h"

#define COMM_SIZE 16
#define COMM_CACHE_SIZE 256
#define NO_TASK ((struct task_ids){NO_ID, NO_ID, NO_ID, NAME_NONE})
// In common_flags: a hard interrupt, a soft one, or an NMI.
#define INTERRUPT_FLAGS (0x08 | 0x10 | 0x40)
// The bits of prev_state that name a sleep. A preemption sets a higher one.
#define SLEEP_STATES 0xff

struct cached_comm {
    char text[COMM_SIZE + 1];
    name_id name;
};

struct scanner {
    const struct decoder *decoder;
    unsigned worker;
    struct chunk_reader chunks;
    struct deferred_chains deferred;
    struct census census;
    struct mark_finder marks;
    struct cached_comm comms[COMM_CACHE_SIZE];

    // Of the chunk at hand. Places are offsets in the batch, plus one.
    struct batch *batch;
    uint32_t ring;
    uint32_t cpu;
    size_t open_switch;   // The last happening, if it is a switch that may gain parts.
    size_t last_in;       // The switch that brought the task that runs now.
    u64_vector no_cgroup; // The switch-outs since the last sample.
    char keeps_cache_lines_apart[64];
};

struct decoder {
    const struct replay *replay;
    const struct roles *roles;
    const struct observer *observer;
    bool finds_throttling;
    bool reads_counters;
    bool names_woken;
    size_t switch_size;
    struct late_chains *late_chains;
    struct scanner *scanners;
};

struct decoder *decoder_create(const struct replay *replay, const struct roles *roles,
                               const struct observer *observer, bool finds_throttling) {
    struct decoder *decoder = allocate_zeroed(1, sizeof *decoder);
    *decoder = (struct decoder){replay, roles, observer, finds_throttling};
    decoder->reads_counters = observer->counters && roles->coverage.counters_at_switches;
    decoder->names_woken = observer->names_wakers && (!roles->coverage.whole_cpus || roles->nested);
    decoder->switch_size = sizeof(struct happening);
    if (decoder->reads_counters)
        decoder->switch_size += reading_size(roles->coverage.counter_count);
    if (observer->identify_stack)
        decoder->late_chains = late_chains_find(replay->trace, replay->workers);
    decoder->scanners = allocate_zeroed(replay->workers->count, sizeof *decoder->scanners);
    for (unsigned i = 0; i < replay->workers->count; i++) {
        decoder->scanners[i].decoder = decoder;
        decoder->scanners[i].worker = i;
        decoder->scanners[i].chunks.detail = observer->identify_stack ? WHOLE_SAMPLES
                                             : finds_throttling       ? WITHOUT_COPIES
                                                                      : WITHOUT_CHAINS;
        census_init(&decoder->scanners[i].census, replay->trace);
    }
    return decoder;
}

void decoder_destroy(struct decoder *decoder) {
    if (!decoder)
        return;
    for (unsigned i = 0; i < decoder->replay->workers->count; i++) {
        struct scanner *scanner = &decoder->scanners[i];
        chunk_reader_deinit(&scanner->chunks);
        deferred_chains_deinit(&scanner->deferred);
        census_deinit(&scanner->census);
        vector_deinit(&scanner->no_cgroup);
    }
    late_chains_destroy(decoder->late_chains);
    free(decoder->scanners);
    free(decoder);
}

void decoder_census(const struct decoder *decoder, struct census *census) {
    census_init(census, decoder->replay->trace);
    for (unsigned i = 0; i < decoder->replay->workers->count; i++)
        census_merge(census, &decoder->scanners[i].census);
}

static inline struct happening *happening_at(const struct scanner *scanner, size_t place) {
    return (struct happening *)(scanner->batch->bytes.bytes + place - 1);
}

static inline void forget_cpu(struct scanner *scanner) {
    scanner->open_switch = scanner->last_in = scanner->no_cgroup.count = 0;
}

// A chunk of a perf.data holds runs of records from several CPUs.
static inline void enter_cpu(struct scanner *scanner, struct record_origin *origin) {
    if (origin->cpu == NO_ID)
        origin->cpu = scanner->ring;
    if (origin->cpu >= MAX_CPUS)
        origin->cpu = NO_ID;
    if (origin->cpu != scanner->cpu)
        forget_cpu(scanner);
    scanner->cpu = origin->cpu;
}

static inline struct happening *add(struct scanner *scanner, enum happening_kind kind,
                                    const struct record_origin *origin) {
    bool switches = kind == HAPPENING_SWITCH;
    scanner->open_switch = switches ? scanner->batch->bytes.size + 1 : 0;
    struct happening *added = batch_add(scanner->batch, origin->time,
                                        switches ? scanner->decoder->switch_size : sizeof *added);
    *added = (struct happening){.kind = (uint16_t)kind,
                                .cpu = origin->cpu,
                                .current = {origin->pid, origin->tid, NO_ID},
                                .other = NO_TASK};
    return added;
}

// The switch that a record of the outgoing task belongs to. It takes the time of its last such
// part.
static inline struct happening *outgoing(struct scanner *scanner,
                                         const struct record_origin *origin) {
    struct happening *open =
        scanner->open_switch ? happening_at(scanner, scanner->open_switch) : nullptr;
    if (!open || open->flags & (HAS_OUT | HAS_IN) || open->current.tid != origin->tid)
        return add(scanner, HAPPENING_SWITCH, origin);
    vector_last(&scanner->batch->order)->key = origin->time;
    return open;
}

static void take_switch_out(struct scanner *scanner, const struct record *record,
                            const struct record_origin *origin) {
    struct happening *happening = outgoing(scanner, origin);
    happening->flags |= HAS_OUT;
    if (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
        happening->flags |= IS_PREEMPTED;
    const struct roles *roles = scanner->decoder->roles;
    if (!happening->cgroup && roles->cgroup_switches && roles->coverage.whole_cpus)
        vector_push(&scanner->no_cgroup, scanner->open_switch);
}

static void take_switch_in(struct scanner *scanner, const struct record_origin *origin,
                           struct cursor *fields) {
    struct happening *happening =
        scanner->open_switch ? happening_at(scanner, scanner->open_switch) : nullptr;
    bool follows_out = happening && (happening->flags & (HAS_OUT | HAS_IN)) == HAS_OUT;
    bool is_handover = scanner->decoder->roles->coverage.whole_cpus;
    if (!is_handover && follows_out && fields->left >= 8) {
        cursor_u32(fields);
        is_handover = happening->current.tid && cursor_u32(fields) == happening->current.tid;
    }
    if (!follows_out || !is_handover)
        happening = add(scanner, HAPPENING_SWITCH, origin);
    happening->flags |= HAS_IN | (is_handover ? IS_HANDOVER : 0);
    happening->other.pid = origin->pid;
    happening->other.tid = origin->tid;
    scanner->last_in = scanner->open_switch;
}

static bool take_record(struct scanner *scanner, const struct record *record) {
    census_count_record(&scanner->census, record);
    bool switches =
        record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
    if (!switches && record->type != PERF_RECORD_LOST)
        return true;
    struct record_origin origin;
    struct cursor fields;
    if (!record_split_trailer(&scanner->decoder->replay->trace->events, record, &origin, &fields))
        return false;
    enter_cpu(scanner, &origin);
    if (!switches) {
        add(scanner, HAPPENING_LOSS, &origin);
        forget_cpu(scanner);
    } else if (record->misc & PERF_RECORD_MISC_SWITCH_OUT) {
        take_switch_out(scanner, record, &origin);
    } else {
        take_switch_in(scanner, &origin, &fields);
    }
    return true;
}

static name_id raw_comm(struct scanner *scanner, uint32_t global, struct span field) {
    if (!field.size)
        return NAME_NONE;
    char text[COMM_SIZE + 1] = {};
    memcpy(text, field.bytes, min_u64(field.size, COMM_SIZE));
    struct cached_comm *cached = &scanner->comms[global % COMM_CACHE_SIZE];
    if (!cached->name || memcmp(cached->text, text, sizeof text) != 0) {
        memcpy(cached->text, text, sizeof text);
        cached->name = catalog_add_name(scanner->decoder->replay->catalog, text);
    }
    return cached->name;
}

static void read_global_ids(struct scanner *scanner, const struct sample *sample,
                            const struct tracepoint *fields, struct happening *happening) {
    bool swapped = scanner->decoder->replay->trace->swapped;
    happening->current.global = raw_number(sample->raw, fields->current_id, swapped);
    happening->other.global = raw_number(sample->raw, fields->other_id, swapped);
    // A switch-in has only one of a task's two ids. The next tracepoint of that task has both.
    if (scanner->last_in) {
        struct task_ids *came = &happening_at(scanner, scanner->last_in)->other;
        if (came->global == NO_ID ? came->tid == happening->current.tid
                                  : came->tid == NO_ID && came->global == happening->current.global)
            *came = (struct task_ids){happening->current.pid, happening->current.tid,
                                      happening->current.global, came->comm};
        scanner->last_in = 0;
    }
}

static void read_sched_switch(struct scanner *scanner, const struct sample *sample,
                              const struct tracepoint *fields, struct happening *happening) {
    const struct replay *replay = scanner->decoder->replay;
    read_global_ids(scanner, sample, fields, happening);
    happening->prev_state = raw_number(sample->raw, fields->prev_state, replay->trace->swapped);
    happening->flags |= HAS_TRACEPOINT | (happening->prev_state & SLEEP_STATES ? 0 : IS_PREEMPTED);
    struct task_ids *current = &happening->current;
    struct task_ids *next = &happening->other;
    if (!current->tid && current->global)
        current->comm =
            raw_comm(scanner, current->global, raw_bytes(sample->raw, fields->current_comm));
    if (next->global && (scanner->decoder->roles->nested || current->global != current->tid))
        next->comm = raw_comm(scanner, next->global, raw_bytes(sample->raw, fields->other_comm));
    if (!scanner->decoder->roles->switch_records) {
        happening->flags |= HAS_OUT | HAS_IN | IS_HANDOVER;
        scanner->last_in = scanner->open_switch;
    }
}

static void read_counters(const struct decoder *decoder, const struct sample *sample,
                          struct happening *happening) {
    const struct event_table *events = &decoder->replay->trace->events;
    struct counter_reader counters;
    counter_reader_init(&counters, sample->origin.event->attr.read_format, sample->counters);
    struct counter_value counter;
    if (!counter_reader_next(&counters, &counter))
        return;
    struct reading *reading = (struct reading *)(happening + 1);
    *reading =
        (struct reading){counter.id, counter.value, counters.enabled_ns, counters.running_ns};
    for (uint32_t i = 0; i < decoder->roles->coverage.counter_count; i++)
        reading->values[i] = 0;
    while (counter_reader_next(&counters, &counter)) {
        const struct event *event = event_by_id(events, counter.id);
        uint32_t place = event ? decoder->roles->by_event[event_index(events, event)].counter : 0;
        if (place)
            reading->values[place - 1] = counter.value;
    }
    happening->flags |= HAS_READING;
}

static uint32_t identify_stack(struct scanner *scanner, struct sample *sample) {
    const struct observer *observer = scanner->decoder->observer;
    deferred_chains_join(&scanner->deferred, sample);
    return observer->identify_stack(observer->argument, scanner->worker, sample);
}

static void take_switch_sample(struct scanner *scanner, struct sample *sample,
                               const struct role *role) {
    const struct decoder *decoder = scanner->decoder;
    struct happening *happening = outgoing(scanner, &sample->origin);
    happening->flags |= HAS_SAMPLE | (role->marks_cgroup_switch ? IS_CGROUP_SWITCH : 0);
    if (sample->cgroup)
        happening->cgroup = sample->cgroup;
    if (role->tracepoint.kind)
        read_sched_switch(scanner, sample, &role->tracepoint, happening);
    if (role->reads_counters && decoder->reads_counters)
        read_counters(decoder, sample, happening);
    bool followed =
        sample->origin.tid || (decoder->observer->follows_outsiders && happening->current.comm);
    if (!role->gives_stack || !followed)
        return;
    if (decoder->finds_throttling && (!role->tracepoint.kind || happening->flags & IS_PREEMPTED) &&
        chain_shows_throttling(&scanner->marks, decoder->replay->binaries, sample->chain))
        happening->flags |= IS_THROTTLED;
    if (decoder->observer->identify_stack)
        happening->stack = identify_stack(scanner, sample);
}

static void take_wakeup(struct scanner *scanner, struct sample *sample, const struct role *role) {
    const struct decoder *decoder = scanner->decoder;
    const struct trace *trace = decoder->replay->trace;
    struct happening *happening = add(scanner, HAPPENING_WAKEUP, &sample->origin);
    happening->event = event_index(&trace->events, sample->origin.event);
    read_global_ids(scanner, sample, &role->tracepoint, happening);
    if (raw_number(sample->raw, role->tracepoint.flags, trace->swapped) & INTERRUPT_FLAGS)
        happening->flags |= IN_INTERRUPT;
    if (decoder->names_woken)
        happening->other.comm = raw_comm(scanner, happening->other.global,
                                         raw_bytes(sample->raw, role->tracepoint.other_comm));
    if (role->gives_stack && decoder->observer->identify_stack &&
        !decoder->observer->skips_waker_stacks)
        happening->stack = identify_stack(scanner, sample);
}

static void take_sighting(struct scanner *scanner, struct sample *sample, uint32_t event) {
    const struct observer *observer = scanner->decoder->observer;
    struct happening *happening = add(scanner, HAPPENING_SIGHTING, &sample->origin);
    happening->cgroup = sample->cgroup;
    happening->flags = sample->cpumode == PERF_RECORD_MISC_USER ? IN_USER_MODE : 0;
    if (!observer->sampled_events || !observer->sampled_events->items[event] || !sample->origin.tid)
        return;
    happening->flags |= IS_SAMPLED;
    if (observer->identify_stack)
        happening->stack = identify_stack(scanner, sample);
}

static void hint_cgroup(struct scanner *scanner, uint64_t cgroup) {
    vector_for_each (place, &scanner->no_cgroup) {
        happening_at(scanner, *place)->cgroup = cgroup;
        happening_at(scanner, *place)->flags |= CGROUP_IS_HINT;
    }
    scanner->no_cgroup.count = 0;
}

static bool take_sample(struct scanner *scanner, const struct record *record) {
    const struct event_table *events = &scanner->decoder->replay->trace->events;
    struct sample sample;
    if (!sample_decode_head(events, record, &sample))
        return false;
    uint32_t event = event_index(events, sample.origin.event);
    census_count_sample(&scanner->census, event, sample.origin.time);
    const struct role *role = &scanner->decoder->roles->by_event[event];
    if (role->kind == ROLE_NONE || (role->only_counts && !scanner->decoder->reads_counters))
        return true;
    if (!sample_decode_tail(&sample))
        return false;
    enter_cpu(scanner, &sample.origin);
    if (sample.cgroup)
        hint_cgroup(scanner, sample.cgroup);
    if (role->kind == ROLE_SWITCH)
        take_switch_sample(scanner, &sample, role);
    else if (role->kind == ROLE_WAKEUP)
        take_wakeup(scanner, &sample, role);
    else
        take_sighting(scanner, &sample, event);
    return true;
}

void decoder_read(struct decoder *decoder, size_t index, unsigned worker, struct batch *batch) {
    const struct trace *trace = decoder->replay->trace;
    const struct trace_chunk *chunk = &trace->chunks.items[index];
    struct scanner *scanner = &decoder->scanners[worker];
    struct span bytes = trace_read_records(trace, index, &scanner->chunks);
    deferred_chains_enter(&scanner->deferred, trace, decoder->late_chains, bytes);
    scanner->batch = batch;
    scanner->ring = chunk->ring;
    forget_cpu(scanner);
    if (!bytes.size && chunk->size) {
        struct record_origin origin = {nullptr, chunk->first_time, NO_ID, NO_ID, NO_ID};
        enter_cpu(scanner, &origin);
        add(scanner, HAPPENING_LOSS, &origin)->until = chunk->last_time;
    }
    struct cursor records = cursor_over(bytes);
    bool whole = true;
    for (struct record record; record_next(&records, &record);)
        whole &= record.type == PERF_RECORD_SAMPLE ? take_sample(scanner, &record)
                                                   : take_record(scanner, &record);
    if (!whole || records.overrun)
        trace_note_broken_record(trace);
}
