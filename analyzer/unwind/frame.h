// One frame of a copied stack, and the step to its caller. Nothing here reads a file.
#pragma once

#include "analyzer/unwind/machine.h"
#include "analyzer/unwind/rule.h"

struct unwind_frame {
    const struct machine *machine;
    struct span stack; // The copy.
    uint64_t stack_address;
    struct registers registers;
    bool pc_is_exact; // Else it is a return address.
    // After a step that left it unknown, the stack pointer is only a bound from below.
    bool sp_is_exact;
    uint64_t needed_size; // Set by a step that fails because the copy is smaller than this.
};

static inline uint64_t frame_pc(const struct unwind_frame *frame) {
    return frame->registers.value[frame->machine->pc];
}

static inline uint64_t frame_sp(const struct unwind_frame *frame) {
    return frame->registers.value[frame->machine->sp];
}

[[nodiscard]] static inline bool frame_read(const struct unwind_frame *frame, uint64_t address,
                                            uint64_t *word) {
    uint64_t offset = address - frame->stack_address;
    if (offset >= frame->stack.size || frame->stack.size - offset < frame->machine->word_size)
        return false;
    struct cursor bytes = cursor_over_little_endian((struct span){frame->stack.bytes + offset, 8});
    *word = frame->machine->word_size == 8 ? cursor_u64(&bytes) : cursor_u32(&bytes);
    return true;
}

// The address of the frame record, a saved frame pointer followed by a return address, that the
// frame pointer leads to. 0 if it cannot be one.
uint64_t frame_record(const struct unwind_frame *frame);
// Whether that record is the frame's own, and so leads to its caller and not past it.
bool frame_owns_record(const struct unwind_frame *frame, const struct rule *rule);
// The same for a function that has made a call, judged by its rule alone.
bool rule_keeps_record(const struct machine *machine, const struct rule *rule);

// A step that fails leaves the registers as they were.
[[nodiscard]] bool frame_step(struct unwind_frame *frame, const struct rule *rule);
// For a function that has not yet stored its link register.
void frame_step_by_link(struct unwind_frame *frame);
