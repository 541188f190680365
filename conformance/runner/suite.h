/* The generated or stored cases that a run of the suite takes. */
#ifndef CONFORMANCE_RUNNER_SUITE_H
#define CONFORMANCE_RUNNER_SUITE_H

#include "conformance/generator/catalog.h"
#include "conformance/runner/campaign.h"
#include "conformance/runner/filters.h"
#include "conformance/runner/tree.h"

/* Zero it to start, and free it with arena_free on the catalog's. Neither call builds a model. */
struct suite {
    struct catalog catalog;
    struct paths folders; /* these come after the catalog's cases */
};

lks_status suite_add_generated(struct suite *suite, bool full, struct filters *filters,
                               lks_error *err);
/* Adds every stored case at or under `folder`. */
lks_status suite_add_folder(struct suite *suite, const char *folder, struct filters *filters,
                            lks_error *err);
struct case_list suite_list(const struct suite *suite);

#endif
