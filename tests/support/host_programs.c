#include "tests/support/host_programs.h"

#include <elf.h>
#include <inttypes.h>

#define KERNEL_TEXT UINT64_C(0xffffffff81000000)
#define FUNCTION_SIZE 0x100
#define WAITING_STACKS 8

// The first functions of the kernel.
enum {
    TEXT,
    SCHEDULER,
    SCHEDULE,
    FUTEX_WAIT,
    FUTEX_WAKE,
    WAKE_UP,
    SYS_FUTEX,
    SYSCALL,
    TIMER,
    IDLE,
    NAMED_FUNCTIONS
};

static const char *const kernel_names[NAMED_FUNCTIONS] = {
    "_text",           "__schedule",    "schedule",
    "futex_wait",      "futex_wake",    "try_to_wake_up",
    "__x64_sys_futex", "do_syscall_64", "irqentry_exit_to_user_mode",
    "do_idle"};

static uint64_t text_size(const struct host_programs *programs) {
    return (uint64_t)programs->functions * FUNCTION_SIZE;
}

static struct build_id id_of_program(uint32_t program) {
    return (struct build_id){MAX_BUILD_ID_SIZE, {0xc9, (uint8_t)(program >> 8), (uint8_t)program}};
}

static uint64_t load_address(uint32_t pid) {
    return UINT64_C(0x550000000000) + (hash_u64(pid) & 0xffffff000);
}

// The headers, the symbols, then their names.
static void write_elf(const struct host_programs *programs, uint32_t program, struct buffer *file) {
    struct headers {
        Elf64_Ehdr file;
        Elf64_Phdr segment;
        Elf64_Shdr sections[4];
    } headers = {};
    CLEANUP(buffer_deinit) struct buffer names = {};
    buffer_append_char(&names, 0);
    buffer_repeat(file, 0, sizeof headers + sizeof(Elf64_Sym));
    for (uint64_t i = 0; i < programs->functions; i++) {
        Elf64_Sym symbol = {(uint32_t)names.size, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                            .st_shndx = 1, i * FUNCTION_SIZE, FUNCTION_SIZE};
        buffer_append(file, &symbol, sizeof symbol);
        buffer_format(&names, "service%" PRIu32 "_step_%" PRIu64 "%c", program, i, 0);
    }
    headers.file = (Elf64_Ehdr){
        {0x7f, 'E', 'L', 'F', ELFCLASS64, HOST_IS_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB, 1},
        ET_DYN,
        EM_X86_64,
        EV_CURRENT,
        .e_phoff = offsetof(struct headers, segment),
        offsetof(struct headers, sections),
        .e_ehsize = sizeof(Elf64_Ehdr),
        sizeof(Elf64_Phdr),
        1,
        sizeof(Elf64_Shdr),
        ARRAY_SIZE(headers.sections),
        3};
    uint64_t size = text_size(programs);
    headers.segment = (Elf64_Phdr){PT_LOAD, PF_R | PF_X, .p_filesz = size, size, 0x1000};
    headers.sections[1] = (Elf64_Shdr){0, SHT_NOBITS, SHF_ALLOC | SHF_EXECINSTR, .sh_size = size};
    headers.sections[2] = (Elf64_Shdr){
        0, SHT_SYMTAB,       .sh_offset = sizeof headers, file->size - sizeof headers, 3, 1,
        8, sizeof(Elf64_Sym)};
    headers.sections[3] = (Elf64_Shdr){0, SHT_STRTAB, .sh_offset = file->size, names.size};
    memcpy(file->bytes, &headers, sizeof headers);
    buffer_append(file, names.bytes, names.size);
}

static void store_kernel(const struct host_programs *programs, struct synthetic *trace) {
    CLEANUP(buffer_deinit) struct buffer text = {};
    for (uint64_t i = 0; i <= NAMED_FUNCTIONS + programs->functions; i++) {
        buffer_format(&text, "%" PRIx64 " T ", KERNEL_TEXT + i * FUNCTION_SIZE);
        if (i < NAMED_FUNCTIONS)
            buffer_format(&text, "%s\n", kernel_names[i]);
        else
            buffer_format(&text, "kernel_step_%" PRIu64 "\n", i - NAMED_FUNCTIONS);
    }
    uint64_t blob = synthetic_blob(trace, buffer_span(&text));
    synthetic_fact(trace, (struct fact){FACT_FILE, .file = {FILE_KALLSYMS, blob}});
    struct mapping_record mapping = {
        KERNEL_TEXT, 64 * MIB, KERNEL_TEXT, .path = "[kernel.kallsyms]_text", true, true};
    synthetic_sideband(trace, (struct sideband){PERF_RECORD_MMAP, 0, NO_ID, .mapping = mapping});
}

void host_programs_store(const struct host_programs *programs, struct synthetic *trace) {
    store_kernel(programs, trace);
    for (uint32_t program = 0; program < programs->count; program++) {
        CLEANUP(buffer_deinit) struct buffer file = {};
        write_elf(programs, program, &file);
        struct build_id id = id_of_program(program);
        char id_text[BUILD_ID_TEXT_SIZE];
        build_id_to_text(&id, id_text);
        uint64_t blob = synthetic_blob(trace, buffer_span(&file));
        synthetic_fact(trace,
                       (struct fact){FACT_FILE, .file = {FILE_ELF, blob, .build_id = id_text}});
    }
}

void host_programs_map(const struct host_programs *programs, struct synthetic *trace,
                       uint32_t pid) {
    uint32_t program = pid % programs->count;
    AUTO_FREE char *path = string_format("/opt/simulated/service%" PRIu32, program);
    struct mapping_record code = {load_address(pid),      text_size(programs), 0,
                                  id_of_program(program), .path = path,        true};
    synthetic_sideband(trace, (struct sideband){PERF_RECORD_MMAP, 0, pid, pid, .mapping = code});
}

static uint64_t inside(uint64_t text, uint64_t function) {
    return text + function * FUNCTION_SIZE + 0x10;
}

// Stacks of one program share their outer frames, and fork more and more towards the leaf.
static size_t fill_frames(const struct host_programs *programs, uint64_t text, uint64_t stack,
                          size_t depth, uint64_t *words) {
    for (size_t level = 0; level < depth; level++) {
        uint64_t shared = stack & ((UINT64_C(1) << level / 2) - 1);
        words[depth - 1 - level] =
            inside(text, (hash_u64(shared * 64 + level + 1) >> 20) % programs->functions);
    }
    return depth;
}

struct words host_programs_chain(const struct host_programs *programs, uint32_t pid,
                                 enum host_activity activity, uint64_t choice,
                                 uint64_t words[LONGEST_HOST_CHAIN]) {
    static const uint8_t kernel_frames[][6] = {
        [HOST_SLEEPS] = {SCHEDULER, SCHEDULE, FUTEX_WAIT, SYS_FUTEX, SYSCALL},
        [HOST_IS_PREEMPTED] = {SCHEDULER, SCHEDULE, TIMER},
        [HOST_WAKES] = {WAKE_UP, FUTEX_WAKE, SYS_FUTEX, SYSCALL},
    };
    // Low numbers are the likelier, as a few stacks are hot in any program.
    uint64_t stack = choice % (1 + (choice >> 32) % programs->stacks);
    if (activity == HOST_SLEEPS || activity == HOST_WAKES)
        stack %= WAITING_STACKS;
    bool in_kernel = !pid || activity != HOST_WORKS || stack % 4 == 3;
    size_t count = 0;
    if (in_kernel)
        words[count++] = PERF_CONTEXT_KERNEL;
    for (const uint8_t *frame = kernel_frames[activity]; *frame && (pid || count < 2); frame++)
        words[count++] = inside(KERNEL_TEXT, *frame);
    if (!pid) {
        words[count++] = inside(KERNEL_TEXT, IDLE);
        return (struct words){words, count};
    }
    if (in_kernel && activity == HOST_WORKS)
        count += fill_frames(programs, KERNEL_TEXT + NAMED_FUNCTIONS * FUNCTION_SIZE, stack / 4, 10,
                             words + count);
    words[count++] = PERF_CONTEXT_USER;
    count += fill_frames(programs, load_address(pid), stack, 12 + stack % 19, words + count);
    return (struct words){words, count};
}
