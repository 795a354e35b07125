#include "analyzer/annotate/lines.h"

#include <inttypes.h>

struct line_finder {
    const struct listing_work *work;
    struct source_files *files;
    struct interner *places; // By what tells them apart. The payloads point to them.
    struct interner *lines;  // By path and line. Each has that index in the listing's lines.
    struct buffer key;
};

static const char *format_srcline(struct arena *storage, const struct source_frame *frame) {
    return frame->file ? arena_format(storage, "%s:%" PRIu32, basename(frame->file), frame->line)
                       : nullptr;
}

static struct source_place *make_place(const struct line_finder *finder,
                                       const struct source_frame *frames, size_t count) {
    struct arena *storage = finder->work->storage;
    const struct source_file *file = source_files_get(finder->files, frames[0].file);
    struct source_place place = {format_srcline(storage, frames), frames[0].file,
                                 source_file_line(file, frames[0].line, storage)};
    if (count > 1) {
        place.inlined = frames[0].function ? frames[0].function : "[unknown]";
        place.call_site = format_srcline(storage, &frames[count - 1]);
    }
    return arena_copy(storage, &place, sizeof place);
}

static uint32_t intern_key(struct line_finder *finder, struct interner *interner) {
    return intern(interner, finder->key.bytes, finder->key.size, nullptr);
}

static void add_to_key(struct line_finder *finder, const char *text, uint32_t line) {
    buffer_append(&finder->key, &line, sizeof line);
    buffer_append(&finder->key, text ? text : "", text ? strlen(text) + 1 : 1);
}

static void place_row(struct line_finder *finder, const struct source_frame *frames, size_t count,
                      struct listing_row *row) {
    finder->key.size = 0;
    add_to_key(finder, frames[0].file, frames[0].line);
    uint32_t line_index = intern_key(finder, finder->lines);
    add_to_key(finder, frames[0].function, frames[count - 1].line);
    const struct source_place **place =
        interned_payload(finder->places, intern_key(finder, finder->places));
    if (!*place)
        *place = make_place(finder, frames, count);
    row->place = *place;

    vector_cover(&finder->work->listing->lines, line_index);
    struct hot_line *line = &finder->work->listing->lines.items[line_index];
    if (!line->weight)
        line->place = *place;
    line->weight += row->amount.weight;
}

static int compare_lines(const void *left, const void *right) {
    const struct hot_line *a = left, *b = right;
    int order = compare_u64(b->weight, a->weight);
    if (!order)
        order = strcmp(a->place->path, b->place->path);
    return order ? order : strverscmp(a->place->srcline, b->place->srcline);
}

// Of the file with the hottest line.
static void remark_on_source(const struct line_finder *finder) {
    const struct listing_work *work = finder->work;
    if (!work->listing->lines.count)
        return;
    const char *path = work->listing->lines.items[0].place->path;
    const struct source_file *file = source_files_get(finder->files, path);
    const char *remark = nullptr;
    if (!file->contents)
        remark = "%s was not found; --source-dir names the folder that has it";
    else if (work->built && file->modified > work->built)
        remark = "%s is newer than the binary, so its lines may have moved";
    if (remark)
        vector_push(&work->listing->remarks, arena_format(work->storage, remark, path));
}

void listing_add_lines(const struct listing_work *work, struct source_index *sources,
                       struct source_files *files) {
    const struct function_use *use = work->use;
    if (!use->binary)
        return;
    struct line_finder finder = {work, files, interner_create(sizeof(struct source_place *)),
                                 interner_create(0)};
    vector_for_each (row, &work->listing->rows) {
        if (row->is_folded && !row->amount.weight)
            continue;
        uint64_t offset = use->function.offset + (row->address - work->listing->address);
        const struct source_frame *frames;
        size_t count = source_find(sources, use->binary, offset, &frames);
        if (count && frames[0].file)
            place_row(&finder, frames, count, row);
    }
    vector_sort(&work->listing->lines, compare_lines);
    remark_on_source(&finder);
    interner_destroy(finder.places);
    interner_destroy(finder.lines);
    buffer_deinit(&finder.key);
}
