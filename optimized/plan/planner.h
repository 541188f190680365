/* The passes that make a plan. As in the builder, a failure jumps out of them. */
#ifndef OPTIMIZED_PLAN_PLANNER_H
#define OPTIMIZED_PLAN_PLANNER_H

#include "optimized/plan/plan.h"
#include "optimized/steps/builder.h"

/* The most that a fused step has. */
#define MAX_STEP_SLOTS (1 + MAX_OP_INPUTS + MAX_OPERANDS)

struct planner {
    struct builder b;
    struct workshop *shop;
    struct plan *plan;
    enum packing packing;
    /* The node being lowered. */
    struct call call;
    struct arena call_arena;
    size_t folding_peak; /* the most that the account held while planning */
};

/* Turns nodes into steps, and has the reference evaluate shape arithmetic. */
void lower_nodes(struct planner *p);
/* Decides which results are kept between runs, and drops the steps that are not needed. */
void keep_constants(struct planner *p);
/* Moves elementwise steps, copies and some pools into the steps before them. */
void fuse_steps(struct planner *p);
/* Makes one step of attention that is spelled as two products and a softmax. */
void nest_steps(struct planner *p);
/* Groups the steps that can advance together. */
void form_chains(struct planner *p);
/* Sizes the chains' regions, and places the buffers. */
void fit_memory(struct planner *p);

/* The step that wrote an operand, if the two may be fused. Valid from fuse_steps on. */
struct step *sole_writer(const struct step *reader, const struct slot *operand);
/* Takes the NULLs out of the list of steps. */
void compact_steps(struct builder *b);

#endif
