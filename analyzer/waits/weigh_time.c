#include "analyzer/waits/weigh_time.h"

#include "analyzer/replay/event_choice.h"
#include "analyzer/replay/periods.h"
#include "analyzer/waits/blind_spots.h"
#include "analyzer/waits/cast.h"
#include "analyzer/waits/time_table.h"

// So many runs that differ in their context may wait for a sample.
#define MOST_UNSAMPLED 64

struct stretch {
    struct time_span span;
    enum thread_state state;
    uint32_t cpu;
};

struct unsampled {
    struct time_key key;
    uint64_t ns;
};

// The time of one thread whose stack is not yet known.
struct backlog {
    VECTOR(struct stretch) waiting;
    VECTOR(struct unsampled) running;
    uint32_t last_sample;
};

struct weighing {
    const struct time_question *question;
    struct cast cast;
    struct stack_store *stacks; // NULL if no frame is needed.
    struct time_table table;
    VECTOR(struct backlog) backlogs; // By actor.
    name_id state_names[STATE_COUNT];
    name_id never_ran_name;
    bool needs_intervals; // Otherwise the sums of each wait tell enough.
    uint64_t start_time;
    uint64_t slice_ns; // 0 unless time is a key.
    struct time_totals totals;
    uint64_t never_ran;
};

// Only as much of the character as is needed, so that more stacks are counted together.
static struct stack_context context_of(const struct weighing *weighing,
                                       const struct character *character) {
    unsigned needs = weighing->question->needs;
    const struct stack_context *all = &character->context;
    struct stack_context context = {.event = weighing->question->event,
                                    .trace = all->trace,
                                    .comm = needs & NEED_COMM ? all->comm : 0,
                                    .pid = needs & NEED_PID ? all->pid : 0,
                                    .tid = needs & NEED_TID ? all->tid : 0,
                                    .kernel_thread = all->kernel_thread};
    if (needs & NEED_CGROUP)
        context_set_cgroup(&context, (struct cgroup_names){all->cgroup, all->container, all->pod});
    return context;
}

static inline struct time_key key_of(struct weighing *weighing, struct character *character) {
    if (!character->number) {
        struct stack_context context = context_of(weighing, character);
        character->number = time_table_add_task(&weighing->table, &context);
    }
    return (struct time_key){character->number,
                             .waker = weighing->question->needs & NEED_WAKER ? NAME_NO_GROUP : 0};
}

// Takes from the front of a stretch as much as has one context, and returns how much that is.
static inline uint64_t take_piece(const struct weighing *weighing, struct stretch *stretch,
                                  struct time_key *key) {
    unsigned needs = weighing->question->needs;
    key->state = needs & NEED_STATE ? weighing->state_names[stretch->state] : 0;
    key->cpu = needs & NEED_CPU ? stretch->cpu : 0;
    uint64_t ns = stretch->span.to - stretch->span.from;
    if (weighing->slice_ns) {
        uint64_t elapsed = stretch->span.from - weighing->start_time;
        key->time = elapsed - elapsed % weighing->slice_ns;
        ns = min_u64(ns, weighing->slice_ns - elapsed % weighing->slice_ns);
    }
    stretch->span.from += ns;
    return ns;
}

static inline struct backlog *backlog_of(struct weighing *weighing, const struct actor *actor) {
    vector_cover(&weighing->backlogs, actor->number);
    return &weighing->backlogs.items[actor->number];
}

static void settle_running(struct weighing *weighing, struct backlog *backlog, uint64_t samples) {
    uint32_t stack = backlog->last_sample ? backlog->last_sample : STACK_NOT_SAMPLED;
    vector_for_each (run, &backlog->running)
        time_table_add(
            &weighing->table, run->key, stack, FROM_SAMPLE,
            (struct amount){run->ns, run == vector_last(&backlog->running) ? samples : 0});
    backlog->running.count = 0;
}

// With ==, the compiler would load two fields at once, and stall on what was just stored apart.
static inline bool same_key(const struct time_key *a, const struct time_key *b) {
    return !((a->task ^ b->task) | (a->state ^ b->state) | (a->cpu ^ b->cpu) |
             (a->waker ^ b->waker) | (a->time ^ b->time));
}

static void await_sample(struct weighing *weighing, struct backlog *backlog, struct time_key key,
                         uint64_t ns) {
    vector_for_each (run, &backlog->running) {
        if (same_key(&run->key, &key)) {
            run->ns += ns;
            return;
        }
    }
    // After an exec, the next sample would be of another program.
    if (backlog->running.count == MOST_UNSAMPLED ||
        (backlog->running.count && backlog->last_sample &&
         time_table_task(&weighing->table, backlog->running.items[0].key.task)->comm !=
             time_table_task(&weighing->table, key.task)->comm))
        settle_running(weighing, backlog, 0);
    vector_push(&backlog->running, (struct unsampled){key, ns});
}

static void add_running(struct weighing *weighing, const struct interval *interval,
                        struct character *character) {
    struct backlog *backlog = backlog_of(weighing, interval->actor);
    struct stretch stretch = {interval->span, interval->state, interval->cpu};
    struct time_key key = key_of(weighing, character);
    while (stretch.span.from < stretch.span.to) {
        uint64_t ns = take_piece(weighing, &stretch, &key);
        await_sample(weighing, backlog, key, ns);
    }
    if (interval->sampled) {
        backlog->last_sample = interval->stack;
        settle_running(weighing, backlog, 1);
    }
}

static void add_unknown(struct weighing *weighing, const struct interval *interval,
                        struct character *character) {
    struct stretch stretch = {interval->span, interval->state, interval->cpu};
    struct time_key key = key_of(weighing, character);
    while (stretch.span.from < stretch.span.to) {
        uint64_t ns = take_piece(weighing, &stretch, &key);
        time_table_add(&weighing->table, key, STACK_NOT_RECORDED, FROM_SAMPLE,
                       (struct amount){ns, 1});
    }
}

// For the states that are no part of a wait.
static bool counts_state(const struct time_question *question, enum thread_state state) {
    if (!wait_filter_has_states(question->waits))
        return question->with_running;
    return question->waits->states >> state & 1 &&
           (question->with_running || state == STATE_UNKNOWN);
}

static void see_interval(void *argument, const struct interval *interval) {
    struct weighing *weighing = argument;
    struct character *character = cast_find(&weighing->cast, interval->actor);
    if (character->passes)
        time_totals_add(&weighing->totals, interval);
    if (interval->state != STATE_RUNNING && interval->state != STATE_UNKNOWN) {
        struct backlog *backlog = backlog_of(weighing, interval->actor);
        vector_push(&backlog->waiting,
                    (struct stretch){interval->span, interval->state, interval->cpu});
    } else if (counts_state(weighing->question, interval->state)) {
        (interval->state == STATE_RUNNING ? add_running : add_unknown)(weighing, interval,
                                                                       character);
    }
}

static enum stack_origin origin_of(const struct wait *wait) {
    return wait->switched_out ? FROM_SWITCH : FROM_PROC;
}

// The wait counts once in each context that it touches.
static void add_waiting(struct weighing *weighing, const struct wait *wait, unsigned states,
                        struct time_key *key) {
    struct backlog *backlog = backlog_of(weighing, wait->actor);
    uint32_t stack = weighing->stacks ? stack_store_add_wait(weighing->stacks, wait) : 0;
    enum stack_origin origin = origin_of(wait);
    struct raw_entry *entry = nullptr;
    vector_for_each (stretch, &backlog->waiting) {
        while (states >> stretch->state & 1 && stretch->span.from < stretch->span.to) {
            struct time_key before = *key;
            uint64_t ns = take_piece(weighing, stretch, key);
            if (entry && same_key(key, &before))
                entry->weight += ns;
            else
                entry =
                    time_table_add(&weighing->table, *key, stack, origin, (struct amount){ns, 1});
        }
    }
    backlog->waiting.count = 0;
}

static void add_sums(struct weighing *weighing, const struct wait *wait, unsigned states,
                     struct time_key *key) {
    uint32_t stack = weighing->stacks ? stack_store_add_wait(weighing->stacks, wait) : 0;
    bool by_state = weighing->question->needs & NEED_STATE;
    uint64_t ns = 0;
    for (enum thread_state state = STATE_RUNNABLE; state < STATE_UNKNOWN; state++) {
        ns += states >> state & 1 ? wait->ns[state] : 0;
        if (ns && (by_state || state + 1 == STATE_UNKNOWN)) {
            key->state = by_state ? weighing->state_names[state] : 0;
            time_table_add(&weighing->table, *key, stack, origin_of(wait), (struct amount){ns, 1});
            ns = 0;
        }
    }
}

static uint64_t picked_ns(const struct wait *wait, unsigned states) {
    uint64_t ns = 0;
    for (enum thread_state state = STATE_RUNNABLE; state < STATE_UNKNOWN; state++)
        ns += states >> state & 1 ? wait->ns[state] : 0;
    return ns;
}

static uint32_t never_ran_task(struct weighing *weighing, const struct character *character) {
    struct stack_context context = context_of(weighing, character);
    context.comm = weighing->never_ran_name;
    context.syscall = context.caller = NAME_NO_GROUP;
    return time_table_add_task(&weighing->table, &context);
}

static void see_wait(void *argument, const struct wait *wait) {
    struct weighing *weighing = argument;
    const struct time_question *question = weighing->question;
    struct character *character = cast_find(&weighing->cast, wait->actor);
    struct time_key key = key_of(weighing, character);
    unsigned states = wait_filter_pick(question->waits, wait);
    if (question->folds_never_ran && wait->began_before && wait->outlasts && wait->voluntary) {
        weighing->never_ran += character->passes && picked_ns(wait, states);
        key.task = never_ran_task(weighing, character);
    }
    if (character->passes && !weighing->needs_intervals)
        for (size_t state = 0; state < STATE_COUNT; state++)
            weighing->totals.ns[state] += wait->ns[state];
    if (question->needs & NEED_WAKER)
        key.waker = cast_name_waker(&weighing->cast, wait);
    (weighing->needs_intervals ? add_waiting : add_sums)(weighing, wait, states, &key);
}

static uint32_t identify_stack(void *argument, unsigned worker, const struct sample *sample) {
    return stack_store_add_sample(((struct weighing *)argument)->stacks, worker, sample);
}

static void weighing_init(struct weighing *weighing, struct replay *replay,
                          const struct time_question *question, struct stack_sink sink) {
    *weighing = (struct weighing){
        .question = question,
        .stacks =
            question->needs & NEED_LEAF ? stack_store_create(replay, question->needs) : nullptr,
        .never_ran_name = catalog_add_name(replay->catalog, "[never ran]"),
        .needs_intervals = question->with_running || question->needs & (NEED_CPU | NEED_TIME) ||
                           counts_state(question, STATE_UNKNOWN),
        .start_time = replay_span(replay).from,
        .slice_ns = question->needs & NEED_TIME ? replay->selection->time_slice_ns : 0};
    cast_init(&weighing->cast, replay, question->tasks);
    time_table_init(&weighing->table, weighing->stacks, question->tasks, replay->catalog, sink);
    for (size_t state = 0; state < STATE_COUNT; state++)
        weighing->state_names[state] =
            catalog_add_name(replay->catalog, state_name((enum thread_state)state));
}

static void weighing_deinit(struct weighing *weighing) {
    vector_for_each (backlog, &weighing->backlogs) {
        vector_deinit(&backlog->waiting);
        vector_deinit(&backlog->running);
    }
    vector_deinit(&weighing->backlogs);
    time_table_deinit(&weighing->table);
    cast_deinit(&weighing->cast);
    stack_store_destroy(weighing->stacks);
}

// Only an event that ticks for as long as a thread runs tells where it ran.
static struct error *choose_clock(const struct replay *replay, u32_vector *events) {
    RETURN_IF_ERROR(choose_events(replay, events));
    name_id clock = NAME_NONE;
    for (size_t i = 0; i < events->count; i++) {
        const struct event *event = &replay->trace->events.list.items[i];
        bool ticks = event_is_clock(event) ||
                     strstr(catalog_name(replay->catalog, events->items[i]), "cycles");
        clock = !clock && ticks ? events->items[i] : clock;
        events->items[i] = events->items[i] == clock ? clock : NAME_NONE;
    }
    if (!clock && replay->selection->events.count)
        return error_wrong_call("--wall takes its stacks from a clock or from cycles, not from %s",
                                replay->selection->events.items[0]);
    return nullptr;
}

static void note_missing_callers(const struct replay *replay, const struct time_table *table,
                                 struct notes *notes) {
    bool copies_stacks = false;
    vector_for_each (event, &replay->trace->events.list)
        copies_stacks |= event->attr.sample_stack_user != 0;
    if (!copies_stacks && table->callerless_ns > table->all_ns / 100)
        notes_add(notes,
                  "%.1f%% of the weight has no caller beyond the C library, for lack of frame "
                  "pointers; record with --call-graph dwarf,1024",
                  100.0 * (double)table->callerless_ns / (double)table->all_ns);
}

static bool tells_states(const struct time_question *question) {
    return question->needs & NEED_STATE || question->waits->states || question->rider;
}

struct error *weigh_time(struct replay *replay, const struct time_question *question,
                         struct stack_sink sink, struct notes *notes, uint64_t *never_ran) {
    RETURN_IF_ERROR(wait_filter_check(question->waits, replay));
    AUTO_VECTOR u32_vector clock = {};
    if (question->with_running)
        RETURN_IF_ERROR(choose_clock(replay, &clock));
    CLEANUP(weighing_deinit) struct weighing weighing;
    weighing_init(&weighing, replay, question, sink);
    // A wait is cut at every slice of time, so their number must have a limit.
    RETURN_IF_ERROR(periods_init(&(struct periods){}, states_span(replay), weighing.slice_ns));
    struct observer observer = {.argument = &weighing,
                                .interval = weighing.needs_intervals ? see_interval : nullptr,
                                .wait = see_wait,
                                .identify_stack = weighing.stacks ? identify_stack : nullptr,
                                .skips_waker_stacks = true,
                                .skips_throttle_marks = !tells_states(question),
                                .names_wakers = question->needs & NEED_WAKER,
                                .sampled_events = question->with_running ? &clock : nullptr,
                                .rider = question->rider};
    RETURN_IF_ERROR(observe_and_note(replay, &observer, &weighing.totals, notes));
    vector_for_each (backlog, &weighing.backlogs)
        settle_running(&weighing, backlog, 0);
    time_table_flush(&weighing.table);
    if (question->needs & NEED_CALLERS)
        note_missing_callers(replay, &weighing.table, notes);
    *never_ran += weighing.never_ran;
    return nullptr;
}
