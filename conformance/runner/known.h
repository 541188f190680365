/* The known-failures file: the cases that a team expects to fail or to be skipped. */
#ifndef CONFORMANCE_RUNNER_KNOWN_H
#define CONFORMANCE_RUNNER_KNOWN_H

#include "conformance/report/report.h"
#include "model/names.h"

struct known {
    const char *path;
    struct expectation *lines;
    int count;
    struct names by_name;
    int *globs; /* the lines whose names have a star */
    int glob_count;
};

lks_status known_load(const char *path, struct arena *arena, struct known *known, lks_error *err);

/* Turns each expected failure into a skip, and each outcome that is not expected into a failure. */
lks_status known_apply(const struct known *known, struct report *report, lks_error *err);

/* Writes the file that expects just what is in the report `data`. Fits command_write. */
lks_status known_write(const void *data, FILE *out, lks_error *err);

#endif
