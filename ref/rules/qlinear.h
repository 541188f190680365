/* The float operator inside one of ONNX Runtime's QLinear operators. */
#ifndef REF_RULES_QLINEAR_H
#define REF_RULES_QLINEAR_H

#include "ref/op.h"

/* Operands are triples of values, scale and zero point. The result's pair comes before or after. */
struct qlinear_layout {
    int first, operands, result;
};

struct qlinear_layout qlinear_layout_of(const struct call *c);
/* The float operator's call, with the shapes of its operands and result but no data. */
lks_status qlinear_inner(const struct call *c, struct call *inner, lks_tensor **operands);

#endif
