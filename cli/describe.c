/* lockstep describe: the manual page and shell completion. */
#include "cli/command.h"

#include "cli/completion.h"
#include "cli/manual.h"

#include <strings.h>

static int run(const struct options *options)
{
    static const struct {
        const char *name;
        void (*print)(void);
    } formats[] = {{"man", manual_print},
                   {"bash", completion_print_bash},
                   {"zsh", completion_print_zsh},
                   {"fish", completion_print_fish}};
    const char *name = options->arguments.items[0];
    for (int i = 0; i < COUNT_OF(formats); i++) {
        if (strcasecmp(name, formats[i].name) == 0) {
            formats[i].print();
            return STATUS_PASSED;
        }
    }
    lks_error err;
    error_set(&err, LKS_INVALID, "%s: expected man, bash, zsh or fish", name);
    return command_error(&err);
}

const struct command describe_command = {
    "describe",
    "FORMAT",
    "Print the manual page, or a shell's completion script",
    "FORMAT is man, bash, zsh or fish. 'make install' puts each in its place.\n\n"
    "  lockstep describe man | man -l -\n"
    "  source <(lockstep describe bash)",
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run};
