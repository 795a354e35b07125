#include "analyzer/waits/longest_waits.h"

#include <ctype.h>

#include "analyzer/waits/blind_spots.h"

// A list is pruned when it has this many waits more than twice those wanted.
#define SLACK 1024

struct search {
    const struct waits_question *question;
    struct longest_waits *result;
    struct cast cast;
    struct map stem_by_comm;                    // A name without its digits, plus one.
    struct map kind_by_place[WAIT_CLASS_COUNT]; // From a stem and a stack to the kind, plus one.
    uint64_t floors_ns[WAIT_CLASS_COUNT];
    uint64_t start_time;
    struct time_totals totals;
};

int compare_long_waits(const void *left, const void *right) {
    const struct long_wait *a = left, *b = right;
    int order = compare_u64(long_wait_length(b), long_wait_length(a));
    if (!order)
        order = compare_u64(a->span.from, b->span.from);
    return order ? order : compare_u64(a->task.tid, b->task.tid);
}

static void prune(struct search *search, enum wait_class class) {
    long_wait_vector *list = &search->result->lists[class];
    struct wait_kind *kinds = search->result->kinds.items;
    vector_sort(list, compare_long_waits);
    vector_for_each (wait, list)
        kinds[wait->kind].kept = 0;
    size_t kept = 0;
    vector_for_each (wait, list) {
        struct wait_kind *kind = &kinds[wait->kind];
        if (kind->kept == search->question->most_a_kind || kept == search->question->most)
            continue;
        if (++kind->kept == search->question->most_a_kind)
            kind->floor_ns = long_wait_length(wait);
        list->items[kept++] = *wait;
        if (kept == search->question->most)
            search->floors_ns[class] = long_wait_length(wait);
    }
    list->count = kept;
}

static name_id stem_of(struct search *search, name_id comm) {
    uint64_t known = map_get(&search->stem_by_comm, comm);
    if (known)
        return (name_id)(known - 1);
    const struct catalog *catalog = search->cast.replay->catalog;
    CLEANUP(buffer_deinit) struct buffer text = {};
    for (const char *next = catalog_name(catalog, comm); *next; next++)
        if (!isdigit((unsigned char)*next))
            buffer_append_char(&text, *next);
    name_id stem = catalog_add_name(catalog, buffer_string(&text));
    map_set(&search->stem_by_comm, comm, (uint64_t)stem + 1);
    return stem;
}

static uint32_t kind_of(struct search *search, enum wait_class class, name_id comm,
                        uint32_t stack) {
    struct longest_waits *result = search->result;
    uint64_t place = pair_key(stem_of(search, comm), stack);
    uint64_t known = map_get(&search->kind_by_place[class], place);
    if (known)
        return (uint32_t)(known - 1);
    bool passes = search->question->keeps_stack(search->question->argument,
                                                stack_store_frames(result->stacks, stack));
    vector_push(&result->kinds, (struct wait_kind){.is_refused = !passes});
    map_set(&search->kind_by_place[class], place, result->kinds.count);
    return (uint32_t)result->kinds.count - 1;
}

static enum thread_state main_state_of(const struct wait *wait) {
    enum thread_state main = STATE_RUNNING;
    for (enum thread_state state = main; state < STATE_COUNT; state++)
        main = wait->ns[state] > wait->ns[main] ? state : main;
    return main;
}

static bool is_start_unseen(const struct wait *wait) {
    return wait->began_before || !(wait->switched_out || wait_began_at_birth(wait));
}

static bool is_end_unseen(const struct wait *wait) {
    return wait->outlasts || !wait->switched_in;
}

static enum wait_class class_of(const struct search *search, const struct wait *wait,
                                enum thread_state state, name_id waker) {
    if (is_start_unseen(wait) || is_end_unseen(wait))
        return WAIT_PARTIAL;
    return state == STATE_BLOCKED && waker == search->cast.interrupt ? WAIT_INTERRUPTED
                                                                     : WAIT_CONTENDED;
}

static void keep(struct search *search, enum wait_class class, const struct wait *wait,
                 struct long_wait kept) {
    kept.span = wait->whole;
    memcpy(kept.ns, wait->ns, sizeof kept.ns);
    kept.task = cast_find(&search->cast, wait->actor)->context;
    kept.task.cpu = wait->cpu;
    kept.task.time = wait->whole.from - min_u64(search->start_time, wait->whole.from);
    kept.waker_stack = wait->waker_stack;
    kept.waker_tid = wait->waker && wait->waker->kind == ACTOR_THREAD ? wait->waker->tid : NO_ID;
    kept.start_unseen = is_start_unseen(wait);
    kept.end_unseen = is_end_unseen(wait);
    long_wait_vector *list = &search->result->lists[class];
    vector_push(list, kept);
    if (list->count >= 2 * search->question->most + SLACK)
        prune(search, class);
}

static void see_wait(void *argument, const struct wait *wait) {
    struct search *search = argument;
    const struct waits_question *question = search->question;
    enum thread_state state = main_state_of(wait);
    if (wait->whole.to <= question->window.from || wait->whole.from >= question->window.to ||
        !(wait_filter_pick(question->waits, wait) >> state & 1) ||
        !cast_find(&search->cast, wait->actor)->passes)
        return;
    name_id waker = cast_name_waker(&search->cast, wait);
    enum wait_class class = class_of(search, wait, state, waker);
    uint32_t stack = stack_store_add_wait(search->result->stacks, wait);
    uint32_t number = kind_of(search, class, wait->actor->comm, stack);
    struct wait_kind *kind = &search->result->kinds.items[number];
    if (kind->is_refused)
        return;
    uint64_t length = wait->whole.to - wait->whole.from;
    search->result->count++;
    kind->count++;
    kind->total_ns += length;
    if (length >= kind->floor_ns && length >= search->floors_ns[class])
        keep(search, class, wait,
             (struct long_wait){.state = state, .kind = number, .stack = stack, .waker = waker});
}

static void see_interval(void *argument, const struct interval *interval) {
    struct search *search = argument;
    struct time_span part = time_span_overlap(interval->span, search->question->window);
    if (cast_find(&search->cast, interval->actor)->passes)
        search->totals.ns[interval->state] += part.to - part.from;
}

static uint32_t identify_stack(void *argument, unsigned worker, const struct sample *sample) {
    return stack_store_add_sample(((struct search *)argument)->result->stacks, worker, sample);
}

struct error *longest_waits_init(struct longest_waits *result, struct replay *replay,
                                 const struct waits_question *question, struct notes *notes) {
    *result = (struct longest_waits){.stacks = stack_store_create(replay, question->needs)};
    RETURN_IF_ERROR(wait_filter_check(question->waits, replay));
    struct search search = {question, result, .start_time = replay_span(replay).from};
    cast_init(&search.cast, replay, question->tasks);
    struct observer observer = {.argument = &search,
                                .interval = see_interval,
                                .wait = see_wait,
                                .identify_stack = identify_stack,
                                .names_wakers = true};
    // The machine would cut the waits at the edges of --time.
    struct time_span window = replay->window;
    replay->window = ALL_TIME;
    struct error *error = observe_and_note(replay, &observer, &search.totals, notes);
    replay->window = window;
    for (enum wait_class class = 0; class < WAIT_CLASS_COUNT; class++) {
        prune(&search, class);
        map_deinit(&search.kind_by_place[class]);
    }
    map_deinit(&search.stem_by_comm);
    cast_deinit(&search.cast);
    return error;
}

void longest_waits_deinit(struct longest_waits *result) {
    for (size_t i = 0; i < WAIT_CLASS_COUNT; i++)
        vector_deinit(&result->lists[i]);
    vector_deinit(&result->kinds);
    stack_store_destroy(result->stacks);
}
