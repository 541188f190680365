/* Gives a plan's buffers their memory for one run. */
#ifndef OPTIMIZED_RUN_STORAGE_H
#define OPTIMIZED_RUN_STORAGE_H

#include "optimized/plan/plan.h"

struct storage_lease {
    char *scratch; /* each thread's, one after another */
    bool apart;    /* each buffer has an allocation of its own, so that overruns show */
    bool guards;
    struct guarded guarded_scratch;
};

/* Allocates only what earlier runs have not. Return the lease even after a failure. */
lks_status storage_lease(struct workshop *shop, const struct plan *plan, int poison,
                         struct storage_lease *lease, lks_error *err);
void storage_return(const struct plan *plan, struct storage_lease *lease);
/* Frees the working memory, which the next lease allocates again. */
void storage_release(struct workshop *shop);

#endif
