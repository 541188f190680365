/* The order in which a chain's steps compute their bands, and how much of each map that leaves. */
#ifndef OPTIMIZED_PLAN_SCHEDULE_H
#define OPTIMIZED_PLAN_SCHEDULE_H

#include "optimized/plan/planner.h"

/* How finely to cut. */
struct effort {
    int64_t band_bytes, strip_columns;
    double most_work; /* with what strips recompute at their seams, where 1 is none */
    bool frugal;      /* regions may be too small to use the weights well */
};

struct scheduler {
    struct planner *planner;
    struct effort effort;
    bool final;    /* lists the dispatches, and fits the slots to their windows */
    int64_t clock; /* counts dispatches */
};

/* Sets the sizes of the chain's links, and extends the lives of the buffers that it uses. */
void schedule_chain(struct scheduler *s, struct chain *chain);

#endif
