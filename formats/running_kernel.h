// What identifies the code of the kernel that this program runs on.
#pragma once

#include "formats/sideband.h"

#define KALLSYMS_PATH "/proc/kallsyms"

// Has size 0 if it cannot be read.
struct build_id running_kernel_build_id();
// The vdso of this process; empty if it has none.
struct span running_vdso();
