// The call-frame information of one binary: .eh_frame, else .debug_frame. For one thread at a time.
#pragma once

#include "analyzer/symbols/binaries.h"
#include "analyzer/unwind/machine.h"

struct unwind_tables *unwind_tables_create(struct binary *binary);
void unwind_tables_destroy(struct unwind_tables *tables);

// The bytes of the struct rule for `offset`, valid until the next call.
struct span unwind_tables_read(struct unwind_tables *tables, const struct machine *machine,
                               uint64_t offset);
