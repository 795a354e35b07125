// Gets hold of the file behind a mapping, before its process or its container is gone.
#pragma once

#include "recorder/capture/access.h"
#include "src/map.h"

struct mapped_file {
    int held;                  // -1 if it was not found.
    struct task_status mapper; // Its credentials are those to read the file with.
};

// `parents` maps a pid to its parent's. Where the process has ended, the file is looked for as its
// ancestors see the file system.
void mapped_file_init(struct mapped_file *file, const struct sideband *record,
                      const struct map *parents);
void mapped_file_deinit(struct mapped_file *file);
// When the mapped file last changed, or 0 if it is out of sight. This opens nothing.
uint64_t mapped_file_change_time(const struct sideband *record);
// -1 if it may not be read, or is of another generation than the mapping.
int mapped_file_open(const struct mapped_file *file, const struct mapping_record *mapping,
                     struct stat *status);
// A file at an absolute path as that process sees it or, failing that, as we do. -1 if none is.
int mapped_file_open_companion(const struct mapped_file *file, uint32_t tid, const char *path);
