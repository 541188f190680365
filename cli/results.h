/* Handing a command's results to people and to files. */
#ifndef CLI_RESULTS_H
#define CLI_RESULTS_H

#include "cli/command.h"
#include "conformance/report/report.h"

/* Where results for people go: standard output, or standard error if a report is going there. */
FILE *command_out(const struct options *options);

/* Writes a document whole or not at all. A path of "-" is standard output, and NULL is nowhere. */
lks_status command_write(const char *path,
                         lks_status (*write)(const void *data, FILE *out, lks_error *err),
                         const void *data, lks_error *err);

/* Sorts and prints the report, writes --json, --junit and --html, and gives the exit status. */
int command_report(const struct options *options, struct report *report);

#endif
