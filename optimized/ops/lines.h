/* The steps that work on whole lines, from which reductions, softmaxes and norms are built. */
#ifndef OPTIMIZED_OPS_LINES_H
#define OPTIMIZED_OPS_LINES_H

#include "optimized/steps/builder.h"

/* A tensor whose lines each lie along one axis, either contiguous or side by side. */
struct lined {
    struct slot x; /* the lines' other axes have length 1 */
    int axis;
    bool side_by_side;
};

/* The lines of `x` along a set of axes that is not empty. It copies only if no view will do. */
struct lined line_up(struct builder *b, struct slot x, uint32_t axes);

static inline int64_t line_length(const struct lined *l)
{
    return l->x.dims[l->axis];
}

/*
 * One result for each line, with the lines' axes kept at length 1: int64 for a position, and
 * otherwise float32. `centres` has that shape too, or is NULL for zeros.
 */
struct slot fold_lines(struct builder *b, const struct lined *l, enum fold fold,
                       const struct slot *centres);
/* The same, divided by the line's length before it is rounded. */
struct slot average_lines(struct builder *b, const struct lined *l, enum fold fold,
                          const struct slot *centres);
/* The Lp norm of each line, for p of 1 or 2. */
struct slot line_norms(struct builder *b, const struct lined *l, int64_t p);
/* The softmax of each line, in the shape of l->x. */
struct slot softmax_lines(struct builder *b, const struct lined *l);
/*
 * The same for a layer norm, in one step, if the lines suit that. `scale` and `bias`, which may be
 * NULL, have one element for each of a line's.
 */
bool normalize_lines(struct builder *b, const struct lined *l, bool centred, float epsilon,
                     const struct slot *scale, const struct slot *bias, struct slot *y);

/* fma(x - centre, gain, bias), all in float32. The others broadcast to `x`. */
struct slot rescaled(struct builder *b, struct slot x, struct slot centre, struct slot gain,
                     struct slot bias);

#endif
