/* Runs one plan's steps on the pool. */
#ifndef OPTIMIZED_RUN_EXECUTE_H
#define OPTIMIZED_RUN_EXECUTE_H

#include "optimized/plan/plan.h"
#include "optimized/run/pool.h"

struct executor {
    struct workshop *shop;
    struct pool *pool;
    int poison; /* a byte, or -1 */
    /* Told how much of the model's nodes is done. */
    void (*progress)(void *context, double fraction);
    void *context;
};

/* Within pool_lead. The plan's imports and exports must have data in the frame. */
lks_status execute_plan(const struct executor *executor, struct plan *plan, lks_error *err);

#endif
