// Files and descriptors. Reads and writes are whole, which the system calls do not promise.
#pragma once

#include <sys/stat.h>

#include "src/buffer.h"
#include "src/error.h"

// For a local descriptor, which may be negative.
#define AUTO_CLOSE CLEANUP(close_descriptor_at)

void close_descriptor_at(const int *fd);
// How many this process may have open.
uint64_t descriptor_limit();
// In nanoseconds since 1970.
uint64_t modification_time(const struct stat *status);

// These return false and leave errno set if they fail.
[[nodiscard]] bool write_fully(int fd, const void *bytes, size_t size);
// Reaching the end of the file first is ENODATA.
[[nodiscard]] bool read_fully_at(int fd, void *bytes, size_t size, uint64_t offset);
// Appends all that is left to read. More than `limit` bytes is EFBIG.
[[nodiscard]] bool read_to_end(int fd, size_t limit, struct buffer *contents);
// Replaces `contents` with a file's. `directory` is a descriptor or AT_FDCWD.
[[nodiscard]] bool read_file_at(int directory, const char *path, size_t limit,
                                struct buffer *contents);
