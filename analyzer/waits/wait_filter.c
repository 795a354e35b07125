#include "analyzer/waits/wait_filter.h"

#include <ctype.h>
#include <string.h>

#include "src/parse.h"

#define TASK_INTERRUPTIBLE 1u
#define TASK_UNINTERRUPTIBLE 2u
// In the order of their bits, as sched_switch reports them.
#define SLEEP_LETTERS "SDTtXZPI"
#define SLEEP_BITS 0xffu
#define KNOWN_STATES ((1u << STATE_UNKNOWN) - 1)

static struct error *add_mask(struct wait_filter *filter, const char *text) {
    char *end;
    unsigned long long mask = strtoull(text, &end, strpbrk(text, "xX") ? 16 : 10);
    if (*end || mask > UINT32_MAX)
        return error_wrong_call("'%s' is not a mask of task states, such as 2 or 0x3", text);
    filter->takes_preempted |= !mask;
    filter->sleep_mask |= (uint32_t)mask;
    return nullptr;
}

// 0 if the letter names no sleep.
static uint32_t bit_of_letter(char letter) {
    return 1u << strcspn(SLEEP_LETTERS, (char[]){letter, 0}) & SLEEP_BITS;
}

static struct error *add_state(struct wait_filter *filter, const char *text) {
    if (isdigit((unsigned char)*text))
        return add_mask(filter, text);
    if (strcasecmp(text, "R") == 0)
        return add_mask(filter, "0");
    uint32_t bit = bit_of_letter((char)(*text == 't' ? 't' : toupper((uint8_t)*text)));
    if (bit && strlen(text) == 1) {
        filter->sleep_mask |= bit;
        return nullptr;
    }
    const char *names[STATE_COUNT];
    for (size_t i = 0; i < STATE_COUNT; i++)
        names[i] = state_name((enum thread_state)i);
    size_t state;
    RETURN_IF_ERROR(parse_choice("state", text, names, &state));
    filter->states |= 1u << state;
    return nullptr;
}

struct error *wait_filter_add_states(struct wait_filter *filter, const char *list) {
    CLEANUP(string_vector_deinit) string_vector items = {};
    split_list(list, &items);
    vector_for_each (item, &items)
        RETURN_IF_ERROR(add_state(filter, *item));
    return items.count ? nullptr : error_wrong_call("the list of states is empty");
}

struct error *wait_filter_check(const struct wait_filter *filter, const struct replay *replay) {
    uint32_t both = TASK_INTERRUPTIBLE | TASK_UNINTERRUPTIBLE;
    bool tells_apart =
        (filter->sleep_mask && (filter->sleep_mask & both) != both) ||
        (filter->states >> STATE_UNINTERRUPTIBLE & 1 && !(filter->states >> STATE_BLOCKED & 1));
    struct states_coverage coverage = states_coverage(replay);
    if (!tells_apart || coverage.sleep_kinds || !coverage.switches)
        return nullptr;
    return error_create("%s: without sched:sched_switch it cannot tell kinds of sleep apart; "
                        "--state blocked picks them all",
                        replay->trace->path);
}

static bool began_as_asked(const struct wait_filter *filter, const struct wait *wait) {
    if (!wait->voluntary)
        return filter->takes_preempted;
    if (wait->prev_state != NO_PREV_STATE && wait->prev_state & SLEEP_BITS)
        return wait->prev_state & SLEEP_BITS & filter->sleep_mask;
    uint32_t found = wait->found ? bit_of_letter((char)wait->found->thread.state) : 0;
    if (found)
        return found & filter->sleep_mask;
    return filter->sleep_mask &
           (wait->ns[STATE_UNINTERRUPTIBLE] ? TASK_UNINTERRUPTIBLE : TASK_INTERRUPTIBLE);
}

unsigned wait_filter_pick(const struct wait_filter *filter, const struct wait *wait) {
    uint64_t length = wait->whole.to - wait->whole.from;
    if (length < filter->shortest_ns || (filter->longest_ns && length > filter->longest_ns))
        return 0;
    bool whole = !wait_filter_has_states(filter) || began_as_asked(filter, wait);
    return filter->states | (whole ? KNOWN_STATES : 0);
}
