/* A step that copies elements from places chosen axis by axis, as Pad, Gather and Resize do. */
#ifndef OPTIMIZED_OPS_PICKING_H
#define OPTIMIZED_OPS_PICKING_H

#include "optimized/steps/builder.h"

/* A longer table would take much memory outside the plan's budget. */
#define MAX_TABLE (1 << 22)

/* Where the outputs along one axis come from. If it is zeroed, each comes from its own index. */
struct choice {
    int64_t length;        /* of the output */
    struct range straight; /* these outputs take the inputs from 0 on */
    /* The input index of each other output, in order. NULL gives them the constant. */
    const int64_t *sources;
    bool ascending;
};

/* `choices` has one entry for each axis. `constant` is one element, or NULL if none needs it. */
struct slot pick(struct builder *b, struct slot x, const struct choice *choices,
                 const struct slot *constant);
/* The same along one axis, by a dense int64 list of indices that are known to be in range. */
struct slot pick_listed(struct builder *b, struct slot x, int axis, struct slot list);

/* Room for `x` with other lengths. A channels-last map stays so, even if it was a single pixel. */
struct slot new_resized(struct builder *b, const struct slot *x, const int64_t *dims);

/* The set of the axis along which a step's input may wrap around a ring, or the empty set. */
static inline unsigned wrapping_axes(const struct slot *x)
{
    return x->ring && x->tracks[ROWS].axis >= 0 ? 1U << x->tracks[ROWS].axis : 0;
}

static inline int64_t stride_along(const struct slot *s, int axis)
{
    return axis < 0 ? 0 : s->strides[axis];
}

/* The innermost axis of a task's output outside the set, among those that it spans, or else -1. */
int innermost_axis(const struct task *task, unsigned excluded);

#endif
