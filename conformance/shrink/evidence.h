/* Turns a shrunk failure into a folder to attach to a bug report, and an entry of a report. */
#ifndef CONFORMANCE_SHRINK_EVIDENCE_H
#define CONFORMANCE_SHRINK_EVIDENCE_H

#include "conformance/shrink/shrink.h"

/* Such as "Conv+Relu": the operators of the main graph, or the first few. */
struct ops_text {
    char text[96];
};
struct ops_text ops_text(const lks_model *model);

/* The campaign's replay words must be those of `lockstep conform`, with no budget. */
lks_status evidence_add(const struct shrinker *s, const char *folder, const char *name,
                        struct report *report);

#endif
