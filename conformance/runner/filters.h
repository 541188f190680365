/* Chooses cases by globs on their names, and by shard. */
#ifndef CONFORMANCE_RUNNER_FILTERS_H
#define CONFORMANCE_RUNNER_FILTERS_H

#include "model/memory.h"

struct filters {
    const char *const *globs;
    int glob_count; /* with none, every name matches */
    int shard_index, shard_count;
    bool *used; /* one for each glob, false to start */
    int matched;
    const char *const *exclusions; /* globs whose matches are left out all the same */
    int exclusion_count;
};

/*
 * Call it once for each case, in order. A glob must match the name, or its parts up to a slash. For
 * a path, the match may also start after a slash.
 */
bool filters_admit(struct filters *filters, const char *name, bool is_path);
/* Refuses a glob that has matched nothing, and a shard that is left empty. */
lks_status filters_check(const struct filters *filters, lks_error *err);

#endif
