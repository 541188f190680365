/* The list of commands, and what Lockstep says of itself. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "cli/command.h"

#define HELP_PURPOSE                                                                               \
    "Lockstep runs a neural network on a plain reference and on an optimized engine,\n"            \
    "and checks that they agree bit for bit."
#define HELP_MODEL "MODEL is an ONNX, JSON, .pt2 or .ptl file, or a built-in model:"
#define HELP_STATUS                                                                                \
    "0 passed, 1 a check failed, 2 bad usage or an invalid file,\n"                                \
    "3 unsupported, over a limit or nothing compared."

/* Ends with NULL. Those whose names share a first word are neighbours. */
extern const struct command *const commands[];

/* Prints the built-in models' names, with `between` between them. */
void help_models(FILE *out, const char *between);

void help_overview(FILE *out);
void help_version(void);
void help_command(const struct command *command);

#endif
