// A second weighing of the traces behind a hist, under its keys and filters, which has for each of
// its entries what they lack themselves: their blocks, or another event's weight.
#pragma once

#include "analyzer/hist/hist.h"

// All zeroes is one without entries.
struct side_hist {
    const struct hist *main;
    struct hist *hist;
    struct frame_filter frames;
    struct interner *index; // By event and key values. Payloads point to entries.
};

struct replay_list {
    struct replay *const *items;
    size_t count;
};

// These follow hist_collapse. Even after an error, the result must be deinitialized.
//
// Blocks have no line, caller or target, so the keys and filters that need those are left out. It
// has no entries, at once, unless some trace may have blocks.
[[nodiscard]] struct error *side_hist_init_blocks(struct side_hist *side, const struct hist *main,
                                                  struct replay_list replays);
// All profiled events, whichever of them `main` has.
[[nodiscard]] struct error *side_hist_init_events(struct side_hist *side, const struct hist *main,
                                                  struct replay_list replays);
void side_hist_deinit(struct side_hist *side);

bool side_hist_has_weight(const struct side_hist *side);
// The counterpart of an entry of the main hist, or NULL.
const struct hist_entry *side_hist_find(const struct side_hist *side, name_id event,
                                        const struct hist_entry *entry);
