// Opens files that a trace names. It may name anything, so only ordinary files are ever opened.
#pragma once

#include <sys/stat.h>

#include "src/base.h"

// Returns -1 and sets errno if it cannot.
int open_ordinary_file(const char *path, struct stat *status);

// Empty if it fails.
struct span map_file(int fd, const struct stat *status);
void unmap_file(struct span *contents);
