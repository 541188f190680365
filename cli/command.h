/* What a command is, and what all commands share: exit statuses, Ctrl-C, progress and output. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "cli/options.h"
#include "conformance/report/report.h"

enum exit_status {
    STATUS_PASSED,
    STATUS_FAILED,
    STATUS_INVALID,    /* bad usage or an invalid file */
    STATUS_UNSUPPORTED /* or over a limit, or nothing compared */
};

/* Each is defined in the file of its name, and listed in help.c. */
struct command {
    const char *name;      /* one word, or two such as "golden record" */
    const char *arguments; /* such as "MODEL" */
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

/* Replaces the progress line, if standard error is a terminal. Cheap enough to call per case. */
void progress_show(const char *format, ...) PRINTF_LIKE(1, 2);
void progress_clear(void);

/* Where results for people go: standard output, or standard error if a report is going there. */
FILE *command_out(const struct options *options);
bool command_colour(FILE *out);

/* Writes a document whole or not at all. A path of "-" is standard output, and NULL is nowhere. */
lks_status command_write(const char *path,
                         lks_status (*write)(const void *data, FILE *out, lks_error *err),
                         const void *data, lks_error *err);

/* Sorts and prints the report, writes --json, --junit and --html, and gives the exit status. */
int command_report(const struct options *options, struct report *report);

#endif
