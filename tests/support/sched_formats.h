// The formats of the scheduler's tracepoints, for made-up traces. Their ids are 300 and 301.
#pragma once

#define FIELD(declaration, offset, size)                                                           \
    "\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:0;\n"
#define FORMAT(name, id, fields)                                                                   \
    "name: " name "\nID: " #id "\nformat:\n" FIELD("unsigned short common_type", 0, 2)             \
        FIELD("unsigned char common_flags", 2, 1)                                                  \
            FIELD("int common_pid", 4, 4) "\n" fields "\nprint fmt: \"\"\n"

static const char switch_format[] =
    FORMAT("sched_switch", 300,
           FIELD("char prev_comm[16]", 8, 16) FIELD("pid_t prev_pid", 24, 4)
               FIELD("long prev_state", 32, 8) FIELD("char next_comm[16]", 40, 16)
                   FIELD("pid_t next_pid", 56, 4));
static const char waking_format[] =
    FORMAT("sched_waking", 301, FIELD("char comm[16]", 8, 16) FIELD("pid_t pid", 24, 4));
