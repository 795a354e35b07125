// Names for code addresses. A binary is anything that holds code: a program, a library, the vdso,
// the kernel, a module, a BPF program, or the JIT code of one process.
//
// First the replay of the sideband announces mappings, on one thread, which opens no file. After
// that any thread may look anything up. A binary's symbols are loaded when it is first asked for
// one, under a lock of its own, so different files load side by side.
#pragma once

#include "formats/sideband.h"
#include "formats/trace.h"

struct symbol_options {
    const char *symfs;
    string_vector debug_dirs;
    const char *kallsyms;
    bool debuginfod;
};

struct binaries;
struct binary;

// `trace` and `options` outlive the result. Fails if an option names what is not there.
[[nodiscard]] struct error *binaries_create(const struct trace *trace,
                                            const struct symbol_options *options,
                                            struct binaries **result);
void binaries_destroy(struct binaries *binaries);

// Where a mapping put a binary: a run-time address minus `bias` is an offset in the binary. For a
// file that is the file offset. For the kernel and JIT code the bias is 0.
struct placement {
    struct binary *binary;
    uint64_t bias;
};

// For an MMAP record of user space. `process_start` tells apart processes that had the same pid.
struct placement binaries_add_mapping(struct binaries *binaries, const struct sideband *record,
                                      uint64_t process_start);
// For an MMAP record of the kernel or a module, or a KSYMBOL record.
void binaries_add_kernel_code(struct binaries *binaries, const struct sideband *record);

// Starts to load the kernel's symbols in the background: they are slow, and nearly always needed.
void binaries_prefetch_kernel(struct binaries *binaries);
bool binaries_kernel_is_loading(const struct binaries *binaries);
// NULL if no kernel code is known at this run-time address.
struct binary *binaries_find_kernel_code(const struct binaries *binaries, uint64_t address);

// The times around `time` during which no address in this JIT binary changes from one function to
// another. Code that is merely added ends no span: it can be found before its time.
struct time_span binary_stable_span(struct binary *binary, uint64_t time);
// The same for the code that the kernel generates, whose addresses are reused too.
struct time_span binaries_kernel_stable_span(const struct binaries *binaries, uint64_t time);

// As perf shows it: "libc.so.6", "[kernel.kallsyms]", "[JIT] tid 7".
const char *binary_name(const struct binary *binary);
const char *binary_path(const struct binary *binary);
// In hexadecimal; "" if unknown.
const char *binary_build_id(struct binary *binary);
bool binary_is_jit(const struct binary *binary);
// Whether another thread is loading its names just now.
bool binary_is_loading(struct binary *binary);
// Why the binary has no names and what would help, for a note; NULL if nothing is amiss.
const char *binary_missing_reason(struct binary *binary);

struct function {
    const char *name; // Not demangled; NULL if only the bounds are known. Owned by the binary.
    uint64_t offset;
    uint64_t size;
    // Of JIT code; otherwise 0.
    uint64_t since;      // When it was put there.
    const uint8_t *code; // Its bytes, if a jitdump holds them.
};

// False if not even the bounds of a function around `offset` are known. Only JIT code needs `time`.
bool binary_find_function(struct binary *binary, uint64_t offset, uint64_t time,
                          struct function *function);

// Appends what people should read for a function of this binary: the name demangled and without
// its parameters, or "libfoo.so+0x1a40" if it has none.
void function_display_name(const struct binary *binary, const struct function *function,
                           struct buffer *out);
