// A wait is told once it is over, and is then divided among the recent holders of its CPU. One that
// began before the oldest turn still remembered is put off to a second pass, which few traces need.
#include "analyzer/accounts/neighbours.h"

#include "analyzer/accounts/caveats.h"
#include "analyzer/accounts/tenancy.h"
#include "analyzer/states/actor_filter.h"
#include "src/parse.h"

// They bound the memory, which the CPUs share.
#define REMEMBERED_TURNS (1 << 20)
#define FEWEST_REMEMBERED_TURNS (1 << 13)

struct claim {
    struct time_span span;
    uint32_t victim;
    bool maybe_throttled;
};

typedef VECTOR(struct claim) claim_vector;

struct queue {
    uint32_t cpu;
    struct tenancy tenancy;
    claim_vector open;                    // They reach beyond what the tenancy knows so far.
    claim_vector put_off;                 // They lie before it.
    uint32_t nobody[CULPRIT_UNKNOWN + 1]; // The suspects that are no task.
};

// What an actor was when it was last looked up.
struct identity {
    bool known;
    uint64_t cgroup;
    name_id comm;
    uint32_t group;
    uint32_t cpu;
    uint32_t suspect; // On that CPU; NO_ID until it is needed.
};

struct inquiry {
    const struct account_options *options;
    unsigned needs;
    const struct periods *periods;
    struct actor_filter filter;
    struct blame blame;
    VECTOR(struct identity) identities; // By actor.
    VECTOR(struct queue *) queues;      // By CPU, plus one: the first is for NO_ID.
    tenant_share_vector shares;
    size_t turns_per_cpu;
};

static struct suspect faceless(const struct inquiry *inquiry, enum culprit_kind kind,
                               uint32_t group, uint32_t cpu) {
    return (struct suspect){kind,  group, NAME_NONE,
                            NO_ID, NO_ID, inquiry->needs & NEED_CPU ? cpu : NO_ID};
}

static struct queue *add_queue(struct inquiry *inquiry, uint32_t cpu) {
    struct queue *queue = allocate_zeroed(1, sizeof *queue);
    queue->cpu = cpu;
    for (enum culprit_kind kind = CULPRIT_THROTTLED; kind <= CULPRIT_UNKNOWN; kind++)
        queue->nobody[kind] =
            blame_add_suspect(&inquiry->blame, faceless(inquiry, kind, GROUP_UNKNOWN, cpu));
    return queue;
}

static inline struct queue *queue_of(struct inquiry *inquiry, uint32_t cpu) {
    uint32_t place = cpu + 1;
    vector_cover(&inquiry->queues, place);
    struct queue **queue = &inquiry->queues.items[place];
    return *queue ? *queue : (*queue = add_queue(inquiry, cpu));
}

static inline struct identity *identify(struct inquiry *inquiry, const struct actor *actor) {
    vector_cover(&inquiry->identities, actor->number);
    struct identity *identity = &inquiry->identities.items[actor->number];
    if (!identity->known || identity->cgroup != actor->cgroup || identity->comm != actor->comm) {
        struct groups *groups = &inquiry->blame.groups;
        uint32_t group =
            group_within_levels(groups, group_of(groups, actor), inquiry->options->levels);
        *identity = (struct identity){true, actor->cgroup, actor->comm, group, NO_ID, NO_ID};
    }
    return identity;
}

static uint32_t suspect_of(struct inquiry *inquiry, const struct queue *queue,
                           const struct actor *actor) {
    struct identity *identity = identify(inquiry, actor);
    if (identity->group <= GROUP_UNKNOWN)
        return queue->nobody[identity->group == GROUP_IDLE ? CULPRIT_IDLE : CULPRIT_UNKNOWN];
    unsigned needs = inquiry->needs;
    if (identity->suspect != NO_ID && (identity->cpu == queue->cpu || !(needs & NEED_CPU)))
        return identity->suspect;
    struct suspect suspect = faceless(inquiry, CULPRIT_NEIGHBOUR, identity->group, queue->cpu);
    suspect.comm = needs & NEED_COMM ? actor->comm : NAME_NONE;
    suspect.pid = needs & NEED_PID ? actor->pid : NO_ID;
    suspect.tid = needs & NEED_TID ? actor->tid : NO_ID;
    identity->cpu = queue->cpu;
    return identity->suspect = blame_add_suspect(&inquiry->blame, suspect);
}

// Takes the part of a span that lies in its first period.
static inline struct tally *take_period(struct inquiry *inquiry, uint32_t victim,
                                        struct time_span *span, struct time_span *part) {
    size_t period = period_of(inquiry->periods, span->from);
    *part = *span;
    if (period + 1 < inquiry->periods->count)
        part->to = min_u64(span->to, period_span(inquiry->periods, period).to);
    span->from = part->to;
    return blame_sums(&inquiry->blame, (uint32_t)period, victim);
}

static void charge_one(struct inquiry *inquiry, struct claim claim, uint32_t suspect) {
    for (struct time_span part; claim.span.from < claim.span.to;) {
        struct tally *sums = take_period(inquiry, claim.victim, &claim.span, &part);
        tally_add(sums, suspect, part.to - part.from);
    }
}

static void charge_holders(struct inquiry *inquiry, const struct queue *queue, struct claim claim) {
    for (struct time_span part; claim.span.from < claim.span.to;) {
        struct tally *sums = take_period(inquiry, claim.victim, &claim.span, &part);
        uint64_t left_ns = part.to - part.from;
        tenancy_divide(&queue->tenancy, part, &inquiry->shares);
        vector_for_each (share, &inquiry->shares) {
            // No quota was in the way while one of its own threads ran.
            bool is_open = claim.maybe_throttled &&
                           blame_suspect(&inquiry->blame, share->id)->group != claim.victim;
            tally_add(sums, is_open ? queue->nobody[CULPRIT_UNDETERMINED] : share->id, share->ns);
            left_ns -= share->ns;
        }
        if (left_ns)
            tally_add(sums, queue->nobody[CULPRIT_UNKNOWN], left_ns);
    }
}

// Charges as much of a claim as is known. True if nothing is left of it.
static bool settle(struct inquiry *inquiry, const struct queue *queue, struct claim *claim) {
    struct claim part = *claim;
    part.span = time_span_overlap(claim->span, queue->tenancy.known);
    charge_holders(inquiry, queue, part);
    claim->span.from = part.span.to;
    return claim->span.from >= claim->span.to;
}

static void settle_open_claims(struct inquiry *inquiry, struct queue *queue) {
    size_t kept = 0;
    vector_for_each (claim, &queue->open)
        if (!settle(inquiry, queue, claim))
            queue->open.items[kept++] = *claim;
    queue->open.count = kept;
}

static void on_interval(void *argument, const struct interval *interval) {
    struct inquiry *inquiry = argument;
    if ((interval->state != STATE_RUNNABLE && interval->state != STATE_THROTTLED) ||
        is_yet_unplaced(&inquiry->blame.groups, interval->actor) ||
        !actor_passes(&inquiry->filter, interval->actor))
        return;
    struct claim claim = {interval->span, identify(inquiry, interval->actor)->group,
                          interval->maybe_throttled};
    struct queue *queue = queue_of(inquiry, interval->cpu);
    if (interval->state == STATE_THROTTLED)
        charge_one(inquiry, claim, queue->nobody[CULPRIT_THROTTLED]);
    else if (claim.span.from < queue->tenancy.known.from)
        vector_push(&queue->put_off, claim);
    else if (!settle(inquiry, queue, &claim))
        vector_push(&queue->open, claim);
}

static void remember_slice(struct inquiry *inquiry, struct queue *queue,
                           const struct slice *slice) {
    tenancy_add(&queue->tenancy, suspect_of(inquiry, queue, slice->holder), slice->span);
    if (queue->tenancy.turns == inquiry->turns_per_cpu) {
        settle_open_claims(inquiry, queue);
        tenancy_forget(&queue->tenancy);
    }
}

static void on_slice(void *argument, const struct slice *slice) {
    struct queue *queue = queue_of(argument, slice->cpu);
    remember_slice(argument, queue, slice);
    if (queue->open.count)
        settle_open_claims(argument, queue);
}

// All claims are open from the start of the second pass, so they are settled only now and then.
static void on_slice_again(void *argument, const struct slice *slice) {
    remember_slice(argument, queue_of(argument, slice->cpu), slice);
}

// Returns whether any claims were put off, which are then the open ones.
static bool end_pass(struct inquiry *inquiry) {
    bool any_put_off = false;
    vector_for_each (item, &inquiry->queues) {
        struct queue *queue = *item;
        if (!queue)
            continue;
        settle_open_claims(inquiry, queue);
        vector_for_each (claim, &queue->open)
            charge_one(inquiry, *claim, queue->nobody[CULPRIT_UNKNOWN]);
        tenancy_deinit(&queue->tenancy);
        vector_deinit(&queue->open);
        queue->tenancy = (struct tenancy){};
        queue->open = queue->put_off;
        queue->put_off = (claim_vector){};
        any_put_off |= queue->open.count > 0;
    }
    inquiry->identities.count = 0;
    return any_put_off;
}

static struct error *inquire(struct inquiry *inquiry, struct replay *replay, struct notes *notes) {
    struct observer observer = {inquiry, .interval = on_interval, .slice = on_slice,
                                .follows_outsiders = true};
    struct error *error = observe_cgroups(replay, inquiry->options, &observer, notes);
    if (end_pass(inquiry)) {
        observer.interval = nullptr;
        observer.slice = on_slice_again;
        error =
            error ? error : observe_cgroups(replay, &(struct account_options){}, &observer, notes);
        end_pass(inquiry);
    }
    return error;
}

static size_t count_cpus(const struct trace *trace) {
    AUTO_VECTOR u32_vector cpus = {};
    error_destroy(parse_cpu_list(trace_property(trace, "cpus"), &cpus));
    return cpus.count ? cpus.count : MAX_CPUS;
}

struct error *neighbours_init(struct neighbours *neighbours, struct replay *replay,
                              const struct account_options *options, unsigned needs,
                              struct notes *notes) {
    *neighbours = (struct neighbours){};
    struct states_coverage coverage = states_coverage(replay);
    if (coverage.switches && !coverage.whole_cpus)
        return error_create("%s does not tell who else held its CPUs; record with -a or -C",
                            replay->trace->path);
    if (!trace_fact(replay->trace, FACT_START))
        notes_add(notes,
                  "%s has no CPU quotas, so time under one may be blamed on a neighbour; cgrec "
                  "records them",
                  replay->trace->path);
    RETURN_IF_ERROR(periods_init(&neighbours->periods, states_span(replay), options->interval_ns));
    struct inquiry inquiry = {options, needs, &neighbours->periods};
    inquiry.turns_per_cpu =
        max_u64(REMEMBERED_TURNS / count_cpus(replay->trace), FEWEST_REMEMBERED_TURNS);
    actor_filter_init(&inquiry.filter, options->tasks, replay);
    blame_init(&inquiry.blame, &replay->history, options->grouping);
    struct error *error = inquire(&inquiry, replay, notes);
    blame_close(&inquiry.blame);
    neighbours->blame = inquiry.blame;
    actor_filter_deinit(&inquiry.filter);
    vector_for_each (queue, &inquiry.queues)
        free(*queue);
    vector_deinit(&inquiry.queues);
    vector_deinit(&inquiry.identities);
    vector_deinit(&inquiry.shares);
    return error;
}

void neighbours_deinit(struct neighbours *neighbours) {
    blame_deinit(&neighbours->blame);
}
