#include "analyzer/replay/raw_stack.h"

static struct placement find_placement(const void *layout, uint64_t address) {
    const struct code_range *range = layout_find(layout, address);
    return range ? range->placement : (struct placement){0};
}

struct raw_stack raw_stack_of_sample(const struct sample *sample, const struct layout *layout,
                                     uint64_t jit_time, struct unwinder *unwinder) {
    struct words chain = sample->chain;
    if (sample->registers.count && unwinder)
        chain =
            unwind_sample(unwinder, sample, (struct address_space_view){layout, find_placement});
    uint16_t depth_limit =
        chain.items == sample->chain.items ? event_depth_limit(sample->origin.event) : 0;
    return (struct raw_stack){layout, jit_time, sample->ip, chain, sample->cpumode, depth_limit};
}
