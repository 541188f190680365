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

/* The type in the attribute of that name, which is 0 where `fallback` is meant. */
lks_status chosen_dtype(const struct call *c, const char *name, uint32_t types, lks_dtype fallback,
                        lks_dtype *dtype);
/* The type in which QuantizeLinear divides x by the scale. */
lks_status division_dtype(const struct call *c, lks_dtype *dtype);

/* Elements come in runs of this length that share a parameter. */
static inline int64_t granule_length(const struct granularity *g)
{
    return g->inner_stride ? 1 : g->inner;
}

/* The parameter of element i, counted through the whole tensor. */
static inline int64_t granule_parameter(const struct granularity *g, int64_t i)
{
    int64_t row = i / g->inner;
    return row / g->length * g->outer_stride + row % g->length / g->block * g->block_stride +
           i % g->inner * g->inner_stride;
}

#endif
