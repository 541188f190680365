/* Results that are computed once and outlive runs and plans, such as packed weights. */
#ifndef OPTIMIZED_PLAN_KEPT_H
#define OPTIMIZED_PLAN_KEPT_H

#include "model/memory.h"

#define KEPT_BUCKETS 256

struct kept {
    struct kept *next;
    uint64_t signature;
    size_t bytes;
    void *data; /* NULL until a run needs it */
    bool ready;
    int users;
};

/* Zero it to start. */
struct kept_store {
    struct kept *buckets[KEPT_BUCKETS];
    size_t wanted; /* bytes of the entries that have users */
    size_t held;   /* bytes allocated */
};

/* The entry with that signature, or a new one, with one more user. NULL on failure. */
struct kept *kept_acquire(struct kept_store *store, uint64_t signature, size_t bytes,
                          lks_error *err);
/* The entry stays until the next sweep, for a later plan to find. */
void kept_release(struct kept_store *store, struct kept *kept);
lks_status kept_allocate(struct kept_store *store, struct kept *kept, struct memory *memory,
                         lks_error *err);
/* Frees the entries that have no user. */
void kept_sweep(struct kept_store *store);

#endif
