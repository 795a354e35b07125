// Reaches the files of another process with that process's rights and not with ours, so that
// nobody can lure a secret into a trace. A file is first only held, with O_PATH, which touches no
// device and waits for no FIFO, and is opened once it is known to be an ordinary file.
#pragma once

#include <sys/stat.h>

#include "recorder/capture/proc.h"

// For a process that is gone: it may read what everyone may.
#define NOBODY ((struct credentials){.uid = 65534, .gid = 65534})

// These return a descriptor, or -1.
int hold_root_of(uint32_t tid);
// Follows no symbolic link.
int hold_inside(int folder, const char *path, const struct credentials *seeker);
int open_held_file(int held, const struct credentials *reader, struct stat *status);

// For good, and for the whole of a process that has one thread.
void give_up_privileges();
