/* What a command is, and what all commands share: exit statuses and Ctrl-C. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "cli/options.h"

#include <stdio.h>

enum exit_status {
    STATUS_PASSED,
    STATUS_FAILED,
    STATUS_INVALID,    /* bad usage or an invalid file */
    STATUS_UNSUPPORTED /* or over a limit, or nothing compared */
};

/* Each is defined in the file of its name, and listed in help.c. */
struct command {
    const char *name;      /* one word, or two such as "golden record" */
    const char *arguments; /* such as "MODEL"; --output is required if it is here */
    const char *summary;   /* one line */
    const char *details;   /* for its own help */
    int min_arguments, max_arguments;
    uint64_t options;
    const char *precise_only; /* why it refuses --math fast, or NULL */
    /* Gives the exit status. */
    int (*run)(const struct options *options);
};

extern const struct command check_command, run_command, inspect_command, bench_command,
    convert_command, conform_command, golden_record_command, golden_verify_command, fuzz_command,
    shrink_command, corpus_command, serve_command, describe_command;

/* Prints the error, and gives the exit status for it. */
int command_error(const lks_error *err);

/* Requested by Ctrl-C or SIGTERM. Once the command has returned, the signal ends the process. */
const lks_stop *command_stop(void);

/* Both for main. The second gives the status to exit with, unless a signal ends the process. */
void command_begin(void);
int command_end(int status);

#endif
