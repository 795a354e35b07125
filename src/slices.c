#include "src/slices.h"

#define NUMBERS_PER_SLICE 4

void slices_init(struct slices *slices, const void *numbers, size_t count, number_reader *read) {
    *slices = (struct slices){};
    if (!count)
        return;
    slices->base = read(numbers, 0);
    uint64_t width = read(numbers, count - 1) - slices->base;
    while (width >> slices->shift > count / NUMBERS_PER_SLICE + 1)
        slices->shift++;
    for (size_t i = 0; i < count; i++) {
        uint64_t slice = min_u64(read(numbers, i) - slices->base, width) >> slices->shift;
        while (slices->counts_before.count <= slice)
            vector_push(&slices->counts_before, (uint32_t)i);
    }
    vector_push(&slices->counts_before, (uint32_t)count);
}

void slices_deinit(struct slices *slices) {
    vector_deinit(&slices->counts_before);
}
