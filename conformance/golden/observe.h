/* Takes the digests that a baseline holds, by running the reference. */
#ifndef CONFORMANCE_GOLDEN_OBSERVE_H
#define CONFORMANCE_GOLDEN_OBSERVE_H

#include "conformance/generator/builder.h"
#include "conformance/golden/baseline.h"
#include "conformance/job.h"

/* The marks of the main graph's weights. */
lks_status observe_weights(const lks_model *model, struct arena *arena, struct marks *weights,
                           lks_error *err);

/* Makes a bound job's inputs as `run` describes them. Relative files start at `folder`. */
lks_status observe_make_inputs(struct job *job, const struct recording *run, const char *folder,
                               lks_error *err);
/* The options that ask for those inputs. */
lks_status observe_request(const struct recording *run, const char *folder, struct arena *arena,
                           struct input_request *request, lks_error *err);
/* Runs a job that has its inputs, and fills in the three lists of `run`. Every input gets its
 * shape. */
lks_status observe_run(struct job *job, const lks_stop *stop, struct arena *arena,
                       struct recording *run, lks_error *err);

/* Runs a generated case on its first inputs, and adds its mark. `observer` may be NULL. */
lks_status observe_case(const struct specimen *specimen, const struct observer *observer,
                        struct arena *arena, struct marks *cases, lks_error *err);

/* A path as a baseline in `folder` gives it, made usable from the working folder. */
const char *observe_path(const char *folder, const char *path, struct arena *arena, lks_error *err);

#endif
