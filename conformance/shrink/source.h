/* Shrinks a case that a user names: a stored case's folder, or a model with its inputs. */
#ifndef CONFORMANCE_SHRINK_SOURCE_H
#define CONFORMANCE_SHRINK_SOURCE_H

#include "conformance/inputs.h"
#include "conformance/runner/campaign.h"

struct shrink_request {
    const struct campaign *campaign; /* as evidence_add needs it */
    const char *name;
    struct input_request inputs; /* for a model */
    int seconds;
    const char *folder; /* to write */
};

/* Adds one entry: the shrunk failure, or the verdict on a case that does not fail. */
lks_status shrink_named(const struct shrink_request *request, struct report *report,
                        lks_error *err);

#endif
