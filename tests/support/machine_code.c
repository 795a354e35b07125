#include "tests/support/machine_code.h"

struct program build_loops(const char *arch) {
    skip_unless("needs clang, lld and llvm", "command -v clang ld.lld llvm-objdump");
    run_ok("cp " LOOPS_SOURCE
           " . && clang --target=%s-linux-gnu -O1 -g -fno-optimize-sibling-calls "
           "-nostdlib -static -fuse-ld=lld -Wl,-e,main,--build-id=sha1 -o loops loops.c",
           arch);
    return program_read("loops");
}

struct dumped_function dump_function(const char *file, const char *name) {
    // Padding follows the one return.
    char *lines = run_ok("llvm-objdump --disassemble-symbols=%s %s | "
                         "awk '/^ +[0-9a-f]+:/ && !ended { print; ended = /\\tret/ }'",
                         name, file);
    struct dumped_function function = {0, arena_allocate(test_arena(), strlen(lines))};
    for (char *line; (line = strsep(&lines, "\n")) && *line;)
        function.addresses[function.count++] = strtoull(line, nullptr, 16);
    return function;
}

void synthetic_program(struct synthetic *trace, const struct program *program) {
    struct mapping_record mapping = mapping_with_build_id(program);
    mapping.executable = true;
    synthetic_comm(trace, 0, CODE_PID, CODE_PID, "loops");
    synthetic_sideband(
        trace, (struct sideband){PERF_RECORD_MMAP, 0, CODE_PID, CODE_PID, .mapping = mapping});
}
