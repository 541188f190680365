/* What all of an engine's plans share. */
#ifndef OPTIMIZED_PLAN_WORKSHOP_H
#define OPTIMIZED_PLAN_WORKSHOP_H

#include "lockstep/engine.h"
#include "optimized/plan/kept.h"
#include "optimized/plan/tuning.h"
#include "optimized/steps/step.h"

/* A kept tensor. It lies at the start of each axis of `room`, or is dense if that is zeroed. */
struct held {
    lks_tensor value, room;
};

/* An output that the engine keeps as an input. */
struct carry {
    struct carry *next;
    int output, input;
    struct held held, next_held; /* zeroed if there is none */
};

struct value_state {
    bool folded;            /* its data stays in the frame between runs */
    int output;             /* 1 + the first of the model's outputs that it is, or 0 */
    const lks_tensor *room; /* during a run, the larger shape that its data lies in, or NULL */
    const struct carry *grown_by; /* it is that pair's output, and may extend its input */
    uint64_t planned_in;          /* the number of the last plan that took its node */
    uint64_t outline,
        changed_in; /* a digest of what plans see of it, and the last run with a new one */
    /* These two hold for the plan of that number. */
    uint64_t slot_plan, import_plan;
    struct slot *slot;
    int import;
};

/* Which products may keep packed copies of their weights. */
enum packing { PACK_NONE, PACK_NARROW, PACK_ALL };

struct workshop {
    struct program program;
    struct frame frame;   /* every value's shape, and the data of those outside the plans */
    struct memory memory; /* all that the budget covers */
    const struct kernels *kernels;
    struct engine_tuning tuning;
    int threads;
    enum packing packing;

    struct value_state *values;  /* by value */
    struct node_report *reports; /* by node */
    bool *delivered;             /* by output: the run allocated it */
    struct carry *carries;
    lks_tensor *inputs; /* of the present run, if there are carries */
    struct kept_store kept;
    void *working; /* one block, which each plan in turn lays its buffers in */
    uint64_t runs, plans_made, plans_tidied;
};

static inline bool pass_is_on(const struct workshop *shop, enum pass pass)
{
    return !(shop->tuning.passes_off >> pass & 1);
}

/* Whether a node at or after that position of the main graph reads the value, or the caller does.
 */
static inline bool value_outlives(const struct workshop *shop, int value, int position)
{
    const struct value_facts *facts = &shop->program.values[value];
    return facts->used &&
           (!facts->last_use || facts->last_use - shop->program.model->graph.nodes >= position);
}

/* Frees a value's data, and leaves its shape in the frame. */
static inline void value_drop(struct workshop *shop, int value)
{
    lks_tensor *t = &shop->frame.values[value], held = *t;
    t->data = t->owner = nullptr;
    lks_tensor_free(&held);
    shop->values[value].folded = false;
    shop->values[value].room = nullptr;
}

#endif
