#include <errno.h>
#include <locale.h>

#include "analyzer/options.h"
#include "analyzer/views/views.h"

enum exit_status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_WRONG_CALL = 2,
    STATUS_READ_IN_PART = 3,
};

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
    if (error && error->code != EPIPE) // A reader that has seen enough is no failure.
        return report_failure(error);
    error_destroy(error);
    return analysis_print_notes(&analysis) ? STATUS_READ_IN_PART : STATUS_DONE;
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, ""); // For the width of characters. Numbers stay the same everywhere.
    CLEANUP(settings_deinit) struct settings settings;
    settings_init(&settings);
    bool answered = false;
    struct error *error = parse_settings(argc, argv, &settings, &answered);
    if (error)
        return report_failure(error);
    return answered ? STATUS_DONE : analyze(&settings);
}
