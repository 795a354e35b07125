#include "analyzer/annotate/x86_length.h"

#include <string.h>

#include "formats/cursor.h"

#define LONGEST_INSTRUCTION 15

enum first_byte {
    ESCAPE = 0x0f,
    EVEX = 0x62,
    VEX3 = 0xc4,
    VEX2 = 0xc5,
};

enum opcode_map {
    NO_MAP,
    MAP_0F,
    MAP_0F38,
    MAP_0F3A,
    MAP_5 = 5, // These two have the half-precision instructions.
    MAP_6,
};

#define IS_ONE_OF(byte, list) (memchr(list, byte, sizeof(list) - 1) != nullptr)
#define LEGACY_PREFIXES "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3"
// Of map 0F:
#define OPCODES_WITH_IMMEDIATE "\x70\x71\x72\x73\xc2\xc4\xc5\xc6"
#define VZERO_OPCODE 0x77
// The groups and hints in which new instructions are placed, and ud1.
#define GROUP_OPCODES "\x00\x01\x0d\x18\x19\x1a\x1b\x1c\x1d\x1e\x1f\xae\xb9\xc7"

// Skips the ModRM byte, and the SIB byte and displacement that it asks for.
static void skip_operand(struct cursor *code) {
    uint8_t modrm = cursor_u8(code);
    unsigned mode = modrm >> 6;
    if (mode == 3)
        return;
    unsigned base = (modrm & 7) == 4 ? cursor_u8(code) & 7 : modrm & 7;
    cursor_take(code, mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

// Leaves the cursor at the opcode.
static unsigned read_escape(struct cursor *code) {
    uint8_t next = code->left ? *code->next : 0;
    if (next != 0x38 && next != 0x3a)
        return IS_ONE_OF(next, GROUP_OPCODES) ? MAP_0F : NO_MAP;
    return cursor_u8(code) == 0x38 ? MAP_0F38 : MAP_0F3A;
}

static unsigned read_map(struct cursor *code) {
    uint8_t byte = cursor_u8(code);
    while (IS_ONE_OF(byte, LEGACY_PREFIXES))
        byte = cursor_u8(code);
    if (byte >> 4 == 4) // REX, which only the escape may follow.
        return cursor_u8(code) == ESCAPE ? read_escape(code) : NO_MAP;
    if (byte == ESCAPE)
        return read_escape(code);
    if (byte != VEX2 && byte != VEX3 && byte != EVEX)
        return NO_MAP;
    uint8_t payload = cursor_u8(code);
    cursor_take(code, byte == EVEX ? 2 : byte == VEX3);
    return byte == VEX2 ? MAP_0F : payload & (byte == VEX3 ? 0x1f : 7);
}

size_t x86_extension_length(struct span code) {
    code.size = min_u64(code.size, LONGEST_INSTRUCTION);
    struct cursor rest = cursor_over(code);
    unsigned map = read_map(&rest);
    if (map == NO_MAP || (map > MAP_0F3A && map != MAP_5 && map != MAP_6))
        return 0;
    uint8_t opcode = cursor_u8(&rest);
    if (map != MAP_0F || opcode != VZERO_OPCODE)
        skip_operand(&rest);
    if (map == MAP_0F3A || (map == MAP_0F && IS_ONE_OF(opcode, OPCODES_WITH_IMMEDIATE)))
        cursor_u8(&rest);
    return rest.overrun ? 0 : code.size - rest.left;
}
