// The call-frame information of one binary: .eh_frame, else .debug_frame. Threads read it side by
// side, each with a reader of its own.
#pragma once

#include <elfutils/libdw.h>

#include "analyzer/symbols/binaries.h"
#include "analyzer/unwind/machine.h"

struct unwind_tables *unwind_tables_create(struct binary *binary);
void unwind_tables_destroy(struct unwind_tables *tables);

// For the tables of one binary, which outlive it. All zeroes is ready for use.
struct table_reader {
    Dwarf_CFI *eh_frame;
    unsigned uses_left;
};

void table_reader_deinit(struct table_reader *reader);

// Replaces the contents of `rule` with the struct rule for `offset`.
void unwind_tables_read(struct unwind_tables *tables, struct table_reader *reader,
                        const struct machine *machine, uint64_t offset, struct buffer *rule);
