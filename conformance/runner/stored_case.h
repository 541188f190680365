/* Runs a stored case: the reference against its outputs, and the engine against the reference. */
#ifndef CONFORMANCE_RUNNER_STORED_CASE_H
#define CONFORMANCE_RUNNER_STORED_CASE_H

#include "conformance/runner/sitting.h"

void stored_case_run(const struct sitting *sitting, const char *folder, void *note,
                     struct verdict *verdict);

#endif
