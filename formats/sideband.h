// The records that tell what tasks and addresses are: mappings, names, births, deaths, cgroups and
// kernel symbols. Strings point into the record.
#pragma once

#include "formats/record.h"

#define MAX_BUILD_ID_SIZE 20

struct build_id {
    uint8_t size; // 0 for none.
    uint8_t bytes[MAX_BUILD_ID_SIZE];
};

// MMAP and MMAP2.
struct mapping_record {
    uint64_t start;
    uint64_t size;
    uint64_t file_offset;
    // A file is known by its build id, or by these four, or in an old trace by its path alone.
    struct build_id build_id;
    uint32_t device_major;
    uint32_t device_minor;
    uint64_t inode;
    uint64_t inode_generation;
    const char *path;
    bool executable;
    bool in_kernel;
};

struct sideband {
    uint32_t type; // PERF_RECORD_*; an MMAP2 reads as MMAP.
    uint64_t time;
    uint32_t pid; // Of the task that the record is about.
    uint32_t tid;
    union {
        struct mapping_record mapping;
        struct {
            const char *name;
            bool by_exec;
        } comm;
        struct { // FORK and EXIT.
            uint32_t parent_pid;
            uint32_t parent_tid;
            bool existed_before; // Made up from /proc: its mappings follow, and are not inherited.
        } task;
        struct {
            uint64_t id;
            const char *path;
        } cgroup;
        struct {
            uint64_t address;
            uint32_t size;
            bool removed;
            const char *name;
        } ksymbol;
    };
};

static inline bool record_is_sideband(uint32_t type) {
    uint32_t types = 1u << PERF_RECORD_MMAP | 1u << PERF_RECORD_MMAP2 | 1u << PERF_RECORD_COMM |
                     1u << PERF_RECORD_FORK | 1u << PERF_RECORD_EXIT | 1u << PERF_RECORD_CGROUP |
                     1u << PERF_RECORD_KSYMBOL;
    return type < 32 && types >> type & 1;
}

// False if the record is broken, or is not sideband.
[[nodiscard]] bool sideband_decode(const struct event_table *events, const struct record *record,
                                   struct sideband *sideband);
// Appends an MMAP2 or another sideband record as the kernel would write it for `writer`.
void sideband_encode(const struct event *writer, const struct sideband *sideband,
                     struct buffer *out);

// Memory that no file backs. Code in it was generated.
bool mapping_is_anonymous(const struct mapping_record *mapping);
// A memfd. Only its contents tell whether it holds a whole program or generated code.
bool mapping_is_memory_file(const struct mapping_record *mapping);
// A runtime maps its jitdump file only to tell profilers where it is.
bool mapping_is_jitdump(const struct mapping_record *mapping);

// `text` has room for two digits a byte and a NUL.
#define BUILD_ID_TEXT_SIZE (2 * MAX_BUILD_ID_SIZE + 1)
void build_id_to_text(const struct build_id *id, char *text);
