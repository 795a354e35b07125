#include "formats/function_bounds.h"

// How the Linux Standard Base encodes a pointer: a form in the low bits, and what it is added to.
enum {
    POINTER_NATIVE = 0x00,
    POINTER_ULEB = 0x01,
    POINTER_U16 = 0x02,
    POINTER_U32 = 0x03,
    POINTER_U64 = 0x04,
    POINTER_S16 = 0x0a,
    POINTER_S32 = 0x0b,
    POINTER_S64 = 0x0c,
    POINTER_FORM = 0x0f,
    FROM_ITSELF = 0x10,
    FROM_INDEX = 0x30,
    POINTER_BASE = 0x70,
};

#define INDEX_HEADER_SIZE 12
#define INDEX_ROW_SIZE 8
// Real ones are a few bytes. The limit keeps the work for each function small.
#define LONGEST_CIE_HEADER 64

static inline uint64_t read_uleb(struct cursor *cursor) {
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return number;
}

static void append_uleb(struct buffer *out, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        buffer_append_char(out, (char)(number | 0x80));
    buffer_append_char(out, (char)number);
}

static inline uint64_t read_number(const struct eh_frame *frame, struct cursor *cursor,
                                   uint8_t encoding) {
    switch (encoding & POINTER_FORM) {
    case POINTER_NATIVE:
        return frame->is_64_bit ? cursor_u64(cursor) : cursor_u32(cursor);
    case POINTER_ULEB:
        return read_uleb(cursor);
    case POINTER_U16:
        return cursor_u16(cursor);
    case POINTER_S16:
        return (uint64_t)(int16_t)cursor_u16(cursor);
    case POINTER_U32:
        return cursor_u32(cursor);
    case POINTER_S32:
        return (uint64_t)(int32_t)cursor_u32(cursor);
    case POINTER_U64:
    case POINTER_S64:
        return cursor_u64(cursor);
    default:
        cursor->overrun = true;
        return 0;
    }
}

static uint64_t wrapped(const struct eh_frame *frame, uint64_t vaddr) {
    return frame->is_64_bit ? vaddr : (uint32_t)vaddr;
}

static inline struct cursor cursor_at(const struct eh_frame *frame, struct span bytes,
                                      uint64_t offset) {
    struct cursor cursor = cursor_over(bytes);
    cursor.swapped = frame->swapped;
    cursor_take(&cursor, offset);
    return cursor;
}

// What follows the length of the next entry. Empty at the end.
static inline struct cursor take_entry(const struct eh_frame *frame, struct cursor *entries) {
    uint64_t length = cursor_u32(entries);
    if (length == UINT32_MAX)
        length = cursor_u64(entries);
    return cursor_at(frame, cursor_take(entries, length), 0);
}

// How the entries that share this CIE encode their addresses.
static uint8_t address_encoding(const struct eh_frame *frame, uint64_t cie_offset) {
    struct cursor entries = cursor_at(frame, frame->entries, cie_offset);
    struct cursor cie = take_entry(frame, &entries);
    cie.left = min_u64(cie.left, LONGEST_CIE_HEADER);
    cursor_u32(&cie);
    uint8_t version = cursor_u8(&cie);
    const char *augmentation = cursor_string(&cie);
    if (*augmentation != 'z')
        return POINTER_NATIVE;
    read_uleb(&cie); // The alignments of code and data.
    read_uleb(&cie);
    (void)(version == 1 ? cursor_u8(&cie) : read_uleb(&cie)); // The return address's column.
    read_uleb(&cie);                                          // The size of what follows.
    for (; *augmentation; augmentation++) {
        if (*augmentation == 'R')
            return cursor_u8(&cie);
        if (*augmentation == 'L')
            cursor_u8(&cie);
        if (*augmentation == 'P')
            read_number(frame, &cie, cursor_u8(&cie));
    }
    return POINTER_NATIVE;
}

// False for an entry that describes no function.
static bool read_function(const struct eh_frame *frame, struct cursor entry,
                          struct keyed *function) {
    uint64_t offset = (uint64_t)(entry.next - frame->entries.bytes);
    uint32_t distance_to_cie = cursor_u32(&entry);
    if (!distance_to_cie)
        return false;
    uint8_t encoding = address_encoding(frame, offset - distance_to_cie);
    uint64_t base = encoding & POINTER_BASE ? frame->entries_vaddr + offset + 4 : 0;
    function->key = wrapped(frame, base + read_number(frame, &entry, encoding));
    function->value = read_number(frame, &entry, encoding);
    return !entry.overrun && function->value && (encoding & POINTER_BASE) <= FROM_ITSELF;
}

void eh_frame_list_functions(const struct eh_frame *frame, bounds_vector *functions) {
    struct cursor entries = cursor_at(frame, frame->entries, 0);
    for (struct cursor entry; (entry = take_entry(frame, &entries)).left;) {
        struct keyed function;
        if (read_function(frame, entry, &function))
            vector_push(functions, function);
    }
    sort_keyed(functions->items, functions->count);
}

// The caller has checked that the index holds these four bytes.
static inline uint64_t indexed_vaddr_at(const struct eh_frame *frame, uint64_t offset) {
    uint32_t number = *(const packed_u32 *)(frame->index.bytes + offset);
    int32_t distance = (int32_t)(frame->swapped ? __builtin_bswap32(number) : number);
    return wrapped(frame, frame->index_vaddr + (uint64_t)distance);
}

uint64_t eh_frame_indexed_vaddr(const struct eh_frame *frame) {
    // The version and the encodings that every linker writes.
    static const uint8_t usual[] = {1, FROM_ITSELF | POINTER_S32, POINTER_U32,
                                    FROM_INDEX | POINTER_S32};
    if (frame->index.size < INDEX_HEADER_SIZE ||
        memcmp(frame->index.bytes, usual, sizeof usual) != 0)
        return 0;
    return indexed_vaddr_at(frame, sizeof usual) + sizeof usual;
}

static uint64_t start_of_row(const void *frame, size_t row) {
    return indexed_vaddr_at(frame, INDEX_HEADER_SIZE + row * INDEX_ROW_SIZE);
}

void eh_frame_slice_index(const struct eh_frame *frame, struct slices *slices) {
    struct cursor header = cursor_at(frame, frame->index, INDEX_HEADER_SIZE - 4);
    uint64_t count = cursor_u32(&header);
    slices_init(slices, frame, min_u64(count, header.left / INDEX_ROW_SIZE), start_of_row);
}

bool eh_frame_find_function(const struct eh_frame *frame, const struct slices *slices,
                            uint64_t vaddr, struct keyed *function) {
    struct index_range near = slices_find(slices, vaddr);
    if (!near.end)
        return false;
    size_t row = max_u64(near.first, 1) - 1;
    for (size_t count = near.end - row, half; (half = count / 2); count -= half)
        row += start_of_row(frame, row + half) <= vaddr ? half : 0;
    uint64_t entry_vaddr = indexed_vaddr_at(frame, INDEX_HEADER_SIZE + row * INDEX_ROW_SIZE + 4);
    struct cursor entries = cursor_at(frame, frame->entries, entry_vaddr - frame->entries_vaddr);
    return read_function(frame, take_entry(frame, &entries), function);
}

void function_bounds_encode(const bounds_vector *functions, struct buffer *out) {
    uint64_t end = 0;
    vector_for_each (function, functions) {
        if (function->key < end)
            continue;
        append_uleb(out, function->key - end);
        append_uleb(out, function->value);
        end = function->key + function->value;
    }
}

void function_bounds_decode(struct span section, bounds_vector *functions) {
    struct cursor cursor = cursor_over(section);
    for (uint64_t end = 0; cursor.left;) {
        uint64_t start = end + read_uleb(&cursor);
        uint64_t size = read_uleb(&cursor);
        vector_push(functions, (struct keyed){start, size});
        end = start + size;
    }
}
