#include "analyzer/accounts/cgroup_accounts.h"

#include "analyzer/accounts/caveats.h"
#include "analyzer/accounts/ledger.h"
#include "analyzer/accounts/totals.h"
#include "analyzer/states/actor_filter.h"

struct accountant {
    struct ledger ledger;
    struct actor_filter filter;
    uint64_t held_ns; // By anyone, on all CPUs.
    bool hid_a_task;  // The filter did.
};

static inline void charge_time(struct ledger *ledger, uint32_t group, enum figure figure,
                               struct time_span span) {
    ledger_spread(ledger, group, figure, span, span.to - span.from);
}

static void on_slice(void *argument, const struct slice *slice) {
    struct accountant *accountant = argument;
    struct ledger *ledger = &accountant->ledger;
    uint32_t group = group_of(&ledger->groups, slice->holder);
    uint64_t ns = slice->span.to - slice->span.from;
    accountant->held_ns += ns;
    if (group == GROUP_IDLE)
        ledger->result->idle_ns += ns;
    else if (group == GROUP_UNKNOWN && slice->holder->kind == ACTOR_UNKNOWN)
        ledger->result->unknown_ns += ns;
    if (!actor_passes(&accountant->filter, slice->holder)) {
        accountant->hid_a_task = true;
        return;
    }
    charge_time(ledger, group, FIGURE_CPU_NS, slice->span);
    uint64_t *figures =
        ledger_figures(ledger, period_of(&ledger->result->periods, slice->span.to), group);
    figures[FIGURE_CONTEXT_SWITCHES] += slice->switched;
    figures[FIGURE_CGROUP_SWITCHES] += slice->cgroup_switched;
}

static void on_interval(void *argument, const struct interval *interval) {
    struct accountant *accountant = argument;
    if (interval->state == STATE_RUNNING || interval->state == STATE_UNKNOWN ||
        is_yet_unplaced(&accountant->ledger.groups, interval->actor) ||
        !actor_passes(&accountant->filter, interval->actor))
        return;
    struct ledger *ledger = &accountant->ledger;
    uint32_t group = group_of(&ledger->groups, interval->actor);
    if (interval->state == STATE_RUNNABLE)
        charge_time(ledger, group, FIGURE_RUNNABLE_NS, interval->span);
    else if (interval->state == STATE_THROTTLED)
        charge_time(ledger, group, FIGURE_THROTTLED_NS, interval->span);
    else
        ledger_add_blocked(ledger, group, interval->span.to - interval->span.from);
}

static void on_counters(void *argument, const struct counter_gains *gains) {
    struct accountant *accountant = argument;
    struct ledger *ledger = &accountant->ledger;
    uint32_t group = group_of(&ledger->groups, gains->owner);
    ledger->result->multiplexed |= gains->multiplexed;
    if (gains_need_no_owner(gains) || !actor_passes(&accountant->filter, gains->owner))
        return;
    ledger_spread(ledger, group, FIGURE_COUNTED_NS, gains->span, gains->counted_ns);
    for (size_t i = 0; i < ledger->result->counter_count; i++)
        if (gains->values[i])
            ledger_spread(ledger, group, FIGURE_FIRST_COUNTER + i, gains->span, gains->values[i]);
}

static uint32_t only_group_that_ran(const struct accountant *accountant) {
    uint32_t only = NO_ID;
    vector_for_each (account, &accountant->ledger.accounts) {
        if (!(*account)->own[FIGURE_CPU_NS])
            continue;
        if (only != NO_ID && only != (*account)->group)
            return NO_ID;
        only = (*account)->group;
    }
    return accountant->hid_a_task ? NO_ID : only;
}

// Counters that no switch has read can be charged only if there is no choice.
static void charge_totals(struct accountant *accountant, struct replay *replay,
                          const struct states_coverage *coverage, struct notes *notes) {
    uint32_t group = only_group_that_ran(accountant);
    if (group == NO_ID) {
        accountant->ledger.result->counter_count = 0;
        notes_add(notes,
                  "%s: its counters were not read at switches, so only the stat view has them; "
                  "record as root, with -a or -G",
                  replay->trace->path);
        return;
    }
    AUTO_VECTOR total_gain_vector gains = {};
    list_total_gains(replay, &gains);
    vector_for_each (gain, &gains)
        for (size_t i = 0; i < coverage->counter_count; i++)
            if (coverage->counters[i] == gain->event)
                ledger_spread(&accountant->ledger, group, FIGURE_FIRST_COUNTER + i, gain->span,
                              gain->value);
}

struct error *cgroup_accounts_init(struct cgroup_accounts *accounts, struct replay *replay,
                                   const struct account_options *options, struct notes *notes) {
    struct states_coverage coverage = states_coverage(replay);
    if (options->share_pass)
        coverage.counter_count = 0;
    *accounts = (struct cgroup_accounts){.counter_count = coverage.counter_count};
    for (size_t i = 0; i < coverage.counter_count; i++)
        accounts->counters[i] = &replay->trace->events.list.items[coverage.counters[i]];
    accounts->knows_cgroup_switches = coverage.cgroup_switches;
    accounts->multiplexed = coverage.counters_at_switches && totals_show_multiplexing(replay);
    struct time_span span = states_span(replay);
    RETURN_IF_ERROR(periods_init(&accounts->periods, span, options->interval_ns));

    struct accountant accountant = {{accounts}};
    groups_init(&accountant.ledger.groups, &replay->history, options->grouping);
    actor_filter_init(&accountant.filter, options->tasks, replay);
    struct observer observer = {&accountant, .interval = on_interval, .slice = on_slice,
                                .counters = on_counters, .follows_outsiders = true};
    struct error *error = observe_cgroups(replay, options, &observer, notes);
    if (!error && coverage.counter_count && !coverage.counters_at_switches)
        charge_totals(&accountant, replay, &coverage, notes);
    if (coverage.whole_cpus && span.from < span.to)
        accounts->cpus = (uint32_t)(accountant.held_ns / (span.to - span.from));
    ledger_close(&accountant.ledger, options);
    ledger_deinit(&accountant.ledger);
    actor_filter_deinit(&accountant.filter);
    return error;
}

void cgroup_accounts_deinit(struct cgroup_accounts *accounts) {
    vector_deinit(&accounts->rows);
    vector_deinit(&accounts->period_rows);
    arena_deinit(&accounts->storage);
}
