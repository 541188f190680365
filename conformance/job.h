/* A model with one set of inputs and room for its outputs: what a single run needs. */
#ifndef CONFORMANCE_JOB_H
#define CONFORMANCE_JOB_H

#include "conformance/inputs.h"

struct job {
    struct arena arena;
    lks_model *model;
    lks_ref *ref; /* for shapes; the job never runs it */
    lks_tensor *inputs, *outputs;
    double read_ms; /* the time that reading the model took */
};

/* Opens a file or a built-in model. Close the job even after a failure. */
lks_status job_open(struct job *job, const char *model, const struct input_request *request,
                    lks_math math, lks_error *err);
/* Refuses an unsupported model, and otherwise makes `ref` and the zeroed arrays. */
lks_status job_bind(struct job *job, lks_error *err);
/* Both of those, and inputs_make. */
lks_status job_prepare(struct job *job, const char *model, lks_math math,
                       const struct input_request *request, lks_error *err);
void job_close(struct job *job);

#endif
