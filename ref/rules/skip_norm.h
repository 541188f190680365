/* The LayerNormalization inside ONNX Runtime's norms that first add a skip connection. */
#ifndef REF_RULES_SKIP_NORM_H
#define REF_RULES_SKIP_NORM_H

#include "ref/op.h"

/* The output that holds the sum. Those before it are the inner call's. */
#define SKIP_SUM 3

/* Whether the mean is taken away. Only that form has a beta. */
static inline bool skip_norm_centres(const struct call *c)
{
    return c->op->inputs[4].name;
}

static inline const lks_tensor *skip_norm_bias(const struct call *c)
{
    return c->in[skip_norm_centres(c) ? 4 : 3];
}

/* Checks the shapes, and gives the inner call with its outputs' shapes. Input 0 stands for the sum.
 */
lks_status skip_norm_inner(const struct call *c, struct call *inner);

#endif
