# Functions whose frames are known by construction. It is unwound, and never run. A label that
# begins with in_ is a return address.
    .text
    .globl _start
_start:
    .cfi_startproc
    .cfi_undefined %rip
    call framed
in_start:
    hlt
    .cfi_endproc

framed:
    .cfi_startproc
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    call leaf
in_framed:
    pop %rbp
    .cfi_def_cfa %rsp, 8
after_pop:
    ret
    .cfi_endproc

leaf:
    .cfi_startproc
    ret
    .cfi_endproc

# Uses the frame pointer and rbx for other things, and ends with a call that never returns.
frameless:
    .cfi_startproc
    push %rbp
    push %rbx
    .cfi_def_cfa_offset 24
    .cfi_offset %rbp, -16
    .cfi_offset %rbx, -24
    call leaf
in_frameless:
    .cfi_endproc

large:
    .cfi_startproc
    sub $4096, %rsp
    .cfi_def_cfa_offset 4104
    call leaf
in_large:
    hlt
    .cfi_endproc

# As the dynamic linker's resolver does.
on_rbx:
    .cfi_startproc
    .cfi_def_cfa %rbx, 8
    call leaf
in_on_rbx:
    hlt
    .cfi_endproc

# As GCC does: the CFA is stored at rbp - 8, and the caller's rbp at rbp.
realigned:
    .cfi_startproc
    .cfi_escape 0x0f, 3, 0x76, 0x78, 0x06
    .cfi_escape 0x10, 6, 2, 0x76, 0
    call leaf
in_realigned:
    hlt
    .cfi_endproc

# As GNU ld describes its PLT: from byte 11 of each stub, a word has been pushed.
    .balign 16
stub:
    .cfi_startproc
    .cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22
    .skip 11, 0x90
stub_pushed:
    nop
    .cfi_endproc

# A signal frame that holds only the stack pointer and the pc.
    .cfi_startproc
    .cfi_signal_frame
    .cfi_escape 0x0f, 3, 0x77, 0, 0x06
    .cfi_escape 0x10, 16, 2, 0x77, 8
    nop
restorer:
    syscall
    .cfi_endproc

uncovered:
    call leaf
in_uncovered:
    hlt

    .section .plt, "ax"
bare_stub:
    hlt
