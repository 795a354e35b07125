#include "tests/support/lookups.h"

#include <fcntl.h>
#include <sys/utsname.h>

#include "src/file.h"

#define TRACE_PATH "lookups.cgz"

struct lookups lookups_begin(enum recorded_on machine) {
    struct lookups lookups = {.writer = synthetic_create(TRACE_PATH)};
    synthetic_clock(lookups.writer);
    struct utsname host;
    uname(&host);
    synthetic_property(lookups.writer, "hostname", machine == THIS_MACHINE ? host.nodename : "far");
    synthetic_property(lookups.writer, "kernel", host.release);
    synthetic_property(lookups.writer, "arch", host.machine);
    return lookups;
}

void lookups_store(struct lookups *lookups, struct fact file, struct span contents) {
    file.kind = FACT_FILE;
    file.file.blob = synthetic_blob(lookups->writer, contents);
    synthetic_fact(lookups->writer, file);
}

void lookups_list_build_id(struct lookups *lookups, const char *path, const char *id) {
    synthetic_fact(lookups->writer,
                   (struct fact){FACT_FILE, .file = {FILE_ELF, .path = path, .build_id = id}});
}

void lookups_open(struct lookups *lookups) {
    synthetic_finish(lookups->writer);
    assert_ok(
        trace_open(TRACE_PATH, WHOLE_SAMPLES, &(struct workers){.count = 1}, &lookups->trace));
    assert_ok(binaries_create(lookups->trace, &lookups->options, &lookups->binaries));
}

void lookups_close(struct lookups *lookups) {
    binaries_destroy(lookups->binaries);
    trace_destroy(lookups->trace);
    string_vector_deinit(&lookups->options.debug_dirs);
}

struct placement lookups_map(struct lookups *lookups, uint32_t pid, struct mapping_record mapping) {
    mapping.executable = true;
    struct sideband record = {PERF_RECORD_MMAP, 0, pid, pid, .mapping = mapping};
    return binaries_add_mapping(lookups->binaries, &record, 0);
}

const char *name_at(struct binary *binary, uint64_t offset, uint64_t time) {
    struct function function;
    CLEANUP(buffer_deinit) struct buffer name = {};
    if (binary && binary_find_function(binary, offset, time, &function))
        function_display_name(binary, &function, &name);
    return arena_copy_string(test_arena(), buffer_string(&name), name.size);
}

struct span span_of_text(const char *text) {
    return (struct span){(const uint8_t *)text, strlen(text)};
}

struct span span_of_file(const char *path) {
    CLEANUP(buffer_deinit) struct buffer contents = {};
    assert_true(read_file_at(AT_FDCWD, path, SIZE_MAX, &contents));
    return (struct span){arena_copy(test_arena(), contents.bytes, contents.size), contents.size};
}
