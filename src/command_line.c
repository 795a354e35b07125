#include "src/command_line.h"

#include <getopt.h>
#include <stdio.h>

#include "src/help.h"
#include "src/parse.h"

enum {
    PLAIN_WORD = 1, // What getopt returns for a word that is no option.
    HELP = 'h',
    VERSION = 'V',
    FIRST_LONG_OPTION = 256,
};

void command_line_deinit(struct command_line *line) {
    vector_deinit(&line->words);
}

void append_choices(struct buffer *out, choice_lister *choices, const char *separator) {
    for (size_t i = 0; choices(i); i++)
        buffer_format(out, "%s%s", i ? separator : "", choices(i));
}

static int argument_kind(const struct command_option *option) {
    if (!option->value_name)
        return no_argument;
    return option->reads_as_value ? optional_argument : required_argument;
}

static struct option *describe_for_getopt(const struct command *command, struct buffer *letters) {
    struct option *long_options = allocate_zeroed(command->option_count + 3, sizeof *long_options);
    buffer_format(letters, "%c:%c%c", command->options_end_at_first_word ? '+' : '-', HELP,
                  VERSION);
    for (size_t i = 0; i < command->option_count; i++) {
        const struct command_option *option = &command->options[i];
        long_options[i] = (struct option){option->name, argument_kind(option), nullptr,
                                          FIRST_LONG_OPTION + (int)i};
        if (option->letter)
            buffer_format(letters, "%c%.*s", option->letter, argument_kind(option), "::");
    }
    long_options[command->option_count] = (struct option){"help", optional_argument, nullptr, HELP};
    long_options[command->option_count + 1] =
        (struct option){"version", no_argument, nullptr, VERSION};
    return long_options;
}

static const struct command_option *find_option(const struct command *command, int code) {
    if (code >= FIRST_LONG_OPTION)
        return &command->options[code - FIRST_LONG_OPTION];
    for (size_t i = 0; code && i < command->option_count; i++)
        if (command->options[i].letter == code)
            return &command->options[i];
    return nullptr;
}

static struct error *unknown_option(const struct command *command, const char *word) {
    const struct command_option *known = find_option(command, optopt);
    if (known)
        return error_wrong_call("--%s takes no value", known->name);
    if (optopt)
        return error_wrong_call("unknown option '-%c'; see %s --help", optopt, command->name);
    const char *start = word + strspn(word, "-");
    AUTO_FREE char *name = must_have(strndup(start, strcspn(start, "=")));
    const char *nearest =
        nearest_name(name, command->options, command->option_count, sizeof *command->options);
    if (nearest)
        return error_wrong_call("unknown option '--%s'; did you mean '--%s'?", name, nearest);
    return error_wrong_call("unknown option '--%s'; see %s --help", name, command->name);
}

static struct error *apply_option(const struct command_option *option, bool by_letter,
                                  const char *next_word, void *settings) {
    const char *value = optarg;
    if (!value && option->reads_as_value && next_word && option->reads_as_value(next_word)) {
        value = next_word;
        optind++;
    }
    struct error *error = option->set((char *)settings + option->field_offset, value);
    if (!error)
        return nullptr;
    error->wrong_call = true;
    return by_letter ? error_within(error, "-%c", option->letter)
                     : error_within(error, "--%s", option->name);
}

struct error *command_line_parse(const struct command *command, int argc, char **argv,
                                 void *settings, struct command_line *line) {
    CLEANUP(buffer_deinit) struct buffer letters = {};
    AUTO_FREE struct option *long_options = describe_for_getopt(command, &letters);
    optind = 0;
    for (int code;
         (code = getopt_long(argc, argv, buffer_string(&letters), long_options, nullptr)) != -1;) {
        const struct command_option *option = find_option(command, code);
        if (option) {
            RETURN_IF_ERROR(apply_option(option, code < FIRST_LONG_OPTION, argv[optind], settings));
        } else if (code == PLAIN_WORD) {
            vector_push(&line->words, optarg);
        } else if (code == HELP || code == VERSION) {
            if (code == HELP)
                print_help(command, optarg != nullptr);
            else
                printf("%s %s\n", command->name, CG_VERSION);
            line->answered = true;
            return nullptr;
        } else if (code == ':') {
            return error_wrong_call("%s needs a value", argv[optind - 1]);
        } else {
            return unknown_option(command, argv[optind - 1]);
        }
    }
    for (int i = optind; i <= argc; i++)
        vector_push(&line->words, argv[i]);
    line->words.count--;
    return nullptr;
}

struct error *set_true(void *field, const char *) {
    *(bool *)field = true;
    return nullptr;
}

struct error *set_false(void *field, const char *) {
    *(bool *)field = false;
    return nullptr;
}

struct error *set_string(void *field, const char *value) {
    *(const char **)field = value;
    return nullptr;
}

struct error *set_size(void *field, const char *value) {
    return parse_size(value, field);
}

struct error *set_seconds(void *field, const char *value) {
    return parse_duration(value, NS_PER_SECOND, field);
}

struct error *set_milliseconds(void *field, const char *value) {
    return parse_duration(value, NS_PER_MS, field);
}

struct error *set_microseconds(void *field, const char *value) {
    return parse_duration(value, NS_PER_US, field);
}

struct error *add_strings(void *field, const char *value) {
    string_vector *strings = field;
    size_t before = strings->count;
    split_list(value, strings);
    return strings->count > before ? nullptr : error_wrong_call("the list is empty");
}

struct error *add_ids(void *field, const char *value) {
    return parse_id_list(value, field);
}

struct error *add_cpus(void *field, const char *value) {
    return parse_cpu_list(value, field);
}

struct error *refuse_zero(struct error *error, const void *field) {
    return error || *(const uint64_t *)field ? error : error_wrong_call("it must be above 0");
}
