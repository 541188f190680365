/* Runs a case on a built-in model. */
#ifndef CONFORMANCE_RUNNER_MODEL_CASE_H
#define CONFORMANCE_RUNNER_MODEL_CASE_H

#include "conformance/generator/catalog.h"
#include "conformance/runner/sitting.h"

void model_case_run(const struct sitting *sitting, const struct generated_case *c, void *note,
                    struct verdict *verdict);

#endif
