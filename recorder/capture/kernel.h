// The kernel's names: where its text and its modules lie, kallsyms, and the vdso.
#pragma once

#include "formats/running_kernel.h"
#include "recorder/output/journal.h"

// Reads KALLSYMS_PATH from `kallsyms`, which takes tens of milliseconds with `with_symbols`. False
// if the kernel hides its addresses.
bool capture_kernel(struct journal *journal, int kallsyms, bool with_symbols);
void capture_vdso(struct journal *journal);
// 32-bit processes have another vdso than ours. False unless the record maps it and it was read.
bool capture_32_bit_vdso(struct journal *journal, const struct sideband *record);
