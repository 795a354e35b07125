#include "analyzer/symbols/symbol_table.h"

#include "analyzer/symbols/demangle.h"
#include "formats/elf_image.h"

// How many symbols may lie between an address and the start of the function around them all.
#define MAX_NESTED_SYMBOLS 16

void symbol_table_deinit(struct symbol_table *table) {
    vector_deinit(&table->symbols);
    slices_deinit(&table->slices);
    free(table->is_nested);
    free(table->chosen_aliases);
}

static unsigned flags_of(const struct keyed *symbol) {
    return (symbol->value >> 32) % (1u << SYMBOL_FLAG_BITS);
}

static uint64_t size_of(const struct keyed *symbol) {
    return symbol->value >> 32 >> SYMBOL_FLAG_BITS;
}

static const char *name_of(const struct symbol_table *table, const struct keyed *symbol) {
    return string_table_at(table->names, (uint32_t)symbol->value);
}

// Drops the labels inside functions, which would split them into rows that mean nothing.
static void drop_inner_labels(struct symbol_table *table) {
    size_t kept = 0;
    uint64_t function_start = 0;
    uint64_t function_end = 0;
    vector_for_each (symbol, &table->symbols) {
        if (!(flags_of(symbol) & SYMBOL_SIZED)) {
            if (symbol->key > function_start && symbol->key < function_end)
                continue;
        } else if (symbol->key + size_of(symbol) > function_end) {
            function_start = symbol->key;
            function_end = symbol->key + size_of(symbol);
        }
        table->symbols.items[kept++] = *symbol;
    }
    table->symbols.count = kept;
}

static uint64_t vaddr_of(const void *symbols, size_t index) {
    return ((const struct keyed *)symbols)[index].key;
}

// A symbol without a size never reaches past the next.
static void mark_nested(struct symbol_table *table) {
    const struct keyed *symbols = table->symbols.items;
    table->is_nested = allocate_zeroed(table->symbols.count, sizeof *table->is_nested);
    uint64_t reach = 0;
    for (size_t i = 0; i < table->symbols.count; i++) {
        table->is_nested[i] = symbols[i].key < reach;
        if (flags_of(&symbols[i]) & SYMBOL_SIZED)
            reach = max_u64(reach, symbols[i].key + size_of(&symbols[i]));
    }
}

void symbol_table_finish(struct symbol_table *table) {
    if (!table->symbols.count)
        return;
    sort_keyed(table->symbols.items, table->symbols.count);
    drop_inner_labels(table);
    mark_nested(table);
    slices_init(&table->slices, table->symbols.items, table->symbols.count, vaddr_of);
    table->chosen_aliases = allocate_zeroed(table->symbols.count, sizeof *table->chosen_aliases);
}

static size_t count_symbols_up_to(const struct symbol_table *table, uint64_t vaddr) {
    struct index_range near = slices_find(&table->slices, vaddr);
    return near.end ? near.first + count_up_to(table->symbols.items + near.first,
                                               near.end - near.first, sizeof(struct keyed), vaddr)
                    : 0;
}

// perf's order: fewer leading underscores, then the longer name, with its version.
static uint64_t rank_of_name(const char *name, struct buffer *scratch) {
    scratch->size = 0;
    demangle(name, scratch);
    uint64_t underscores = strspn(buffer_string(scratch), "_");
    return (UINT32_MAX - underscores) << 32 | scratch->size;
}

static size_t best_alias(const struct symbol_table *table, size_t first, size_t end) {
    const struct keyed *symbols = table->symbols.items;
    unsigned best_flags = 0;
    for (size_t i = first; i < end; i++)
        best_flags = (unsigned)max_u64(best_flags, flags_of(&symbols[i]));
    CLEANUP(buffer_deinit) struct buffer scratch = {};
    size_t best = first;
    uint64_t best_rank = 0;
    for (size_t i = first; i < end; i++) {
        if (flags_of(&symbols[i]) != best_flags)
            continue;
        // Among labels perf takes the last, as the only one that reaches to the next address.
        uint64_t rank =
            best_flags & SYMBOL_SIZED ? rank_of_name(name_of(table, &symbols[i]), &scratch) : i + 1;
        if (rank > best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

// The best of the symbols at the address of the one before `*end`, which moves to their first.
static const struct keyed *take_aliases(const struct symbol_table *table, size_t *end) {
    const struct keyed *symbols = table->symbols.items;
    size_t last = *end - 1;
    uint64_t vaddr = symbols[last].key;
    if (!last || symbols[last - 1].key != vaddr) {
        *end = last;
        return &symbols[last];
    }
    size_t first = vaddr ? count_symbols_up_to(table, vaddr - 1) : 0;
    atomic_uint *chosen = &table->chosen_aliases[first];
    if (!*chosen)
        *chosen = (unsigned)best_alias(table, first, *end) + 1;
    *end = first;
    return &symbols[*chosen - 1];
}

bool symbol_table_find(const struct symbol_table *table, uint64_t vaddr, struct function *function,
                       bool *sized) {
    size_t end = count_symbols_up_to(table, vaddr);
    for (int tries = 0; end && tries < MAX_NESTED_SYMBOLS; tries++) {
        uint64_t next = end < table->symbols.count ? table->symbols.items[end].key : UINT64_MAX;
        const struct keyed *symbol = take_aliases(table, &end);
        *sized = flags_of(symbol) & SYMBOL_SIZED;
        uint64_t size = *sized ? size_of(symbol) : min_u64(size_of(symbol), next - symbol->key);
        if (vaddr - symbol->key < size) {
            *function = (struct function){name_of(table, symbol), symbol->key, size};
            return *function->name;
        }
        if (!table->is_nested[end])
            break;
    }
    return false;
}

bool symbol_table_find_name(const struct symbol_table *table, const char *name, uint64_t *vaddr) {
    vector_for_each (symbol, &table->symbols) {
        if (strcmp(name_of(table, symbol), name) == 0) {
            *vaddr = symbol->key;
            return true;
        }
    }
    return false;
}
