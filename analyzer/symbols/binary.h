// What the files of this folder share. Other folders use binaries.h and binary_elf.h.
#pragma once

#include "analyzer/symbols/binaries.h"
#include "analyzer/symbols/file_facts.h"
#include "analyzer/symbols/once.h"
#include "analyzer/symbols/origin.h"

enum binary_kind {
    BINARY_FILE,
    BINARY_VDSO,
    BINARY_JIT,
    BINARY_KERNEL,
    BINARY_MODULE,
    BINARY_KERNEL_FUNCTION, // A BPF program or a trampoline, alone at its addresses.
    BINARY_KERNEL_JIT,      // All those that are not, or that only kallsyms lists.
};

// A part of a file that was mapped executable.
struct extent {
    uint64_t offset;
    uint64_t size;
};

struct binary {
    struct binaries *owner;
    uint32_t number;
    enum binary_kind kind;
    const char *name;
    struct mapping_record mapping; // The first. Its path is the binary's own.

    // A file or the vdso.
    VECTOR(struct extent) extents; // The first few distinct ones.
    struct extent hull;            // Of all.
    bool is_32_bit_vdso;
    bool replaced; // Another file on its device was mapped under the same path later.

    // JIT code.
    uint32_t pid;
    struct time_span life;
    const char *jitdump_path; // NULL if the process mapped none.

    // The kernel.
    const char *anchor_name;

    // Each of these is made when it is first needed.
    struct once elf_loaded;
    struct file_search *search;
    struct elf_names *elf;
    struct once names_loaded;
    struct jit_code *jit;
    struct buffer stored_jitdump; // One of these two holds the bytes of `jit`.
    struct span mapped_jitdump;
    struct once slots_loaded;
    struct slot_table *slots;
    const struct kallsyms *kallsyms;
    uint64_t relocation; // A run-time address minus the one in `kallsyms`.
    char *missing_reason;
};

struct binaries {
    const struct trace *trace;
    const struct symbol_options *options;
    struct origin origin;
    struct file_facts *facts;
    struct debuginfod *debuginfod; // NULL unless it was asked for.
    struct kernel_code *kernel;

    VECTOR(struct binary *) all;
    struct interner *by_key; // Payloads are pointers to binaries.
    struct buffer key;
    struct arena storage;
};

// Copies the mapping's path. `name` lasts as long as the binaries; NULL means the path's last part.
struct binary *binaries_append(struct binaries *binaries, enum binary_kind kind, const char *name,
                               const struct mapping_record *mapping);
void binary_deinit(struct binary *binary);
// Loads it if need be. NULL if the binary has no ELF file, or none can be found.
struct elf_names *binary_elf_names(struct binary *binary);
