/* A plan: the steps that run a stretch of the graph for given shapes. */
#ifndef OPTIMIZED_PLAN_PLAN_H
#define OPTIMIZED_PLAN_PLAN_H

#include "optimized/plan/chain.h"
#include "optimized/plan/workshop.h"

/* A value that the plan reads from the frame, as it was when planned. */
struct import {
    int value;
    lks_tensor seen;     /* with data, if its values decided a shape or were folded */
    lks_tensor room;     /* as in struct held */
    uint64_t planned_in; /* if not 0, it depends only on shapes, and this is all that is noted */
};

struct plan {
    struct arena arena;
    uint64_t number;
    int first, end; /* positions of nodes in the main graph */
    struct plan *next;

    struct import *imports;
    struct buffer **exports; /* values that it leaves in the frame */
    struct buffer **buffers; /* those in use, but for the fixed ones */
    struct chain *chains;    /* the first setup_count run only once */
    int import_count, export_count, buffer_count, chain_count, setup_count;

    size_t working; /* bytes that the working buffers share */
    size_t scratch; /* for each thread */
    size_t reserve; /* for the frame: values that outlive the plan, and nodes that fall back */
    size_t mapped;  /* of weights that runs read in place */
    double cost;    /* of a run, in the steps' units */
    bool set_up;
};

/*
 * Plans from the node at position `first` for as long as shapes are known, which may be not at all.
 * Refuses a plan that does not fit the budget.
 */
lks_status plan_create(struct workshop *shop, int first, struct plan **plan, lks_error *err);
/* Frees a plan and those after it. */
void plan_free(struct workshop *shop, struct plan *plan);
/* Whether the frame's values are still those that the plan was made for. */
bool plan_matches(const struct plan *plan, const struct workshop *shop);
/* Whether a node has to run by itself in the reference, since no plan can hold it. */
bool node_is_unplannable(const struct frame *frame, const struct node *node);

/* The plan's working buffers, with every thread's scratch space. */
static inline size_t plan_block_bytes(const struct workshop *shop, const struct plan *plan)
{
    return plan->working + (size_t)shop->threads * plan->scratch;
}

#endif
