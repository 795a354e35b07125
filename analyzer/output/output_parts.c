#include "analyzer/output/output_parts.h"

#include "src/workers.h"

#define WAITING_PARTS_PER_WORKER 2

struct parted_output {
    struct output *whole;
    part_writer *write;
    const void *argument;
    size_t window;
    struct buffer *texts; // By slot.
};

static struct error *make_part(void *argument, size_t part, unsigned) {
    const struct parted_output *parted = argument;
    struct buffer *text = &parted->texts[part % parted->window];
    struct output held = {*text, .colour = parted->whole->colour, .width = parted->whole->width,
                          .is_held = true};
    parted->write(parted->argument, part, &held);
    *text = held.text;
    return nullptr;
}

static struct error *pass_part_on(void *argument, size_t part, unsigned) {
    const struct parted_output *parted = argument;
    output_flush(parted->whole);
    buffer_swap(&parted->whole->text, &parted->texts[part % parted->window]);
    return output_check(parted->whole);
}

void output_write_parts(struct output *output, size_t parts, part_writer *write,
                        const void *argument) {
    size_t window = (size_t)WAITING_PARTS_PER_WORKER * output->workers;
    AUTO_FREE struct buffer *texts = allocate_zeroed(window, sizeof *texts);
    // The output keeps a failure, and tells of it when it is closed.
    error_destroy(workers_run_pipeline(
        &(struct workers){output->workers}, nullptr, parts, window, make_part, pass_part_on,
        &(struct parted_output){output, write, argument, window, texts}));
    for (size_t i = 0; i < window; i++)
        buffer_deinit(&texts[i]);
}
