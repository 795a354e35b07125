#include "formats/cgz_copies.h"

#include "formats/little_endian.h"
#include "src/hash.h"

#define BOARD_PLACES 16384
#define BOARD_WORDS (BOARD_PLACES + (UINT16_MAX + 1) / 8)
#define MASK_WORDS 64
#define LINE_WORDS 8
#define NEW_WORD 0
#define RECENT_BITS 14

struct copy_memory {
    uint64_t board[BOARD_WORDS];
    uint16_t recent_codes[1 << RECENT_BITS]; // Guesses, by the hash of a word.
};

void copy_encoder_deinit(struct copy_encoder *encoder) {
    buffer_deinit(&encoder->codes);
    buffer_deinit(&encoder->words);
    free(encoder->memory);
}

void copy_encoder_clear(struct copy_encoder *encoder) {
    if (encoder->codes.size)
        memset(encoder->memory, 0, sizeof *encoder->memory);
    encoder->codes.size = encoder->words.size = 0;
}

// Lays words on the board, and returns a bit for each that differed.
static inline uint64_t lay_words(uint64_t *board, const packed_u64 *words, size_t count) {
    uint64_t mask = 0;
    for (size_t i = 0; i < count; i++) {
        mask |= (uint64_t)(board[i] != words[i]) << i;
        board[i] = words[i];
    }
    return mask;
}

// The same for any bytes of up to a mask's words. Most lines are unchanged, and quick to tell.
static inline uint64_t lay_bytes(uint64_t *board, struct span bytes) {
    const size_t line_size = LINE_WORDS * sizeof *board;
    uint64_t mask = 0;
    size_t done = 0;
    for (; done + line_size <= bytes.size; done += line_size)
        if (__builtin_memcmp(board + done / 8, bytes.bytes + done, line_size) != 0)
            mask |=
                lay_words(board + done / 8, (const packed_u64 *)(bytes.bytes + done), LINE_WORDS)
                << done / 8;
    if (done == bytes.size)
        return mask;
    uint64_t rest[LINE_WORDS] = {};
    memcpy(rest, bytes.bytes + done, bytes.size - done);
    return mask | lay_words(board + done / 8, rest, (bytes.size - done + 7) / 8) << done / 8;
}

// Whether a word is new cannot be predicted, so neither this nor its inverse branches on it.
static inline void encode_words(struct copy_encoder *encoder, const uint64_t *board,
                                uint64_t mask) {
    packed_u16 *code = (packed_u16 *)buffer_room(&encoder->codes, MASK_WORDS * sizeof *code);
    buffer_room(&encoder->words, MASK_WORDS * sizeof *board);
    packed_u64 *words = (packed_u64 *)encoder->words.bytes;
    uint16_t *recent_codes = encoder->memory->recent_codes;
    size_t count = encoder->words.size / 8;
    for (; mask; mask &= mask - 1) {
        uint64_t word = board[__builtin_ctzll(mask)];
        uint16_t *recent = &recent_codes[hash_u64(word) >> (64 - RECENT_BITS)];
        words[count] = word;
        // A code that has wrapped around names some other word, and so fails here.
        uint16_t guess = *recent;
        uint16_t if_known = (uint16_t)(0 - ((words[guess - !!guess] == word) & !!guess));
        count += !if_known;
        *recent = (uint16_t)((guess & if_known) | (count & ~if_known));
        *code++ = htole16(guess & if_known);
    }
    encoder->codes.size = (size_t)((uint8_t *)code - encoder->codes.bytes);
    encoder->words.size = 8 * count;
}

void copy_encode(struct copy_encoder *encoder, struct span copy, uint64_t address,
                 struct buffer *out) {
    if (!encoder->memory)
        encoder->memory = allocate_zeroed(1, sizeof *encoder->memory);
    uint16_t place = address / 8 % BOARD_PLACES;
    append_le16(out, place);
    uint64_t *board = encoder->memory->board + place;
    for (struct cursor rest = cursor_over(copy); rest.left; board += MASK_WORDS) {
        uint64_t mask =
            lay_bytes(board, cursor_take(&rest, min_u64(rest.left, MASK_WORDS * sizeof *board)));
        append_le64(out, mask);
        encode_words(encoder, board, mask);
    }
}

void copy_decoder_init(struct copy_decoder *decoder, struct span codes, struct span words,
                       struct buffer *board) {
    board->size = 0;
    buffer_repeat(board, 0, BOARD_WORDS * sizeof *decoder->board);
    *decoder = (struct copy_decoder){codes, words, .board = (uint64_t *)board->bytes};
}

static inline bool decode_words(struct copy_decoder *decoder, uint64_t *board, uint64_t mask) {
    const packed_u16 *code = (const packed_u16 *)decoder->codes.bytes;
    const packed_u64 *words = (const packed_u64 *)decoder->words.bytes;
    size_t codes_left = decoder->codes.size / 2, count = decoder->words.size / 8;
    size_t used = decoder->words_used;
    for (; mask; mask &= mask - 1) {
        if (!codes_left--)
            return false;
        size_t number = le16toh(*code++), is_new = number == NEW_WORD;
        used += is_new;
        size_t index = (number | (used & -is_new)) - 1;
        if (index >= count)
            return false;
        board[__builtin_ctzll(mask)] = words[index];
    }
    decoder->codes = (struct span){(const uint8_t *)code, 2 * codes_left};
    decoder->words_used = used;
    return true;
}

const void *copy_decode(struct copy_decoder *decoder, struct cursor *entries, uint16_t size) {
    size_t place = cursor_u16(entries);
    if (place >= BOARD_PLACES)
        return nullptr;
    uint64_t *board = decoder->board + place;
    for (size_t word = 0; 8 * word < size; word += MASK_WORDS)
        if (!decode_words(decoder, board + word, cursor_u64(entries)))
            return nullptr;
    return entries->overrun ? nullptr : board;
}
