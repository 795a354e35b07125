#include "formats/facts.h"

#include "formats/little_endian.h"

struct shape {
    uint16_t numbers;
    uint16_t strings;
};

static const struct shape shapes[FACT_KIND_COUNT] = {
    [FACT_PROPERTY] = {0, 2},   [FACT_WALL_CLOCK] = {1, 0}, [FACT_THREAD] = {6, 1},
    [FACT_QUOTA] = {3, 1},      [FACT_CPU_STAT] = {4, 0},   [FACT_COUNTER] = {5, 0},
    [FACT_LOST] = {1, 0},       [FACT_CONTAINER] = {0, 5},  [FACT_FILE] = {7, 2},
    [FACT_TRACEPOINT] = {1, 2},
};

#define FIELDS_OFFSET offsetof(struct fact, property)

void fact_encode(const struct fact *fact, struct buffer *out) {
    struct shape shape = shapes[fact->kind];
    append_le32(out, fact->kind);
    append_le16(out, shape.numbers);
    append_le16(out, shape.strings);
    append_le64(out, fact->time);
    const char *field = (const char *)fact + FIELDS_OFFSET;
    for (size_t i = 0; i < shape.numbers; i++, field += sizeof(uint64_t))
        append_le64(out, *(const packed_u64 *)field);
    for (size_t i = 0; i < shape.strings; i++, field += sizeof(char *)) {
        const char *string;
        memcpy(&string, field, sizeof string);
        buffer_append_string(out, string ? string : "");
        buffer_append_char(out, 0);
    }
}

// Reads every stored field, and keeps those that this release knows.
static void decode_fields(struct cursor *facts, struct shape stored, struct shape known,
                          char *field) {
    struct cursor numbers = cursor_over_little_endian(cursor_take_array(facts, stored.numbers, 8));
    for (size_t i = 0; i < known.numbers; i++, field += sizeof(uint64_t))
        *(packed_u64 *)field = cursor_u64(&numbers);
    for (size_t i = 0; i < max_u64(stored.strings, known.strings); i++) {
        const char *string = i < stored.strings ? cursor_string(facts) : "";
        if (i < known.strings)
            memcpy(field + i * sizeof string, &string, sizeof string);
    }
}

bool fact_next(struct cursor *facts, struct fact *fact) {
    while (facts->left) {
        uint32_t kind = cursor_u32(facts);
        struct shape stored;
        stored.numbers = cursor_u16(facts);
        stored.strings = cursor_u16(facts);
        bool known = kind && kind < FACT_KIND_COUNT;
        *fact = (struct fact){.kind = known ? kind : FACT_UNKNOWN, .time = cursor_u64(facts)};
        decode_fields(facts, stored, shapes[fact->kind], (char *)fact + FIELDS_OFFSET);
        if (known && !facts->overrun)
            return true;
    }
    return false;
}
