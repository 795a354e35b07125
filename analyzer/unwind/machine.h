// What unwinding needs to know of a processor. Registers go by their DWARF numbers.
#pragma once

#include "formats/sample.h"

#define REGISTER_COUNT 33
#define NO_REGISTER 0xff

struct machine {
    uint16_t elf_machine; // EM_*
    uint8_t word_size;
    uint8_t sp, fp;
    uint8_t pc;   // The highest number.
    uint8_t link; // Where a call leaves the return address; NO_REGISTER if it pushes it.
    uint8_t by_perf_number[REGISTER_COUNT];
};

struct registers {
    uint64_t known; // One bit for each.
    uint64_t value[REGISTER_COUNT];
};

// `arch` is as `uname -m` prints it; `abi` is a PERF_SAMPLE_REGS_ABI_*. NULL if we cannot unwind
// it.
const struct machine *machine_find(const char *arch, uint64_t abi);
// `recorded` has a word for each bit of `mask`.
void registers_load(const struct machine *machine, uint64_t mask, struct words recorded,
                    struct registers *registers);

static inline bool register_is_known(const struct registers *registers, uint64_t number) {
    return number < REGISTER_COUNT && registers->known >> number & 1;
}

static inline void register_set(struct registers *registers, uint8_t number, uint64_t value) {
    registers->value[number] = value;
    registers->known |= UINT64_C(1) << number;
}

static inline void register_forget(struct registers *registers, uint8_t number) {
    registers->known &= ~(UINT64_C(1) << number);
}
