// The registers that call-frame information can name, in the kernel's numbering, and the place of
// the stack pointer among them.
#pragma once

#if defined(__x86_64__)
#define UNWIND_REGISTERS 0xff01ff
#define STACK_POINTER 7
#elif defined(__i386__)
#define UNWIND_REGISTERS 0x1ff
#define STACK_POINTER 7
#elif defined(__aarch64__)
#define UNWIND_REGISTERS 0x1ffffffff
#define STACK_POINTER 31
#define CHAIN_REGISTERS (1 << 30)
#else
#define UNWIND_REGISTERS 0
#define STACK_POINTER 0
#endif

// Those that complete a chain of frame pointers: the link register, for the caller of a leaf.
#ifndef CHAIN_REGISTERS
#define CHAIN_REGISTERS 0
#endif
