// How a split chunk stores stack copies. A thread's stack changes little between samples, and the
// words that do change have mostly been seen before.
//
// Writer and reader each keep a board of words. A copy is laid on it where its address says, and
// only the words that differ from the board are stored: as a bit in a mask, and a code that names
// an earlier word or the next new one.
#pragma once

#include "formats/cursor.h"
#include "src/buffer.h"

// All zeroes is ready for a chunk.
struct copy_encoder {
    struct buffer codes;
    struct buffer words;
    struct copy_memory *memory;
};

void copy_encoder_deinit(struct copy_encoder *encoder);
void copy_encoder_clear(struct copy_encoder *encoder);
// Appends the copy's place on the board and its masks to `out`. Any `address` will do, but the
// stack's own gives the least to store. `copy` has at most UINT16_MAX bytes.
void copy_encode(struct copy_encoder *encoder, struct span copy, uint64_t address,
                 struct buffer *out);

struct copy_decoder {
    struct span codes; // Those still to come.
    struct span words;
    size_t words_used;
    uint64_t *board;
};

// `board` is scratch space, and must outlast the decoder.
void copy_decoder_init(struct copy_decoder *decoder, struct span codes, struct span words,
                       struct buffer *board);
// Takes what copy_encode appended. The result has `size` bytes, padded to whole words, and is valid
// until the next call. NULL if the input is malformed.
const void *copy_decode(struct copy_decoder *decoder, struct cursor *entries, uint16_t size);
