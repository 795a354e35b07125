// The events that the user asked for.
#pragma once

#include "src/vector.h"

enum stack_kind {
    STACKS_BY_FRAME_POINTER,
    STACKS_COPIED,
    STACKS_NONE,
};

enum switch_detail {
    SWITCHES_STACKS,
    SWITCHES_TIMES,
    SWITCHES_NONE,
};

struct stack_choice {
    enum stack_kind kind;
    uint32_t copy_size;
};

#define HIGHEST_FREQUENCY UINT64_MAX

struct event_request {
    string_vector events;
    uint64_t frequency; // At most one of these two is not 0.
    uint64_t period;
    struct stack_choice stacks;
    string_vector counters;
    enum switch_detail switches;
    bool branches;
};
