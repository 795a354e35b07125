#include "analyzer/unwind/expression.h"

#include <dwarf.h>

#define STACK_DEPTH 16

struct evaluation {
    const struct unwind_frame *frame;
    uint64_t stack[STACK_DEPTH];
    size_t depth;
    bool failed; // The current expression has no value.
    uint64_t cfa;
    uint64_t unread;
};

static void push(struct evaluation *evaluation, uint64_t value) {
    if (evaluation->depth == STACK_DEPTH)
        evaluation->failed = true;
    else
        evaluation->stack[evaluation->depth++] =
            evaluation->frame->machine->word_size == 4 ? (uint32_t)value : value;
}

static uint64_t pop(struct evaluation *evaluation) {
    evaluation->failed |= !evaluation->depth;
    return evaluation->depth ? evaluation->stack[--evaluation->depth] : 0;
}

static void dereference(struct evaluation *evaluation) {
    uint64_t address = pop(evaluation), word = 0;
    if (!evaluation->failed && !frame_read(evaluation->frame, address, &word)) {
        evaluation->failed = true;
        evaluation->unread = address;
    }
    push(evaluation, word);
}

static void push_register(struct evaluation *evaluation, const struct operation *operation) {
    const struct registers *registers = &evaluation->frame->registers;
    if (register_is_known(registers, operation->register_number))
        push(evaluation, registers->value[operation->register_number] + operation->operand);
    else
        evaluation->failed = true;
}

static uint64_t combine(struct evaluation *evaluation, uint32_t code) {
    uint64_t right = pop(evaluation), left = pop(evaluation);
    switch (code) {
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_shr:
        return right < 64 ? left >> right : 0;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    case DW_OP_lt:
        return (int64_t)left < (int64_t)right;
    default:
        evaluation->failed = true;
        return 0;
    }
}

static void evaluate(struct evaluation *evaluation, const struct operation *operation) {
    switch (operation->code) {
    case DW_OP_constu:
        push(evaluation, operation->operand);
        break;
    case DW_OP_bregx:
        push_register(evaluation, operation);
        break;
    case DW_OP_call_frame_cfa:
        push(evaluation, evaluation->cfa);
        break;
    case DW_OP_plus_uconst:
        push(evaluation, pop(evaluation) + operation->operand);
        break;
    case DW_OP_deref:
        dereference(evaluation);
        break;
    case DW_OP_drop:
        pop(evaluation);
        break;
    default:
        push(evaluation, combine(evaluation, operation->code));
    }
}

// False if the expression that ends here has no value.
static bool take_result(struct evaluation *evaluation, uint64_t *value) {
    *value = pop(evaluation);
    bool failed = evaluation->failed;
    evaluation->depth = 0;
    evaluation->failed = false;
    return !failed;
}

uint64_t expressions_run(const struct unwind_frame *frame, const struct rule *rule,
                         struct registers *caller) {
    struct evaluation evaluation = {.frame = frame};
    *caller = frame->registers;
    register_forget(caller, frame->machine->pc);
    for (size_t i = 0; i < rule->operation_count; i++) {
        const struct operation *operation = &rule->operations[i];
        uint64_t value;
        if (operation->code == OPERATION_SET_CFA) {
            if (!take_result(&evaluation, &evaluation.cfa))
                break;
            register_set(caller, frame->machine->sp, evaluation.cfa);
        } else if (operation->code != OPERATION_SET_REGISTER) {
            evaluate(&evaluation, operation);
        } else if (take_result(&evaluation, &value)) {
            register_set(caller, (uint8_t)operation->register_number, value);
        } else {
            register_forget(caller, (uint8_t)operation->register_number);
        }
    }
    return evaluation.unread;
}
