/* Cuts a box of a step's output into numbered tasks. */
#ifndef OPTIMIZED_STEPS_SPLIT_H
#define OPTIMIZED_STEPS_SPLIT_H

#include "optimized/steps/step.h"

struct split {
    struct box box;
    int32_t count;
    int order[LKS_MAX_RANK]; /* the first axis changes most slowly from task to task */
    int64_t lengths[LKS_MAX_RANK], parts[LKS_MAX_RANK];
};

/* With `eagerly`, even a tiny box is cut for every thread. The box must not be empty. */
void split_box(struct split *split, const struct step *step, const struct box *box, int threads,
               bool eagerly);
struct box split_task(const struct split *split, int32_t task);

#endif
