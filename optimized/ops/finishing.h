/* The scale, bias, norm, residual sum and activation that a kernel applies to its sums while they
 * are in registers. */
#ifndef OPTIMIZED_OPS_FINISHING_H
#define OPTIMIZED_OPS_FINISHING_H

#include "optimized/steps/builder.h"

struct finishing {
    struct tile_finish finish;
    int scale, bias, centre, gain, shift, addend; /* the registers of those operands, or 0 */
};

/* A kernel's `absorb`, for a step whose unit axis is its channels. */
int finishing_absorb(struct finishing *f, const struct step *step, int count);
/* With each list starting at the task's first channel. */
struct tile_finish finishing_for(const struct finishing *f, const struct task *task);

/* The output itself, if there are none. */
static inline const struct slot *finishing_addends(const struct finishing *f,
                                                   const struct task *task)
{
    return f->addend ? step_operand(task->step, f->addend) : task->out;
}

#endif
