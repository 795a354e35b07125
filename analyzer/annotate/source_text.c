#include "analyzer/annotate/source_text.h"

#include <ctype.h>

#include "analyzer/symbols/local_file.h"
#include "analyzer/symbols/origin.h"
#include "src/file.h"

#define MAX_SOURCE_SIZE (64 * MIB)
#define MAX_LINE_LENGTH 200

void source_files_deinit(struct source_files *files) {
    for (uint32_t id = 0; files->by_path && id < interner_count(files->by_path); id++) {
        struct source_file *file = interned_payload(files->by_path, id);
        free(file->contents);
        vector_deinit(&file->line_starts);
    }
    interner_destroy(files->by_path);
}

static void index_lines(struct source_file *file) {
    for (const char *line = file->contents, *end = line + file->size; line < end;) {
        vector_push(&file->line_starts, (uint32_t)(line - file->contents));
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        line = newline ? newline + 1 : end;
    }
}

// `folder` is NULL for a path that stands alone.
static bool try_path(const char *folder, const char *path, struct source_file *file) {
    AUTO_FREE char *joined = folder ? string_format("%s/%s", folder, path) : string_copy(path);
    struct stat status;
    AUTO_CLOSE int fd = open_ordinary_file(joined, &status);
    if (fd < 0 || (uint64_t)status.st_size > MAX_SOURCE_SIZE)
        return false;
    size_t size = (size_t)status.st_size;
    char *contents = allocate_zeroed(size + 1, 1);
    if (!read_fully_at(fd, contents, size, 0)) {
        free(contents);
        return false;
    }
    *file = (struct source_file){contents, size, .modified = modification_time(&status)};
    index_lines(file);
    return true;
}

static void find_file(const struct source_folders *folders, const char *path,
                      struct source_file *file) {
    for (const char *end = path; end; end = strchr(end + 1, '/'))
        vector_for_each (tree, folders->trees)
            if (try_path(*tree, end, file))
                return;
    if (!folders->symfs || !try_path(folders->symfs, path, file))
        try_path(nullptr, path, file);
}

const struct source_file *source_files_get(struct source_files *files, const char *path) {
    if (!files->by_path)
        files->by_path = interner_create(sizeof(struct source_file));
    bool is_new;
    struct source_file *file =
        interned_payload(files->by_path, intern(files->by_path, path, strlen(path), &is_new));
    if (is_new && *path)
        find_file(&files->folders, path, file);
    return file;
}

const char *source_file_line(const struct source_file *file, uint32_t line, struct arena *storage) {
    if (!line || line > file->line_starts.count)
        return nullptr;
    const char *start = file->contents + file->line_starts.items[line - 1];
    start += strspn(start, " \t");
    const char *end = strchrnul(start, '\n');
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    size_t length = min_u64((size_t)(end - start), MAX_LINE_LENGTH);
    while (length && (start[length] & 0xc0) == 0x80) // Inside a UTF-8 character.
        length--;
    char *text =
        arena_format(storage, "%.*s%s", (int)length, start, start + length < end ? ".." : "");
    for (char *tab = text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    return text;
}
