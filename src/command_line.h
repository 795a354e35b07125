// A program's command line, described once. The parser and the help both read this description.
#pragma once

#include "src/error.h"
#include "src/vector.h"

// Stores `value`, which is NULL for an option without one, in a field of the program's settings.
typedef struct error *option_setter(void *field, const char *value);

struct command_option {
    const char *name;       // Without the dashes.
    char letter;            // 0 for none.
    const char *value_name; // NULL if it takes no value.
    option_setter *set;
    size_t field_offset;
    const char *help; // NULL for another spelling of the option before it.
    // Makes the value optional: the next word is taken only if this accepts it.
    bool (*reads_as_value)(const char *word);
};

struct command {
    const char *name;
    const char *usage;
    const char *summary;
    const char *examples;
    const struct command_option *options;
    size_t option_count;
    bool options_end_at_first_word;
};

struct command_line {
    VECTOR(char *) words; // What is not an option, followed by an uncounted NULL.
    bool answered;        // It asked for the help or the version, which has been printed.
};

void command_line_deinit(struct command_line *line);
MUST_CHECK struct error *command_line_parse(const struct command *command, int argc, char **argv,
                                            void *settings, struct command_line *line);

// Setters for common fields, by the field's type.
option_setter set_true, set_false; // bool
option_setter set_string;          // const char *
option_setter set_size;            // uint64_t
option_setter set_seconds;         // uint64_t, in nanoseconds; the unit when none is typed
option_setter set_milliseconds, set_microseconds;
option_setter add_strings;       // string_vector
option_setter add_ids, add_cpus; // u32_vector
