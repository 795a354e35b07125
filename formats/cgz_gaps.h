// A chunk that is missing took its header along, so nothing tells whose records it held. All rings
// then get a stand-in that reads as a damaged chunk does, and nobody takes the gap for a quiet
// time.
#pragma once

#include "formats/trace.h"
#include "src/sort.h"

// What a walk over a .cgz met, in the order of the file.
struct cgz_landmarks {
    u64_vector gaps;              // The offsets before which chunks are missing.
    VECTOR(struct keyed) flushes; // The offset of each, and its time.
};

void cgz_add_stand_ins(chunk_vector *chunks, const struct cgz_landmarks *landmarks);
// Orders the parts of blobs, and drops each blob that has a gap between its parts.
void cgz_order_blob_parts(chunk_vector *parts, const struct cgz_landmarks *landmarks);
