#include "analyzer/symbols/file_search.h"

#include <errno.h>

#include "analyzer/symbols/debuginfod.h"
#include "analyzer/symbols/kernel_code.h"
#include "analyzer/symbols/layout.h"
#include "analyzer/symbols/search_paths.h"
#include "formats/running_kernel.h"
#include "src/file.h"
#include "src/parse.h"

#define DELETED_SUFFIX " (deleted)"
// Of the copies that a trace holds of one file, or the ids that it lists for one path.
#define MAX_ALTERNATIVES 16

// The places to look are tried in order, and each only once.
struct file_search {
    const struct binary *binary;
    char *path;
    char build_id[BUILD_ID_TEXT_SIZE];
    const char *failure;

    pthread_mutex_t lock;
    VECTOR(struct elf_source *) found;
    u64_vector blobs;
    size_t next_blob;
    string_vector paths;
    size_t next_path;
    size_t mapped_path_count; // The first paths are those that were mapped.
    bool followed_link;
    uint32_t link_checksum;
    bool downloaded;
};

static bool has_build_id(const struct elf_source *source, const char *wanted) {
    char id[BUILD_ID_TEXT_SIZE];
    build_id_to_text(&source->image.build_id, id);
    return build_ids_match(id, wanted);
}

// For a file of which the trace gives no build id. Overlay file systems change the device and the
// high bits of the inode.
static bool is_mapped_file(const struct binary *binary, const struct elf_source *source) {
    const struct mapping_record *mapping = &binary->mapping;
    const struct origin *origin = &binary->owner->origin;
    bool generations_known = mapping->inode_generation && source->inode_generation;
    if (mapping->inode && (uint32_t)mapping->inode != (uint32_t)source->status.st_ino)
        return false;
    if (generations_known ? (uint32_t)mapping->inode_generation != source->inode_generation
                          : !origin->is_this_host)
        return false;
    return modification_time(&source->status) <= origin->ended;
}

// The copy in a trace has neither code nor debug information, so the file itself may follow it.
static bool is_still_wanted(const struct file_search *search, const struct elf_source *source) {
    if (!search->found.count)
        return true;
    const struct elf_source *last = *vector_last(&search->found);
    return !last->path && !search->binary->replaced &&
           have_same_layout(&last->image, &source->image);
}

static bool is_right_file(const struct file_search *search, const struct elf_source *source,
                          size_t path_index) {
    const struct binary *binary = search->binary;
    if (*search->build_id)
        return has_build_id(source, search->build_id);
    if (path_index >= search->mapped_path_count)
        return search->link_checksum && elf_source_checksum(source) == search->link_checksum;
    bool vouched_for = binary->owner->options->symfs && path_index == 0;
    if (binary->kind == BINARY_MODULE)
        return vouched_for;
    return is_still_wanted(search, source) && explains_mappings(&source->image, binary) &&
           (vouched_for || is_mapped_file(binary, source));
}

static void keep(struct file_search *search, struct elf_source *source) {
    if (!source)
        return;
    if (search->binary->kind == BINARY_VDSO &&
        source->image.is_64_bit == search->binary->is_32_bit_vdso)
        elf_source_destroy(source);
    else
        vector_push(&search->found, source);
}

static void try_blob(struct file_search *search, uint64_t blob) {
    struct buffer contents = {};
    if (!trace_read_blob(search->binary->owner->trace, blob, &contents))
        contents.size = 0;
    keep(search, elf_source_adopt(&contents));
}

static void try_path(struct file_search *search, size_t index) {
    struct elf_source *source = elf_source_open(search->paths.items[index]);
    const char *failure = !source && errno == EACCES ? "its file cannot be read" : nullptr;
    if (source && is_right_file(search, source, index)) {
        keep(search, source);
    } else if (source) {
        failure = *search->build_id ? "the file here has another build id"
                                    : "the file here may not be the one that ran";
        elf_source_destroy(source);
    }
    if (failure && index < search->mapped_path_count)
        search->failure = failure;
}

static void follow_debug_link(struct file_search *search) {
    search->followed_link = true;
    const char *name = elf_source_debug_link(search->found.items[0], &search->link_checksum);
    if (*name)
        add_debug_paths(search->binary->owner->options, search->path, name, &search->paths);
}

// False when there is no place left.
static bool try_next_place(struct file_search *search) {
    if (search->next_blob < search->blobs.count)
        try_blob(search, search->blobs.items[search->next_blob++]);
    else if (search->next_path < search->paths.count)
        try_path(search, search->next_path++);
    else if (search->found.count && !search->followed_link)
        follow_debug_link(search);
    else
        return false;
    return true;
}

const struct elf_source *file_search_find(struct file_search *search, source_test *test) {
    const struct elf_source *passed = nullptr;
    pthread_mutex_lock(&search->lock);
    for (size_t tested = 0; !passed && (tested < search->found.count || try_next_place(search));)
        if (tested < search->found.count && test(search->found.items[tested++]))
            passed = search->found.items[tested - 1];
    pthread_mutex_unlock(&search->lock);
    return passed;
}

const struct elf_source *file_search_download(struct file_search *search, source_test *test) {
    struct debuginfod *servers = search->binary->owner->debuginfod;
    pthread_mutex_lock(&search->lock);
    if (servers && *search->build_id && !search->downloaded) {
        search->downloaded = true;
        char *path = debuginfod_fetch(servers, search->build_id, search->binary->name);
        if (path)
            vector_push(&search->paths, path);
    }
    pthread_mutex_unlock(&search->lock);
    return file_search_find(search, test);
}

static void add_blobs(struct file_search *search, const fact_list *facts) {
    vector_for_each (fact, facts) {
        bool is_new = (*fact)->file.blob && search->blobs.count < MAX_ALTERNATIVES;
        vector_for_each (blob, &search->blobs)
            is_new &= *blob != (*fact)->file.blob;
        if (is_new)
            vector_push(&search->blobs, (*fact)->file.blob);
    }
}

static void add_places_of_build_id(struct file_search *search) {
    const struct binaries *binaries = search->binary->owner;
    add_blobs(search, file_facts_by_build_id(binaries->facts, search->build_id));
    add_build_id_paths(binaries->options, search->build_id, &search->paths);
    AUTO_FREE char *debug_name = string_format("%s.debug", basename(search->path));
    add_debug_paths(binaries->options, search->path, debug_name, &search->paths);
    add_debug_paths(binaries->options, "", basename(search->path), &search->paths);
    if (search->binary->kind == BINARY_KERNEL)
        add_vmlinux_paths(binaries->options, trace_property(binaries->trace, "kernel"),
                          &search->paths);
}

static void try_running_vdso(struct file_search *search) {
    struct span running = running_vdso();
    struct buffer copy = {};
    buffer_append(&copy, running.bytes, running.size);
    struct elf_source *source = elf_source_adopt(&copy);
    if (source && (*search->build_id ? has_build_id(source, search->build_id)
                                     : origin_is_this_boot(&search->binary->owner->origin)))
        keep(search, source);
    else
        elf_source_destroy(source);
}

// `stored` may be NULL.
static struct file_search *search_for(const struct binary *binary, const char *build_id,
                                      const fact_list *stored) {
    struct file_search *search = allocate_zeroed(1, sizeof *search);
    search->binary = binary;
    search->failure = "its file was not found";
    search->path = string_copy(binary->mapping.path);
    if (has_suffix(search->path, DELETED_SUFFIX))
        search->path[strlen(search->path) - strlen(DELETED_SUFFIX)] = 0;
    memcpy(search->build_id, build_id, strlen(build_id) + 1);
    if (stored)
        add_blobs(search, stored);
    add_mapped_paths(binary->owner->options, search->path, &search->paths);
    search->mapped_path_count = search->paths.count;
    if (!*search->build_id) {
        while (!search->found.count && try_next_place(search)) {
        }
        if (search->found.count)
            build_id_to_text(&search->found.items[0]->image.build_id, search->build_id);
    }
    if (*search->build_id)
        add_places_of_build_id(search);
    if (binary->kind == BINARY_VDSO && !search->blobs.count)
        try_running_vdso(search);
    return search;
}

static bool lists_one_build_id(const fact_list *facts) {
    for (size_t i = 1; i < min_u64(facts->count, MAX_ALTERNATIVES); i++)
        if (strcmp(facts->items[i]->file.build_id, facts->items[0]->file.build_id) != 0)
            return false;
    return true;
}

// perf lists the build ids of what it finds at each path once the recording is over. So a file
// that was replaced is not listed, and containers can put several ids under one path.
static struct file_search *search_by_path(const struct binary *binary) {
    const fact_list *listed = file_facts_by_path(binary->owner->facts, binary->mapping.path);
    // A trace may hold a vdso of each word size.
    if (binary->kind == BINARY_VDSO && listed->count && listed->items[0]->file.blob)
        return search_for(binary, "", listed);
    if (!listed->count || (binary->replaced && lists_one_build_id(listed)))
        return search_for(binary, "", nullptr);
    if (lists_one_build_id(listed))
        return search_for(binary, fact_build_id(listed->items[0]), listed);
    struct file_search *only = nullptr;
    bool ambiguous = false;
    for (size_t i = 0; i < min_u64(listed->count, MAX_ALTERNATIVES); i++) {
        struct file_search *search = search_for(binary, fact_build_id(listed->items[i]), nullptr);
        const struct elf_source *source = file_search_find(search, has_original_layout);
        bool fits = source && explains_mappings(&source->image, binary);
        ambiguous |= fits && only && strcmp(only->build_id, search->build_id) != 0;
        if (fits && !only)
            only = search;
        else
            file_search_destroy(search);
    }
    if (only && !ambiguous)
        return only;
    file_search_destroy(only);
    return search_for(binary, "", nullptr);
}

struct file_search *file_search_create(const struct binary *binary) {
    if (binary->kind == BINARY_KERNEL)
        return search_for(binary, kernel_build_id(binary->owner->kernel), nullptr);
    if (binary->mapping.build_id.size) {
        char build_id[BUILD_ID_TEXT_SIZE];
        build_id_to_text(&binary->mapping.build_id, build_id);
        return search_for(binary, build_id, nullptr);
    }
    const fact_list *stored = file_facts_by_inode(binary->owner->facts, &binary->mapping);
    if (binary->mapping.inode && stored->count)
        return search_for(binary, fact_build_id(stored->items[0]), stored);
    return search_by_path(binary);
}

void file_search_destroy(struct file_search *search) {
    if (!search)
        return;
    vector_for_each (source, &search->found)
        elf_source_destroy(*source);
    vector_deinit(&search->found);
    vector_deinit(&search->blobs);
    string_vector_deinit(&search->paths);
    free(search->path);
    free(search);
}

const char *file_search_build_id(const struct file_search *search) {
    return search->build_id;
}

const char *file_search_failure(const struct file_search *search) {
    return search->failure;
}
