#include "analyzer/output/folded_text.h"

// Sorted lines mostly begin as the one before did, so only the rest is put together anew.
static void write_group(struct output *output, const struct folded *folded,
                        const struct folded_group *group) {
    CLEANUP(buffer_deinit) struct buffer stack = {};
    AUTO_VECTOR VECTOR(size_t)
        starts = {}; // Where each frame begins in `stack`, and where it ends.
    buffer_append_string(&stack, group->prefix);
    vector_push(&starts, stack.size);
    vector_for_each (line, &group->lines) {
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
            buffer_append_decimal(&output->text, group->baselines.items[line - group->lines.items]);
            buffer_append_char(&output->text, ' ');
        }
        buffer_append_decimal(&output->text, line->amount.weight);
        output_end_line(output);
    }
}

void write_folded(struct output *output, const struct folded *folded) {
    vector_for_each (group, &folded->groups)
        write_group(output, folded, group);
}
