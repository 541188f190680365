/* Runs a generated case. */
#ifndef CONFORMANCE_RUNNER_GENERATED_CASE_H
#define CONFORMANCE_RUNNER_GENERATED_CASE_H

#include "conformance/generator/catalog.h"
#include "conformance/runner/sitting.h"

void generated_case_run(const struct sitting *sitting, const struct generated_case *c, void *note,
                        struct verdict *verdict);

#endif
