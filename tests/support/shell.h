/* Running shell commands, such as "$LOCKSTEP" ..., in a temporary folder. */
#ifndef TESTS_SUPPORT_SHELL_H
#define TESTS_SUPPORT_SHELL_H

#include "model/error.h"

/* A cmocka group's set-up and tear-down. The folder is the working directory between them. */
int shell_enter(void **state);
int shell_leave(void **state);

/* Valid until the next command. Long output is cut. */
struct shell_result {
    int status; /* 128 + N after signal N */
    char out[1 << 16], err[1 << 16];
};

/* In the command, `lockstep` is the program under test: $LOCKSTEP, or else build/lockstep. */
const struct shell_result *shell(const char *format, ...) PRINTF_LIKE(1, 2);
/* Runs a command, which must exit with `status` and have `words` on one of its two streams. */
#define shell_expect(status, words, ...) shell_assert(shell(__VA_ARGS__), status, words)
void shell_assert(const struct shell_result *result, int status, const char *words);

/* Writes a text in which ' stands for ". */
void shell_write_json(const char *path, const char *text);

#endif
