/* Makes a model's baseline. */
#ifndef CONFORMANCE_GOLDEN_RECORD_H
#define CONFORMANCE_GOLDEN_RECORD_H

#include "conformance/golden/baseline.h"
#include "conformance/inputs.h"

/* A MODEL argument, and the folder that its baseline is for, which must exist. */
struct recorder {
    const char *model, *folder;
    const struct input_request *requests; /* one for each run */
    int request_count;
    const lks_stop *stop;
};

/* The digests are the reference's. */
lks_status record_model(const struct recorder *recorder, struct arena *arena,
                        struct baseline *baseline, lks_error *err);

#endif
