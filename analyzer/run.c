#include "analyzer/run.h"

#include <errno.h>

#include "analyzer/options.h"
#include "analyzer/views/views.h"

static enum exit_status report_failure(struct error *error) {
    enum exit_status status = error->wrong_call ? STATUS_WRONG_CALL : STATUS_FAILED;
    print_diagnostic(error->message);
    error_destroy(error);
    return status;
}

static enum exit_status analyze(struct settings *settings) {
    CLEANUP(analysis_deinit) struct analysis analysis;
    struct error *error = analysis_init(&analysis, settings);
    if (!error)
        error = settings->view->show(&analysis);
    struct error *unwritten = analysis_close_output(&analysis);
    if (error)
        error_destroy(unwritten);
    else
        error = unwritten;
    bool damaged = analysis_print_damage(&analysis); // It may well be the cause of a failure.
    if (error && error->code != EPIPE)               // A reader that has seen enough is no failure.
        return report_failure(error);
    error_destroy(error);
    if (!settings->quiet)
        analysis_print_notes(&analysis);
    return damaged ? STATUS_READ_IN_PART : STATUS_DONE;
}

enum exit_status run_cganalyze(int argc, char **argv) {
    CLEANUP(settings_deinit) struct settings settings;
    settings_init(&settings);
    bool answered = false;
    struct error *error = parse_settings(argc, argv, &settings, &answered);
    if (error)
        return report_failure(error);
    return answered ? STATUS_DONE : analyze(&settings);
}
