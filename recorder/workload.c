#include "recorder/workload.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "recorder/output/signals.h"
#include "src/clock.h"
#include "src/file.h"

[[noreturn]] static void run_when_told(int socket, char *const *words, bool frees_stdout) {
    if (frees_stdout)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    char go;
    if (TEMP_FAILURE_RETRY(read(socket, &go, 1)) == 1) {
        execvp(words[0], words);
        int code = errno;
        (void)!write_fully(socket, &code, sizeof code);
    }
    _exit(STATUS_FAILED);
}

struct error *workload_init(struct workload *workload, char *const *words, bool frees_stdout) {
    *workload = (struct workload){.words = words, .socket = -1};
    if (!words[0])
        return nullptr;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_from_errno("cannot start %s", words[0]);
    AUTO_CLOSE int its_end = ends[1];
    workload->socket = ends[0];
    pid_t pid = fork();
    if (pid < 0)
        return error_from_errno("cannot start %s", words[0]);
    if (pid == 0) {
        close(workload->socket);
        run_when_told(its_end, words, frees_stdout);
    }
    workload->pid = pid;
    return nullptr;
}

void workload_deinit(struct workload *workload) {
    if (!workload->words || workload->socket < 0)
        return;
    close(workload->socket);
    if (workload->pid)
        waitpid(workload->pid, nullptr, 0);
}

struct error *workload_release(struct workload *workload) {
    if (!workload->pid)
        return nullptr;
    int code;
    if (write_fully(workload->socket, "", 1) &&
        TEMP_FAILURE_RETRY(read(workload->socket, &code, sizeof code)) == sizeof code) {
        workload->status = code == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
        errno = code;
        return error_from_errno("cannot run '%s'", workload->words[0]);
    }
    close(workload->socket);
    workload->socket = -1;
    return nullptr;
}

bool workload_has_ended(struct workload *workload) {
    int status;
    if (workload->pid && waitpid(workload->pid, &status, WNOHANG) == workload->pid) {
        workload->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        workload->pid = 0;
    }
    return !workload->pid;
}

void workload_wait(struct workload *workload, uint64_t deadline, bool heeds_signals) {
    while (!workload_has_ended(workload) && now_ns() < deadline &&
           !(heeds_signals && stop_signal()))
        sleep_until_woken(min_u64(deadline, now_ns() + NS_PER_SECOND));
}
