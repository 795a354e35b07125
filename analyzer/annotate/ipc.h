// Instructions per cycle for each entry of a report.
#pragma once

#include "analyzer/annotate/block_counts.h"
#include "analyzer/annotate/side_hist.h"

enum ipc_method {
    IPC_NONE,
    IPC_FROM_BLOCKS, // The instructions of its blocks over their cycles.
    IPC_FROM_EVENTS, // Its sampled instructions over its sampled cycles. It has no coverage.
};

enum ipc_wish {
    IPC_WHERE_EXACT, // Only from blocks, and only for rows of functions.
    IPC_ALWAYS,
    IPC_NEVER,
};

struct ipc;

// Follows hist_collapse, and reads the traces again if they have what it takes. With IPC_NEVER, or
// IPC_WHERE_EXACT and no method, the result is NULL. Even after an error it must be destroyed.
[[nodiscard]] struct error *ipc_create(const struct hist *hist, struct replay_list replays,
                                       enum ipc_wish wish, struct ipc **ipc);
void ipc_destroy(struct ipc *ipc);

// Its argument is the `struct ipc`. A function is disassembled once, however many entries have it.
resort_callback find_entry_ipc;

enum ipc_method ipc_method(const struct ipc *ipc);
// One line for the report's header. NULL without a method.
const char *ipc_description(const struct ipc *ipc);
// It has no cycles if nothing is known.
struct ipc_counts ipc_of_entry(const struct ipc *ipc, const struct hist_entry *entry);
// After the resort: says what to record, or which files are missing.
void ipc_note_gaps(const struct ipc *ipc, struct notes *notes);
