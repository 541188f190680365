/* The main job: one model on the reference and on an engine, over sizes and configurations. */
#ifndef CONFORMANCE_CHECK_CHECK_H
#define CONFORMANCE_CHECK_CHECK_H

#include "conformance/check/agenda.h"
#include "conformance/report/report.h"

struct check {
    const char *program; /* for replay commands */
    const char *model;   /* a file or a built-in name */
    lks_math math;
    struct wishes wishes;
    int steps;         /* of greedy decoding, which takes the place of sizes; or 0 */
    size_t max_memory; /* the engine's budget, or 0 */
    size_t ref_memory; /* above it the reference runs on windows; 0 is the default */
    double timeout_ms; /* for one configuration; 0 allows for the model's work */
    const lks_stop *stop;
    /* May be NULL. It is called in the process that does the work. */
    void (*progress)(const char *size, const struct config *config);
};

/*
 * Fills the report, to be freed even after a failure. Each size runs in a child process, so a crash
 * or a hang is a failure in the report; call this with no other thread running. An error means that
 * there is no verdict.
 */
lks_status check_run(const struct check *check, struct report *report, lks_error *err);

#endif
