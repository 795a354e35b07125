#include "analyzer/annotate/listing.h"

#include <inttypes.h>

void listing_deinit(struct listing *listing) {
    vector_deinit(&listing->remarks);
    vector_deinit(&listing->rows);
    vector_deinit(&listing->lines);
    vector_deinit(&listing->blocks);
}

static uint64_t address_of(const struct listing_work *work, uint64_t offset) {
    return work->listing->address + (offset - work->use->function.offset);
}

static struct error *read_code(struct listing_work *work, instruction_vector *code) {
    struct machine_code bytes;
    RETURN_IF_ERROR(function_use_find_code(work->use, &bytes));
    work->built = bytes.built;
    CLEANUP(map_deinit) struct map starts = {};
    vector_for_each (hit, &work->use->hits)
        map_set(&starts, address_of(work, hit->offset), true);
    vector_for_each (block, &work->use->blocks)
        map_set(&starts, address_of(work, block->first), true);
    return disassemble(&bytes, &starts, work->storage, code);
}

static const char *name_target(const struct listing_work *work,
                               const struct instruction *instruction) {
    CLEANUP(buffer_deinit) struct buffer name = {};
    if (instruction->kind == INSTRUCTION_THROUGH_SLOT)
        binary_name_slot(work->use->binary, instruction->target, &name);
    else
        binary_name_code(work->use->binary, instruction->target, work->use->function.since, &name);
    return name.size ? arena_copy_string(work->storage, buffer_string(&name), name.size) : nullptr;
}

static void add_instructions(const struct listing_work *work, const instruction_vector *code) {
    vector_cover(&work->listing->rows, code->count - 1);
    struct listing_row *rows = work->listing->rows.items;
    vector_for_each (instruction, code) {
        struct listing_row *row = &rows[instruction - code->items];
        row->address = instruction->address;
        row->instruction = instruction->text;
        const struct instruction *inside = instruction->kind == INSTRUCTION_JUMP
                                               ? instruction_at(code, instruction->target)
                                               : nullptr;
        if (inside) {
            row->marks |= inside > instruction ? JUMPS_AHEAD : JUMPS_BACK;
            row->jump_address = inside->address;
            rows[inside - code->items].marks |= IS_JUMP_TARGET;
        } else if (instruction->target) {
            row->target = name_target(work, instruction);
        }
    }
}

static void remark_on_count(const struct listing_work *work, uint64_t count, const char *what) {
    if (count)
        vector_push(&work->listing->remarks,
                    arena_format(work->storage, "%s: %" PRIu64, what, count));
}

static void remark_on_decoding(const struct listing_work *work, const instruction_vector *code) {
    uint64_t unnamed = 0;
    vector_for_each (instruction, code)
        unnamed += instruction->kind == INSTRUCTION_UNNAMED;
    remark_on_count(work, unnamed, "Instructions that this Capstone does not know, shown as bytes");
}

static void add_hits(const struct listing_work *work, const instruction_vector *code) {
    uint64_t astray = 0;
    vector_for_each (hit, &work->use->hits) {
        uint64_t address = address_of(work, hit->offset);
        const struct instruction *found = instruction_at(code, address);
        if (!found) // The file ends before the function does.
            found = vector_last(code);
        astray += found->address != address ? hit->amount.samples : 0;
        amount_add(&work->listing->rows.items[found - code->items].amount, hit->amount);
    }
    remark_on_count(work, astray,
                    "Samples inside an instruction, so other code than this may have run");
}

static int compare_blocks(const void *left, const void *right) {
    const struct listed_block *a = left, *b = right;
    int order = compare_u64(b->totals.cycles, a->totals.cycles);
    if (!order)
        order = compare_u64(a->first, b->first);
    return order ? order : compare_u64(a->last, b->last);
}

static void add_blocks(const struct listing_work *work, const instruction_vector *code) {
    struct listing *listing = work->listing;
    uint64_t unfit = 0;
    vector_for_each (block, &work->use->blocks) {
        uint64_t length = block_length(work->use, code, block);
        unfit += length ? 0 : block->runs;
        if (!length)
            continue;
        struct listed_block listed = {address_of(work, block->first),
                                      address_of(work, block->last),
                                      {block->runs, length * block->runs, block->cycles}};
        vector_push(&listing->blocks, listed);
        struct block_totals *closed =
            &listing->rows.items[instruction_at(code, listed.last) - code->items].closed;
        closed->runs += listed.totals.runs;
        closed->executed += listed.totals.executed;
        closed->cycles += listed.totals.cycles;
    }
    vector_sort(&listing->blocks, compare_blocks);
    ipc_counts_add(&listing->ipc, work->use, code);
    remark_on_count(work, unfit, "Blocks left out because they do not fit these instructions");
}

static void add_bare_addresses(const struct listing_work *work) {
    vector_for_each (hit, &work->use->hits)
        vector_push(&work->listing->rows,
                    (struct listing_row){address_of(work, hit->offset), hit->amount});
}

void listing_add_rows(struct listing_work *work) {
    const struct function_use *use = work->use;
    struct listing *listing = work->listing;
    listing->amount = use->amount;
    listing->path = !use->binary                 ? ""
                    : binary_is_jit(use->binary) ? binary_name(use->binary)
                                                 : binary_path(use->binary);
    listing->address = use->binary ? binary_code_address(use->binary, use->function.offset) : 0;
    AUTO_VECTOR instruction_vector code = {};
    struct error *failure = read_code(work, &code);
    if (failure) {
        listing->missing = arena_format(work->storage, "%s", failure->message);
        error_destroy(failure);
        add_bare_addresses(work);
        return;
    }
    add_instructions(work, &code);
    remark_on_decoding(work, &code);
    add_hits(work, &code);
    add_blocks(work, &code);
}
