#include "analyzer/annotate/disassembler.h"

#include <capstone.h>
#include <elf.h>

#include "analyzer/annotate/x86_length.h"
#include "src/sort.h"

#define MAX_FUNCTION_SIZE (8 * MIB)
#define AARCH64_INSTRUCTION_SIZE 4

struct decoder {
    const struct machine_code *code;
    bool is_x86;
    csh handle;
    cs_insn *decoded;
    struct map *starts;
    struct arena *texts;
    bool may_be_data; // No instruction is known to lead here.
};

static bool is_in_group(const struct decoder *decoder, unsigned group) {
    return cs_insn_group(decoder->handle, decoder->decoded, group);
}

static void find_x86_target(const cs_insn *decoded, struct instruction *instruction) {
    const cs_x86_op *operand = decoded->detail->x86.operands;
    if (!decoded->detail->x86.op_count)
        return;
    if (operand->type == X86_OP_IMM) {
        instruction->kind = decoded->id == X86_INS_CALL ? INSTRUCTION_CALL : INSTRUCTION_JUMP;
        instruction->target = (uint64_t)operand->imm;
    } else if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP) {
        instruction->kind = INSTRUCTION_THROUGH_SLOT;
        instruction->target = decoded->address + decoded->size + (uint64_t)operand->mem.disp;
    }
}

static void find_aarch64_target(const cs_insn *decoded, struct instruction *instruction) {
    const cs_arm64 *detail = &decoded->detail->arm64;
    if (!detail->op_count || detail->operands[detail->op_count - 1].type != ARM64_OP_IMM)
        return;
    instruction->kind = decoded->id == ARM64_INS_BL ? INSTRUCTION_CALL : INSTRUCTION_JUMP;
    instruction->target = (uint64_t)detail->operands[detail->op_count - 1].imm;
}

static void describe(struct decoder *decoder, struct instruction *instruction) {
    const cs_insn *decoded = decoder->decoded;
    if (is_in_group(decoder, CS_GRP_JUMP) || is_in_group(decoder, CS_GRP_CALL) ||
        is_in_group(decoder, CS_GRP_BRANCH_RELATIVE))
        (decoder->is_x86 ? find_x86_target : find_aarch64_target)(decoded, instruction);
    if (instruction->kind == INSTRUCTION_JUMP)
        map_set(decoder->starts, instruction->target, true);
    if (decoder->is_x86 && (decoded->id == X86_INS_JMP || decoded->id == X86_INS_RET))
        decoder->may_be_data = true;
    if (decoder->texts)
        instruction->text = arena_format(decoder->texts, "%s%s%s", decoded->mnemonic,
                                         *decoded->op_str ? " " : "", decoded->op_str);
}

// As an assembler would take it back.
static const char *spell_bytes(const struct decoder *decoder, struct span bytes) {
    CLEANUP(buffer_deinit) struct buffer text = {};
    struct cursor word = cursor_over_little_endian(bytes);
    if (!decoder->is_x86)
        return arena_format(decoder->texts, ".inst 0x%08x", cursor_u32(&word));
    for (size_t i = 0; i < bytes.size; i++)
        buffer_format(&text, "%s0x%02x", i ? "," : ".byte ", bytes.bytes[i]);
    return arena_copy_string(decoder->texts, buffer_string(&text), text.size);
}

// At most `limit`.
static size_t distance_to_start(const struct decoder *decoder, uint64_t address, size_t limit) {
    size_t distance = 1;
    while (distance < limit && !map_get(decoder->starts, address + distance))
        distance++;
    return distance;
}

// glibc jumps over a lock prefix while a process has one thread.
static bool hides_a_start(const struct decoder *decoder, struct span bytes, uint64_t address) {
    size_t prefix = decoder->is_x86 && bytes.bytes[0] == X86_PREFIX_LOCK;
    return distance_to_start(decoder, address + prefix, bytes.size - prefix) < bytes.size - prefix;
}

static struct instruction decode(struct decoder *decoder, struct span rest, uint64_t address) {
    struct span unread = rest;
    uint64_t next = address;
    bool is_named =
        cs_disasm_iter(decoder->handle, &unread.bytes, &unread.size, &next, decoder->decoded);
    size_t size = decoder->is_x86 ? x86_extension_length(rest) : AARCH64_INSTRUCTION_SIZE;
    if (is_named && !size)
        size = decoder->decoded->size;
    decoder->may_be_data &= !map_get(decoder->starts, address);

    struct instruction instruction = {address, .size = (uint32_t)size};
    if (!size || size > rest.size ||
        (decoder->may_be_data &&
         hides_a_start(decoder, (struct span){rest.bytes, size}, address))) {
        instruction.kind = INSTRUCTION_UNREADABLE;
        instruction.size = (uint32_t)distance_to_start(decoder, address, rest.size);
        if (decoder->texts)
            instruction.text = arena_format(decoder->texts, "(%u byte%s of data or unknown code)",
                                            instruction.size, instruction.size == 1 ? "" : "s");
    } else if (is_named && size == decoder->decoded->size) {
        describe(decoder, &instruction);
    } else {
        instruction.kind = INSTRUCTION_UNNAMED;
        if (decoder->texts)
            instruction.text = spell_bytes(decoder, (struct span){rest.bytes, size});
    }
    return instruction;
}

static void decode_all(struct decoder *decoder, instruction_vector *instructions) {
    struct cursor rest = cursor_over(decoder->code->bytes);
    uint64_t address = decoder->code->address;
    for (uint32_t stretch = 0; rest.left;) {
        struct instruction next = decode(decoder, (struct span){rest.next, rest.left}, address);
        stretch += next.kind == INSTRUCTION_UNREADABLE;
        next.stretch = stretch & 0xffffff;
        vector_push(instructions, next);
        cursor_take(&rest, next.size);
        address += next.size;
    }
}

struct error *disassemble(const struct machine_code *code, struct map *starts, struct arena *texts,
                          instruction_vector *instructions) {
    struct decoder decoder = {code, code->machine == EM_X86_64, .starts = starts, .texts = texts};
    if (!decoder.is_x86 && code->machine != EM_AARCH64)
        return error_create("only x86-64 and aarch64 code is disassembled");
    if (code->bytes.size > MAX_FUNCTION_SIZE)
        return error_create("a function of over %zu MiB is not disassembled",
                            MAX_FUNCTION_SIZE / MIB);
    cs_err failure = decoder.is_x86 ? cs_open(CS_ARCH_X86, CS_MODE_64, &decoder.handle)
                                    : cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &decoder.handle);
    if (failure)
        return error_create("Capstone: %s", cs_strerror(failure));
    cs_option(decoder.handle, CS_OPT_DETAIL, CS_OPT_ON);
    if (decoder.is_x86)
        cs_option(decoder.handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    decoder.decoded = must_have(cs_malloc(decoder.handle));
    decode_all(&decoder, instructions);
    cs_free(decoder.decoded, 1);
    cs_close(&decoder.handle);
    return nullptr;
}

const struct instruction *instruction_at(const instruction_vector *instructions, uint64_t address) {
    size_t count = vector_count_up_to(instructions, address);
    const struct instruction *found = count ? &instructions->items[count - 1] : nullptr;
    return found && address - found->address < found->size ? found : nullptr;
}
