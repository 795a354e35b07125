#include "analyzer/waits/anatomy.h"

#include <fnmatch.h>

#define CALLER_FRAMES 4

enum role {
    ROLE_KNOWN = 1 << 0,
    ROLE_KERNEL = 1 << 1,
    ROLE_INLINED = 1 << 2,
    ROLE_NO_CODE = 1 << 3, // Unmapped, or a marker.
    ROLE_C_LIBRARY = 1 << 4,
    ROLE_SWITCHING = 1 << 5,
    ROLE_WAKING = 1 << 6,
    ROLE_INTERRUPT_ENTRY = 1 << 7,
    ROLE_SYSCALL_ENTRY = 1 << 8,
    ROLE_FAULT = 1 << 9,
    ROLE_TRAP_ENTRY = 1 << 10, // Shared by system calls and faults.
};

struct frame_role {
    uint32_t roles;
    name_id syscall;
};

// Kernel functions of x86-64 and aarch64, as shell patterns.
static const struct {
    unsigned roles;
    const char *patterns;
} kernel_roles[] = {
    {ROLE_SWITCHING | ROLE_WAKING, "perf_trace_* do_perf_trace_* __traceiter_* trace_sched_*"},
    {ROLE_SWITCHING,
     "__schedule* schedule schedule_idle schedule_timeout* schedule_hrtimeout* schedule_rtlock "
     "schedule_preempt_disabled io_schedule* rt_mutex_schedule *preempt_schedule* *cond_resched* "
     "finish_task_switch* __switch_to* *perf_event_task_sched_out *perf_sw_event*"},
    // A thread is preempted on its way out of the kernel.
    {ROLE_SWITCHING, "*exit_to_user_mode* irqentry_exit* prepare_exit_to_usermode do_notify_resume "
                     "task_work_run ret_from_intr retint_* arm64_preempt_schedule_irq"},
    {ROLE_SWITCHING | ROLE_INTERRUPT_ENTRY,
     "asm_sysvec_* asm_common_interrupt el0t_64_irq el1h_64_irq"},
    {ROLE_SWITCHING, "sysvec_* common_interrupt el?_interrupt *el*_irq_handler*"},
    {ROLE_SWITCHING | ROLE_SYSCALL_ENTRY,
     "entry_SYSCALL* do_syscall_64 x64_sys_call invoke_syscall* el0_svc* do_el0_svc"},
    {ROLE_SWITCHING | ROLE_TRAP_ENTRY, "el0t_64_sync*"},
    {ROLE_WAKING, "try_to_wake_up wake_up_* __wake_up* *_wake_function pollwake swake_up_*"},
    {ROLE_FAULT, "asm_exc_page_fault page_fault do_mem_abort el0_da el0_ia"},
};

// What waits on behalf of a program, and says nothing about why.
static const char c_libraries[] = "libc.so* libc-[0-9]* libpthread* ld-* libstdc++* libc++* ?vdso?";

void anatomy_deinit(struct anatomy *anatomy) {
    vector_deinit(&anatomy->roles);
    buffer_deinit(&anatomy->text);
}

static bool matches_any(const char *patterns, const char *name) {
    AUTO_FREE char *copy = string_copy(patterns);
    for (char *rest = copy, *pattern; (pattern = strsep(&rest, " "));)
        if (fnmatch(pattern, name, 0) == 0)
            return true;
    return false;
}

// The compiler may add a suffix, as in __do_sys_wait4.cold.
static name_id syscall_of_function(const struct catalog *catalog, const char *function) {
    if (!matches_any("sys_* ksys_* __*_sys_*", function))
        return NAME_NONE;
    const char *name = strstr(function, "sys_") + strlen("sys_");
    return catalog_format_name(catalog, "%.*s", (int)strcspn(name, "."), name);
}

static struct frame_role judge_frame(const struct catalog *catalog, frame_id id) {
    const struct frame *frame = catalog_frame(catalog, id);
    const char *symbol = catalog_name(catalog, frame->symbol);
    struct frame_role role = {ROLE_KNOWN | (frame->flags & FRAME_INLINED ? ROLE_INLINED : 0) |
                              (frame->symbol == frame->dso ? ROLE_NO_CODE : 0)};
    if (!(frame->flags & FRAME_IN_KERNEL)) {
        if (matches_any(c_libraries, catalog_name(catalog, frame->dso)))
            role.roles |= ROLE_C_LIBRARY;
        return role;
    }
    role.roles |= ROLE_KERNEL;
    for (size_t i = 0; i < ARRAY_SIZE(kernel_roles); i++)
        if (matches_any(kernel_roles[i].patterns, symbol))
            role.roles |= kernel_roles[i].roles;
    role.syscall = syscall_of_function(catalog, symbol);
    return role;
}

static struct frame_role role_of(struct anatomy *anatomy, frame_id frame) {
    vector_cover(&anatomy->roles, frame);
    struct frame_role *role = &anatomy->roles.items[frame];
    if (!role->roles)
        *role = judge_frame(anatomy->catalog, frame);
    return *role;
}

static bool plays(struct anatomy *anatomy, frame_id frame, unsigned roles) {
    return role_of(anatomy, frame).roles & roles;
}

// The first place from `start` on whose frame has none of the roles.
static size_t skip_roles(struct anatomy *anatomy, struct frame_list stack, size_t start,
                         unsigned roles) {
    while (start < stack.depth && plays(anatomy, stack.frames[start], roles))
        start++;
    return start;
}

size_t count_kernel_frames(struct anatomy *anatomy, struct frame_list stack) {
    return skip_roles(anatomy, stack, 0, ROLE_KERNEL);
}

// An inlined frame goes, or stays, with the function that holds it. One frame always stays.
static struct frame_list without_innermost(struct anatomy *anatomy, struct frame_list stack,
                                           unsigned role) {
    size_t first = min_u64(skip_roles(anatomy, stack, 0, role | ROLE_INLINED), stack.depth - 1);
    while (first && plays(anatomy, stack.frames[first - 1], ROLE_INLINED))
        first--;
    return (struct frame_list){stack.frames + first, stack.depth - first};
}

struct frame_list without_switching(struct anatomy *anatomy, struct frame_list stack) {
    return without_innermost(anatomy, stack, ROLE_SWITCHING);
}

struct frame_list without_waking(struct anatomy *anatomy, struct frame_list stack) {
    stack = without_innermost(anatomy, stack, ROLE_WAKING);
    for (size_t i = 0; i < stack.depth; i++)
        if (plays(anatomy, stack.frames[i], ROLE_INTERRUPT_ENTRY))
            stack.depth = i + 1;
    return stack;
}

struct frame_list without_syscall_entry(struct anatomy *anatomy, struct frame_list stack) {
    while (stack.depth &&
           plays(anatomy, stack.frames[stack.depth - 1], ROLE_SYSCALL_ENTRY | ROLE_TRAP_ENTRY))
        stack.depth--;
    return stack;
}

name_id name_syscall(struct anatomy *anatomy, struct frame_list stack) {
    name_id entered = NAME_NO_GROUP;
    bool in_syscall = false;
    for (size_t i = count_kernel_frames(anatomy, stack); i--;) {
        struct frame_role role = role_of(anatomy, stack.frames[i]);
        if (role.syscall)
            return role.syscall;
        if (role.roles & ROLE_INTERRUPT_ENTRY)
            break;
        if (role.roles & ROLE_FAULT && !in_syscall)
            return catalog_add_name(anatomy->catalog, "[page fault]");
        // After a tail call, the function that the entry called is all that is left of the name.
        if (role.roles & ROLE_SYSCALL_ENTRY)
            in_syscall = true;
        else if (in_syscall && entered == NAME_NO_GROUP && !(role.roles & ROLE_SWITCHING))
            entered = catalog_frame(anatomy->catalog, stack.frames[i])->symbol;
    }
    return entered;
}

// Where the program's own frames begin; the depth if it has none.
static size_t find_program(struct anatomy *anatomy, struct frame_list stack) {
    return skip_roles(anatomy, stack, 0, ROLE_KERNEL | ROLE_C_LIBRARY | ROLE_NO_CODE);
}

bool ends_in_c_library(struct anatomy *anatomy, struct frame_list stack) {
    size_t user = count_kernel_frames(anatomy, stack);
    return user < stack.depth && plays(anatomy, stack.frames[user], ROLE_C_LIBRARY) &&
           find_program(anatomy, stack) == stack.depth;
}

name_id name_caller(struct anatomy *anatomy, struct frame_list stack) {
    size_t first = find_program(anatomy, stack);
    unsigned stop = ROLE_NO_CODE | ROLE_C_LIBRARY;
    if (first == stack.depth) {
        first = skip_roles(anatomy, stack, 0, ROLE_KERNEL | ROLE_NO_CODE);
        first = first < stack.depth ? first : 0;
        stop = ROLE_NO_CODE | ROLE_SYSCALL_ENTRY | ROLE_TRAP_ENTRY;
    }
    anatomy->text.size = 0;
    for (size_t i = first; i < min_u64(stack.depth, first + CALLER_FRAMES); i++) {
        if (i > first && plays(anatomy, stack.frames[i], stop))
            break;
        name_id symbol = catalog_frame(anatomy->catalog, stack.frames[i])->symbol;
        buffer_append_string(&anatomy->text, i > first ? " < " : "");
        buffer_append_string(&anatomy->text, catalog_name(anatomy->catalog, symbol));
    }
    return catalog_add_name(anatomy->catalog, buffer_string(&anatomy->text));
}
