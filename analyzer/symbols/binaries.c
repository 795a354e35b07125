#include <libelf.h>
#include <sys/stat.h>

#include "analyzer/symbols/binary.h"
#include "analyzer/symbols/binary_elf.h"
#include "analyzer/symbols/debuginfod.h"
#include "analyzer/symbols/kernel_code.h"
#include "src/intern.h"
#include "src/map.h"

#define MAX_EXTENTS 8

static struct error *check_folder(const char *option, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return error_from_errno("%s %s", option, path);
    return S_ISDIR(status.st_mode) ? nullptr : error_create("%s %s: not a directory", option, path);
}

static struct error *check_options(const struct symbol_options *options) {
    if (options->symfs)
        RETURN_IF_ERROR(check_folder("--symfs", options->symfs));
    vector_for_each (folder, &options->debug_dirs)
        RETURN_IF_ERROR(check_folder("--debug-dir", *folder));
    return nullptr;
}

struct error *binaries_create(const struct trace *trace, const struct symbol_options *options,
                              struct binaries **result) {
    RETURN_IF_ERROR(check_options(options));
    elf_version(EV_CURRENT);
    struct binaries *binaries = allocate_zeroed(1, sizeof *binaries);
    *binaries = (struct binaries){.trace = trace,
                                  .options = options,
                                  .origin = origin_of(trace),
                                  .facts = file_facts_create(trace),
                                  .by_key = interner_create(sizeof(struct binary *))};
    struct error *error = kernel_code_create(binaries, &binaries->kernel);
    if (!error && options->debuginfod)
        error = debuginfod_create(&binaries->debuginfod);
    if (error)
        binaries_destroy(binaries);
    else
        *result = binaries;
    return error;
}

void binaries_destroy(struct binaries *binaries) {
    if (!binaries)
        return;
    kernel_code_destroy(binaries->kernel);
    vector_for_each (binary, &binaries->all)
        binary_deinit(*binary);
    vector_deinit(&binaries->all);
    debuginfod_destroy(binaries->debuginfod);
    file_facts_destroy(binaries->facts);
    interner_destroy(binaries->by_key);
    buffer_deinit(&binaries->key);
    arena_deinit(&binaries->storage);
    free(binaries);
}

uint32_t binaries_count(const struct binaries *binaries) {
    return (uint32_t)binaries->all.count;
}

struct binary *binaries_append(struct binaries *binaries, enum binary_kind kind, const char *name,
                               const struct mapping_record *mapping) {
    struct binary *binary = arena_allocate(&binaries->storage, sizeof *binary);
    binary->owner = binaries;
    binary->number = binaries_count(binaries);
    binary->kind = kind;
    binary->mapping = *mapping;
    binary->mapping.path =
        arena_copy_string(&binaries->storage, mapping->path, strlen(mapping->path));
    binary->name = name ? name : basename(binary->mapping.path);
    vector_push(&binaries->all, binary);
    return binary;
}

// Where the binary that some numbers and a text stand for is kept. NULL is there at first.
#define SLOT(binaries, text, ...)                                                                  \
    slot_for(binaries, text, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))

enum {
    BY_IDENTITY,
    LATEST_AT_PATH,
    LATEST_WITH_PID
};

static struct binary **slot_for(struct binaries *binaries, const char *text,
                                const uint64_t *numbers, size_t size) {
    struct buffer *key = &binaries->key;
    key->size = 0;
    buffer_append(key, numbers, size);
    buffer_append_string(key, text);
    return interned_payload(binaries->by_key,
                            intern(binaries->by_key, key->bytes, key->size, nullptr));
}

static struct binary *jit_of_process(struct binaries *binaries, uint32_t pid,
                                     uint64_t process_start) {
    struct binary **latest = SLOT(binaries, "", LATEST_WITH_PID, pid);
    if (*latest && (*latest)->life.from >= process_start)
        return *latest;
    AUTO_FREE char *path = string_format("/tmp/perf-%u.map", pid);
    struct binary *binary =
        binaries_append(binaries, BINARY_JIT, arena_format(&binaries->storage, "[JIT] tid %u", pid),
                        &(struct mapping_record){.path = path});
    binary->pid = pid;
    binary->life = (struct time_span){process_start, UINT64_MAX};
    if (*latest)
        (*latest)->life.to = process_start;
    *latest = binary;
    return binary;
}

static bool holds_jit_code(struct binaries *binaries, const struct mapping_record *mapping) {
    if (!mapping->executable)
        return false;
    if (mapping_is_anonymous(mapping))
        return true;
    // A runtime that never has code both writable and executable maps a memory file twice.
    return mapping_is_memory_file(mapping) && !mapping->build_id.size &&
           !file_facts_by_inode(binaries->facts, mapping)->count;
}

static void add_extent(struct binary *binary, struct extent added) {
    struct extent hull = binary->extents.count ? binary->hull : added;
    uint64_t end = max_u64(hull.offset + hull.size, added.offset + added.size);
    binary->hull.offset = min_u64(hull.offset, added.offset);
    binary->hull.size = end - binary->hull.offset;
    vector_for_each (extent, &binary->extents)
        if (extent->offset == added.offset && extent->size == added.size)
            return;
    if (binary->extents.count < MAX_EXTENTS)
        vector_push(&binary->extents, added);
}

// Mappings that were read from /proc have no generation.
static bool are_other_files(const struct mapping_record *a, const struct mapping_record *b) {
    return a->inode != b->inode || (a->inode_generation && b->inode_generation &&
                                    a->inode_generation != b->inode_generation);
}

static void note_replacement(struct binaries *binaries, struct binary *binary) {
    const struct mapping_record *file = &binary->mapping;
    struct binary **latest =
        SLOT(binaries, file->path, LATEST_AT_PATH, file->device_major, file->device_minor);
    if (*latest && are_other_files(&(*latest)->mapping, file))
        (*latest)->replaced = true;
    *latest = binary;
}

static struct binary *file_of_mapping(struct binaries *binaries,
                                      const struct mapping_record *mapping) {
    bool is_vdso = strcmp(mapping->path, "[vdso]") == 0;
    bool is_32_bit_vdso = is_vdso && mapping->start <= UINT32_MAX;
    struct binary **slot = SLOT(binaries, mapping->path, BY_IDENTITY, is_32_bit_vdso,
                                pair_key(mapping->device_major, mapping->device_minor),
                                mapping->inode, mapping->inode_generation,
                                hash_bytes(mapping->build_id.bytes, mapping->build_id.size));
    if (!*slot) {
        *slot = binaries_append(binaries, is_vdso ? BINARY_VDSO : BINARY_FILE, nullptr, mapping);
        (*slot)->is_32_bit_vdso = is_32_bit_vdso;
        if (mapping->inode)
            note_replacement(binaries, *slot);
    }
    return *slot;
}

struct placement binaries_add_mapping(struct binaries *binaries, const struct sideband *record,
                                      uint64_t process_start) {
    const struct mapping_record *mapping = &record->mapping;
    if (holds_jit_code(binaries, mapping))
        return (struct placement){jit_of_process(binaries, record->pid, process_start), 0};
    struct binary *binary = file_of_mapping(binaries, mapping);
    if (mapping_is_jitdump(mapping))
        jit_of_process(binaries, record->pid, process_start)->jitdump_path = binary->mapping.path;
    // Old kernels give the vdso's address in place of its offset.
    uint64_t offset = binary->kind == BINARY_VDSO ? 0 : mapping->file_offset;
    if (mapping->executable)
        add_extent(binary, (struct extent){offset, mapping->size});
    return (struct placement){binary, mapping->start - offset};
}
