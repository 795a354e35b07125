// The payload of a split chunk: little-endian records, with two things taken out of them.
//
// Time stamps become steps, in columns after the records. What is left of a record then mostly
// repeats an earlier one, which zstd packs and unpacks far faster. Stack copies go into a frame of
// their own, which a reader that does not unwind need not unpack.
#pragma once

#include "src/buffer.h"

// All zeroes is an empty one.
struct cgz_split {
    struct buffer records; // The first frame's contents, once it is finished.
    struct buffer stacks;  // The second's.
    u32_vector steps;      // For each record: which word has its time, and the step's low bytes.
    uint64_t time;
};

void cgz_split_deinit(struct cgz_split *split);
// `record` has its header, which is word 0: as `time_word` that says that it has no time. `stack`
// is the filled part of its stack copy, which comes after the time, or NULL if it has none.
void cgz_split_add(struct cgz_split *split, struct span record, size_t time_word,
                   struct span stack);
void cgz_split_finish(struct cgz_split *split);
void cgz_split_clear(struct cgz_split *split);

// These two are false if the contents are malformed.

// Turns the first frame's contents into whole records whose stack copies are empty.
MUST_CHECK bool cgz_join_times(struct buffer *records);
// `joined` holds `records.size` bytes of room, then the second frame's contents. It ends up holding
// the records with their stack copies.
MUST_CHECK bool cgz_join_stacks(struct span records, struct buffer *joined);
