// Runs elf_reduce in a child without privileges. The files are anyone's, and one that crashes or
// stalls the child costs only its own names.
#pragma once

#include <sys/types.h>

#include "formats/sideband.h"

#define REDUCER_PATIENCE_SECONDS 10

struct reducer {
    bool keeps_unwind_tables;
    pid_t pid; // 0 while there is no child.
    int socket;
};

// Starts the child ahead of its first job, which is cheapest before there are threads.
void reducer_init(struct reducer *reducer, bool keeps_unwind_tables);
void reducer_deinit(struct reducer *reducer);
// `reduced` is empty if it failed or is above `size_limit`, and `id` is set where it is known.
void reducer_run(struct reducer *reducer, int fd, uint64_t size_limit, struct buffer *reduced,
                 struct build_id *id);
