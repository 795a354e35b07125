#include "analyzer/replay/raw_stack.h"

static struct placement find_placement(const void *layout, uint64_t address) {
    const struct code_range *range = layout_find(layout, address);
    return range ? range->placement : (struct placement){};
}

struct words unwind_in_layout(struct unwinder *unwinder, const struct sample *sample,
                              const struct layout *layout) {
    return unwind_sample(unwinder, sample, (struct address_space_view){layout, find_placement});
}
