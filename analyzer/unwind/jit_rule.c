#include "analyzer/unwind/jit_rule.h"

#include <elf.h>

#include "src/parse.h"

// Python 3.12 and 3.13 give each function a copy of this code, which may begin with an endbr64:
//   sub $8,%rsp (4 bytes); call *%rcx (2); add $8,%rsp (4); ret (1)
#define TRAMPOLINE_SIZE 11
#define ENDBR_SIZE 4
#define SIZE_FROM_CALL 7
#define RSP 7

static const struct rule BY_FRAME_POINTER = {.kind = RULE_UNCOVERED};
static const struct rule AT_TRAMPOLINE_EDGE = {RULE_OFFSETS, .cfa_register = RSP, .cfa_offset = 8,
                                               .return_offset = -8};
static const struct rule IN_TRAMPOLINE = {RULE_OFFSETS, .cfa_register = RSP, .cfa_offset = 16,
                                          .return_offset = -8};

static bool is_trampoline(const struct function *function) {
    return (function->size == TRAMPOLINE_SIZE || function->size == ENDBR_SIZE + TRAMPOLINE_SIZE) &&
           function->name && has_prefix(function->name, "py::");
}

const struct rule *jit_rule(const struct machine *machine, struct binary *binary, uint64_t offset) {
    struct function function;
    // A trampoline is never replaced, so the latest name will do.
    if (machine->elf_machine != EM_X86_64 ||
        !binary_find_function(binary, offset, UINT64_MAX, &function) || !is_trampoline(&function))
        return &BY_FRAME_POINTER;
    uint64_t left = function.offset + function.size - offset;
    return left > 1 && left <= SIZE_FROM_CALL ? &IN_TRAMPOLINE : &AT_TRAMPOLINE_EDGE;
}
