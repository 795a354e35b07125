#include "analyzer/views/analysis.h"

#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/accounts/caveats.h"
#include "analyzer/replay/event_aliases.h"

#define PROGRESS_DELAY_NS (400 * NS_PER_MS)

static struct error *check_output_is_no_trace(const struct settings *settings) {
    struct stat output, input;
    if (!settings->output_path || stat(settings->output_path, &output) || !S_ISREG(output.st_mode))
        return nullptr;
    vector_for_each (path, &settings->traces) {
        int failed = strcmp(*path, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(*path, &input);
        if (!failed && input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            return error_wrong_call("-o %s would overwrite the trace", settings->output_path);
    }
    return nullptr;
}

struct error *analysis_init(struct analysis *analysis, struct settings *settings) {
    *analysis = (struct analysis){.settings = settings, .workers.count = (unsigned)settings->jobs};
    catalog_init(&analysis->catalog);
    RETURN_IF_ERROR(check_output_is_no_trace(settings));
    if (settings->progress || isatty(STDERR_FILENO))
        analysis->workers.progress = progress_create(settings->progress ? 0 : PROGRESS_DELAY_NS);
    vector_for_each (path, &settings->traces) {
        struct replay *replay;
        RETURN_IF_ERROR(replay_open(*path, &settings->selection, &settings->symbols,
                                    &analysis->catalog, &analysis->workers, &replay));
        vector_push(&analysis->replays, replay);
        if ((sort_keys_needs(&settings->keys) | task_filter_needs(&settings->tasks)) & NEED_CGROUP)
            note_missing_cgroups(replay, &analysis->notes);
    }
    align_event_names(analysis->replays.items, analysis->replays.count);
    return task_filter_resolve(&settings->tasks, analysis->replays.items, analysis->replays.count);
}

void analysis_deinit(struct analysis *analysis) {
    vector_for_each (replay, &analysis->replays)
        replay_destroy(*replay);
    vector_deinit(&analysis->replays);
    progress_destroy(analysis->workers.progress);
    catalog_deinit(&analysis->catalog);
    notes_deinit(&analysis->notes);
}

// Whatever reads a pipe may well be writing to our terminal too.
static bool output_may_reach_terminal(const struct settings *settings) {
    struct stat status;
    bool to_standard_output = !settings->output_path || strcmp(settings->output_path, "-") == 0;
    return to_standard_output && isatty(STDERR_FILENO) &&
           (isatty(STDOUT_FILENO) || fstat(STDOUT_FILENO, &status) || S_ISFIFO(status.st_mode));
}

struct error *analysis_open_output(struct analysis *analysis, struct output **output) {
    const struct settings *settings = analysis->settings;
    progress_begin(analysis->workers.progress, "Writing", 0);
    RETURN_IF_ERROR(output_open(&analysis->output, settings->output_path,
                                !settings->no_pager && settings->format == FORMAT_TEXT,
                                analysis->workers.count));
    if (output_may_reach_terminal(settings))
        analysis->output.rival = analysis->workers.progress;
    analysis->has_output = true;
    *output = &analysis->output;
    return nullptr;
}

struct error *analysis_close_output(struct analysis *analysis) {
    struct error *error = analysis->has_output ? output_close(&analysis->output) : nullptr;
    analysis->has_output = false;
    progress_hide(analysis->workers.progress);
    return error;
}

bool analysis_print_damage(const struct analysis *analysis) {
    bool damaged = false;
    vector_for_each (replay, &analysis->replays) {
        notes_sort((*replay)->trace->damage);
        notes_print((*replay)->trace->damage);
        damaged |= (*replay)->trace->damage->lines.count > 0;
    }
    return damaged;
}

void analysis_print_notes(const struct analysis *analysis) {
    vector_for_each (replay, &analysis->replays)
        notes_print((*replay)->trace->notes);
    notes_print(&analysis->notes);
}
