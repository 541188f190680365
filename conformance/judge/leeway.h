/* The elements of a node's outputs that ONNX leaves open, or that one rounding can flip. */
#ifndef CONFORMANCE_JUDGE_LEEWAY_H
#define CONFORMANCE_JUDGE_LEEWAY_H

#include "conformance/arithmetic.h"
#include "conformance/judge/operands.h"

/* Gives them slack in `standards`, which has one for each output port. */
lks_status leeway_grant(const struct operands *o, const struct arithmetic *arithmetic,
                        struct standard *standards);

#endif
