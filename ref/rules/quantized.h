/* The operands of quantized convolutions and matrix products, with their scales and zero points. */
#ifndef REF_RULES_QUANTIZED_H
#define REF_RULES_QUANTIZED_H

#include "ref/op.h"

#define PER_TENSOR (-1)

/*
 * An operand that stands for (values - zero) * scale. Either parameter may be NULL. A parameter has
 * one element, one for each position along `axis`, or one for each such position in each matrix of
 * a stack.
 */
struct quantized {
    const lks_tensor *values, *scale, *zero;
    int axis, stack_axes;
};

struct quantized_product {
    struct quantized a, b;
    const lks_tensor *bias, *y_scale, *y_zero; /* any may be NULL */
    lks_dtype dtype;                           /* of the result */
};

/* The `detail` of a row: which of its inputs is which. */
extern const struct quantized_inputs integer_inputs, qlinear_inputs, qgemm_inputs;

/* Sorts out the call's inputs, and checks their types. */
lks_status quantized_product_of(const struct call *c, struct quantized_product *p);
/* Sets the axis, and how many leading axes form a stack, and checks both parameters' shapes. */
lks_status quantized_along(const struct call *c, struct quantized *q, int axis, int stack_axes);

/* The element of `parameter` that applies to element `i` of the values. */
int64_t quantized_parameter(const struct quantized *q, const lks_tensor *parameter, int64_t i);
/* The values come in runs of this length that share an element of `parameter`. */
int64_t quantized_span(const struct quantized *q, const lks_tensor *parameter);

/*
 * ((alpha * a's scale) * b's scale) / y's scale in float, where a missing scale is 1. `row` and
 * `column` count along the axes of a and of b, through the whole stack.
 */
float quantized_scale(const struct quantized_product *p, float alpha, int64_t row, int64_t column);

#endif
