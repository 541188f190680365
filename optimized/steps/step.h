/* A step: one kernel with its slots, which computes any box of its output as a task. */
#ifndef OPTIMIZED_STEPS_STEP_H
#define OPTIMIZED_STEPS_STEP_H

#include "optimized/steps/expression.h"
#include "ref/frame.h"

/* The most elements that a kernel hands to its expression at once. */
#define TASK_ELEMENTS 32768

struct task {
    const struct step *step;
    /* Where the kernel writes: any strides, but a unit one along step->unit_axis. */
    const struct slot *out;
    struct box box;
    void *scratch; /* step->scratch bytes, aligned to 64 */
    const struct kernels *kernels;
};

struct kernel {
    const char *name;
    /* Work that may fail or cannot be split. It runs alone, before any task. */
    lks_status (*serial)(const struct step *step, struct frame *frame, lks_error *err);
    /* Writes every element of the task's box, and no other. It may be run on a box again. */
    void (*run)(const struct task *task);

    /*
     * A local kernel can join a depth-first chain. Outside the step's `whole_axes`, it reads each
     * input at the output's own index, or repeated, unless `reach` gives the range of in[0] that a
     * range of the output needs. Such an input may wrap along its last axis but one, so the address
     * of each of its rows must come from slot_at. No other slot wraps within a task's box.
     */
    bool local;
    struct range (*reach)(const struct step *step, int axis, struct range out);
    unsigned whole_inputs;     /* bit i: any part of the output may need all of in[i] */
    unsigned unaligned_inputs; /* bit i: in[i] may lie at any address */

    /*
     * Takes over some of the expression's first `count` instructions, and says how many. Each of
     * them reads the one before it, or the kernel's result, which nothing else reads.
     */
    int (*absorb)(struct step *step, int count);

    bool works_in_place; /* its output may be in[0] */
    /* It takes the maximum of each 2x2 square of a map, and those lie side by side inside it. */
    bool halves;
    /* Whether it will also do that to its result. If so, it gets the smaller output. */
    bool (*absorb_halving)(struct step *step);
};

/* A step runs its kernel, then its expression on each box. It has at least one of the two. */
struct step {
    const struct kernel *kernel;
    void *params;
    const struct node *node, *last_node; /* the first and last that it does work for */

    struct slot *out, *in; /* one array, outputs first; only a kernel with no `run` has several */
    int out_count, in_count;
    int first_operand; /* in[0] up to this are the kernel's; the rest are the expression's */
    bool has_expression;
    struct expression expression;
    struct slot own; /* the output as the kernel would lay it out */
    int unit_axis;   /* along which the kernel writes neighbours side by side; -1 if it need not */

    /* How to cut it into tasks. A part of an axis is a multiple of `grain`, but for the last. */
    int order[LKS_MAX_RANK];     /* the axes, in the order in which to cut them */
    int64_t grain[LKS_MAX_RANK]; /* the axis's length, if it cannot be cut */
    int64_t suits[LKS_MAX_RANK]; /* a multiple of that which fills the registers; 0 for any */
    int64_t most[LKS_MAX_RANK];  /* the longest part that suits the cache; 0 for any */
    int64_t least;               /* elements below which a task loses efficiency */
    int64_t least_region;        /* the same for a depth-first region */
    unsigned whole_axes;         /* bit d: depth-first regions do not cut axis d */
    double cost;                 /* rough nanoseconds for an output element */
    size_t scratch;
    size_t reserve; /* what its serial work may allocate */

    /* The planner's notes. */
    uint64_t signature; /* tells it from other steps with the same slots */
    int position;
    int axes[DIRECTIONS]; /* the output's axes along which a chain cuts it, or -1 */
    struct range columns;
    int64_t rows_done, band;
};

static inline int step_slot_count(const struct step *step)
{
    return step->out_count + step->in_count;
}

static inline enum origin step_origin(const struct step *step)
{
    return step->out->buffer->origin;
}

/* The slot behind an operand's register. */
static inline struct slot *step_operand(const struct step *step, int reg)
{
    return &step->in[step->first_operand + reg - FIRST_OPERAND];
}

/* Whether it only moves elements. */
static inline bool step_is_copy(const struct step *step)
{
    return !step->kernel && step->expression.count == 0 &&
           slot_dtype(step_operand(step, step->expression.result)) == slot_dtype(step->out);
}

/* Has tasks cut the axes as they lie in `layout`, outermost first, with nothing else asked for. */
void step_cut_like(struct step *step, const struct slot *layout);
/* Makes `axis` the first that tasks cut. */
void step_cut_first(struct step *step, int axis);
/* The scratch space that a task needs, for both the kernel and the expression. */
size_t step_scratch(const struct step *step);
void step_run(const struct step *step, struct box box, const struct kernels *kernels,
              void *scratch);

#endif
