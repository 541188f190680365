/* Runs numbered jobs in child processes, so that a crash, hang or runaway costs only its own job.
 */
#ifndef CONFORMANCE_RUNNER_WORKERS_H
#define CONFORMANCE_RUNNER_WORKERS_H

#include "conformance/verdict.h"

struct jobs {
    int count;
    int workers;
    double timeout_ms; /* for a job, or for each configuration that it notes */
    size_t max_memory; /* resident in all workers together; beyond it the largest is ended */
    const lks_stop *stop;

    /* In a worker, on a cleared verdict. `note` is for worker_note. */
    void (*work)(void *user, int job, void *note, struct verdict *verdict);
    /*
     * In the caller, once for each job and in any order; a failure ends the run. If a worker fails
     * between jobs, as when a sanitizer finds a leak at its exit, `job` is `count`.
     */
    lks_status (*done)(void *user, int job, struct verdict *verdict, lks_error *err);
    void *user;
};

/* Call it with no other thread running. No child is left when it returns, whatever the status. */
lks_status workers_run(const struct jobs *jobs, lks_error *err);

/* Tells the caller which configuration to blame if the job ends badly. Fits exam.on_config. */
void worker_note(void *note, const struct config *config);
/* Room for what the job is doing, which is reported if it ends badly. Fits exam.remark. */
char *worker_remark(void *note);

#endif
