// The waits view: the longest single waits, with who ended each.
#include "analyzer/output/waits_rows.h"
#include "analyzer/views/views.h"

// A program writes its log a little after the wait that it tells of, or a little before.
#define LOG_MARGIN_NS (100 * NS_PER_MS)

// Text is for reading, and data for a program's own choice.
#define TEXT_WAITS 24
#define TEXT_WAITS_A_KIND 3
#define DATA_WAITS 1000
#define DATA_WAITS_A_KIND 100

struct stack_judge {
    struct frame_judge frames;
    struct anatomy anatomy;
};

static bool keeps_stack(void *argument, struct frame_list stack) {
    struct stack_judge *judge = argument;
    stack = without_switching(&judge->anatomy, stack);
    return frame_judge_keeps_stack(&judge->frames, stack.frames, stack.depth) &&
           frame_judge_gives_row(&judge->frames, stack.frames[0]);
}

static struct waits_question ask(const struct analysis *analysis, struct stack_judge *judge) {
    const struct settings *settings = analysis->settings;
    bool as_text = settings->format == FORMAT_TEXT;
    struct waits_question question = {.window = analysis->replays.items[0]->window,
                                      .waits = &settings->waits,
                                      .tasks = &settings->tasks,
                                      .keeps_stack = keeps_stack,
                                      .argument = judge,
                                      .needs = settings->inlines ? NEED_INLINES : 0,
                                      .most = settings->top,
                                      .most_a_kind = settings->per_stack};
    if (!question.most)
        question.most = max_u64(settings->per_stack, as_text ? TEXT_WAITS : DATA_WAITS);
    if (!question.most_a_kind)
        question.most_a_kind = as_text ? TEXT_WAITS_A_KIND : DATA_WAITS_A_KIND;
    if (settings->selection.time.is_lone) {
        question.window.from -= min_u64(question.window.from, LOG_MARGIN_NS);
        question.window.to += min_u64(UINT64_MAX - question.window.to, LOG_MARGIN_NS);
    }
    return question;
}

static struct error *find_and_write(struct analysis *analysis, struct stack_judge *judge,
                                    struct shaper *shaper) {
    struct replay *replay = analysis->replays.items[0];
    struct waits_question question = ask(analysis, judge);
    CLEANUP(longest_waits_deinit) struct longest_waits waits;
    RETURN_IF_ERROR(longest_waits_init(&waits, replay, &question, &analysis->notes));
    if (!waits.count)
        notes_add(&analysis->notes, "no wait passes the filters");
    struct output *output;
    RETURN_IF_ERROR(analysis_open_output(analysis, &output));
    struct waits_layout layout = {replay,        &waits,          question.window,
                                  question.most, &judge->anatomy, shaper};
    if (analysis->settings->format == FORMAT_TEXT)
        write_waits_text(output, &layout);
    else
        write_waits_data(output, analysis->settings->format, &layout);
    return nullptr;
}

struct error *show_waits(struct analysis *analysis) {
    const struct settings *settings = analysis->settings;
    struct stack_judge judge = {{&settings->frames, &analysis->catalog}, {&analysis->catalog}};
    struct stack_shape shape = settings->shape;
    shape.delimited &= settings->format != FORMAT_TEXT; // There each side has its own lines.
    struct shaper *shaper = shaper_create(shape, 0, (struct stack_sink){}, &analysis->catalog, 1);
    struct error *error = find_and_write(analysis, &judge, shaper);
    shaper_destroy(shaper);
    frame_judge_deinit(&judge.frames);
    anatomy_deinit(&judge.anatomy);
    return error;
}
