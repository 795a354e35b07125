#include "analyzer/unwind/frame.h"

#include "analyzer/unwind/expression.h"

// No stack is larger, so a frame pointer that is further away holds something else.
#define FURTHEST_RECORD (UINT64_C(1) << 30)
// Beyond this, a larger copy is unlikely to find a frame record there.
#define LARGEST_FRAME MIB

uint64_t frame_record(const struct unwind_frame *frame) {
    const struct machine *machine = frame->machine;
    if (!register_is_known(&frame->registers, machine->fp))
        return 0;
    uint64_t fp = frame->registers.value[machine->fp];
    return fp % machine->word_size == 0 && fp - frame_sp(frame) < FURTHEST_RECORD ? fp : 0;
}

bool rule_keeps_record(const struct machine *machine, const struct rule *rule) {
    if (rule->kind != RULE_OFFSETS)
        return rule->kind != RULE_OUTERMOST && !rule->is_signal_frame;
    // On x86 any function may push the frame pointer first, to use it for something else.
    return rule->fp_offset && rule->return_offset == rule->fp_offset + machine->word_size &&
           (rule->cfa_register == machine->fp || machine->link != NO_REGISTER);
}

static bool find_cfa(const struct unwind_frame *frame, const struct rule *rule, uint64_t *cfa) {
    if (__builtin_expect(!frame->sp_is_exact && rule->cfa_register == frame->machine->sp, 0)) {
        *cfa = frame_record(frame) - rule->fp_offset;
        return frame_record(frame) && rule_keeps_record(frame->machine, rule);
    }
    if (!register_is_known(&frame->registers, rule->cfa_register))
        return false;
    *cfa = frame->registers.value[rule->cfa_register] + rule->cfa_offset;
    return true;
}

bool frame_owns_record(const struct unwind_frame *frame, const struct rule *rule) {
    uint64_t cfa;
    return rule_keeps_record(frame->machine, rule) &&
           (rule->kind != RULE_OFFSETS ||
            (find_cfa(frame, rule, &cfa) && cfa + rule->fp_offset == frame_record(frame)));
}

static void arrive(struct unwind_frame *frame, uint64_t pc, uint64_t sp, bool sp_is_exact) {
    const struct machine *machine = frame->machine;
    frame->registers.value[machine->pc] = pc;
    frame->registers.value[machine->sp] = sp;
    if (machine->link != NO_REGISTER)
        register_forget(&frame->registers, machine->link);
    frame->pc_is_exact = false;
    frame->sp_is_exact = sp_is_exact;
}

// Always false.
static bool missed(struct unwind_frame *frame, uint64_t address) {
    if (address - frame->stack_address < FURTHEST_RECORD)
        frame->needed_size = address - frame->stack_address + frame->machine->word_size;
    return false;
}

// Only a function that has made no call can be without stack of its own.
static bool moves_outward(const struct unwind_frame *frame, uint64_t sp) {
    return sp >= frame_sp(frame) + !frame->pc_is_exact;
}

static bool step_by_offsets(struct unwind_frame *frame, const struct rule *rule) {
    struct registers *registers = &frame->registers;
    uint64_t cfa, pc, sp = frame_sp(frame);
    if (!find_cfa(frame, rule, &cfa) || !moves_outward(frame, cfa))
        return false;
    if (rule->return_offset) {
        if (!frame_read(frame, cfa + rule->return_offset, &pc))
            return missed(frame, cfa + rule->return_offset);
    } else if (register_is_known(registers, rule->return_register)) {
        pc = registers->value[rule->return_register];
    } else {
        return false;
    }
    for (size_t i = 0; i < rule->operation_count; i++) {
        uint8_t number = (uint8_t)rule->operations[i].register_number;
        uint64_t address = cfa + rule->operations[i].operand, value;
        // In an epilogue, tables still name the slots of registers that were popped already.
        if (address < sp)
            continue;
        if (frame_read(frame, address, &value))
            register_set(registers, number, value);
        else
            register_forget(registers, number);
    }
    arrive(frame, pc, cfa, true);
    return true;
}

static bool step_by_expressions(struct unwind_frame *frame, const struct rule *rule) {
    const struct machine *machine = frame->machine;
    struct registers caller;
    uint64_t unread = expressions_run(frame, rule, &caller);
    if (!register_is_known(&caller, machine->pc) || !register_is_known(&caller, machine->sp))
        return missed(frame, unread);
    // A signal handler may have a stack of its own, anywhere.
    if (!rule->is_signal_frame && !moves_outward(frame, caller.value[machine->sp]))
        return false;
    frame->registers = caller;
    if (rule->is_signal_frame)
        frame->pc_is_exact = frame->sp_is_exact = true;
    else
        arrive(frame, frame_pc(frame), frame_sp(frame), true);
    return true;
}

static bool step_by_record(struct unwind_frame *frame) {
    const struct machine *machine = frame->machine;
    uint64_t record = frame_record(frame), fp, pc;
    if (!record)
        return false;
    if (!frame_read(frame, record, &fp) || !frame_read(frame, record + machine->word_size, &pc))
        return record - frame_sp(frame) < LARGEST_FRAME &&
               missed(frame, record + machine->word_size);
    frame->registers.value[machine->fp] = fp;
    // Where a call pushes nothing, the record may lie anywhere in the frame.
    arrive(frame, pc, record + 2 * machine->word_size, machine->link == NO_REGISTER);
    return true;
}

bool frame_step(struct unwind_frame *frame, const struct rule *rule) {
    if (__builtin_expect(rule->kind == RULE_OFFSETS, 1))
        return step_by_offsets(frame, rule);
    return rule->kind == RULE_EXPRESSIONS ? step_by_expressions(frame, rule)
                                          : step_by_record(frame);
}

void frame_step_by_link(struct unwind_frame *frame) {
    arrive(frame, frame->registers.value[frame->machine->link], frame_sp(frame), false);
}
