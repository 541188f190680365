/* Which scale and zero point QuantizeLinear and DequantizeLinear give to each element. */
#ifndef REF_RULES_GRANULARITY_H
#define REF_RULES_GRANULARITY_H

#include "ref/op.h"

/*
 * The tensor is seen as [outer, length, inner] around the axis. Element (o, k, i) has parameter
 * o * outer_stride + k / block * block_stride + i * inner_stride. With one parameter for the whole
 * tensor, outer and length are 1. With one for each position on the axis, only block_stride is set.
 */
struct granularity {
    int64_t outer, length, inner, block;
    int64_t outer_stride, block_stride, inner_stride;
};

/* Checks the shapes of inputs 1 and 2 against input 0 and the attributes. */
lks_status granularity_of(const struct call *c, struct granularity *g);

/* The parameter of the first of the `inner` elements of row o * length + k. */
static inline int64_t row_parameter(const struct granularity *g, int64_t row)
{
    return row / g->length * g->outer_stride + row % g->length / g->block * g->block_stride;
}

#endif
