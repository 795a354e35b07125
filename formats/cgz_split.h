// The payload of a split chunk: little-endian records, with three things taken out of them.
//
// Time stamps become steps, in columns after the records. What is left of a record then mostly
// repeats an earlier one, which zstd packs and unpacks far faster. Call chains and stack copies go
// into frames of their own, which a reader unpacks only if its question needs them.
#pragma once

#include "formats/cgz_copies.h"

enum split_frame {
    SPLIT_RECORDS,
    SPLIT_CHAINS,
    SPLIT_COPIES,
    SPLIT_CODES,
    SPLIT_WORDS,
    SPLIT_FRAMES
};

// A record, and the parts of it to take out, which lie in this order.
struct record_parts {
    struct span whole; // With its header, which is word 0.
    size_t time_word;  // 0 if it has no time.
    struct span chain; // Its addresses; empty if they stay, as they must unless word 2 is the IP.
    struct span copy;  // The filled part of its stack copy; NULL if it has none.
    uint64_t copy_address;
};

// All zeroes is an empty one.
struct cgz_split {
    struct buffer records;
    struct buffer chains;
    struct buffer copies;
    struct copy_encoder encoder;
    u32_vector steps; // For each record: which word has its time, and the step's low bytes.
    uint64_t time;
    size_t chains_size; // What the records gain when they get their chains back,
    size_t copies_size; // and their copies.
    size_t chain_end;   // Where the next entry of each kind counts from.
    size_t copy_end;
};

void cgz_split_deinit(struct cgz_split *split);
void cgz_split_add(struct cgz_split *split, const struct record_parts *parts);
// Of the records as a reader restores them. It is asked before they are finished.
static inline size_t cgz_split_size(const struct cgz_split *split) {
    return split->records.size + split->chains_size + split->copies_size;
}
// The frames' contents are valid until the split is cleared. Returns how many there are.
size_t cgz_split_finish(struct cgz_split *split, struct span frames[SPLIT_FRAMES]);
void cgz_split_clear(struct cgz_split *split);

// A reader takes these steps in order, and may stop after any. Each is false if the contents are
// malformed. Those that have `joined` put the records there, in at most `limit` bytes.

// Turns the first frame's contents into whole records whose chains and stack copies are empty.
[[nodiscard]] bool cgz_join_times(struct buffer *records);
[[nodiscard]] bool cgz_join_chains(struct span records, struct span chains, size_t limit,
                                   struct buffer *joined);
// Without a decoder, `copies` is the second frame of a chunk of kind 8.
[[nodiscard]] bool cgz_join_copies(struct span records, struct span copies,
                                   struct copy_decoder *decoder, size_t limit,
                                   struct buffer *joined);
