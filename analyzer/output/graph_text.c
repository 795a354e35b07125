#include "analyzer/output/graph_text.h"

#include <inttypes.h>

#include "analyzer/hist/folded.h"
#include "analyzer/output/text_grid.h"
#include "analyzer/output/values.h"
#include "src/escape.h"

#define MARGIN 12
#define LEVEL_WIDTH 11

struct drawing {
    struct output *output;
    const struct tree_rules *rules;
    struct buffer indent; // What every line at this level begins with.
};

static const char *label_at(const struct tree_rules *rules, const struct chain *chain,
                            size_t index) {
    return catalog_name(rules->catalog, rules->labels[chain_frame(chain, index)]);
}

void append_joined_chain(struct buffer *out, const struct tree_rules *rules,
                         const struct chain *chain) {
    for (size_t i = 0; i < chain->length; i++) {
        if (i)
            buffer_append_char(out, ';');
        append_folded_name(out, label_at(rules, chain, i));
    }
}

static void begin_line(const struct drawing *drawing, const char *start) {
    buffer_append(&drawing->output->text, drawing->indent.bytes, drawing->indent.size);
    buffer_append_string(&drawing->output->text, start);
}

static void end_with_frame(const struct drawing *drawing, const struct chain *chain, size_t index) {
    const struct tree_rules *rules = drawing->rules;
    escape_for_terminal(&drawing->output->text, label_at(rules, chain, index));
    output_end_line(drawing->output);
}

static void write_frames(const struct drawing *drawing, const struct chain *chain, size_t first) {
    for (size_t i = first; i < chain->length; i++) {
        begin_line(drawing, "");
        end_with_frame(drawing, chain, i);
    }
}

static void write_figure(const struct drawing *drawing, struct amount amount, uint64_t whole) {
    enum graph_figure figure = drawing->rules->options->figure;
    double percent = percent_of(amount.weight, whole);
    struct short_text text;
    if (figure == FIGURE_PERCENT)
        text = percent_text(percent, true);
    else
        snprintf(text.text, sizeof text.text, "%" PRIu64,
                 figure == FIGURE_WEIGHT ? amount.weight : amount.samples);
    append_coloured(drawing->output, colour_of_share(percent), text.text, strlen(text.text));
}

static void begin_branch(const struct drawing *drawing, bool is_last, struct amount amount,
                         uint64_t whole) {
    begin_line(drawing, is_last ? " --" : "|--");
    write_figure(drawing, amount, whole);
    buffer_append_string(&drawing->output->text, "--");
}

static void write_branches(struct drawing *drawing, const struct call_node *node) {
    struct amount remainder = {};
    if (drawing->rules->options->mode == GRAPH_FRACTAL)
        remainder = call_node_remainder(node);
    for (size_t i = 0; i < node->child_count; i++) {
        const struct call_node *child = &node->children[i];
        size_t first = child->chain.length - child->own_frames;
        bool is_last = i + 1 == node->child_count && !remainder.weight;
        begin_line(drawing, "|");
        output_end_line(drawing->output);
        begin_branch(drawing, is_last, child->chain.amount, node->whole);
        end_with_frame(drawing, &child->chain, first);

        buffer_append_char(&drawing->indent, is_last ? ' ' : '|');
        buffer_repeat(&drawing->indent, ' ', LEVEL_WIDTH - 1);
        write_frames(drawing, &child->chain, first + 1);
        write_branches(drawing, child);
        drawing->indent.size -= LEVEL_WIDTH;
    }
    if (remainder.weight) {
        begin_branch(drawing, true, remainder, node->whole);
        buffer_append_string(&drawing->output->text, "[...]");
        output_end_line(drawing->output);
    }
}

static void write_tree(struct drawing *drawing, const struct call_node *node, name_id repeated) {
    if (node->child_count == 1 && !node->children->has_figure) {
        node = node->children;
        size_t first = drawing->rules->labels[chain_frame(&node->chain, 0)] == repeated;
        if (first < node->chain.length) {
            begin_line(drawing, "|");
            output_end_line(drawing->output);
            begin_line(drawing, "---");
            end_with_frame(drawing, &node->chain, first);
            buffer_repeat(&drawing->indent, ' ', 3);
            write_frames(drawing, &node->chain, first + 1);
        } else if (!node->child_count) {
            return;
        }
    }
    write_branches(drawing, node);
    if (node->chain.length || node->child_count)
        output_end_line(drawing->output);
}

static void write_flat_paths(struct drawing *drawing, const struct entry_graph *graph) {
    bool on_one_line = drawing->rules->options->mode == GRAPH_FOLDED;
    buffer_repeat(&drawing->indent, ' ', 4);
    for (size_t i = 0; i < graph->path_count; i++) {
        const struct call_path *path = &graph->paths[i];
        buffer_repeat(&drawing->output->text, ' ', on_one_line ? 0 : MARGIN - 1);
        write_figure(drawing, path->share->all, path->node->whole);
        if (on_one_line) {
            buffer_append_char(&drawing->output->text, ' ');
            append_joined_chain(&drawing->output->text, drawing->rules, &path->node->chain);
        } else {
            output_end_line(drawing->output);
            write_frames(drawing, &path->node->chain, 0);
        }
        output_end_line(drawing->output);
    }
}

void write_graph(struct output *output, const struct tree_rules *rules,
                 const struct entry_graph *graph, name_id repeated) {
    struct drawing drawing = {output, rules};
    buffer_repeat(&drawing.indent, ' ', MARGIN);
    if (graph_is_flat(rules->options))
        write_flat_paths(&drawing, graph);
    else
        write_tree(&drawing, graph->root, repeated);
    buffer_deinit(&drawing.indent);
}
