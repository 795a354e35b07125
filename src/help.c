#include "src/help.h"

#include <stdio.h>

#define LINE_WIDTH 80
#define HELP_COLUMN 27

// Goes on from column `indent`, and breaks lines between words.
static void print_wrapped(const char *text, int indent) {
    for (int column = indent; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > LINE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
    }
    putchar('\n');
}

static void print_option(const struct command_option *option) {
    int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    column += printf("--%s", option->name);
    if (option->value_name)
        column += printf(option->reads_as_value ? " [%s]" : " %s", option->value_name);
    if (column < HELP_COLUMN)
        printf("%*s", HELP_COLUMN - column, "");
    else
        printf("\n%*s", HELP_COLUMN, "");
    CLEANUP(buffer_deinit) struct buffer text = {};
    buffer_append_string(&text, option->help);
    // A sentence that gives examples needs no list after it.
    if (option->choices && !strstr(option->help, option->choices(0))) {
        buffer_append_string(&text, ": ");
        append_choices(&text, option->choices, ", ");
    }
    print_wrapped(buffer_string(&text), HELP_COLUMN);
}

static bool is_common(const struct command *command, const struct command_option *option) {
    AUTO_FREE char *word = string_format(" %s ", option->name);
    return !command->common_options || strstr(command->common_options, word);
}

void print_help(const struct command *command, bool in_full) {
    printf("%s\n\n%s\nUsage: %s %s\n", command->summary, command->examples, command->name,
           command->usage);
    for (size_t i = 0; command->views && command->views(i); i++)
        printf("  %-12s%s\n", command->views(i), command->view_summaries(i));
    putchar('\n');
    CLEANUP(buffer_deinit) struct buffer others = {};
    for (size_t i = 0; i < command->option_count; i++) {
        const struct command_option *option = &command->options[i];
        if (option->help && (in_full || is_common(command, option)))
            print_option(option);
        else if (option->help)
            buffer_format(&others, " --%s", option->name);
    }
    if (!others.size)
        return;
    printf("\n--help=all and `man %s` explain these too:\n  ", command->name);
    print_wrapped(buffer_string(&others) + 1, 2);
}
