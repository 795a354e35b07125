#include "analyzer/symbols/kernel_code.h"

#include "analyzer/symbols/elf_names.h"
#include "analyzer/symbols/jit_code.h"
#include "analyzer/symbols/kernel_tables.h"
#include "src/parse.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define BPF_NAME "[bpf]"

struct range {
    uint64_t start;
    uint64_t end;
    struct binary *binary;
};

struct range_list {
    VECTOR(struct range) ranges;
    struct once sorted;
};

struct kernel_code {
    struct kernel_tables *tables;
    char build_id[BUILD_ID_TEXT_SIZE];
    struct binary *kernel;
    struct binary *bpf;
    struct once bpf_finished;
    struct range_list modules;
    struct range_list generated;
};

static const char *listed_build_id(const struct binaries *binaries) {
    vector_for_each (fact, &binaries->trace->facts) {
        if (fact->kind != FACT_FILE || !*fact_build_id(fact))
            continue;
        if (fact->file.role == FILE_KALLSYMS || has_prefix(fact->file.path, "[kernel.") ||
            has_prefix(basename(fact->file.path), "vmlinux"))
            return fact->file.build_id;
    }
    return "";
}

struct error *kernel_code_create(struct binaries *binaries, struct kernel_code **result) {
    struct kernel_tables *tables;
    RETURN_IF_ERROR(kernel_tables_create(binaries, &tables));
    struct kernel_code *code = allocate_zeroed(1, sizeof *code);
    code->tables = tables;
    const char *build_id = listed_build_id(binaries);
    memcpy(code->build_id, build_id, strlen(build_id) + 1);
    code->kernel = binaries_append(binaries, BINARY_KERNEL, nullptr,
                                   &(struct mapping_record){.path = KERNEL_NAME});
    code->bpf = binaries_append(binaries, BINARY_KERNEL_JIT, nullptr,
                                &(struct mapping_record){.path = BPF_NAME});
    code->bpf->jit = jit_code_create();
    *result = code;
    return nullptr;
}

void kernel_code_destroy(struct kernel_code *code) {
    if (!code)
        return;
    kernel_tables_destroy(code->tables);
    vector_deinit(&code->modules.ranges);
    vector_deinit(&code->generated.ranges);
    free(code);
}

const char *kernel_build_id(const struct kernel_code *code) {
    return code->build_id;
}

const char *kernel_anchor_name(const struct binary *kernel) {
    return kernel->anchor_name && kernel->mapping.file_offset ? kernel->anchor_name : "";
}

static void add_range(struct range_list *list, uint64_t start, uint64_t size,
                      struct binary *binary) {
    vector_push(&list->ranges, (struct range){start, start + min_u64(size, ~start), binary});
}

static void add_kernel(struct binaries *binaries, const struct mapping_record *mapping) {
    struct kernel_code *code = binaries->kernel;
    struct binary *kernel = code->kernel;
    const char *bracket = strchr(mapping->path, ']');
    kernel->anchor_name = arena_format(&binaries->storage, "%s", bracket ? bracket + 1 : "");
    kernel->mapping = *mapping;
    kernel->mapping.path = KERNEL_NAME;
    kernel->mapping.size = mapping->size ? min_u64(mapping->size, ~mapping->start) : UINT64_MAX;
    if (mapping->build_id.size)
        build_id_to_text(&mapping->build_id, code->build_id);
}

// "/lib/modules/6.1/kernel/dm-crypt.ko.xz" is "[dm_crypt]", here as in kallsyms.
static const char *module_name(struct binaries *binaries, const char *path) {
    const char *file = basename(path);
    const char *extension = strstr(file, ".ko");
    if (!extension)
        return nullptr;
    char *name = arena_format(&binaries->storage, "[%.*s]", (int)(extension - file), file);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return name;
}

static void add_generated(struct binaries *binaries, const struct sideband *record) {
    struct kernel_code *code = binaries->kernel;
    struct mapping_record place = {record->ksymbol.address, record->ksymbol.size,
                                   .path = record->ksymbol.name};
    struct binary *binary = binaries_append(binaries, BINARY_KERNEL_FUNCTION, nullptr, &place);
    add_range(&code->generated, place.start, place.size, binary);
    jit_code_add(code->bpf->jit, record->time,
                 (struct function){binary->name, place.start, place.size});
}

void binaries_add_kernel_code(struct binaries *binaries, const struct sideband *record) {
    const struct mapping_record *mapping = &record->mapping;
    if (record->type == PERF_RECORD_KSYMBOL) {
        if (!record->ksymbol.removed)
            add_generated(binaries, record);
    } else if (has_prefix(mapping->path, "[kernel")) {
        add_kernel(binaries, mapping);
    } else if (*mapping->path == '/' || *mapping->path == '[') {
        add_range(&binaries->kernel->modules, mapping->start, mapping->size,
                  binaries_append(binaries, BINARY_MODULE, module_name(binaries, mapping->path),
                                  mapping));
    } else {
        // A copy of some of the kernel's code, such as an entry trampoline.
        add_range(&binaries->kernel->modules, mapping->start, mapping->size,
                  binaries->kernel->kernel);
    }
}

void binaries_prefetch_kernel(struct binaries *binaries) {
    kernel_tables_prefetch(binaries->kernel->tables, binaries->kernel->build_id);
}

bool binaries_kernel_is_loading(const struct binaries *binaries) {
    return kernel_tables_are_loading(binaries->kernel->tables);
}

static int compare_ranges(const void *left, const void *right) {
    const struct range *a = left;
    const struct range *b = right;
    return a->start != b->start ? compare_u64(a->start, b->start)
                                : compare_u64(a->binary->number, b->binary->number);
}

// Joins ranges that overlap, and gives them to `shared`, which tells its functions apart by time.
static void join_overlaps(struct range_list *list, struct binary *shared) {
    size_t kept = 0;
    vector_for_each (range, &list->ranges) {
        struct range *last = kept ? &list->ranges.items[kept - 1] : nullptr;
        if (!last || range->start >= last->end) {
            list->ranges.items[kept++] = *range;
        } else if (range->start != last->start || range->end != last->end ||
                   strcmp(range->binary->name, last->binary->name) != 0) {
            last->end = max_u64(last->end, range->end);
            last->binary = shared;
        }
    }
    list->ranges.count = kept;
}

// Without `shared`, a range ends where the next begins: a module's size includes its data, which
// may lie elsewhere.
static struct binary *find_in(struct range_list *list, uint64_t address, struct binary *shared) {
    if (once_begin(&list->sorted)) {
        vector_sort(&list->ranges, compare_ranges);
        if (shared)
            join_overlaps(list, shared);
        once_end(&list->sorted);
    }
    size_t count = vector_count_up_to(&list->ranges, address);
    const struct range *range = count ? &list->ranges.items[count - 1] : nullptr;
    return range && address < range->end ? range->binary : nullptr;
}

struct binary *binaries_find_kernel_code(const struct binaries *binaries, uint64_t address) {
    struct kernel_code *code = binaries->kernel;
    struct binary *binary = find_in(&code->generated, address, code->bpf);
    if (!binary)
        binary = find_in(&code->modules, address, nullptr);
    if (binary)
        return binary;
    if (address - code->kernel->mapping.start < code->kernel->mapping.size)
        return code->kernel;
    // Boot-time code, and programs from before the recording, may be in kallsyms alone.
    struct function function;
    if (binary_find_function(code->kernel, address, 0, &function))
        return code->kernel;
    return binary_find_function(code->bpf, address, 0, &function) ? code->bpf : nullptr;
}

static const struct jit_code *finished_bpf_code(struct kernel_code *code) {
    if (once_begin(&code->bpf_finished)) {
        jit_code_finish(code->bpf->jit);
        once_end(&code->bpf_finished);
    }
    return code->bpf->jit;
}

struct time_span binaries_kernel_stable_span(const struct binaries *binaries, uint64_t time) {
    return jit_code_stable_span(finished_bpf_code(binaries->kernel), time);
}

static bool fits_kernel(struct binary *kernel, enum kernel_table which,
                        const struct kallsyms *table) {
    const char *anchor = kernel_anchor_name(kernel);
    uint64_t address = *anchor ? kallsyms_address_of(table, anchor) : 0;
    kernel->relocation = address ? kernel->mapping.file_offset - address : 0;
    if (which == TABLE_GIVEN)
        return true;
    if (!address)
        return which == TABLE_RUNNING && origin_is_this_boot(&kernel->owner->origin);
    return *kernel->owner->kernel->build_id || !kernel->relocation;
}

// Modules and BPF programs lie elsewhere at each boot.
static bool fits(struct binary *binary, enum kernel_table which, const struct kallsyms *table) {
    if (binary->kind == BINARY_KERNEL)
        return fits_kernel(binary, which, table);
    if (binary->kind == BINARY_KERNEL_JIT)
        return true;
    return kallsyms_has_module_at(table, binary->name, binary->mapping.start);
}

void kernel_code_load(struct binary *binary) {
    struct kernel_code *code = binary->owner->kernel;
    if (binary->kind == BINARY_KERNEL_FUNCTION)
        return;
    if (binary->jit)
        finished_bpf_code(code);
    enum kernel_table last = binary->jit ? TABLE_GIVEN : TABLE_COUNT - 1;
    for (enum kernel_table which = 0; which <= last && !binary->kallsyms; which++) {
        const struct kallsyms *table = kernel_tables_get(code->tables, which, code->build_id);
        if (table && fits(binary, which, table))
            binary->kallsyms = table;
    }
    if (binary->kallsyms || binary->jit)
        return;
    const struct elf_names *names = binary_elf_names(binary);
    if (!names || !elf_names_segments(names)->count)
        binary->missing_reason =
            string_copy("the recorded kernel's symbols are not at hand; give a copy of its "
                        "/proc/kallsyms, made as root, with --kallsyms");
}

bool kernel_code_find_function(const struct binary *binary, uint64_t address,
                               struct function *function) {
    const char *module;
    if (!kallsyms_find(binary->kallsyms, address - binary->relocation, function, &module))
        return false;
    function->offset += binary->relocation;
    if (binary->kind != BINARY_KERNEL)
        return strcmp(module, binary->name) == 0;
    return !*module || (has_prefix(module, "[__builtin__") && !binary->relocation);
}
