#include "analyzer/annotate/function_use.h"

#include "analyzer/symbols/binary_elf.h"

void function_uses_deinit(struct function_uses *uses) {
    vector_for_each (use, &uses->list) {
        vector_deinit(&use->hits);
        vector_deinit(&use->blocks);
    }
    vector_deinit(&uses->list);
    interner_destroy(uses->index);
}

static struct function function_of(const struct frame *frame) {
    struct function function;
    if (frame->binary &&
        binary_find_function(frame->binary, frame->offset, frame->jit_time, &function))
        return function;
    return (struct function){.offset = frame->offset};
}

static struct function_use *use_of(struct function_uses *uses, struct binary *binary,
                                   struct function function) {
    if (!uses->index)
        uses->index = interner_create(0);
    struct function_use use = {binary, function};
    bool is_new;
    uint32_t index = intern(uses->index, &use, FUNCTION_IDENTITY_SIZE, &is_new);
    if (is_new)
        vector_push(&uses->list, use);
    return &uses->list.items[index];
}

void function_uses_add_samples(struct function_uses *uses, const struct hist *hist,
                               const struct hist_entry *entry) {
    AUTO_VECTOR chain_vector chains = {};
    hist_entry_chains(hist, entry, &chains);
    vector_for_each (chain, &chains) {
        const struct frame *frame = catalog_frame(hist->catalog, chain_frame(chain, 0));
        struct function_use *use = use_of(uses, frame->binary, function_of(frame));
        amount_add(&use->amount, chain->amount);
        vector_push(&use->hits, (struct hit){frame->offset, chain->amount});
    }
}

void function_uses_add_blocks(struct function_uses *uses, const struct hist *hist,
                              const struct hist_entry *entry) {
    AUTO_VECTOR chain_vector chains = {};
    hist_entry_chains(hist, entry, &chains);
    vector_for_each (chain, &chains) {
        const struct frame *first = catalog_frame(hist->catalog, chain_frame(chain, 0));
        const struct frame *last = catalog_frame(hist->catalog, chain_frame(chain, 1));
        struct function function = function_of(first);
        bool is_inside = last->offset - function.offset < function.size;
        if (!first->binary || first->binary != last->binary || first->offset > last->offset)
            continue;
        // A function without bounds is listed all the same, so that its missing file is named.
        struct function_use *use = use_of(uses, first->binary, function);
        if (is_inside)
            vector_push(&use->blocks, (struct block){first->offset, last->offset,
                                                     chain->amount.samples, chain->amount.weight});
    }
}

static int compare_hits(const void *left, const void *right) {
    const struct hit *a = left, *b = right;
    return compare_u64(a->offset, b->offset);
}

static int compare_blocks(const void *left, const void *right) {
    const struct block *a = left, *b = right;
    return a->first != b->first ? compare_u64(a->first, b->first) : compare_u64(a->last, b->last);
}

static int compare_uses(const void *left, const void *right) {
    const struct function_use *a = left, *b = right;
    int order = compare_u64(b->amount.weight, a->amount.weight);
    if (!order && a->binary && b->binary)
        order = compare_u64(binary_number(a->binary), binary_number(b->binary));
    if (!order)
        order = compare_u64(a->function.offset, b->function.offset);
    return order ? order : compare_u64(a->function.since, b->function.since);
}

void function_uses_finish(struct function_uses *uses) {
    vector_for_each (use, &uses->list) {
        vector_sort(&use->hits, compare_hits);
        vector_sort(&use->blocks, compare_blocks);
    }
    vector_sort(&uses->list, compare_uses);
}

struct error *function_use_find_code(const struct function_use *use, struct machine_code *code) {
    if (!use->binary)
        return error_create("the trace has no mapping for this code");
    if (use->function.size)
        return binary_find_code(use->binary, &use->function, code);
    // A missing file is the likelier cause, and the one that can be cured.
    if (!binary_is_jit(use->binary))
        RETURN_IF_ERROR(binary_find_code(
            use->binary, &(struct function){.offset = use->function.offset, .size = 1}, code));
    return error_create("nothing tells where the function around this address begins");
}
