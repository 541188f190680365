/* The parallel loop that plug-ins use: on threads, in a seeded order, or under audit. */
#ifndef CONFORMANCE_ENGINES_TASKS_H
#define CONFORMANCE_ENGINES_TASKS_H

#include "conformance/config.h"
#include "lockstep/plugin.h"

/* The loops of one node. Set the first group of fields, and zero the rest. */
struct loops {
    const struct config *config;
    const lks_tensor *outputs;
    int output_count;
    struct arena *arena;

    int64_t **writers; /* under audit, by output and element: 1 + the last task to write it, or 0 */
    lks_error trouble; /* LKS_INVALID if two tasks wrote one element */
};

void loops_run(struct loops *loops, int64_t count, lks_task *task, void *argument);

/* If the loops were audited, adds which tasks wrote next to an element that none wrote. */
void loops_explain_gap(const struct loops *loops, int output, int64_t element, lks_error *err);

#endif
