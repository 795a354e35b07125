#include "analyzer/views/entry_work.h"

struct error *entry_work_init(struct entry_work *work, const struct analysis *analysis,
                              struct hist *hist) {
    const struct settings *settings = analysis->settings;
    *work = (struct entry_work){settings, hist};
    if (settings->branches)
        vector_cover(&work->predictions, hist_entry_id_limit(hist));
    else if (hist->options.keeps_paths)
        work->graphs =
            graphs_create(hist, &settings->graph,
                          settings->format != FORMAT_TEXT || graph_is_flat(&settings->graph));
    return ipc_create(hist, (struct replay_list){analysis->replays.items, analysis->replays.count},
                      settings->ipc, &work->ipc);
}

void entry_work_deinit(struct entry_work *work) {
    graphs_destroy(work->graphs);
    ipc_destroy(work->ipc);
    vector_deinit(&work->predictions);
}

static struct error *work_on_entry(struct hist_entry *entry, const struct hist_table *table,
                                   void *argument, unsigned worker) {
    struct entry_work *work = argument;
    // A hierarchy keeps the entries that are too light to be shown, only to add them up.
    if (!threshold_admits(work->settings->percent_limit, hist_entry_weight(work->hist, entry),
                          table->whole))
        return nullptr;
    if (work->settings->branches) {
        work->predictions.items[entry->id] = count_predictions(work->hist, entry);
        entry->details = &work->predictions.items[entry->id];
    }
    if (work->ipc)
        RETURN_IF_ERROR(find_entry_ipc(entry, table, work->ipc, worker));
    return work->graphs ? build_entry_graph(entry, table, work->graphs, worker) : nullptr;
}

static const char *phase_of(const struct entry_work *work) {
    if (work->graphs)
        return work->ipc ? "Building call graphs and computing IPC" : "Building call graphs";
    return work->ipc ? "Computing IPC" : "Counting mispredictions";
}

struct error *entry_work_resort(struct entry_work *work, struct notes *notes) {
    bool has_work = work->graphs || work->ipc || work->settings->branches;
    RETURN_IF_ERROR(
        hist_resort(work->hist, phase_of(work), has_work ? work_on_entry : nullptr, work));
    if (work->ipc)
        ipc_note_gaps(work->ipc, notes);
    return nullptr;
}
