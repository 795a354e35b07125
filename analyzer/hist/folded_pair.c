#include "analyzer/hist/folded_pair.h"

#include <math.h>

// Either group may be empty.
static void merge_lines(const struct frame_ranks *ranks, const chain_vector *before,
                        long double scale, struct folded_group *group) {
    AUTO_VECTOR chain_vector after = group->lines;
    group->lines = (chain_vector){};
    for (size_t past = 0, next = 0; past < before->count || next < after.count;) {
        int order = past == before->count ? 1
                    : next == after.count
                        ? -1
                        : chains_compare(ranks, &before->items[past], &after.items[next]);
        struct chain line = order < 0 ? before->items[past] : after.items[next++];
        if (order < 0)
            line.amount = (struct amount){};
        uint64_t baseline = order > 0 ? 0 : before->items[past++].amount.weight;
        vector_push(&group->lines, line);
        vector_push(&group->baselines, (uint64_t)fminl(roundl(baseline * scale), UINT64_MAX));
    }
}

void folded_add_baseline(struct folded *folded, const struct folded *before, long double scale) {
    AUTO_VECTOR folded_group_vector after = folded->groups;
    folded->groups = (folded_group_vector){};
    for (size_t past = 0, next = 0; past < before->groups.count || next < after.count;) {
        const char *prefix =
            past < before->groups.count ? before->groups.items[past].prefix : nullptr;
        int order = !prefix               ? 1
                    : next == after.count ? -1
                                          : strcmp(prefix, after.items[next].prefix);
        struct folded_group group = order < 0 ? (struct folded_group){prefix} : after.items[next++];
        merge_lines(&folded->ranks,
                    order > 0 ? &(chain_vector){} : &before->groups.items[past++].lines, scale,
                    &group);
        vector_push(&folded->groups, group);
    }
}
