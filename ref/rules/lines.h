/* A tensor as lines along some of its axes, for reductions, softmax and norms. */
#ifndef REF_RULES_LINES_H
#define REF_RULES_LINES_H

#include "ref/op.h"

/* A set of axes has bit d set for axis d. */
static inline uint32_t one_axis(int axis)
{
    return UINT32_C(1) << axis;
}

/* The axes from `from` to `end - 1`. */
static inline uint32_t axes_from(int from, int end)
{
    return from < end ? one_axis(end) - one_axis(from) : 0;
}

/* The set of just the axis that the attribute `axis` names. */
lks_status axis_attribute(const struct call *c, uint32_t *axes);
/* The set that a Reduce operator reduces, from its attribute or its input. */
lks_status reduced_axes(const struct call *c, uint32_t *axes);
/* A layer, which is `axis` and all later axes. */
lks_status layer_axes(const struct call *c, uint32_t *axes);
/* What a softmax spans: its axis or, before opset 13, a layer. */
lks_status softmax_axes(const struct call *c, uint32_t *axes);
/* The set over which MeanVarianceNormalization takes its moments. */
lks_status mean_variance_axes(const struct call *c, uint32_t *axes);
/* The shape of `t` with those axes of size 1 if `keep`, or else gone. */
lks_tensor reduced_shape(const lks_tensor *t, uint32_t axes, bool keep);

/* Neighbouring lines are copied together, so that each cache line of the tensor is read once. */
#define LINE_BUNDLE 16

struct strided {
    int rank;
    int64_t dims[LKS_MAX_RANK], strides[LKS_MAX_RANK];
};

/*
 * A line is the elements that differ only along the chosen axes, in row-major order. Lines come in
 * row-major order of the other axes, and each is dense, whatever its strides in the tensor:
 *
 *     TRY(lines_open(c, &l, x, y, axes));
 *     while (lines_next(&l))
 *         softmax_row(l.x.data, l.y.data, l.length);
 */
struct lines {
    lks_tensor x, y; /* the current line of each, with rank 1 */
    int64_t number, length, count;

    const lks_tensor *source, *target;
    struct strided along, across;
    char *x_bundle, *y_bundle; /* NULL where lines are dense already */
    int64_t pitch;
};

/* `y` has the type and shape of `x`, or is NULL. It is whole once lines_next has returned false. */
lks_status lines_open(const struct call *c, struct lines *l, const lks_tensor *x,
                      const lks_tensor *y, uint32_t axes);
bool lines_next(struct lines *l);

#endif
