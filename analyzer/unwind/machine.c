#include "analyzer/unwind/machine.h"

#include <elf.h>

#define NONE_5 NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER
#define FLAGS_AND_SEGMENTS NONE_5, NO_REGISTER, NO_REGISTER

// The kernel's order is ax, bx, cx, dx, si, di, bp, sp, ip, the flags, six segments, r8 to r15.
static const struct machine X86_64 = {
    .elf_machine = EM_X86_64,
    .word_size = 8,
    .sp = 7,
    .fp = 6,
    .pc = 16,
    .link = NO_REGISTER,
    .by_perf_number = {0,
                       3,
                       2,
                       1,
                       4,
                       5,
                       6,
                       7,
                       16,
                       FLAGS_AND_SEGMENTS,
                       8,
                       9,
                       10,
                       11,
                       12,
                       13,
                       14,
                       15,
                       FLAGS_AND_SEGMENTS,
                       NO_REGISTER,
                       NO_REGISTER},
};

static const struct machine I386 = {
    .elf_machine = EM_386,
    .word_size = 4,
    .sp = 4,
    .fp = 5,
    .pc = 8,
    .link = NO_REGISTER,
    .by_perf_number = {0, 3, 1, 2, 6, 7, 5, 4, 8, FLAGS_AND_SEGMENTS, FLAGS_AND_SEGMENTS, NONE_5,
                       NONE_5},
};

static const struct machine AARCH64 = {
    .elf_machine = EM_AARCH64,
    .word_size = 8,
    .sp = 31,
    .fp = 29,
    .pc = 32,
    .link = 30,
    .by_perf_number = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                       17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32},
};

const struct machine *machine_find(const char *arch, uint64_t abi) {
    bool is_x86 = strcmp(arch, "x86_64") == 0 || (arch[0] == 'i' && strstr(arch, "86"));
    bool is_arm = strcmp(arch, "aarch64") == 0 || strcmp(arch, "arm64") == 0;
    if (abi == PERF_SAMPLE_REGS_ABI_64)
        return is_x86 ? &X86_64 : is_arm ? &AARCH64 : nullptr;
    return abi == PERF_SAMPLE_REGS_ABI_32 && is_x86 ? &I386 : nullptr;
}

void registers_load(const struct machine *machine, uint64_t mask, struct words recorded,
                    struct registers *registers) {
    registers->known = 0;
    mask &= (UINT64_C(1) << REGISTER_COUNT) - 1;
    for (size_t i = 0; mask && i < recorded.count; i++, mask &= mask - 1) {
        uint8_t number = machine->by_perf_number[__builtin_ctzll(mask)];
        uint64_t value = recorded.items[i];
        if (number != NO_REGISTER)
            register_set(registers, number, machine->word_size == 4 ? (uint32_t)value : value);
    }
}
