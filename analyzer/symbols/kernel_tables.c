#include "analyzer/symbols/kernel_tables.h"

#include <fcntl.h>

#include "analyzer/symbols/search_paths.h"
#include "formats/running_kernel.h"
#include "src/file.h"

#define LARGEST_KALLSYMS (1024 * MIB)

struct table {
    struct once loaded;
    struct kallsyms kallsyms;
};

struct kernel_tables {
    const struct binaries *binaries;
    struct table tables[TABLE_COUNT];
    bool prefetching;
    atomic_bool prefetched;
    pthread_t prefetcher;
    char *prefetched_build_id;
};

static struct error *read_option(const char *path, struct table *table) {
    // The user chose this path, and it may be a pipe.
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || !read_to_end(fd, LARGEST_KALLSYMS, &table->kallsyms.text))
        return error_from_errno("--kallsyms %s", path);
    kallsyms_parse(&table->kallsyms);
    table->loaded.done = true;
    if (!table->kallsyms.symbols.count)
        return error_create("--kallsyms %s: it lists no addresses; copy /proc/kallsyms as root",
                            path);
    return nullptr;
}

struct error *kernel_tables_create(const struct binaries *binaries, struct kernel_tables **result) {
    struct kernel_tables *tables = allocate_zeroed(1, sizeof *tables);
    tables->binaries = binaries;
    const char *path = binaries->options->kallsyms;
    struct error *error = path ? read_option(path, &tables->tables[TABLE_GIVEN]) : nullptr;
    if (error)
        kernel_tables_destroy(tables);
    else
        *result = tables;
    return error;
}

void kernel_tables_destroy(struct kernel_tables *tables) {
    running_kallsyms_abandon(tables->binaries->trace->running_kallsyms);
    if (tables->prefetching)
        pthread_join(tables->prefetcher, nullptr);
    for (size_t i = 0; i < TABLE_COUNT; i++)
        kallsyms_deinit(&tables->tables[i].kallsyms);
    free(tables->prefetched_build_id);
    free(tables);
}

static bool is_running_kernel(const struct kernel_tables *tables, const char *build_id) {
    char running[BUILD_ID_TEXT_SIZE];
    struct build_id id = running_kernel_build_id();
    build_id_to_text(&id, running);
    return *build_id && *running ? build_ids_match(build_id, running)
                                 : origin_is_this_boot(&tables->binaries->origin);
}

static bool read_table(const struct kernel_tables *tables, enum kernel_table which,
                       const char *build_id, struct buffer *text) {
    if (which == TABLE_GIVEN) {
        const fact_list *facts = file_facts_by_role(tables->binaries->facts, FILE_KALLSYMS, 0);
        return facts->count &&
               trace_read_blob(tables->binaries->trace, (*vector_last(facts))->file.blob, text);
    }
    if (which == TABLE_RUNNING) {
        if (is_running_kernel(tables, build_id))
            *text = running_kallsyms_take(tables->binaries->trace->running_kallsyms);
        return text->size;
    }
    AUTO_FREE char *path = perf_cache_path(build_id, "kallsyms");
    return path && read_file_at(AT_FDCWD, path, LARGEST_KALLSYMS, text);
}

const struct kallsyms *kernel_tables_get(struct kernel_tables *tables, enum kernel_table which,
                                         const char *build_id) {
    if (which == TABLE_CACHED && !*build_id)
        return nullptr;
    struct table *table = &tables->tables[which];
    if (once_begin(&table->loaded)) {
        if (read_table(tables, which, build_id, &table->kallsyms.text))
            kallsyms_parse(&table->kallsyms);
        once_end(&table->loaded);
    }
    return table->kallsyms.symbols.count ? &table->kallsyms : nullptr;
}

static void *prefetch(void *argument) {
    struct kernel_tables *tables = argument;
    for (enum kernel_table which = 0; which < TABLE_COUNT; which++)
        if (kernel_tables_get(tables, which, tables->prefetched_build_id))
            break;
    tables->prefetched = true;
    return nullptr;
}

void kernel_tables_prefetch(struct kernel_tables *tables, const char *build_id) {
    if (tables->prefetched_build_id)
        return;
    tables->prefetched_build_id = string_copy(build_id);
    tables->prefetching = pthread_create(&tables->prefetcher, nullptr, prefetch, tables) == 0;
}

bool kernel_tables_are_loading(const struct kernel_tables *tables) {
    return tables->prefetching && !tables->prefetched;
}
