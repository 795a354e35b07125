#include "analyzer/hist/graph_options.h"

#include <ctype.h>
#include <string.h>

#include "src/parse.h"

enum setting {
    MODE,
    ORDER,
    FIGURE,
    BY_LINE
};

static const struct word {
    const char *name;
    enum setting setting;
    int value;
} words[] = {
    {"fractal", MODE, GRAPH_FRACTAL},  {"graph", MODE, GRAPH_ABSOLUTE},
    {"flat", MODE, GRAPH_FLAT},        {"folded", MODE, GRAPH_FOLDED},
    {"none", MODE, GRAPH_NONE},        {"caller", ORDER, ORDER_CALLER},
    {"callee", ORDER, ORDER_CALLEE},   {"percent", FIGURE, FIGURE_PERCENT},
    {"period", FIGURE, FIGURE_WEIGHT}, {"count", FIGURE, FIGURE_SAMPLES},
    {"function", BY_LINE, false},      {"srcline", BY_LINE, true},
    {"address", BY_LINE, true},
};

const char *graph_option_name(size_t index) {
    return index < ARRAY_SIZE(words) ? words[index].name : nullptr;
}

static bool is_number(const char *text) {
    return isdigit((unsigned char)text[*text == '.']);
}

static struct error *apply_word(const char *name, struct graph_options *options) {
    size_t index;
    RETURN_IF_ERROR(parse_choice("call-graph setting", name, words, &index));
    const struct word *word = &words[index];
    if (word->setting == MODE)
        options->mode = word->value;
    else if (word->setting == ORDER)
        options->order = word->value;
    else if (word->setting == FIGURE)
        options->figure = word->value;
    else
        options->by_line = word->value;
    return nullptr;
}

struct error *graph_options_parse(const char *list, struct graph_options *options) {
    if (options->mode == GRAPH_NONE)
        options->mode = GRAPH_FRACTAL;
    if (!list) {
        options->order = options->order ? options->order : ORDER_CALLER;
        return nullptr;
    }
    CLEANUP(string_vector_deinit) string_vector items = {};
    split_list(list, &items);
    size_t numbers = 0;
    vector_for_each (item, &items) {
        if (!is_number(*item) && **item != '-')
            RETURN_IF_ERROR(apply_word(*item, options));
        else if (!numbers++)
            RETURN_IF_ERROR(threshold_parse(*item, &options->threshold));
        else
            RETURN_IF_ERROR(parse_number(*item, UINT32_MAX, &options->most_branches));
    }
    return nullptr;
}

bool reads_as_graph_options(const char *word) {
    // A list with a mistake in it is still a list, and gets an error that says so.
    CLEANUP(string_vector_deinit) string_vector items = {};
    split_list(word, &items);
    bool known = false;
    vector_for_each (item, &items) {
        struct error *error = apply_word(*item, &(struct graph_options){});
        known |= !error || (is_number(*item) && !(*item)[strspn(*item, "0123456789.% ")]);
        error_destroy(error);
    }
    return known && *word != '-' && !strchr(word, '/');
}
