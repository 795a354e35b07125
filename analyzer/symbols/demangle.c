#include "analyzer/symbols/demangle.h"

#include <setjmp.h>

// Without this, libiberty declares a basename of its own.
#define HAVE_DECL_BASENAME 1
#include <demangle.h>

// libiberty's own limit for C++ is 1 KiB, which real names pass. It takes stack in proportion.
#define LONGEST_CXX_NAME (16 * KIB)
// Names refer back to their own parts, so a short one can stand for gigabytes.
#define LONGEST_RESULT (256 * KIB)

typedef int demangler(const char *name, int options, demangle_callbackref emit, void *argument);

struct output {
    struct buffer *buffer;
    size_t start;
    jmp_buf too_long;
};

static void emit(const char *text, size_t length, void *argument) {
    struct output *output = argument;
    if (output->buffer->size - output->start > LONGEST_RESULT)
        longjmp(output->too_long, 1);
    buffer_append(output->buffer, text, length);
}

static bool try_demangler(demangler *function, int options, const char *name, struct buffer *out) {
    struct output output = {.buffer = out, .start = out->size};
    if (setjmp(output.too_long)) {
        buffer_append_string(out, "...");
        return true;
    }
    if (function(name, options, emit, &output))
        return true;
    out->size = output.start;
    return false;
}

static bool try_demanglers(const char *name, struct buffer *out) {
    if (name[0] != '_')
        return false;
    // Rust's older names are valid C++ names whose last part is a hash.
    if ((name[1] == 'R' || (name[1] == 'Z' && strstr(name, "17h"))) &&
        try_demangler(rust_demangle_callback, 0, name, out))
        return true;
    return strlen(name) <= LONGEST_CXX_NAME &&
           try_demangler(cplus_demangle_v3_callback, DMGL_NO_RECURSE_LIMIT, name, out);
}

void demangle(const char *name, struct buffer *out) {
    if (!try_demanglers(name, out))
        buffer_append_string(out, name);
}

void demangle_elf_symbol(const char *name, struct buffer *out) {
    const char *suffix = strchr(name, '@');
    // Go names hold import paths, which may have a version in the middle.
    if (!suffix || suffix == name || strchr(name, '/')) {
        demangle(name, out);
        return;
    }
    AUTO_FREE char *bare = must_have(strndup(name, (size_t)(suffix - name)));
    demangle(bare, out);
    if (strcmp(strrchr(suffix, '@'), "@plt") == 0)
        buffer_append_string(out, "@plt");
}
