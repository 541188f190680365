/* Checks that a dispatch's tasks write each of its elements once, and nothing else. */
#ifndef OPTIMIZED_RUN_AUDIT_H
#define OPTIMIZED_RUN_AUDIT_H

#include "optimized/steps/split.h"

/* Runs the tasks on poisoned memory, and leaves the output as it was. */
lks_status audit_tasks(const struct step *step, const struct split *split,
                       const struct kernels *kernels, void *scratch, lks_error *err);

#endif
