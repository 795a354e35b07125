// The copies of kallsyms that may describe the recorded kernel, each read when it is first needed.
#pragma once

#include "analyzer/symbols/binary.h"
#include "analyzer/symbols/kallsyms.h"

// In the order to try.
enum kernel_table {
    TABLE_GIVEN,   // From --kallsyms, or else in the trace: taken on trust.
    TABLE_CACHED,  // In perf's build-id cache: the same kernel, but perhaps another boot.
    TABLE_RUNNING, // /proc/kallsyms, which costs the kernel 50 ms to write.
    TABLE_COUNT
};

struct kernel_tables;

// Fails if --kallsyms names no such table.
[[nodiscard]] struct error *kernel_tables_create(const struct binaries *binaries,
                                                 struct kernel_tables **result);
// Cuts a prefetch short.
void kernel_tables_destroy(struct kernel_tables *tables);

// Starts to read the first table that applies, on a thread of its own.
void kernel_tables_prefetch(struct kernel_tables *tables, const char *build_id);
// NULL if the table is absent, empty or of another kernel. `build_id` may be "".
const struct kallsyms *kernel_tables_get(struct kernel_tables *tables, enum kernel_table which,
                                         const char *build_id);
bool kernel_tables_are_loading(const struct kernel_tables *tables);
