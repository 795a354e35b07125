#include "recorder/capture/reducer.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "recorder/capture/access.h"
#include "recorder/capture/elf_reduce.h"
#include "src/file.h"

struct answer {
    uint64_t size; // Of what follows; 0 for a failure.
    struct build_id id;
};

// A size limit, with the file's descriptor.
struct request {
    uint64_t size_limit;
    struct iovec data;
    struct msghdr message;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void request_init(struct request *request, uint64_t size_limit, int fd) {
    *request = (struct request){
        size_limit,
        {&request->size_limit, sizeof size_limit},
        {.msg_iov = &request->data,
         .msg_iovlen = 1,
         .msg_control = request->control,
         .msg_controllen = sizeof request->control},
    };
    struct cmsghdr header = {CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    memcpy(request->control, &header, sizeof header);
    memcpy(request->control + CMSG_LEN(0), &fd, sizeof fd);
}

static bool answer_request(int socket, bool keeps_unwind_tables) {
    struct request request;
    request_init(&request, 0, -1);
    if (recvmsg(socket, &request.message, 0) <= 0)
        return false;
    AUTO_CLOSE int fd = -1;
    memcpy(&fd, request.control + CMSG_LEN(0), sizeof fd);
    CLEANUP(buffer_deinit) struct buffer reduced = {};
    struct answer answer;
    memset(&answer, 0, sizeof answer);
    struct error *error = elf_reduce(fd, keeps_unwind_tables, &reduced, &answer.id);
    answer.size = error || reduced.size > request.size_limit ? 0 : reduced.size;
    error_destroy(error);
    return write_fully(socket, &answer, sizeof answer) &&
           write_fully(socket, reduced.bytes, answer.size);
}

[[noreturn]] static void serve(int socket, bool keeps_unwind_tables) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, nullptr);
    dup2(socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    prctl(PR_SET_NAME, "cgrec-symbols");
    give_up_privileges();
    while (answer_request(STDIN_FILENO, keeps_unwind_tables))
        continue;
    _exit(0);
}

void reducer_init(struct reducer *reducer, bool keeps_unwind_tables) {
    *reducer = (struct reducer){.keeps_unwind_tables = keeps_unwind_tables};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    pid_t pid = fork();
    if (pid == 0)
        serve(ends[1], keeps_unwind_tables);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return;
    }
    reducer->pid = pid;
    reducer->socket = ends[0];
    struct timeval patience = {REDUCER_PATIENCE_SECONDS};
    setsockopt(reducer->socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
}

void reducer_deinit(struct reducer *reducer) {
    if (!reducer->pid)
        return;
    close(reducer->socket);
    if (kill(reducer->pid, SIGKILL) == 0)
        waitpid(reducer->pid, nullptr, 0);
    reducer->pid = 0;
}

static bool receive(const struct reducer *reducer, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(reducer->socket, (char *)bytes + done, size - done));
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

void reducer_run(struct reducer *reducer, int fd, uint64_t size_limit, struct buffer *reduced,
                 struct build_id *id) {
    if (!reducer->pid)
        reducer_init(reducer, reducer->keeps_unwind_tables);
    struct request request;
    request_init(&request, size_limit, fd);
    struct answer answer;
    reduced->size = 0;
    if (!reducer->pid || sendmsg(reducer->socket, &request.message, MSG_NOSIGNAL) < 0 ||
        !receive(reducer, &answer, sizeof answer) || answer.size > size_limit ||
        answer.id.size > MAX_BUILD_ID_SIZE ||
        !receive(reducer, buffer_room(reduced, answer.size + 1), answer.size)) {
        reducer_deinit(reducer);
        return;
    }
    reduced->size = answer.size;
    *id = answer.id;
}
