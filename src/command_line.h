// A program's command line, described once. The parser, the help, the manual page and
// the shell completions all read this description.
#pragma once

#include "src/buffer.h"
#include "src/error.h"

// Stores `value`, which is NULL for an option without one, in a field of the program's settings.
typedef struct error *option_setter(void *field, const char *value);

// The name of one of the values that something can have, or NULL once `index` is past the last.
typedef const char *choice_lister(size_t index);

struct command_option {
    const char *name;       // Without the dashes.
    char letter;            // 0 for none.
    const char *value_name; // NULL if it takes no value.
    option_setter *set;
    size_t field_offset;
    const char *help; // NULL for another spelling of the option before it.
    // Makes the value optional: the next word is taken only if this accepts it.
    bool (*reads_as_value)(const char *word);
    choice_lister *choices; // For the manual page and for completion.
};

struct command {
    const char *name;
    const char *usage;
    const char *summary;
    const char *examples;
    const struct command_option *options;
    size_t option_count;
    bool options_end_at_first_word;
    // The names of the options that the short help explains, with a space around each. It only
    // lists the others. NULL explains all.
    const char *common_options;
    choice_lister *views; // Words that choose what the program does, and what each one is for.
    choice_lister *view_summaries;
    const char *description; // For the manual page, as is the next.
    const char *exit_status;
};

struct command_line {
    VECTOR(char *) words; // What is not an option, followed by an uncounted NULL.
    bool answered;        // It asked for the help or the version, which has been printed.
};

void command_line_deinit(struct command_line *line);
[[nodiscard]] struct error *command_line_parse(const struct command *command, int argc, char **argv,
                                               void *settings, struct command_line *line);

// Appends the names with `separator` between them.
void append_choices(struct buffer *out, choice_lister *choices, const char *separator);

// Setters for common fields, by the field's type.
option_setter set_true, set_false; // bool
option_setter set_string;          // const char *
option_setter set_size;            // uint64_t
option_setter set_seconds;         // uint64_t, in nanoseconds; the unit when none is typed
option_setter set_milliseconds, set_microseconds;
option_setter add_strings;       // string_vector
option_setter add_ids, add_cpus; // u32_vector

// Passes on a setter's error, or makes one if it stored 0 in its uint64_t.
[[nodiscard]] struct error *refuse_zero(struct error *error, const void *field);
