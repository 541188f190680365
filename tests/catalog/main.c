/*
 * Usage, in the folder that holds kernels.so and engine: catalog LOCKSTEP [ONNX_CASES]
 *
 * Every faulty entry must fail with its diagnosis, and every right one must pass a sample of its
 * cases. Given ONNX's cases, it runs right ones on all of theirs and prints docs/catalog.md's
 * table.
 */
#include "conformance/text.h"
#include "tests/catalog/entries.h"
#include "tests/catalog/fixtures.h"
#include "tests/catalog/tolerances.h"

#include <stdio.h>
#include <sys/wait.h>

#define KERNEL "./kernels.so:"
#define ENGINE "exec:./engine "
#define AS_ROW(kind, name, ...) {#name, kind #name, __VA_ARGS__},

static const struct row {
    const char *name, *engine, *description, *cases, *options;
    const char *words; /* NULL if it is right */
} rows[] = {ENTRIES(AS_ROW, AS_ROW)};

static bool is_stored(const struct row *row)
{
    return row->cases[0] == '.';
}

/* A plain kernel takes a minute over a whole network. */
static const char *right_options(const struct row *row, bool thorough)
{
    if (row->words)
        return "";
    if (!thorough)
        return "--stable --shard 1/29 --exclude model --exclude fast/model";
    return row->cases[0] ? "--stable" : "--stable --shard 1/29";
}

static bool meets_expectation(const char *lockstep, const struct row *row, bool thorough)
{
    static char output[1 << 16];
    char command[8192] = "";
    /* Only check watches an idle engine. */
    if (row == &rows[pool_spins])
        TEXT_ADD(command, "'%s' check %s/model.onnx --config threads=1", lockstep, row->cases);
    else
        TEXT_ADD(command, "'%s' conform --fail-fast %s'%s'", lockstep,
                 is_stored(row) ? "" : "--filter=", row->cases[0] ? row->cases : "*");
    TEXT_ADD(command, " --engine '%s' %s %s 2>&1", row->engine, row->options,
             right_options(row, thorough));
    /* NOLINTNEXTLINE(cert-env33-c,bugprone-command-processor): the command line is under test */
    FILE *pipe = popen(command, "r");
    if (!pipe)
        return false;
    output[fread(output, 1, sizeof output - 1, pipe)] = 0;
    int status = pclose(pipe);
    bool met = WIFEXITED(status) && WEXITSTATUS(status) == (row->words ? 1 : 0) &&
               (!row->words || strstr(output, row->words));
    if (!met)
        fprintf(stderr, "FAIL  %s should %s '%s'\n%s\n%s\n", row->name,
                row->words ? "fail with" : "pass", row->words ? row->words : row->cases, command,
                output);
    return met;
}

#define COLUMNS (TOLERANCE_COUNT + 2)

/* `mistakes` counts the faults missed and the right ones rejected, by column. */
static lks_status print_row(const struct row *row, bool met, const char *onnx_cases,
                            int mistakes[2][COLUMNS], lks_error *err)
{
    unsigned on_ours, on_theirs;
    TRY(tolerances_try(row->engine, is_stored(row) ? row->cases : nullptr,
                       is_stored(row) ? "" : row->cases, &on_ours, err));
    TRY(tolerances_try(row->engine, onnx_cases, "", &on_theirs, err));
    bool faulty = row->words != nullptr;
    unsigned rejected =
        (met == faulty) | on_ours << 1 | (on_theirs >> BY_ONNX & 1) << (COLUMNS - 1);
    printf("| `%s` | %s |", row->name, row->description);
    for (int column = 0; column < COLUMNS; column++) {
        bool mistaken = (rejected >> column & 1) != faulty;
        mistakes[faulty][column] += mistaken;
        printf(" %s |", faulty     ? mistaken ? "**missed**" : "caught"
                        : mistaken ? "**rejected**"
                                   : "passed");
    }
    printf("\n");
    return LKS_OK;
}

static lks_status run_rows(const char *lockstep, const char *onnx_cases, int *failed,
                           lks_error *err)
{
    int mistakes[2][COLUMNS] = {0};
    TRY(fixtures_write(err));
    for (const struct row *row = rows; row < rows + ENTRY_COUNT; row++) {
        bool met = meets_expectation(lockstep, row, onnx_cases != nullptr);
        *failed += !met;
        if (onnx_cases)
            TRY(print_row(row, met, onnx_cases, mistakes, err));
    }
    for (int faulty = 1; onnx_cases && faulty >= 0; faulty--) {
        printf("| %s |", faulty ? "Faulty ones missed" : "Right ones rejected");
        for (int column = 0; column < COLUMNS; column++)
            printf(" %d |", mistakes[faulty][column]);
        printf("\n");
    }
    return LKS_OK;
}

int main(int argc, char **argv)
{
    lks_error err = {LKS_INVALID, "usage: catalog LOCKSTEP [ONNX_CASES]"};
    int failed = 0;
    if (argc < 2 || run_rows(argv[1], argv[2], &failed, &err) != LKS_OK) {
        fprintf(stderr, "%s\n", err.message);
        return 2;
    }
    printf("%d passed, %d failed\n", ENTRY_COUNT - failed, failed);
    return failed != 0;
}
