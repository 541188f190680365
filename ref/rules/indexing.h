/* How the indices of the Elements and ND operators address their data, to gather or to scatter. */
#ifndef REF_RULES_INDEXING_H
#define REF_RULES_INDEXING_H

#include "ref/rules/operands.h"

/* Each of `count` positions in the indices (input 1) picks `run` neighbours in the data (input 0).
 */
struct indexing {
    lks_tensor picked; /* the shape of all that is picked */
    int64_t count, run;
    int axis;  /* the first axis of the data that an index addresses */
    int depth; /* how many it addresses */
    /* Checks the index at a position, and gives the flat offset of its run. */
    lks_status (*locate)(const struct call *c, const struct indexing *indexing, int64_t position,
                         int64_t *offset);
};

/* picked[i, j, k] is data[i, indices[i, j, k], k], where the axis is 1. */
lks_status index_elements(const struct call *c, struct indexing *indexing);

/* picked[b, i, ...] is data[b, indices[b, i, 0], indices[b, i, 1], ..., ...], for batch axes b. */
lks_status index_slices(const struct call *c, struct indexing *indexing);

/* A row's `detail`: one of the two. */
struct indexer {
    lks_status (*describe)(const struct call *c, struct indexing *indexing);
};

static inline lks_status indexing_of(const struct call *c, struct indexing *indexing)
{
    return ((const struct indexer *)c->op->detail)->describe(c, indexing);
}

#endif
