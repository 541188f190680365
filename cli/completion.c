#include "cli/completion.h"

#include "cli/help.h"

#include <string.h>

static int first_word_length(const struct command *command)
{
    return (int)strcspn(command->name, " ");
}

/* "record" for "golden record", or NULL for a name of one word. */
static const char *second_word(const struct command *command)
{
    const char *space = strchr(command->name, ' ');
    return space ? space + 1 : nullptr;
}

static bool takes_model(const struct command *command)
{
    return strstr(command->arguments, "MODEL");
}

/* Prints text for use between single quotes, with a backslash before each of `special`. */
static void print_quoted(const char *text, const char *special)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf(strchr(special, *text) ? "\\%c" : "%c", *text);
    }
}

static void print_bash_command(const struct command *command)
{
    printf("    '%s '*)\n        options='--help", command->name);
    for (const struct option_row *row = nullptr; (row = option_after(command->options, row));)
        printf(" --%s", row->name);
    fputs("'\n        words='", stdout);
    if (takes_model(command))
        help_models(stdout, " ");
    puts("' ;;");
}

void completion_print_bash(void)
{
    puts("_lockstep() {\n"
         "    local word=${COMP_WORDS[COMP_CWORD]} options='--help --version' words= files=yes\n"
         "    case \"${COMP_WORDS[*]:1:COMP_CWORD-1} \" in");
    for (int i = 0; commands[i]; i++)
        print_bash_command(commands[i]);
    puts("    *)\n        files=");
    for (int i = 0; commands[i]; i++) {
        int length = first_word_length(commands[i]);
        printf("        [[ $COMP_CWORD = 1 ]] && words+=' %.*s'\n", length, commands[i]->name);
        if (second_word(commands[i]))
            printf("        [[ $COMP_CWORD = 2 && $3 = %.*s ]] && words+=' %s'\n", length,
                   commands[i]->name, second_word(commands[i]));
    }
    puts("    esac\n    case $3 in");
    for (const struct option_row *row = nullptr; (row = option_after(UINT64_MAX, row));)
        if (row->value)
            printf("    --%s) words='%s'%s ;;\n", row->name, row->choices ? row->choices : "",
                   row->choices ? " files=" : "");
    puts("    esac\n"
         "    [[ $word = -* ]] && words=$options files=\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" ${files:+-f} -- \"$word\")\n"
         "}\n"
         "complete -o filenames -o default -F _lockstep lockstep");
}

static void print_zsh_command(const struct command *command)
{
    printf("'%s '*)\n    shift %d words; ((CURRENT -= %d))\n    _arguments --help \\\n",
           command->name, second_word(command) ? 2 : 1, second_word(command) ? 2 : 1);
    for (const struct option_row *row = nullptr; (row = option_after(command->options, row));) {
        printf("        '*--%s%s[", row->name, row->value ? "=" : "");
        print_quoted(row->help, "[]:");
        if (row->choices)
            printf("]:%s:(%s)' \\\n", row->value, row->choices);
        else if (row->value)
            printf("]:%s:_files' \\\n", row->value);
        else
            puts("]' \\");
    }
    fputs("        '*:argument:{_files; compadd ", stdout);
    if (takes_model(command))
        help_models(stdout, " ");
    puts("}' ;;");
}

void completion_print_zsh(void)
{
    puts("#compdef lockstep\ncase \"${words[2,CURRENT-1]} \" in");
    for (int i = 0; commands[i]; i++)
        print_zsh_command(commands[i]);
    puts("*)");
    for (int i = 0; commands[i]; i++) {
        int length = first_word_length(commands[i]);
        printf("    ((CURRENT == 2)) && compadd %.*s\n", length, commands[i]->name);
        if (second_word(commands[i]))
            printf("    [[ ${words[2,CURRENT-1]} = %.*s ]] && compadd %s\n", length,
                   commands[i]->name, second_word(commands[i]));
    }
    puts("    return 0\nesac");
}

static void print_fish_command(const struct command *command)
{
    int length = first_word_length(command);
    const char *second = second_word(command);
    if (second)
        printf("complete -c lockstep -f -n '__lockstep_is \"\"' -a %.*s\n", length, command->name);
    printf("complete -c lockstep -f -n '__lockstep_is \"%.*s\"' -a %s -d '", second ? length : 0,
           command->name, second ? second : command->name);
    print_quoted(command->summary, "");
    puts("'");
    for (const struct option_row *row = nullptr; (row = option_after(command->options, row));) {
        printf("complete -c lockstep -n '__lockstep_is \"%s*\"' -l %s", command->name, row->name);
        if (row->choices)
            printf(" -x -a '%s'", row->choices);
        else if (row->value)
            fputs(" -r", stdout);
        fputs(" -d '", stdout);
        print_quoted(row->help, "");
        puts("'");
    }
    if (takes_model(command)) {
        printf("complete -c lockstep -n '__lockstep_is \"%s*\"' -a '", command->name);
        help_models(stdout, " ");
        puts("'");
    }
}

void completion_print_fish(void)
{
    puts("function __lockstep_is\n"
         "    set -l words (commandline -opc)\n"
         "    string match -q -- $argv[1] \"$words[2..]\"\n"
         "end\n"
         "complete -c lockstep -l help");
    for (int i = 0; commands[i]; i++)
        print_fish_command(commands[i]);
}
