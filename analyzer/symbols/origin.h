// Whether a trace was made on the machine that analyses it. Only then may files be used that
// nothing else identifies.
#pragma once

#include "formats/trace.h"

struct origin {
    bool is_this_host;
    bool runs_this_release; // It is this host, and its kernel still has the same name.
    uint64_t ended;         // When the recording had ended, in nanoseconds since 1970.
    uint64_t booted;        // When this machine last started.
};

struct origin origin_of(const struct trace *trace);
bool origin_is_this_boot(const struct origin *origin);
