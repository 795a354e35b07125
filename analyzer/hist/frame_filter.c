#include "analyzer/hist/frame_filter.h"

enum verdict {
    JUDGED = 1 << 0,
    GIVES_ROW = 1 << 1,
    IN_FOCUS = 1 << 2,
    IGNORED = 1 << 3,
};

static void pattern_vector_deinit(pattern_vector *patterns) {
    vector_for_each (pattern, patterns) {
        regfree(*pattern);
        free(*pattern);
    }
    vector_deinit(patterns);
}

void frame_filter_deinit(struct frame_filter *filter) {
    string_vector_deinit(&filter->dsos);
    string_vector_deinit(&filter->symbols);
    pattern_vector_deinit(&filter->focus);
    pattern_vector_deinit(&filter->ignore);
}

struct error *pattern_vector_add(pattern_vector *patterns, const char *text) {
    regex_t *pattern = allocate_zeroed(1, sizeof *pattern);
    int fault = regcomp(pattern, text, REG_EXTENDED | REG_NOSUB);
    if (!fault) {
        vector_push(patterns, pattern);
        return nullptr;
    }
    char reason[128];
    regerror(fault, pattern, reason, sizeof reason);
    free(pattern);
    return error_wrong_call("'%s' is not a regular expression: %s", text, reason);
}

unsigned frame_filter_needs(const struct frame_filter *filter) {
    return (filter->dsos.count ? NEED_LEAF : 0) |
           (filter->symbols.count ? NEED_LEAF | NEED_SYMBOLS : 0) |
           (filter->focus.count || filter->ignore.count ? NEED_STACKS : 0);
}

void frame_judge_deinit(struct frame_judge *judge) {
    vector_deinit(&judge->verdicts);
}

static bool matches_any(const pattern_vector *patterns, const char *name) {
    vector_for_each (pattern, patterns)
        if (regexec(*pattern, name, 0, nullptr, 0) == 0)
            return true;
    return false;
}

// A dso may be typed with its folder.
static bool lists_dso(const string_vector *dsos, const char *name) {
    vector_for_each (dso, dsos)
        if (strcmp(*dso, name) == 0 || strcmp(basename(*dso), name) == 0)
            return true;
    return !dsos->count;
}

static uint8_t verdict_on(struct frame_judge *judge, frame_id id) {
    vector_cover(&judge->verdicts, id);
    uint8_t *verdict = &judge->verdicts.items[id];
    if (*verdict)
        return *verdict;
    const struct frame_filter *filter = judge->filter;
    const struct frame *frame = catalog_frame(judge->catalog, id);
    const char *symbol = catalog_name(judge->catalog, frame->symbol);
    bool gives_row = lists_dso(&filter->dsos, catalog_name(judge->catalog, frame->dso)) &&
                     (!filter->symbols.count || string_vector_has(&filter->symbols, symbol));
    *verdict = JUDGED | (gives_row ? GIVES_ROW : 0) |
               (matches_any(&filter->focus, symbol) ? IN_FOCUS : 0) |
               (matches_any(&filter->ignore, symbol) ? IGNORED : 0);
    return *verdict;
}

bool frame_judge_keeps_stack(struct frame_judge *judge, const frame_id *frames, size_t depth) {
    if (!judge->filter->focus.count && !judge->filter->ignore.count)
        return true;
    unsigned verdicts = judge->filter->focus.count ? 0 : IN_FOCUS;
    for (size_t i = 0; i < depth; i++)
        verdicts |= verdict_on(judge, frames[i]);
    return verdicts & IN_FOCUS && !(verdicts & IGNORED);
}

bool frame_judge_gives_row(struct frame_judge *judge, frame_id frame) {
    return (!judge->filter->dsos.count && !judge->filter->symbols.count) ||
           verdict_on(judge, frame) & GIVES_ROW;
}
