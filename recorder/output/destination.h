// Where the trace goes. A file gets its name only once the recording has begun, so a refusal or a
// misspelt command leaves earlier traces as they were.
#pragma once

#include "src/error.h"

struct destination {
    const char *path; // "-" for standard output.
    char *draft_path; // NULL once it has its name, and for what is not a file.
    int fd;
};

[[nodiscard]] struct error *destination_init(struct destination *destination, const char *path);
// Removes a file that never got its name.
void destination_deinit(struct destination *destination);
// Keeps an existing file as PATH.old.
[[nodiscard]] struct error *destination_publish(struct destination *destination);
// "-", or another name for the pipe that standard output is.
bool is_standard_output(const char *path);
