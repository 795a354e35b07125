#include "analyzer/annotate/block_counts.h"

static uint64_t address_of(const struct function_use *use, const instruction_vector *code,
                           uint64_t offset) {
    return code->items[0].address + (offset - use->function.offset);
}

// A block may well begin inside an instruction: glibc jumps over lock prefixes. And it may hold a
// jump or a call, which the kernel has patched out of its running code.
uint64_t block_length(const struct function_use *use, const instruction_vector *code,
                      const struct block *block) {
    uint64_t last_address = address_of(use, code, block->last);
    const struct instruction *first = instruction_at(code, address_of(use, code, block->first));
    const struct instruction *last = instruction_at(code, last_address);
    if (!first || !last || last->address != last_address || first->kind == INSTRUCTION_UNREADABLE ||
        first->stretch != last->stretch)
        return 0;
    return (uint64_t)(last - first) + 1;
}

void ipc_counts_add(struct ipc_counts *counts, const struct function_use *use,
                    const instruction_vector *code) {
    uint64_t covered_until = 0;
    vector_for_each (block, &use->blocks) {
        uint64_t length = block_length(use, code, block);
        if (!length)
            continue;
        counts->executed += length * block->runs;
        counts->cycles += block->cycles;
        uint64_t end =
            (uint64_t)(instruction_at(code, address_of(use, code, block->last)) - code->items) + 1;
        counts->covered += end > covered_until ? min_u64(length, end - covered_until) : 0;
        covered_until = max_u64(covered_until, end);
    }
    counts->present += code->count - vector_last(code)->stretch;
}
