#include "analyzer/symbols/binary.h"

#include <inttypes.h>

#include "analyzer/symbols/binary_elf.h"
#include "analyzer/symbols/demangle.h"
#include "analyzer/symbols/elf_names.h"
#include "analyzer/symbols/file_search.h"
#include "analyzer/symbols/jit_files.h"
#include "analyzer/symbols/kernel_code.h"
#include "analyzer/symbols/local_file.h"
#include "analyzer/symbols/slot_table.h"

void binary_deinit(struct binary *binary) {
    elf_names_destroy(binary->elf);
    file_search_destroy(binary->search);
    jit_code_destroy(binary->jit);
    buffer_deinit(&binary->stored_jitdump);
    unmap_file(&binary->mapped_jitdump);
    slot_table_destroy(binary->slots);
    vector_deinit(&binary->extents);
    free(binary->missing_reason);
}

const char *binary_name(const struct binary *binary) {
    return binary->name;
}

const char *binary_path(const struct binary *binary) {
    return binary->mapping.path;
}

uint32_t binary_number(const struct binary *binary) {
    return binary->number;
}

bool binary_is_jit(const struct binary *binary) {
    return binary->kind == BINARY_JIT || binary->kind == BINARY_KERNEL_JIT;
}

struct elf_names *binary_elf_names(struct binary *binary) {
    if (once_begin(&binary->elf_loaded)) {
        if (!binary_is_jit(binary) && binary->kind != BINARY_KERNEL_FUNCTION) {
            binary->search = file_search_create(binary);
            binary->elf = elf_names_create(binary);
        }
        once_end(&binary->elf_loaded);
    }
    return binary->elf;
}

const char *binary_build_id(struct binary *binary) {
    binary_elf_names(binary);
    return binary->search ? file_search_build_id(binary->search) : "";
}

static char *why_file_lacks_names(struct binary *binary) {
    const struct elf_names *names = binary_elf_names(binary);
    if (!names)
        return string_format("%s; give a copy with --symfs or --debug-dir",
                             file_search_failure(binary->search));
    if (elf_names_are_complete(names))
        return nullptr;
    return string_copy("it is stripped; install its debug symbols, or use --debug-dir or "
                       "--debuginfod");
}

static void load_names(struct binary *binary) {
    if (!once_begin(&binary->names_loaded))
        return;
    if (binary->kind == BINARY_JIT)
        jit_files_load(binary);
    else if (binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO)
        binary->missing_reason = why_file_lacks_names(binary);
    else
        kernel_code_load(binary);
    once_end(&binary->names_loaded);
}

bool binary_is_loading(struct binary *binary) {
    return once_is_under_way(&binary->names_loaded);
}

const char *binary_missing_reason(struct binary *binary) {
    load_names(binary);
    return binary->missing_reason;
}

struct time_span binary_stable_span(struct binary *binary, uint64_t time) {
    if (!binary_is_jit(binary))
        return ALL_TIME;
    load_names(binary);
    return jit_code_stable_span(binary->jit, time);
}

bool binary_find_function(struct binary *binary, uint64_t offset, uint64_t time,
                          struct function *function) {
    load_names(binary);
    if (binary->kind == BINARY_KERNEL_FUNCTION) {
        *function = (struct function){binary->name, binary->mapping.start, binary->mapping.size};
        return offset - function->offset < function->size;
    }
    if (binary->jit && jit_code_find(binary->jit, offset, time, function))
        return true;
    if (binary->kallsyms)
        return kernel_code_find_function(binary, offset, function);
    struct elf_names *names = binary_elf_names(binary);
    return names && elf_names_find(names, offset, function);
}

void function_display_name(const struct binary *binary, const struct function *function,
                           struct buffer *out) {
    if (!function->name)
        buffer_format(out, "%s+0x%" PRIx64, binary->name, function->offset);
    else if (binary->kind == BINARY_JIT)
        demangle(function->name, out);
    else
        demangle_elf_symbol(function->name, out);
}
