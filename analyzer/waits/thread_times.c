#include "analyzer/waits/thread_times.h"

struct account {
    struct map row_by_period; // For the earlier periods. Rows count from 1 here.
    size_t row;
    size_t period;
    struct delays delays; // Of that row.
};

struct ledger {
    struct all_thread_times *result;
    struct cast cast;
    VECTOR(struct account) accounts; // By actor.
    struct delays delays;
    uint64_t start_time;
};

static void close_row(struct ledger *ledger, struct account *account) {
    if (account->row)
        ledger->result->rows.items[account->row - 1].delay = delays_summarize(&account->delays);
    delays_deinit(&account->delays);
}

static void open_row(struct ledger *ledger, const struct actor *actor, size_t period) {
    struct account *account = &ledger->accounts.items[actor->number];
    if (account->row)
        map_set(&account->row_by_period, account->period, account->row);
    else
        ledger->result->threads++;
    close_row(ledger, account);
    vector_push(&ledger->result->rows, (struct thread_times){.actor = actor->number});
    account->row = ledger->result->rows.count;
    account->period = period;
}

static void see_interval(void *argument, const struct interval *interval) {
    struct ledger *ledger = argument;
    const struct character *character = cast_find(&ledger->cast, interval->actor);
    if (!character->passes)
        return;
    time_totals_add(&ledger->result->totals, interval);
    vector_cover(&ledger->accounts, interval->actor->number);
    struct account *account = &ledger->accounts.items[interval->actor->number];
    const struct periods *periods = &ledger->result->periods;
    size_t last = period_of(periods, interval->span.to - 1);
    for (size_t period = period_of(periods, interval->span.from); period <= last; period++) {
        if (!account->row || period != account->period)
            open_row(ledger, interval->actor, period);
        struct thread_times *row = &ledger->result->rows.items[account->row - 1];
        struct time_span own = period_span(periods, period);
        struct time_span part = time_span_overlap(own, interval->span);
        row->task = character->context;
        row->task.time = own.from - ledger->start_time;
        row->totals.ns[interval->state] += part.to - part.from;
    }
}

static void count_switch(struct ledger *ledger, const struct account *account,
                         const struct wait *wait) {
    size_t period = period_of(&ledger->result->periods, wait->whole.from);
    size_t number =
        period == account->period ? account->row : map_get(&account->row_by_period, period);
    if (!number)
        return;
    struct thread_times *row = &ledger->result->rows.items[number - 1];
    row->voluntary += wait->voluntary;
    row->involuntary += !wait->voluntary;
}

// It counts where it ends, and whole, even if it began before the interval or before --time.
static void count_delay(struct ledger *ledger, struct account *account, const struct wait *wait) {
    struct all_thread_times *result = ledger->result;
    uint64_t ns =
        wait->whole.to - min_u64(max_u64(wait->woken_at, wait->whole.from), wait->whole.to);
    delays_add(&account->delays, ns);
    delays_add(&ledger->delays, ns);
    vector_cover(&result->histograms, account->period);
    struct delay_histogram *histogram = &result->histograms.items[account->period];
    histogram->time = result->rows.items[account->row - 1].task.time;
    histogram->counts[63 - __builtin_clzll(ns / NS_PER_US | 1)]++;
}

static void see_wait(void *argument, const struct wait *wait) {
    struct ledger *ledger = argument;
    if (!cast_find(&ledger->cast, wait->actor)->passes ||
        wait->actor->number >= ledger->accounts.count)
        return;
    struct account *account = &ledger->accounts.items[wait->actor->number];
    if (!account->row)
        return;
    if (wait->switched_out && wait->span.from == wait->whole.from)
        count_switch(ledger, account, wait);
    bool has_start = wait->woken_at || (wait->switched_out && !wait->voluntary);
    if (has_start && wait->switched_in && wait->span.to == wait->whole.to &&
        !wait->ns[STATE_UNKNOWN])
        count_delay(ledger, account, wait);
}

static uint64_t demand_of(const struct thread_times *row) {
    const uint64_t *ns = row->totals.ns;
    return ns[STATE_RUNNING] + ns[STATE_RUNNABLE] + ns[STATE_THROTTLED];
}

static int compare_rows(const void *left, const void *right) {
    const struct thread_times *a = left, *b = right;
    int order = compare_u64(a->task.time, b->task.time);
    if (!order)
        order = compare_u64(demand_of(b), demand_of(a));
    return order ? order
                 : compare_u64(pair_key(a->task.tid, a->actor), pair_key(b->task.tid, b->actor));
}

struct error *all_thread_times_init(struct all_thread_times *result, struct replay *replay,
                                    const struct task_filter *tasks, uint64_t interval_ns,
                                    struct notes *notes) {
    *result = (struct all_thread_times){};
    RETURN_IF_ERROR(periods_init(&result->periods, states_span(replay), interval_ns));
    struct ledger ledger = {.result = result, .start_time = replay_span(replay).from};
    cast_init(&ledger.cast, replay, tasks);
    struct observer observer = {.argument = &ledger, .interval = see_interval, .wait = see_wait};
    struct error *error = observe_and_note(replay, &observer, &result->totals, notes);
    vector_for_each (account, &ledger.accounts) {
        close_row(&ledger, account);
        map_deinit(&account->row_by_period);
    }
    vector_sort(&result->rows, compare_rows);
    result->delay = delays_summarize(&ledger.delays);
    delays_deinit(&ledger.delays);
    vector_deinit(&ledger.accounts);
    cast_deinit(&ledger.cast);
    return error;
}

void all_thread_times_deinit(struct all_thread_times *result) {
    vector_deinit(&result->rows);
    vector_deinit(&result->histograms);
}
