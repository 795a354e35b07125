#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "recorder/output/signals.h"
#include "recorder/recording.h"
#include "src/file.h"

// For a command that was told to end: a JVM writes its perf map only then.
#define GRACE_SECONDS 5

static int report_failure(struct error *error, int status) {
    print_diagnostic(error->message);
    error_destroy(error);
    return status;
}

static void end_workload(struct workload *workload, struct notes *notes) {
    if (workload_has_ended(workload))
        return;
    if (!stop_signal_was_typed())
        kill(workload->pid, stop_signal() == SIGHUP ? SIGHUP : SIGTERM);
    workload_wait(workload, now_ns() + GRACE_SECONDS * NS_PER_SECOND, false);
    if (workload->pid)
        notes_add(notes, "%s was told to end, and still runs as process %d", workload->words[0],
                  workload->pid);
    else if (!stop_signal_was_typed() && workload->status == 128 + SIGTERM)
        workload->status = 0; // That was our doing, and no failure of its own.
}

static void print_summary(const struct recording *recording) {
    struct record_counts counts = drain_counts(&recording->drain);
    CLEANUP(buffer_deinit) struct buffer line = {};
    buffer_format(&line, "%.2f s, %" PRIu64 " samples, ",
                  (double)(recording->span.to - recording->span.from) / NS_PER_SECOND,
                  counts.samples);
    if (recording->settings->events.switches != SWITCHES_NONE)
        buffer_format(&line, "%" PRIu64 " switches, ", counts.switches);
    const char *path = recording->settings->output;
    buffer_format(&line, "%" PRIu64 " records lost; wrote %.2f MiB to %s", counts.lost,
                  (double)sink_size(recording->journal.sink) / MIB,
                  strcmp(path, "-") == 0 ? "standard output" : path);
    print_diagnostic(buffer_string(&line));
}

static int finish(struct recording *recording, struct workload *workload) {
    // A full disk is our trouble, and no reason to end the user's program.
    bool lets_it_run =
        recording->target.kind == TARGET_COMMAND && sink_has_failed(recording->journal.sink);
    if (!lets_it_run)
        end_workload(workload, &recording->notes);
    struct error *error = recording_finish(recording);
    uint64_t lost = drain_counts(&recording->drain).lost;
    if (lost)
        notes_add(&recording->notes,
                  "%" PRIu64 " records were lost; use larger rings than -m %zuK, a faster disk, "
                  "more --threads, or --switches times",
                  lost, recording->drain.ring_size / KIB);
    notes_print(&recording->notes);
    if (!error) {
        if (!recording->settings->quiet)
            print_summary(recording);
        return workload->status;
    }
    report_failure(error_within(error, "%s", recording->settings->output), STATUS_FAILED);
    if (lets_it_run)
        workload_wait(workload, UINT64_MAX, true);
    return STATUS_FAILED;
}

static int record(const struct recorder_settings *settings, char *const *argv,
                  struct workload *workload) {
    CLEANUP(recording_deinit) struct recording recording;
    struct error *error = recording_init(&recording, settings, argv, workload);
    if (!error)
        error = recording_run(&recording);
    if (!error)
        return finish(&recording, workload);
    return report_failure(error, workload->status ? workload->status : STATUS_FAILED);
}

// Or the trace could take the place of a closed standard error, and get the summary.
static void occupy_standard_descriptors() {
    int fd;
    while ((fd = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    close_descriptor_at(&fd);
}

int main(int argc, char **argv) {
    occupy_standard_descriptors();
    CLEANUP(recorder_settings_deinit) struct recorder_settings settings;
    struct error *error = recorder_settings_init(&settings, argc, argv);
    if (error || settings.line.answered)
        return error ? report_failure(error, STATUS_FAILED) : 0;
    // Forked before any signal is caught, it inherits them as we did.
    CLEANUP(workload_deinit) struct workload workload;
    error =
        workload_init(&workload, settings.line.words.items, is_standard_output(settings.output));
    if (!error)
        error = signals_catch();
    return error ? report_failure(error, STATUS_FAILED) : record(&settings, argv, &workload);
}
