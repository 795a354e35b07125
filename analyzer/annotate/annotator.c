#include "analyzer/annotate/annotator.h"

#include "analyzer/annotate/folding.h"
#include "analyzer/annotate/lines.h"

struct annotator_worker {
    struct arena storage;
    struct source_files files;
    VECTOR(struct annotation *) annotations;
};

struct annotator {
    const struct hist *hist;
    struct source_index *sources;
    struct annotator_options options;
    struct side_hist blocks;
    struct annotator_worker workers[MAX_WORKERS];
};

struct error *annotator_create(const struct hist *hist, struct replay *replay,
                               const struct annotator_options *options,
                               struct annotator **annotator) {
    struct annotator *made = *annotator = allocate_zeroed(1, sizeof *made);
    made->hist = hist;
    made->sources = replay->sources;
    made->options = *options;
    for (size_t i = 0; i < ARRAY_SIZE(made->workers); i++)
        made->workers[i].files.folders = options->folders;
    return side_hist_init_blocks(&made->blocks, hist, (struct replay_list){&replay, 1});
}

static void worker_deinit(struct annotator_worker *worker) {
    vector_for_each (annotation, &worker->annotations) {
        vector_for_each (listing, &(*annotation)->listings)
            listing_deinit(listing);
        vector_deinit(&(*annotation)->listings);
    }
    vector_deinit(&worker->annotations);
    source_files_deinit(&worker->files);
    arena_deinit(&worker->storage);
}

void annotator_destroy(struct annotator *annotator) {
    if (!annotator)
        return;
    for (size_t i = 0; i < ARRAY_SIZE(annotator->workers); i++)
        worker_deinit(&annotator->workers[i]);
    side_hist_deinit(&annotator->blocks);
    free(annotator);
}

static struct listing list_function(const struct annotator *annotator,
                                    const struct function_use *use, uint64_t whole,
                                    struct annotator_worker *worker) {
    struct listing listing = {};
    struct listing_work work = {use, &listing, .storage = &worker->storage};
    listing_add_rows(&work);
    if (annotator->options.folds)
        fold_cold_rows(&listing, whole);
    listing_add_lines(&work, annotator->sources, &worker->files);
    return listing;
}

struct error *annotate_entry(struct hist_entry *entry, const struct hist_table *table,
                             void *argument, unsigned worker) {
    struct annotator *annotator = argument;
    if (table != annotator->options.table)
        return nullptr;
    CLEANUP(function_uses_deinit) struct function_uses uses = {};
    function_uses_add_samples(&uses, annotator->hist, entry);
    const struct hist_entry *blocks = side_hist_find(&annotator->blocks, table->event, entry);
    if (blocks)
        function_uses_add_blocks(&uses, annotator->blocks.hist, blocks);
    function_uses_finish(&uses);

    struct annotator_worker *own = &annotator->workers[worker];
    struct annotation *annotation = arena_allocate(&own->storage, sizeof *annotation);
    vector_push(&own->annotations, annotation);
    vector_for_each (use, &uses.list)
        vector_push(&annotation->listings, list_function(annotator, use, entry->self.weight, own));
    entry->details = annotation;
    return nullptr;
}
