#include "analyzer/symbols/search_paths.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

void add_mapped_paths(const struct symbol_options *options, const char *path,
                      string_vector *paths) {
    if (*path != '/')
        return;
    if (options->symfs)
        vector_push(paths, string_format("%s%s", options->symfs, path));
    vector_push(paths, string_copy(path));
}

// `path` begins with a slash.
static void add_in_debug_dirs(const struct symbol_options *options, const char *path,
                              string_vector *paths) {
    vector_for_each (folder, &options->debug_dirs)
        vector_push(paths, string_format("%s%s", *folder, path));
    AUTO_FREE char *in_system = string_format(SYSTEM_DEBUG_DIR "%s", path);
    add_mapped_paths(options, in_system, paths);
}

char *perf_cache_path(const char *build_id, const char *name) {
    const char *cache = getenv("PERF_BUILDID_DIR");
    if (cache && !*cache)
        cache = nullptr;
    const char *home = getenv("HOME");
    if (!cache && !home)
        return nullptr;
    return string_format("%s%s/.build-id/%.2s/%s%s%s", cache ? cache : home, cache ? "" : "/.debug",
                         build_id, build_id + 2, *name ? "/" : "", name);
}

void add_build_id_paths(const struct symbol_options *options, const char *build_id,
                        string_vector *paths) {
    AUTO_FREE char *program = string_format("/.build-id/%.2s/%s", build_id, build_id + 2);
    AUTO_FREE char *debug = string_format("%s.debug", program);
    add_in_debug_dirs(options, debug, paths);
    add_in_debug_dirs(options, program, paths);
    // Before version 4.8, an entry of the cache was the file itself.
    static const char *const cached[] = {"elf", "debug", "vdso", ""};
    for (size_t i = 0; i < ARRAY_SIZE(cached); i++) {
        char *path = perf_cache_path(build_id, cached[i]);
        if (path)
            vector_push(paths, path);
    }
}

void add_debug_paths(const struct symbol_options *options, const char *path, const char *name,
                     string_vector *paths) {
    vector_for_each (folder, &options->debug_dirs)
        vector_push(paths, string_format("%s/%s", *folder, name));
    if (options->symfs)
        vector_push(paths, string_format("%s/%s", options->symfs, name));
    if (*path != '/')
        return;
    int folder_length = (int)(basename(path) - path);
    AUTO_FREE char *beside = string_format("%.*s%s", folder_length, path, name);
    AUTO_FREE char *below = string_format("%.*s.debug/%s", folder_length, path, name);
    add_mapped_paths(options, beside, paths);
    add_mapped_paths(options, below, paths);
    add_in_debug_dirs(options, beside, paths);
}

void add_vmlinux_paths(const struct symbol_options *options, const char *release,
                       string_vector *paths) {
    static const char *const places[][2] = {
        {"/boot/vmlinux-", ""}, {"/lib/modules/", "/vmlinux"}, {"/lib/modules/", "/build/vmlinux"}};
    for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
        AUTO_FREE char *path = string_format("%s%s%s", places[i][0], release, places[i][1]);
        add_in_debug_dirs(options, path, paths);
        add_mapped_paths(options, path, paths);
    }
    add_debug_paths(options, "", "vmlinux", paths);
}
