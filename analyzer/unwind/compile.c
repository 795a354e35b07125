#include "analyzer/unwind/compile.h"

#include <dwarf.h>

// Real ones have a dozen. The limit bounds the work for one frame.
#define LONGEST_EXPRESSION 64
// Where x0 to x30, sp and pc are in a signal frame: after the siginfo, in the ucontext's mcontext.
#define AARCH64_SIGNAL_REGISTERS (128 + 176 + 8)

// Where the caller's value of a register is. Without operations it is taken to be unchanged, even
// if libdw says "undefined": some of its versions say that of every rbx that is not mentioned.
struct location {
    Dwarf_Op space[3];
    Dwarf_Op *operations;
    size_t count;
};

static void locate(Dwarf_Frame *row, int number, struct location *location) {
    if (dwarf_frame_register(row, number, location->space, &location->operations, &location->count))
        location->count = 0;
}

static bool is_small(uint64_t offset) {
    return (int64_t)offset == (int32_t)offset;
}

// 0 unless it is saved at a constant distance from the CFA.
static int32_t saved_offset(const struct location *location) {
    const Dwarf_Op *operations = location->operations;
    return location->count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
                   operations[1].atom == DW_OP_plus_uconst && is_small(operations[1].number)
               ? (int32_t)operations[1].number
               : 0;
}

static bool is_cfa(const struct location *location) {
    return location->count == 2 && location->operations[0].atom == DW_OP_call_frame_cfa &&
           location->operations[1].atom == DW_OP_stack_value;
}

static struct rule *header_of(struct buffer *rule) {
    return (struct rule *)rule->bytes;
}

static void begin(struct buffer *rule, const struct rule *header) {
    rule->size = 0;
    buffer_append(rule, header, sizeof *header);
}

static void add(struct buffer *rule, uint32_t code, uint64_t number, uint64_t operand) {
    struct operation operation = {code, (uint32_t)min_u64(number, NO_REGISTER), operand};
    buffer_append(rule, &operation, sizeof operation);
    header_of(rule)->operation_count++;
}

static void add_translated(struct buffer *rule, const Dwarf_Op *operation) {
    uint8_t atom = operation->atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        add(rule, DW_OP_constu, 0, atom - DW_OP_lit0);
    else if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        add(rule, DW_OP_constu, 0, operation->number);
    else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        add(rule, DW_OP_bregx, atom - DW_OP_breg0, operation->number);
    else if (atom == DW_OP_bregx || atom == DW_OP_regx)
        add(rule, DW_OP_bregx, operation->number, atom == DW_OP_bregx ? operation->number2 : 0);
    else if (atom != DW_OP_stack_value)
        add(rule, atom, 0, atom == DW_OP_plus_uconst ? operation->number : 0);
}

static void add_expression(struct buffer *rule, const Dwarf_Op *operations, size_t count) {
    for (size_t i = 0; i < count && count <= LONGEST_EXPRESSION; i++)
        add_translated(rule, &operations[i]);
}

static void add_assignment(struct buffer *rule, uint8_t number, const struct location *location) {
    add_expression(rule, location->operations, location->count);
    uint8_t last = location->operations[location->count - 1].atom;
    if (last != DW_OP_stack_value && last != DW_OP_regx)
        add(rule, DW_OP_deref, 0, 0);
    add(rule, OPERATION_SET_REGISTER, number, 0);
}

struct row {
    Dwarf_Op *cfa;
    size_t cfa_count;
    bool is_signal_frame;
    uint8_t return_register;
    struct location locations[REGISTER_COUNT]; // That of the pc is the return address's.
};

// False if constant offsets cannot express the row.
static bool compile_offsets(const struct machine *machine, const struct row *row,
                            struct buffer *rule) {
    const Dwarf_Op *cfa = row->cfa;
    if (row->is_signal_frame || row->cfa_count != 1 || cfa->atom != DW_OP_bregx ||
        cfa->number >= REGISTER_COUNT || !is_small(cfa->number2))
        return false;
    begin(rule, &(struct rule){.kind = RULE_OFFSETS,
                               .cfa_register = (uint8_t)cfa->number,
                               .cfa_offset = (int32_t)cfa->number2,
                               .return_register = row->return_register,
                               .return_offset = saved_offset(&row->locations[machine->pc]),
                               .fp_offset = saved_offset(&row->locations[machine->fp])});
    for (uint8_t number = 0; number <= machine->pc; number++) {
        const struct location *location = &row->locations[number];
        if (!location->count || (number == machine->sp && is_cfa(location)))
            continue;
        if (!saved_offset(location) || number == machine->sp)
            return false;
        if (number != machine->pc && number != machine->link)
            add(rule, 0, number, (uint64_t)saved_offset(location));
    }
    return true;
}

static void compile_expressions(const struct machine *machine, const struct row *row,
                                struct buffer *rule) {
    begin(rule, &(struct rule){.kind = RULE_EXPRESSIONS, .is_signal_frame = row->is_signal_frame});
    add_expression(rule, row->cfa, row->cfa_count);
    add(rule, OPERATION_SET_CFA, 0, 0);
    for (uint8_t number = 0; number <= machine->pc; number++)
        if (row->locations[number].count)
            add_assignment(rule, number, &row->locations[number]);
    if (!row->locations[machine->pc].count) {
        add(rule, DW_OP_bregx, row->return_register, 0);
        add(rule, OPERATION_SET_REGISTER, machine->pc, 0);
    }
}

void compile_row(const struct machine *machine, Dwarf_Frame *frame, struct buffer *rule) {
    struct row row;
    int return_column = dwarf_frame_info(frame, nullptr, nullptr, &row.is_signal_frame);
    if (return_column < 0 || return_column >= REGISTER_COUNT ||
        dwarf_frame_cfa(frame, &row.cfa, &row.cfa_count) || !row.cfa_count) {
        compile_kind(RULE_UNCOVERED, rule);
        return;
    }
    row.return_register = (uint8_t)return_column;
    for (int number = 0; number <= machine->pc; number++)
        locate(frame, number == machine->pc ? return_column : number, &row.locations[number]);
    const struct location *return_address = &row.locations[machine->pc];
    if (!return_address->count && return_address->operations)
        compile_kind(RULE_OUTERMOST, rule);
    else if (!compile_offsets(machine, &row, rule))
        compile_expressions(machine, &row, rule);
}

void compile_kind(enum rule_kind kind, struct buffer *rule) {
    begin(rule, &(struct rule){.kind = (uint8_t)kind});
}

void compile_stub(const struct machine *machine, struct buffer *rule) {
    int32_t pushed = machine->link == NO_REGISTER ? machine->word_size : 0;
    begin(rule, &(struct rule){.kind = RULE_OFFSETS,
                               .cfa_register = machine->sp,
                               .cfa_offset = pushed,
                               .return_register = machine->link,
                               .return_offset = -pushed});
}

void compile_aarch64_sigreturn(const struct machine *machine, struct buffer *rule) {
    begin(rule, &(struct rule){.kind = RULE_EXPRESSIONS, .is_signal_frame = true});
    for (uint8_t number = 0; number <= machine->pc; number++) {
        add(rule, DW_OP_bregx, machine->sp, AARCH64_SIGNAL_REGISTERS + 8 * number);
        add(rule, DW_OP_deref, 0, 0);
        add(rule, OPERATION_SET_REGISTER, number, 0);
    }
}
