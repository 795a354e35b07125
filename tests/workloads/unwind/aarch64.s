// Functions whose frames are known by construction. It is unwound, and never run. A label that
// begins with in_ is a return address.
    .text
    .globl _start
_start:
    .cfi_startproc
    .cfi_undefined x30
    bl framed
in_start:
    brk 0
    .cfi_endproc

// As GCC does: the frame record is at the bottom, and the CFA follows the stack pointer.
framed:
    .cfi_startproc
    hint 25 // paciasp
    .cfi_negate_ra_state
signed:
    stp x29, x30, [sp, -32]!
    .cfi_def_cfa_offset 32
    .cfi_offset x29, -32
    .cfi_offset x30, -24
    mov x29, sp
    bl leaf
in_framed:
    brk 0
    .cfi_endproc

leaf:
    .cfi_startproc
    bl leaf
in_leaf:
    ret
    .cfi_endproc
    .type leaf, %function
    .size leaf, . - leaf

uncovered:
    bl leaf
in_uncovered:
    brk 0

    .section .plt, "ax"
bare_stub:
    brk 0
