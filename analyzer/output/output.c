#include "analyzer/output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "src/escape.h"
#include "src/file.h"

// less is told to pass colours, and to leave a short result on the screen and end.
#define PAGER_COMMAND                                                                              \
    "export LESS=\"${LESS-FRX}\"; eval \"${PAGER:-$(command -v less || echo cat)}\""

static void use_terminal(struct output *output, bool may_page) {
    const char *terminal = getenv("TERM");
    const char *no_colour = getenv("NO_COLOR");
    bool capable = terminal && strcmp(terminal, "dumb") != 0;
    struct winsize size;
    output->width = ioctl(output->fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
    output->colour = capable && !(no_colour && *no_colour);
    output->wants_pager = may_page && capable;
}

static void start_pager(struct output *output) {
    output->wants_pager = false;
    // NOLINTNEXTLINE(bugprone-command-processor): $PAGER is a shell command, by custom.
    if (!(output->pager = popen(PAGER_COMMAND, "we")))
        return;
    output->fd = fileno(output->pager);
    // The pager has the terminal until it ends, so we must outlive it whatever is typed there.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGINT, SIG_IGN);
}

struct error *output_open(struct output *output, const char *path, bool may_page,
                          unsigned workers) {
    *output = (struct output){.fd = STDOUT_FILENO, .workers = workers};
    if (path && strcmp(path, "-") != 0) {
        output->path = path;
        output->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
        return output->fd < 0 ? error_from_errno("cannot write %s", path) : nullptr;
    }
    if (isatty(output->fd))
        use_terminal(output, may_page);
    return nullptr;
}

void output_flush(struct output *output) {
    if (!output->text.size || output->is_held)
        return;
    progress_pause(output->rival);
    if (output->wants_pager)
        start_pager(output);
    if (!output->failure && !write_fully(output->fd, output->text.bytes, output->text.size))
        output->failure = errno;
    // Nothing tells when a pager, or another reader of a pipe, is done with the terminal.
    if (output->rival && output->text.bytes[output->text.size - 1] == '\n' && isatty(output->fd))
        progress_resume(output->rival);
    output->text.size = 0;
}

struct error *output_check(const struct output *output) {
    if (!output->failure)
        return nullptr;
    errno = output->failure;
    return error_from_errno("cannot write %s", output->path ? output->path : "the result");
}

struct error *output_close(struct output *output) {
    output_flush(output);
    buffer_deinit(&output->text);
    if (output->pager)
        pclose(output->pager);
    else if (output->path && close(output->fd) && !output->failure)
        output->failure = errno;
    return output_check(output);
}

void output_line(struct output *output, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *line = string_vformat(format, arguments);
    va_end(arguments);
    escape_for_terminal(&output->text, line);
    output_end_line(output);
}
