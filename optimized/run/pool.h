/* The thread pool: numbered tasks that workers claim, in any order. */
#ifndef OPTIMIZED_RUN_POOL_H
#define OPTIMIZED_RUN_POOL_H

#include "model/error.h"

struct pool_options {
    int threads;
    uint64_t schedule; /* nonzero: no thread is made, and this seeds the order of tasks */
    /* With either of these, a worker leads and the caller only waits. */
    bool background;
    const int *cpus;
    int cpu_count;
};

struct pool;

lks_status pool_create(const struct pool_options *options, struct pool **pool, lks_error *err);
void pool_free(struct pool *pool);

/*
 * Calls `lead` on the leading thread, and returns when it has. If that is not the caller's, the
 * caller sleeps, and calls `tick` about every 20 ms unless it is NULL. Workers sleep outside this.
 */
void pool_lead(struct pool *pool, void (*lead)(void *context), void (*tick)(void *context),
               void *context);
/* Whether `lead` runs on a worker. */
bool pool_delegates(const struct pool *pool);

/*
 * Within `lead`: runs tasks 0 to count - 1, each once, and returns when all have finished. No two
 * that run at once have the same `worker`, which is below the number of threads.
 */
void pool_run(struct pool *pool, int32_t count,
              void (*run)(void *context, int32_t task, int worker), void *context);

#endif
