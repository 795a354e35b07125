// The columns have fixed widths, and no line is cut: a name or a source line matters to its end.
#include "analyzer/output/annotation_text.h"

#include <inttypes.h>

#include "analyzer/annotate/folding.h"
#include "analyzer/output/text_grid.h"
#include "analyzer/output/values.h"

#define MOST_HOT_LINES 8
#define MOST_BLOCKS 20
#define SHARE_WIDTH 8
#define MNEMONIC_WIDTH 7

struct page {
    struct output *output;
    const struct listing *listing;
    uint64_t whole;
    int address_width;
    bool has_line_rows;
};

static void write_share(struct output *output, uint64_t part, uint64_t whole) {
    struct short_text share = {""};
    if (part)
        snprintf(share.text, sizeof share.text, "%.2f%%", percent_of(part, whole));
    buffer_repeat(&output->text, ' ', SHARE_WIDTH - strlen(share.text));
    append_coloured(output, colour_of_share(percent_of(part, whole)), share.text,
                    strlen(share.text));
}

static void write_place(struct output *output, const struct source_place *place) {
    CLEANUP(buffer_deinit) struct buffer mark = {};
    if (place->inlined && place->call_site)
        buffer_format(&mark, "  [inlined %s, from %s]", place->inlined, place->call_site);
    else if (place->inlined)
        buffer_format(&mark, "  [inlined %s]", place->inlined);
    bool has_text = place->text && *place->text;
    output_line(output, "  %s%s%s%s", place->srcline, has_text ? "  " : "",
                has_text ? place->text : "", buffer_string(&mark));
}

static void write_hot_lines(const struct page *page) {
    const struct listing *listing = page->listing;
    for (size_t i = 0; i < min_u64(listing->lines.count, MOST_HOT_LINES); i++) {
        const struct hot_line *line = &listing->lines.items[i];
        if (!line->weight || (i && !is_worth_showing(line->weight, page->whole)))
            return;
        if (!i) {
            output_line(page->output, "#");
            output_line(page->output, "# Hottest lines");
        }
        // A line's total is over all places that it was inlined from.
        struct source_place place = *line->place;
        place.call_site = nullptr;
        write_share(page->output, line->weight, page->whole);
        write_place(page->output, &place);
    }
}

static void write_blocks(const struct page *page) {
    const struct listing *listing = page->listing;
    if (!listing->blocks.count)
        return;
    output_line(page->output, "#");
    output_line(page->output, "# Blocks: IPC %.2f, over %.2f%% of the instructions",
                ratio_of(listing->ipc.executed, listing->ipc.cycles),
                percent_of(listing->ipc.covered, listing->ipc.present));
    int width = page->address_width;
    output_line(page->output, "#  Share  %*s  %*s  %12s  Instructions    Cycles    IPC", width,
                "First", width, "Last", "Runs");
    size_t shown = min_u64(listing->blocks.count, MOST_BLOCKS);
    for (size_t i = 0; i < shown; i++) {
        const struct listed_block *block = &listing->blocks.items[i];
        struct block_totals totals = block->totals;
        write_share(page->output, totals.cycles, listing->ipc.cycles);
        output_line(page->output, "  %*" PRIx64 "  %*" PRIx64 "  %12s  %12" PRIu64 "  %8.1f  %5.2f",
                    width, block->first, width, block->last, grouped_number(totals.runs).text,
                    totals.executed / totals.runs, ratio_of(totals.cycles, totals.runs),
                    ratio_of(totals.executed, totals.cycles));
    }
    if (shown < listing->blocks.count)
        output_line(page->output, "%*s  ... %s more", SHARE_WIDTH, "",
                    grouped_number(listing->blocks.count - shown).text);
}

// `closed` may be NULL.
static void write_figures(const struct page *page, uint64_t of_line, uint64_t own,
                          const struct block_totals *closed) {
    if (page->has_line_rows)
        write_share(page->output, of_line, page->whole);
    write_share(page->output, own, page->whole);
    if (closed && closed->runs)
        buffer_format(&page->output->text, "%9.1f%6.2f", ratio_of(closed->cycles, closed->runs),
                      ratio_of(closed->executed, closed->cycles));
    else if (page->listing->blocks.count)
        buffer_repeat(&page->output->text, ' ', 9 + 6);
}

static void write_row(const struct page *page, const struct listing_row *row) {
    write_figures(page, 0, row->amount.weight, &row->closed);
    int mnemonic = (int)strcspn(row->instruction, " ");
    const char *rest = row->instruction + mnemonic;
    bool is_padded = *rest && *row->instruction != '(';
    const char *jump = row->marks & JUMPS_BACK ? "^" : row->marks & JUMPS_AHEAD ? "v" : " ";
    output_line(page->output, "  %s %*" PRIx64 "  %s %-*.*s%s%s%s%s",
                row->marks & IS_JUMP_TARGET ? ">" : " ", page->address_width, row->address, jump,
                is_padded ? MNEMONIC_WIDTH : 0, mnemonic, row->instruction, rest,
                row->target ? " <" : "", row->target ? row->target : "", row->target ? ">" : "");
}

// Writes the rows from `first` on that are all folded, or all of one place. Returns the next.
static const struct listing_row *write_run(const struct page *page,
                                           const struct listing_row *first) {
    const struct listing_row *end = first;
    uint64_t weight = 0;
    while (end <= vector_last(&page->listing->rows) && end->is_folded == first->is_folded &&
           (end->is_folded || end->place == first->place))
        weight += end++->amount.weight;
    if (first->is_folded) {
        write_figures(page, 0, weight, nullptr);
        output_line(page->output, "    %*s    (%s instructions folded)", page->address_width, "...",
                    grouped_number((uint64_t)(end - first)).text);
        return end;
    }
    if (page->has_line_rows) {
        write_figures(page, weight, 0, nullptr);
        write_place(page->output,
                    first->place ? first->place : &(struct source_place){"(no line)"});
    }
    for (; first < end; first++)
        write_row(page, first);
    return end;
}

static void write_bare_addresses(const struct page *page) {
    struct amount folded = {};
    vector_for_each (row, &page->listing->rows) {
        if (row->is_folded) {
            amount_add(&folded, row->amount);
            continue;
        }
        write_figures(page, 0, row->amount.weight, nullptr);
        output_line(page->output, "    %*" PRIx64 "    +0x%" PRIx64 "%s%s", page->address_width,
                    row->address, row->address - page->listing->address, row->place ? "  " : "",
                    row->place ? row->place->srcline : "");
    }
    if (!folded.samples)
        return;
    write_figures(page, 0, folded.weight, nullptr);
    output_line(page->output, "    %*s    (all others)", page->address_width, "...");
}

static void write_listing(struct output *output, const struct listing *listing, uint64_t whole) {
    if (listing->missing)
        output_line(output, "# No instructions: %s", listing->missing);
    vector_for_each (remark, &listing->remarks)
        output_line(output, "# %s", *remark);
    if (!listing->rows.count || !listing->address)
        return;
    int digits = snprintf(nullptr, 0, "%" PRIx64, vector_last(&listing->rows)->address);
    struct page page = {output, listing, whole, (int)max_u64(strlen("Address"), (uint64_t)digits),
                        listing->lines.count && !listing->missing};
    write_hot_lines(&page);
    write_blocks(&page);
    output_line(output, "#");
    output_line(output, "#%s  Share%s    %*s    %s", page.has_line_rows ? "   Line " : "",
                listing->blocks.count ? "   Cycles   IPC" : "", page.address_width, "Address",
                listing->missing ? "Offset" : "Instruction");
    if (listing->missing) {
        write_bare_addresses(&page);
        return;
    }
    for (const struct listing_row *row = listing->rows.items; row <= vector_last(&listing->rows);)
        row = write_run(&page, row);
}

static void write_namesakes(struct output *output, const struct hist_entry *entry) {
    const struct annotation *annotation = entry->details;
    size_t count = annotation->listings.count;
    uint64_t unshown = entry->self.weight;
    for (size_t i = 0; i < count; i++) {
        const struct listing *listing = &annotation->listings.items[i];
        if (i)
            output_end_line(output);
        if (i && !is_worth_showing(listing->amount.weight, entry->self.weight)) {
            output_line(output, "# %zu more of this name: %.2f%%", count - i,
                        percent_of(unshown, entry->self.weight));
            return;
        }
        output_line(output, "# Function %zu of %zu with this name, at 0x%" PRIx64 " in %s: %.2f%%",
                    i + 1, count, listing->address, listing->path,
                    percent_of(listing->amount.weight, entry->self.weight));
        write_listing(output, listing, entry->self.weight);
        unshown -= listing->amount.weight;
    }
}

void write_annotation_text(struct output *output, const struct hist *hist,
                           const struct hist_table *table) {
    vector_for_each (entry, &table->entries) {
        const struct annotation *annotation = entry->details;
        output_end_line(output);
        buffer_append_string(&output->text, "== ");
        output_line(output, "%s in %s: %.2f%% of %s, %s sample%s",
                    catalog_name(hist->catalog, (name_id)entry->values[1]),
                    catalog_name(hist->catalog, (name_id)entry->values[0]),
                    percent_of(entry->self.weight, table->whole),
                    catalog_name(hist->catalog, table->event),
                    grouped_number(entry->self.samples).text, entry->self.samples == 1 ? "" : "s");
        if (annotation->listings.count == 1)
            write_listing(output, annotation->listings.items, entry->self.weight);
        else
            write_namesakes(output, entry);
    }
}
