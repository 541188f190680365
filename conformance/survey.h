/* What a model holds and lacks, found without reading a weight, and the memory that a run needs. */
#ifndef CONFORMANCE_SURVEY_H
#define CONFORMANCE_SURVEY_H

#include "conformance/job.h"
#include "conformance/subject.h"

struct op_count {
    const char *name;
    int count;
};

/* Covers subgraphs too. Its arrays live as long as the job. */
struct survey {
    struct op_count *ops; /* most used first */
    struct gap *gaps;
    int op_count, gap_count, weight_count;
    int64_t parameters;
    size_t stored_bytes, seeded_bytes; /* of weights in the file, and made from a seed */
};

lks_status survey_model(struct job *job, struct survey *survey, lks_error *err);

struct prediction {
    lks_footprint footprint;
    size_t peak;           /* all of the footprint */
    size_t reference_peak; /* what the reference's tensors take at once */
};

/* Plans a run of a bound job, and leaves the shapes of its inputs and outputs in the job. */
lks_status survey_predict(struct job *job, const struct input_request *request,
                          const struct setup *setup, struct prediction *prediction, lks_error *err);

#endif
