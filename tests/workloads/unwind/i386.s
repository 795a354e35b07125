# Functions whose frames are known by construction. It is unwound, and never run.
    .text
    .globl _start
_start:
    .cfi_startproc
    .cfi_undefined %eip
    call framed
in_start:
    hlt
    .cfi_endproc

framed:
    .cfi_startproc
    .cfi_def_cfa %ebp, 8
    .cfi_offset %ebp, -8
    call leaf
in_framed:
    hlt
    .cfi_endproc

leaf:
    .cfi_startproc
    ret
    .cfi_endproc
