#include "analyzer/output/folded_text.h"

#include "analyzer/output/output_parts.h"
#include "src/slices.h"

#define FRAMES_PER_PART 8192

// Sorted lines mostly begin as the one before did, so only the rest is put together anew.
static void write_lines(struct output *output, const struct folded *folded,
                        const struct folded_group *group, struct index_range range) {
    CLEANUP(buffer_deinit) struct buffer stack = {};
    AUTO_VECTOR VECTOR(size_t)
        starts = {}; // Where each frame begins in `stack`, and where it ends.
    buffer_append_string(&stack, group->prefix);
    vector_push(&starts, stack.size);
    for (size_t index = range.first; index < range.end; index++) {
        const struct chain *line = &group->lines.items[index];
        size_t kept = 0;
        while (kept < line->length && kept + 1 < starts.count &&
               chain_frame(line, kept) == chain_frame(line - 1, kept))
            kept++;
        starts.count = kept + 1;
        stack.size = starts.items[kept];
        for (size_t i = kept; i < line->length; i++) {
            struct span text = folded->texts[chain_frame(line, i)];
            buffer_append(&stack, text.bytes, text.size);
            vector_push(&starts, stack.size);
        }
        buffer_append(&output->text, buffer_string(&stack), stack.size - 1);
        buffer_append_char(&output->text, ' ');
        if (group->baselines.count) {
            buffer_append_decimal(&output->text, group->baselines.items[index]);
            buffer_append_char(&output->text, ' ');
        }
        buffer_append_decimal(&output->text, line->amount.weight);
        output_end_line(output);
    }
}

struct line_place {
    size_t group;
    size_t line;
};

struct folded_parts {
    const struct folded *folded;
    VECTOR(struct line_place) bounds; // Where each part begins, and where the last one ends.
};

static void write_part(const void *argument, size_t part, struct output *output) {
    const struct folded_parts *parts = argument;
    struct line_place first = parts->bounds.items[part], end = parts->bounds.items[part + 1];
    for (size_t i = first.group; i <= end.group && i < parts->folded->groups.count; i++) {
        const struct folded_group *group = &parts->folded->groups.items[i];
        write_lines(output, parts->folded, group,
                    (struct index_range){i == first.group ? first.line : 0,
                                         i == end.group ? end.line : group->lines.count});
    }
}

void write_folded(struct output *output, const struct folded *folded) {
    struct folded_parts parts = {folded};
    size_t frames = FRAMES_PER_PART;
    for (size_t group = 0; group < folded->groups.count; group++) {
        const chain_vector *lines = &folded->groups.items[group].lines;
        for (size_t line = 0; line < lines->count; frames += 1 + lines->items[line++].length) {
            if (frames < FRAMES_PER_PART)
                continue;
            vector_push(&parts.bounds, (struct line_place){group, line});
            frames = 0;
        }
    }
    vector_push(&parts.bounds, (struct line_place){folded->groups.count});
    output_write_parts(output, parts.bounds.count - 1, write_part, &parts);
    vector_deinit(&parts.bounds);
}
