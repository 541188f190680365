#include "tests/support/shell.h"

#include "tests/support/expect.h"
#include "tests/support/scratch.h"

#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static struct scratch for_group;

int shell_enter(void **)
{
    char program[PATH_MAX];
    const char *given = getenv("LOCKSTEP");
    return !realpath(given ? given : "build/lockstep", program) || setenv("LOCKSTEP", program, 1) ||
           scratch_open(&for_group);
}

int shell_leave(void **)
{
    return scratch_close(&for_group);
}

static void read_back(const char *path, char *text, size_t size)
{
    FILE *file = fopen(path, "r");
    text[0] = 0;
    if (file) {
        text[fread(text, 1, size - 1, file)] = 0;
        fclose(file);
    }
}

const struct shell_result *shell(const char *format, ...)
{
    static struct shell_result result;
    char script[4096] = "exec >.out 2>.err; lockstep() { \"$LOCKSTEP\" \"$@\"; }; ";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(script + strlen(script), sizeof script - strlen(script), format, arguments);
    va_end(arguments);
    pid_t pid;
    int status;
    assert_int_equal(posix_spawnp(&pid, "bash", nullptr, nullptr,
                                  (char *[]){"bash", "-c", script, nullptr}, environ),
                     0);
    assert_int_equal(waitpid(pid, &status, 0), pid);
    result.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    read_back(".out", result.out, sizeof result.out);
    read_back(".err", result.err, sizeof result.err);
    return &result;
}

void shell_assert(const struct shell_result *result, int status, const char *words)
{
    if (result->status != status || !(strstr(result->out, words) || strstr(result->err, words)))
        fail_msg("expected status %d and \"%s\", but got %d and:\n%s%s", status, words,
                 result->status, result->err, result->out);
}

void shell_write_json(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    for (; *text; text++)
        fputc(*text == '\'' ? '"' : *text, file);
    assert_int_equal(fclose(file), 0);
}
