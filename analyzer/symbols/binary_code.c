#include "analyzer/symbols/binary_code.h"

#include <inttypes.h>

#include "analyzer/symbols/binary_elf.h"
#include "analyzer/symbols/file_search.h"
#include "analyzer/symbols/slot_table.h"
#include "src/file.h"

static bool has_code(const struct elf_source *source) {
    return elf_image_section(&source->image, ".text") || source->image.sections.count <= 1;
}

static const struct elf_source *file_with_code(struct binary *binary) {
    return binary_elf_names(binary) ? file_search_find(binary->search, has_code) : nullptr;
}

uint64_t binary_code_address(struct binary *binary, uint64_t offset) {
    uint64_t vaddr;
    return binary_offset_to_vaddr(binary, offset, &vaddr) ? vaddr : offset;
}

static struct error *file_needed(struct binary *binary) {
    const char *id = binary_build_id(binary);
    const char *with = *id ? " with build id " : "";
    if (binary->kind == BINARY_KERNEL)
        return error_create("it needs the vmlinux of Linux %s%s%s; install the kernel's debug "
                            "package, or name its folder with --debug-dir",
                            trace_property(binary->owner->trace, "kernel"), with, id);
    return error_create("it needs %s%s%s, and %s; give a copy with --symfs or --debug-dir",
                        binary_path(binary), with, id, file_search_failure(binary->search));
}

static struct error *find_in_file(struct binary *binary, const struct function *function,
                                  struct machine_code *code) {
    const struct elf_source *source = file_with_code(binary);
    if (!source)
        return file_needed(binary);
    code->bytes = elf_image_loaded_at(&source->image, code->address);
    code->bytes.size = min_u64(code->bytes.size, function->size);
    code->machine = source->image.header.e_machine;
    code->built = source->path ? modification_time(&source->status) : 0;
    return code->bytes.size ? nullptr : error_create("its file has no code at this address");
}

static struct error *find_in_jitdump(const struct binary *binary, const struct function *function,
                                     struct machine_code *code) {
    if (!function->code)
        return error_create("a perf map holds names but no code; have the runtime write a jitdump, "
                            "as node --perf-prof and python -X perf_jit do");
    const char *arch = trace_property(binary->owner->trace, "arch");
    code->bytes = (struct span){function->code, function->size};
    code->machine = strcmp(arch, "x86_64") == 0    ? EM_X86_64
                    : strcmp(arch, "aarch64") == 0 ? EM_AARCH64
                                                   : EM_NONE;
    return nullptr;
}

struct error *binary_find_code(struct binary *binary, const struct function *function,
                               struct machine_code *code) {
    *code = (struct machine_code){.address = binary_code_address(binary, function->offset)};
    switch (binary->kind) {
    case BINARY_JIT:
        return find_in_jitdump(binary, function, code);
    case BINARY_MODULE:
        return error_create("the code of a kernel module is complete only once it is loaded");
    case BINARY_KERNEL_FUNCTION:
    case BINARY_KERNEL_JIT:
        return error_create("a trace does not hold code that the kernel generated");
    default:
        return find_in_file(binary, function, code);
    }
}

void binary_name_code(struct binary *binary, uint64_t address, uint64_t time, struct buffer *out) {
    uint64_t offset = address;
    struct function function;
    if ((!binary_is_jit(binary) && !binary_vaddr_to_offset(binary, address, &offset)) ||
        !binary_find_function(binary, offset, time, &function))
        return;
    function_display_name(binary, &function, out);
    if (offset != function.offset)
        buffer_format(out, "+0x%" PRIx64, offset - function.offset);
}

void binary_name_slot(struct binary *binary, uint64_t slot_address, struct buffer *out) {
    if (once_begin(&binary->slots_loaded)) {
        const struct elf_source *source = file_with_code(binary);
        binary->slots = source ? slot_table_create(&source->image) : nullptr;
        once_end(&binary->slots_loaded);
    }
    const struct slot *slot =
        binary->slots ? slot_table_find(binary->slots, slot_address) : nullptr;
    if (slot && slot->import)
        function_display_name(binary, &(struct function){slot->import}, out);
    else if (slot)
        binary_name_code(binary, slot->vaddr, 0, out);
}
