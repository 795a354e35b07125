// Writes a program's manual page or shell completion from the table that its parser uses. The
// build makes one of these for each program, with COMMAND set to that table.
//   usage: describe man|bash|zsh
#include <stdio.h>

#include "src/command_line.h"

extern const struct command COMMAND;

static bool takes_a_path(const struct command_option *option) {
    return strstr(" FILE DIR TRACE ", option->value_name) && strlen(option->value_name) > 2;
}

static void print_choices(choice_lister *choices, const char *separator) {
    CLEANUP(buffer_deinit) struct buffer list = {};
    append_choices(&list, choices, separator);
    fputs(buffer_string(&list), stdout);
}

// `specials` are the characters that need a backslash.
static void print_escaped(const char *text, const char *specials) {
    for (; *text; text++)
        printf("%s%c", strchr(specials, *text) ? "\\" : "", *text);
}

// The invisible \& keeps a line that begins with a dot from being a request.
static void print_roff(const char *request, const char *text) {
    printf("%s\\&", request);
    print_escaped(text, "-\\");
    putchar('\n');
}

static void write_man_option(const struct command_option *option, const char *spelled_before) {
    fputs(".TP\n", stdout);
    if (option->letter)
        printf("\\fB\\-%c\\fR, ", option->letter);
    fputs("\\fB\\-\\-", stdout);
    print_escaped(option->name, "-");
    fputs("\\fR", stdout);
    if (option->value_name)
        printf(option->reads_as_value ? " [\\fI%s\\fR]" : " \\fI%s\\fR", option->value_name);
    AUTO_FREE char *sentence = option->help ? string_format("%s.", option->help)
                                            : string_format("The same as --%s.", spelled_before);
    print_roff("\n", sentence);
    if (option->choices) {
        fputs("Values: ", stdout);
        print_choices(option->choices, ", ");
        fputs(".\n", stdout);
    }
}

static void write_man(const struct command *command) {
    printf(".TH %s 1 \"\" \"cgtrace %s\" \"User Commands\"\n.SH NAME\n%s \\- %s\n", command->name,
           CG_VERSION, command->name, command->summary);
    printf(".SH SYNOPSIS\n.B %s\n", command->name);
    print_roff("", command->usage);
    print_roff(".SH DESCRIPTION\n", command->description);
    if (command->views)
        fputs(".SH VIEWS\n", stdout);
    for (size_t i = 0; command->views && command->views(i); i++)
        printf(".TP\n.B %s\n%s.\n", command->views(i), command->view_summaries(i));
    fputs(".SH OPTIONS\n", stdout);
    for (size_t i = 0; i < command->option_count; i++)
        write_man_option(&command->options[i], i ? command->options[i - 1].name : "");
    print_roff(".SH EXAMPLES\n.nf\n", command->examples);
    print_roff(".fi\n.SH \"EXIT STATUS\"\n", command->exit_status);
    fputs(".SH \"SEE ALSO\"\n.BR cgrec (1),\n.BR cganalyze (1),\nand the manual in\n.IR " DOC_DIR
          " .\n",
          stdout);
}

static void write_bash_value(const struct command_option *option) {
    printf("    --%s", option->name);
    if (option->letter)
        printf(" | -%c", option->letter);
    if (takes_a_path(option)) {
        fputs(") return ;;\n", stdout);
        return;
    }
    fputs(") words='", stdout);
    if (option->choices)
        print_choices(option->choices, " ");
    fputs("'; compopt +o default 2>/dev/null ;;\n", stdout);
}

// With no match, -o default has bash complete a path.
static void write_bash(const struct command *command) {
    printf("# shellcheck shell=bash\n_%s() {\n"
           "  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words=\n"
           "  [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}\n"
           "  [[ $word != = ]] || word=\n"
           "  COMPREPLY=()\n"
           "  case $before in\n",
           command->name);
    for (size_t i = 0; i < command->option_count; i++)
        if (command->options[i].value_name)
            write_bash_value(&command->options[i]);
    printf("    *) mapfile -t COMPREPLY < <(compgen -%c -- \"$word\")\n       words='",
           command->views ? 'f' : 'c');
    if (command->views)
        print_choices(command->views, " ");
    fputs("' ;;\n  esac\n  [[ $word != -* ]] || words='--help --version", stdout);
    for (size_t i = 0; i < command->option_count; i++)
        printf(" --%s", command->options[i].name);
    printf("'\n"
           "  local last=${word##*,}\n"
           "  mapfile -t -O \"${#COMPREPLY[@]}\" COMPREPLY < \\\n"
           "    <(compgen -P \"${word%%\"$last\"}\" -W \"$words\" -- \"$last\")\n"
           "}\ncomplete -o default -o filenames -F _%s %s\n",
           command->name, command->name);
}

static void write_zsh_option(const struct command_option *option, const char *spelling,
                             const char *help) {
    printf("  \"*%s[", spelling);
    print_escaped(help, "[]:\"$`");
    putchar(']');
    if (option->value_name)
        printf("%s%s:%s", option->reads_as_value ? "::" : ":", option->value_name,
               takes_a_path(option) ? "_files"
               : option->choices    ? "_values -s , value "
                                    : " ");
    if (option->choices)
        print_choices(option->choices, " ");
    fputs("\" \\\n", stdout);
}

static void write_zsh(const struct command *command) {
    printf("#compdef %s\n\n_arguments -s -S \\\n  '(- *)--help[Show the help]' \\\n",
           command->name);
    const char *help = "";
    for (size_t i = 0; i < command->option_count; i++) {
        const struct command_option *option = &command->options[i];
        help = option->help ? option->help : help;
        AUTO_FREE char *name = string_format("--%s%s", option->name, option->value_name ? "=" : "");
        AUTO_FREE char *letter =
            string_format("-%c%s", option->letter, option->value_name ? "+" : "");
        write_zsh_option(option, name, help);
        if (option->letter)
            write_zsh_option(option, letter, help);
    }
    if (!command->views) {
        fputs("  '(-)1:command:_command_names -e' '*::argument:_normal'\n", stdout);
        return;
    }
    fputs("  '*:view or trace:{_alternative \"views:view:(", stdout);
    print_choices(command->views, " ");
    fputs(")\" \"files:trace:_files\"}'\n", stdout);
}

int main(int argc, char **argv) {
    const char *form = argc == 2 ? argv[1] : "";
    if (strcmp(form, "man") == 0)
        write_man(&COMMAND);
    else if (strcmp(form, "bash") == 0)
        write_bash(&COMMAND);
    else if (strcmp(form, "zsh") == 0)
        write_zsh(&COMMAND);
    else
        return EXIT_FAILURE;
    return fclose(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
