#include "analyzer/output/script_text.h"

#include "src/escape.h"

#define COMM_WIDTH 16
#define ADDRESS_WIDTH 16
#define LONGEST_NUMBER 24

struct line {
    size_t size;
    char text[];
};

// Followed by its heading, padded to 8 bytes, and then a word for each frame: the address of its
// line, or 0 and a run-time address for a frame in no binary.
struct item {
    uint32_t heading_size;
    uint32_t word_count;
    uint64_t has_chain;
};

void script_writer_deinit(struct script_writer *writer) {
    vector_deinit(&writer->lines);
    arena_deinit(&writer->storage);
    buffer_deinit(&writer->text);
}

// printf would take most of the time here.
static inline __attribute__((always_inline)) void
append_padded(struct buffer *out, uint64_t number, unsigned base, size_t width, char padding) {
    char digits[LONGEST_NUMBER];
    memset(digits, padding, sizeof digits);
    size_t first = sizeof digits;
    do {
        digits[--first] = "0123456789abcdef"[number % base];
        number /= base;
    } while (number);
    first = min_u64(first, sizeof digits - width);
    buffer_append(out, digits + first, sizeof digits - first);
}

static void append_right_aligned(struct buffer *out, const char *name, size_t width) {
    buffer_repeat(out, ' ', width - min_u64(width, strlen(name)));
    escape_for_terminal(out, name);
}

static void append_heading(struct script_writer *writer, const struct whole_sample *sample) {
    const struct record_origin *origin = &sample->sample->origin;
    struct buffer *out = &writer->text;
    const char *comm = catalog_name(writer->catalog, sample->context->comm);
    // Those who read this text would take the line for a frame, or for a comment.
    if (*comm == ' ' || *comm == '#')
        buffer_format(out, "\\x%02x", *comm++);
    append_right_aligned(out, comm, sample->has_chain ? 0 : COMM_WIDTH);
    buffer_append_char(out, ' ');
    if (writer->shows_pids)
        buffer_format(out, "%5d/%-5d", (int)origin->pid, (int)origin->tid);
    else if (origin->tid == NO_ID)
        buffer_append_string(out, "   -1");
    else
        append_padded(out, origin->tid, 10, 5, ' ');
    if (origin->cpu != NO_ID) {
        buffer_append_string(out, " [");
        append_padded(out, origin->cpu, 10, 3, '0');
        buffer_append_char(out, ']');
    }
    buffer_append_char(out, ' ');
    append_padded(out, origin->time / NS_PER_SECOND, 10, 5, ' ');
    buffer_append_char(out, '.');
    uint64_t ns = origin->time % NS_PER_SECOND;
    append_padded(out, writer->shows_ns ? ns : ns / NS_PER_US, 10, writer->shows_ns ? 9 : 6, '0');
    buffer_append_string(out, ": ");
    append_padded(out, sample->weight, 10, 10, ' ');
    buffer_append_char(out, ' ');
    append_right_aligned(out, catalog_name(writer->catalog, sample->context->event),
                         (size_t)writer->event_width);
    buffer_append_string(out, sample->has_chain ? ": \n" : ":  ");
}

// What follows the address. `offset` is the frame's own, or one more for a return address.
static void append_place(struct script_writer *writer, const struct frame *frame, uint64_t offset,
                         uint64_t jit_time, struct buffer *out) {
    buffer_append_char(out, ' ');
    escape_for_terminal(out, catalog_name(writer->catalog, frame->symbol));
    struct function function = {.offset = frame->offset};
    if (frame->binary && !binary_find_function(frame->binary, frame->offset, jit_time, &function))
        function.offset = frame->offset;
    if (frame->binary) {
        buffer_append_string(out, "+0x");
        append_padded(out, offset - function.offset, 16, 0, ' ');
    }
    buffer_append_string(out, " (");
    if (frame->flags & FRAME_INLINED)
        buffer_append_string(out, "inlined");
    else
        escape_for_terminal(out, frame->binary ? binary_path(frame->binary) : "[unknown]");
    buffer_append_string(out, ")\n");
}

static uint64_t line_of(struct script_writer *writer, const struct whole_sample *sample,
                        size_t index) {
    frame_id id = sample->stack.frames[index];
    // Mappings are page-aligned, so this bit is enough to tell a return address from an exact one.
    uint32_t lowest_bit = sample->addresses[index] & 1;
    size_t place = 2 * (size_t)id + lowest_bit;
    vector_cover(&writer->lines, place);
    if (writer->lines.items[place])
        return writer->lines.items[place];
    const struct frame *frame = catalog_frame(writer->catalog, id);
    uint64_t offset = frame->offset + ((frame->offset ^ lowest_bit) & 1);
    struct buffer *text = &writer->text;
    text->size = 0;
    buffer_append_char(text, '\t');
    append_padded(text, offset, 16, ADDRESS_WIDTH, ' ');
    append_place(writer, frame, offset, sample->jit_time, text);
    struct line *line = arena_allocate(&writer->storage, sizeof *line + text->size);
    line->size = text->size;
    memcpy(line->text, text->bytes, text->size);
    return writer->lines.items[place] = (uintptr_t)line;
}

static bool is_in_no_binary(frame_id frame) {
    return frame == FRAME_UNKNOWN || frame == FRAME_UNKNOWN_KERNEL;
}

void script_add_item(struct script_writer *writer, const struct whole_sample *sample,
                     struct batch *batch) {
    struct buffer *text = &writer->text;
    text->size = 0;
    append_heading(writer, sample);
    size_t depth = sample->has_chain ? sample->stack.depth : 0;
    if (!sample->has_chain) {
        frame_id real = sample->stack.frames[sample->stack.depth - 1];
        const struct frame *frame = catalog_frame(writer->catalog, real);
        append_padded(text, sample->sample->ip, 16, ADDRESS_WIDTH, ' ');
        append_place(writer, frame, frame->offset, sample->jit_time, text);
    }
    size_t word_count = depth;
    for (size_t i = 0; i < depth; i++)
        word_count += is_in_no_binary(sample->stack.frames[i]);
    size_t heading_words = (text->size + 7) / 8;
    struct item *item = batch_add(batch, sample->sample->origin.time,
                                  sizeof *item + 8 * (heading_words + word_count));
    *item = (struct item){(uint32_t)text->size, (uint32_t)word_count, sample->has_chain};
    memcpy(item + 1, text->bytes, text->size);
    uint64_t *word = (uint64_t *)(item + 1) + heading_words;
    for (size_t i = 0; i < depth; i++) {
        bool unmapped = is_in_no_binary(sample->stack.frames[i]);
        *word++ = unmapped ? 0 : line_of(writer, sample, i);
        if (unmapped)
            *word++ = sample->addresses[i];
    }
}

void script_write_item(struct output *output, const void *bytes) {
    const struct item *item = bytes;
    struct buffer *out = &output->text;
    buffer_append(out, item + 1, item->heading_size);
    const uint64_t *words = (const uint64_t *)(item + 1) + (item->heading_size + 7) / 8;
    for (size_t i = 0; i < item->word_count; i++) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        const struct line *line = (const struct line *)(uintptr_t)words[i];
        if (line) {
            buffer_append(out, line->text, line->size);
            continue;
        }
        buffer_append_char(out, '\t');
        append_padded(out, words[++i], 16, ADDRESS_WIDTH, ' ');
        buffer_append_string(out, " [unknown] ([unknown])\n");
    }
    if (item->has_chain)
        buffer_append_char(out, '\n');
    output_spill(output);
}
