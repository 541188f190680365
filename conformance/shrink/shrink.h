/* Makes a failing case as small as it can be while it fails in the same way. */
#ifndef CONFORMANCE_SHRINK_SHRINK_H
#define CONFORMANCE_SHRINK_SHRINK_H

#include "conformance/generator/builder.h"
#include "conformance/runner/campaign.h"

#define SHRINK_SECONDS 60

/*
 * Set the first group of fields, and zero the rest. Every examination is in a process of its own,
 * so no other thread may be running.
 */
struct shrinker {
    const struct campaign *campaign; /* its sitting, timeout and stop */
    struct specimen best;            /* the first must outlive the shrinker */
    size_t max_memory;               /* the engine's budget */
    struct config config;            /* with no threads, the sitting's are tried */
    lks_error *err;

    struct verdict verdict; /* on `best` */
    int tries;
    double deadline_ms;
    struct arena arena;
    lks_model **models; /* each borrows from the one before */
    int model_count;
};

/* Examines `best` as it is, and fills in `verdict`. */
lks_status shrinker_examine(struct shrinker *s);
/* `verdict` must be a failure. Stops early, with the best so far, once `seconds` have passed. */
lks_status shrinker_run(struct shrinker *s, int seconds);
void shrinker_free(struct shrinker *s);

/* For the moves. */

/* Changes a draft of `from`. LKS_INVALID means that the edit does not apply. */
typedef lks_status shrink_edit(const struct specimen *from, const void *how, struct specimen *draft,
                               lks_error *err);
/* Makes the edited case the best if it fails in the same way, and says whether it did. */
bool shrinker_try(struct shrinker *s, shrink_edit *edit, const void *how);

/* Each gives whether it gained anything. */
bool shrink_nodes(struct shrinker *s);
bool shrink_shapes(struct shrinker *s);
void shrink_values(struct shrinker *s);

#endif
