/* Runs a list of cases in worker processes, and gathers their verdicts into a report. */
#ifndef CONFORMANCE_RUNNER_CAMPAIGN_H
#define CONFORMANCE_RUNNER_CAMPAIGN_H

#include "conformance/report/report.h"
#include "conformance/runner/sitting.h"
#include "conformance/runner/workers.h"

#define MAX_CASE_WORDS 4

struct case_list {
    const void *list;
    int count;
    /* Called in a worker. */
    void (*run)(const void *list, int index, const struct sitting *sitting, void *note,
                struct verdict *verdict);
    /* Gives a case's name, and stores the words that select it alone on a command line. */
    const char *(*describe)(const void *list, int index, const char **words);
};

struct campaign {
    struct sitting sitting;
    int workers;
    double timeout_ms;
    bool no_skips;
    bool fail_fast; /* ends at the first failure */
    const lks_stop *stop;
    /* The words that start a command with the same sitting. */
    const char *const *replay;
    int replay_count;
    void (*progress)(const struct report *report, int count); /* may be NULL */
};

/* So many jobs under its limits, still without their functions. */
struct jobs campaign_jobs(const struct campaign *campaign, int count);

/* Adds an entry for each case. If it is stopped, those that had finished are in the report. */
lks_status campaign_run(const struct campaign *campaign, const struct case_list *cases,
                        struct report *report, lks_error *err);

#endif
