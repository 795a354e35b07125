// Reads a stack by the names of its frames, innermost first:
//
//   __schedule, schedule           the act of switching, which all waits share
//   do_epoll_wait, ...             what it waits for
//   __x64_sys_epoll_wait           its system call
//   do_syscall_64, entry_SYSCALL_64
//   epoll_wait                     the C library
//   WaitLatch, ProcSleep, ...      its caller: why it waits
#pragma once

#include "analyzer/replay/resolver.h"

// One worker's. It looks at each frame once.
struct anatomy {
    const struct catalog *catalog;
    VECTOR(struct frame_role) roles; // By frame.
    struct buffer text;
};

void anatomy_deinit(struct anatomy *anatomy);

// How many of the innermost frames are the kernel's.
size_t count_kernel_frames(struct anatomy *anatomy, struct frame_list stack);
// Without the frames that only trace a switch and carry it out. A thread that was preempted then
// ends where it was running.
struct frame_list without_switching(struct anatomy *anatomy, struct frame_list stack);
// The same for a wakeup. That of an interrupt also loses the code that was interrupted.
struct frame_list without_waking(struct anatomy *anatomy, struct frame_list stack);
// For kernel frames: without the outermost, which all system calls share.
struct frame_list without_syscall_entry(struct anatomy *anatomy, struct frame_list stack);

// "read", "[page fault]" or "[none]".
name_id name_syscall(struct anatomy *anatomy, struct frame_list stack);
// "lock_table < update < main". Where the stack does not reach beyond the C library, or the kernel,
// their frames stand in.
name_id name_caller(struct anatomy *anatomy, struct frame_list stack);
// Whether it has user frames, but none of the program's own.
bool ends_in_c_library(struct anatomy *anatomy, struct frame_list stack);
