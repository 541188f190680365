#include "cli/manual.h"

#include "cli/help.h"

#include <string.h>

/* Prints text so that roff takes none of it as markup, and an example can be copied. */
static void print_escaped(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '.' && (i == 0 || text[i - 1] == '\n'))
            fputs("\\&", stdout);
        const char *escape = text[i] == '-'    ? "\\-"
                             : text[i] == '\'' ? "\\(aq"
                             : text[i] == '\\' ? "\\e"
                                               : nullptr;
        escape ? fputs(escape, stdout) : putchar(text[i]);
    }
}

static void print_between(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_escaped(text, strlen(text));
    fputs(after, stdout);
}

/* A blank line ends a paragraph, and an indented paragraph is an example. */
static void print_paragraphs(const char *text)
{
    while (*text) {
        const char *end = strstr(text, "\n\n");
        size_t length = end ? (size_t)(end - text) : strlen(text);
        bool example = text[0] == ' ';
        fputs(example ? ".PP\n.EX\n" : ".PP\n", stdout);
        print_escaped(text, length);
        fputs(example ? "\n.EE\n" : "\n", stdout);
        text += length + (end ? 2 : 0);
    }
}

static void print_command(const struct command *command)
{
    print_between(".SS lockstep ", command->name, command->arguments[0] ? " " : "");
    print_between("", command->arguments, "\n");
    print_between("", command->summary, ".\n");
    print_paragraphs(command->details);
    if (command->options)
        puts(".PP\nOptions:");
    for (const struct option_row *row = nullptr; (row = option_after(command->options, row));)
        print_between("\\%\\fB\\-\\-", row->name, "\\fR\n");
}

static void print_option(const struct option_row *row)
{
    print_between(".TP\n\\fB\\-\\-", row->name, "\\fR");
    if (row->value)
        print_between(" \\fI", row->value, "\\fR");
    print_between("\n", row->help, "\n");
}

void manual_print(void)
{
    puts(".TH LOCKSTEP 1 \"\" \"Lockstep " LKS_VERSION "\"\n.ad l\n"
         ".SH NAME\nlockstep \\- conformance suite for neural-network inference\n"
         ".SH SYNOPSIS\n.B lockstep\n.I COMMAND\n.RI [ ARGUMENTS \"] [\" OPTIONS ]\n"
         ".SH DESCRIPTION\n" HELP_PURPOSE);
    print_paragraphs(HELP_MODEL);
    help_models(stdout, ", ");
    puts(".\n.SH COMMANDS");
    for (int i = 0; commands[i]; i++)
        print_command(commands[i]);
    puts(".SH OPTIONS\nAn option means the same in each command that takes it.");
    for (const struct option_row *row = nullptr; (row = option_after(UINT64_MAX, row));)
        print_option(row);
    puts(".SH EXIT STATUS\n" HELP_STATUS "\n.SH ENVIRONMENT\n"
         ".TP\n.B LOCKSTEP_PYTHON\nThe Python that runs the adapters; the default is python3.\n"
         ".TP\n.B NO_COLOR\nTurns colour off.\n"
         ".SH SEE ALSO\nThe guides and reference, in\n.I share/doc/lockstep/docs\n"
         "under the installation's prefix.");
}
