// Unwinds made-up stacks of the programs in tests/workloads/unwind. Stacks and results are written
// as words: a label, a number, or @N for the address N bytes into the stack. A ! after a label
// signs it, and a + before it puts it in a second copy of the program.
#include <inttypes.h>

#include "analyzer/unwind/unwind.h"
#include "tests/support/synthetic.h"
#include "tests/support/testing.h"

#define STACK UINT64_C(0x7ff00000)
#define REGION_BITS 24
#define SIGNATURE UINT64_C(0x002d000000000000)

// The top bits of an address.
enum region {
    PROGRAM = 1,
    SECOND_COPY,
    JIT,
    MISSING_FILE,
    REGION_COUNT
};

struct target {
    const char *arch;
    const char *source;
    uint64_t abi;
    const char *registers[34]; // In the kernel's order; "" for those that no test sets.
};

static const struct target X86_64 = {
    "x86_64", "x86_64", PERF_SAMPLE_REGS_ABI_64, {[1] = "bx", [6] = "fp", "sp", "pc"}};
static const struct target I386 = {
    "x86_64", "i386", PERF_SAMPLE_REGS_ABI_32, {[6] = "fp", "sp", "pc"}};
static const struct target AARCH64 = {
    "aarch64", "aarch64", PERF_SAMPLE_REGS_ABI_64, {[29] = "fp", "lr", "sp", "pc"}};

struct label {
    const char *name;
    uint64_t address;
};

struct scene {
    const struct target *target;
    struct trace *trace;
    struct symbol_options options;
    struct binaries *binaries;
    struct placement regions[REGION_COUNT];
    VECTOR(struct label) labels;
    struct unwind_rules *rules;
    struct unwinder *unwinder;
    struct event event;
};

#define AUTO_SCENE CLEANUP(scene_deinit) struct scene

static uint64_t base_of(enum region region) {
    return (uint64_t)region << REGION_BITS;
}

static void map_region(struct scene *scene, enum region region, const char *name) {
    AUTO_FREE char *folder = realpath(".", nullptr);
    const char *path = name[0] == '/' ? name : arena_format(test_arena(), "%s/%s", folder, name);
    struct sideband record = {
        PERF_RECORD_MMAP, .pid = 4000001, .tid = 4000001,
        .mapping = {base_of(region), base_of(1), .path = path, .executable = true}};
    if (region != JIT)
        record.mapping.build_id = (struct build_id){4, {0xc0, 0xde, 0, (uint8_t)region}};
    scene->regions[region] = binaries_add_mapping(scene->binaries, &record, 0);
}

static void read_labels(struct scene *scene) {
    char *lines = run_ok("llvm-nm program1");
    for (char *line; (line = strsep(&lines, "\n")) && *line;)
        vector_push(&scene->labels, (struct label){strrchr(line, ' ') + 1, strtoull(line, 0, 16)});
    vector_push(&scene->labels, (struct label){"jit", base_of(JIT) + 64});
    vector_push(&scene->labels, (struct label){"missing", base_of(MISSING_FILE) + 64});
}

// `prelude` goes before the program's source.
static void scene_init_with(struct scene *scene, const struct target *target, const char *prelude,
                            const char *link_options) {
    skip_unless("needs clang, lld and llvm", "command -v clang ld.lld llvm-nm");
    run_ok("{ echo '%s'; cat %s/tests/workloads/unwind/%s.s; } >program.s && "
           "clang --target=%s-linux-gnu -c program.s && for region in 1 2; do "
           "ld.lld program.o -o program$region --build-id=0xc0de000$region --eh-frame-hdr "
           "-z separate-code --image-base=%" PRIu64 " %s; done",
           prelude, SOURCE_DIR, target->source, target->source, base_of(PROGRAM), link_options);
    *scene = (struct scene){target};
    struct synthetic *writer = synthetic_create("scene.cgz");
    synthetic_clock(writer);
    synthetic_property(writer, "arch", target->arch);
    synthetic_finish(writer);
    assert_ok(trace_open("scene.cgz", WHOLE_SAMPLES, &(struct workers){1}, &scene->trace));
    assert_ok(binaries_create(scene->trace, &scene->options, &scene->binaries));
    map_region(scene, PROGRAM, "program1");
    map_region(scene, SECOND_COPY, "program2");
    map_region(scene, JIT, "//anon");
    map_region(scene, MISSING_FILE, "missing");
    read_labels(scene);
    scene->rules = unwind_rules_create(scene->binaries, scene->trace);
    scene->unwinder = unwinder_create(scene->rules);
    scene->event.attr.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
}

static void scene_init(struct scene *scene, const struct target *target) {
    scene_init_with(scene, target, "", "");
}

static void scene_deinit(struct scene *scene) {
    unwinder_destroy(scene->unwinder);
    unwind_rules_destroy(scene->rules);
    binaries_destroy(scene->binaries);
    trace_destroy(scene->trace);
    vector_deinit(&scene->labels);
}

static struct placement find_region(const void *scene, uint64_t address) {
    uint64_t region = address >> REGION_BITS;
    return ((const struct scene *)scene)->regions[region < REGION_COUNT ? region : 0];
}

static uint64_t value_of(const struct scene *scene, const char *word) {
    if (word[0] == '+')
        return value_of(scene, word + 1) + base_of(SECOND_COPY) - base_of(PROGRAM);
    if (word[0] == '@')
        return STACK + value_of(scene, word + 1);
    size_t length = strcspn(word, "! ");
    vector_for_each (label, &scene->labels)
        if (strlen(label->name) == length && strncmp(label->name, word, length) == 0)
            return label->address | (word[length] == '!' ? SIGNATURE : 0);
    char *end;
    uint64_t number = (uint64_t)strtoll(word, &end, 0);
    assert_ptr_equal(end, word + length);
    return number;
}

static void append_words(const struct scene *scene, const char *text, size_t size,
                         struct buffer *out) {
    for (; *text; text += strcspn(text, " "), text += *text == ' ')
        buffer_append(out, &(uint64_t){value_of(scene, text)}, size);
}

static void describe_word(const struct scene *scene, uint64_t word, struct buffer *text) {
    const char *name = word == (uint64_t)PERF_CONTEXT_USER ? "|" : nullptr;
    if (word == CONTEXT_TRUNCATED)
        name = "...";
    bool is_second = word >> REGION_BITS == SECOND_COPY;
    vector_for_each (label, &scene->labels)
        if (label->address == word - (is_second ? base_of(SECOND_COPY) - base_of(PROGRAM) : 0) &&
            !(name && strncmp(name, "in_", 3) == 0))
            name = label->name;
    if (name)
        buffer_format(text, " %s%s", is_second ? "+" : "", name);
    else
        buffer_format(text, " %" PRId64, (int64_t)word);
}

// In the result, | stands before an exact pc and ... for missing frames. `registers` is a list of
// NAME=WORD, and `recorded` the chain that the kernel made.
static const char *unwind_with(struct scene *scene, const char *registers, const char *stack,
                               const char *recorded) {
    const struct target *target = scene->target;
    CLEANUP(buffer_deinit) struct buffer values = {}, copy = {}, chain = {}, text = {};
    const char *all = arena_format(test_arena(), "%s sp=@0 fp=1 lr=1 bx=1", registers);
    scene->event.attr.sample_regs_user = 0;
    for (size_t i = 0; i < ARRAY_SIZE(target->registers); i++) {
        if (!target->registers[i])
            continue;
        const char *given = strstr(all, arena_format(test_arena(), "%s=", target->registers[i]));
        buffer_append(&values, &(uint64_t){value_of(scene, given + 3)}, 8);
        scene->event.attr.sample_regs_user |= UINT64_C(1) << i;
    }
    append_words(scene, stack, target == &I386 ? 4 : 8, &copy);
    append_words(scene, recorded, 8, &chain);
    struct sample sample = {.origin = {&scene->event},
                            .cpumode = PERF_RECORD_MISC_USER,
                            .ip = value_of(scene, strstr(all, "pc=") + 3),
                            .chain = {(const packed_u64 *)chain.bytes, chain.size / 8},
                            .register_abi = target->abi,
                            .registers = {(const packed_u64 *)values.bytes, values.size / 8},
                            .stack = buffer_span(&copy)};
    struct words result =
        unwind_sample(scene->unwinder, &sample, (struct address_space_view){scene, find_region});
    for (size_t i = 0; i < result.count; i++)
        describe_word(scene, result.items[i], &text);
    return arena_format(test_arena(), "%s", buffer_string(&text) + !!result.count);
}

#define assert_unwinds(registers, stack, expected)                                                 \
    assert_string_equal(unwind_with(&scene, registers, stack, ""), expected)
#define assert_continues(registers, stack, recorded, expected)                                     \
    assert_string_equal(unwind_with(&scene, registers, stack, "-512 " recorded), expected)

static void tables_lead_to_the_entry(void **state) {
    static const char *const variants[][2] = {
        {"", ""},
        {"", "--no-eh-frame-hdr"},
        {".cfi_sections .debug_frame", ""},
        {".cfi_sections .debug_frame", "--compress-debug-sections=zlib"}};
    for (size_t i = 0; i < ARRAY_SIZE(variants); i++) {
        AUTO_SCENE scene;
        scene_init_with(&scene, &X86_64, variants[i][0], variants[i][1]);
        assert_unwinds("pc=leaf fp=@8", "in_framed 0 in_start", "| leaf in_framed in_start");
        assert_unwinds("pc=leaf", "in_frameless 7 @40 in_framed 7 0 in_start",
                       "| leaf in_frameless in_framed in_start");
    }
}

static void registers_are_restored(void **state) {
    AUTO_SCENE scene;
    scene_init(&scene, &X86_64);
    assert_unwinds("pc=leaf", "in_frameless @40 7 in_on_rbx 7 in_start",
                   "| leaf in_frameless in_on_rbx in_start");
    assert_unwinds("pc=leaf bx=@16", "in_on_rbx 7 in_start", "| leaf in_on_rbx in_start");
    assert_unwinds("pc=after_pop fp=@8", "in_framed 0 in_start", "| after_pop in_framed in_start");
}

static void expressions_are_evaluated(void **state) {
    AUTO_SCENE scene;
    scene_init(&scene, &X86_64);
    assert_unwinds("pc=stub", "in_start", "| stub in_start");
    assert_unwinds("pc=stub_pushed", "7 in_start", "| stub_pushed in_start");
    assert_unwinds("pc=leaf fp=@16", "in_realigned @40 @40 7 in_framed 0 in_start",
                   "| leaf in_realigned in_framed in_start");
    assert_unwinds("pc=leaf", "restorer @32 leaf 7 in_start", "| leaf | restorer | leaf in_start");
}

static void code_without_tables_goes_by_frame_pointer(void **state) {
    AUTO_SCENE scene;
    scene_init(&scene, &X86_64);
    assert_unwinds("pc=bare_stub", "in_start", "| bare_stub in_start");
    assert_unwinds("pc=leaf fp=@16", "jit 7 @32 in_uncovered 5 in_frameless 7 7 in_start",
                   "| leaf jit in_uncovered in_frameless in_start");
    assert_unwinds("pc=missing fp=@0", "0 missing", "| missing missing");
    assert_unwinds("pc=leaf fp=0", "in_uncovered", "| leaf in_uncovered");
    assert_unwinds("pc=leaf fp=0", "missing", "| leaf missing ...");
}

static void nonsense_ends_a_stack(void **state) {
    AUTO_SCENE scene;
    scene_init(&scene, &X86_64);
    assert_unwinds("pc=77", "in_start", "| 77 ...");
    assert_unwinds("pc=leaf", "", "| leaf ...");
    assert_unwinds("pc=leaf", "77 in_start", "| leaf ...");
    assert_unwinds("pc=leaf", "-512 in_start", "| leaf ...");
    assert_unwinds("pc=jit fp=@0", "@0 jit", "| jit jit ...");
    assert_unwinds("pc=leaf fp=@-8", "in_framed 0 in_start", "| leaf in_framed ...");
    assert_contains(unwind_with(&scene, "pc=restorer", "@0 restorer", ""), "| restorer ...");
}

static void the_recorded_chain_continues_a_short_copy(void **state) {
    AUTO_SCENE scene;
    scene_init(&scene, &X86_64);
    assert_continues("pc=leaf fp=@800", "in_framed", "leaf jit in_start",
                     "| leaf in_framed jit in_start");
    assert_continues("pc=leaf fp=@8", "in_framed @800 jit", "leaf jit +in_framed in_start 77",
                     "| leaf in_framed jit +in_framed in_start");
    // These callers keep no frame pointer, so the chain goes past their own callers.
    assert_continues("pc=leaf fp=@8000", "in_large", "leaf in_start",
                     "| leaf in_large ... in_start");
    assert_continues("pc=leaf fp=@800", "in_framed", "leaf in_large 77",
                     "| leaf in_framed in_large ...");
    // The kernel started from a register that held something else.
    assert_continues("pc=leaf fp=@900", "in_frameless 7 @800 in_framed", "leaf in_start",
                     "| leaf in_frameless in_framed ...");
    scene.event.attr.sample_max_stack = 3;
    assert_continues("pc=jit fp=@800", "7", "jit jit", "| jit jit");
    assert_continues("pc=jit fp=@800", "7", "jit jit jit", "| jit jit jit ...");
}

static void kernel_frames_come_first(void **state) {
    AUTO_SCENE scene;
    scene_init(&scene, &X86_64);
    assert_string_equal(unwind_with(&scene, "pc=leaf", "in_start", "-128 -9000 -9100 -640 77"),
                        "-128 -9000 -9100 | leaf in_start");
}

static void the_advice_holds_the_deepest_stack(void **state) {
    AUTO_SCENE scene;
    scene_init(&scene, &X86_64);
    assert_unwinds("pc=leaf", "in_large", "| leaf in_large ...");
    assert_unwinds("pc=leaf sp=@20000", "in_start", "| leaf in_start");
    unwinder_destroy(scene.unwinder);
    scene.unwinder = nullptr;
    assert_int_equal(unwind_advised_copy_size(scene.rules), 32768);
}

static void aarch64_unwinds(void **state) {
    AUTO_SCENE scene;
    scene_init(&scene, &AARCH64);
    assert_unwinds("pc=leaf lr=in_framed fp=@0", "@32 in_framed! 7 7 0 in_start!",
                   "| leaf in_framed in_framed in_start");
    assert_unwinds("pc=signed lr=in_start!", "", "| signed in_start");
    assert_unwinds("pc=bare_stub lr=in_start", "", "| bare_stub in_start");
    assert_unwinds("pc=leaf lr=in_leaf", "in_start", "| leaf in_leaf ...");
    assert_continues("pc=leaf lr=in_framed fp=@0", "@32 +in_framed!", "leaf +in_framed in_start",
                     "| leaf in_framed +in_framed in_start");
}

static void aarch64_code_without_tables_unwinds(void **state) {
    AUTO_SCENE scene;
    scene_init(&scene, &AARCH64);
    // The record is not at the top of its frame, so the caller's stack pointer is unknown.
    assert_unwinds("pc=jit lr=jit fp=@0", "@32 in_framed 7 7 0 in_start",
                   "| jit in_framed in_start");
    assert_unwinds("pc=jit lr=in_framed fp=@0", "@32 in_framed 7 7 0 in_start",
                   "| jit in_framed in_start");
    assert_unwinds("pc=+uncovered lr=in_framed fp=@16", "7 7 0 in_start",
                   "| +uncovered in_framed in_start");
}

static void the_link_register_gives_the_caller_of_a_leaf(void **state) {
    AUTO_SCENE scene;
    scene_init(&scene, &AARCH64);
    scene.event.attr.sample_type = PERF_SAMPLE_REGS_USER;
    assert_continues("pc=leaf lr=in_framed", "", "leaf in_start", "| leaf in_framed in_start");
    assert_continues("pc=jit lr=in_framed!", "", "jit", "| jit in_framed");
    assert_string_equal(unwind_with(&scene, "pc=leaf lr=in_framed", "", "-128 7 -512 leaf"),
                        "-128 7 | leaf in_framed");
    // It is in the chain already, is left over from a call, or holds something else.
    assert_continues("pc=in_framed lr=in_start", "", "in_framed in_start", "| in_framed in_start");
    assert_continues("pc=leaf lr=in_leaf", "", "leaf in_start", "| leaf in_start");
    assert_continues("pc=jit lr=jit", "", "jit in_start", "| jit in_start");
    assert_continues("pc=leaf lr=7", "", "leaf in_start", "| leaf in_start");
    scene.event.attr.sample_max_stack = 2;
    assert_continues("pc=leaf lr=in_framed", "", "leaf in_start", "| leaf in_framed in_start ...");
}

static void i386_unwinds(void **state) {
    AUTO_SCENE scene;
    scene_init(&scene, &I386);
    assert_unwinds("pc=leaf fp=@8", "in_framed 7 @16 jit 0 in_start",
                   "| leaf in_framed jit in_start");
}

static void other_machines_keep_their_chain(void **state) {
    struct target arm = AARCH64;
    arm.abi = PERF_SAMPLE_REGS_ABI_32;
    AUTO_SCENE scene;
    scene_init(&scene, &arm);
    assert_continues("pc=leaf lr=in_framed", "7", "leaf in_start", "| leaf in_start");
    assert_unwinds("pc=leaf lr=in_framed", "7", "| leaf ...");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_lead_to_the_entry),
        cmocka_unit_test(registers_are_restored),
        cmocka_unit_test(expressions_are_evaluated),
        cmocka_unit_test(code_without_tables_goes_by_frame_pointer),
        cmocka_unit_test(nonsense_ends_a_stack),
        cmocka_unit_test(the_recorded_chain_continues_a_short_copy),
        cmocka_unit_test(kernel_frames_come_first),
        cmocka_unit_test(the_advice_holds_the_deepest_stack),
        cmocka_unit_test(aarch64_unwinds),
        cmocka_unit_test(aarch64_code_without_tables_unwinds),
        cmocka_unit_test(the_link_register_gives_the_caller_of_a_leaf),
        cmocka_unit_test(i386_unwinds),
        cmocka_unit_test(other_machines_keep_their_chain),
    };
    return RUN_TESTS(tests);
}
