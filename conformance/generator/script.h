/*
 * A short text for a graph with its inputs and weights:
 *
 *     opset 11; x = f32[1,3,8|12,9]~negative; c = Conv(x, const f32[4,3,3,3], pads=[1,1,1,1]);
 *     y, i = MaxPool(Relu(c), kernel_shape=[2,2]); return y, c
 *
 * Statements
 *     a, b = Op(...)     Calls nest. `_` is an absent input or output. A name can be set again.
 *     Op(...)            One output.
 *     com.x.Op(...)      An operator of another domain, at its version 1.
 *     return a, b        Without it, the outputs are the results that nothing reads.
 *     opset N            Comes first. The default is USUAL_OPSET.
 *     shuffle            Puts the nodes so far out of order.
 * Tensors
 *     f32[2,3]           An input; `const f32[2,3]` is a weight. The types are f16, bf16, f32,
 *                        f64, i2 to i64, u2 to u64, and full names such as bool or float8e5m2.
 *     f32[9]~wide        A kind of data (data.h), or a range: i64[9]~-3..2. ~nan@5 is one NaN,
 *                        at element 5.
 *     3  0.5  [1,-1]  [1.0,nan]
 *                        Literal int64 and float32 weights; `input [1,-1]` is an input.
 *     u8(3)  i32{1,2}  f16[2,2]{1,2,3,4}
 *                        Literals of any type: a scalar, a vector, and any shape.
 * Numbers
 *     2*(3+1)/4          Arithmetic works wherever a number does. Integers divide downward.
 *     8|12               8 in the first set of inputs and 12 in a second. It binds tightest, so
 *                        8+0|4 is the same. The engine runs the first, the second, then the first.
 * Attributes, whose kinds come from the operator's row
 *     axis=-1  alpha=0.5  pads=[1,1]  mode=edge  equation='ij,j->i'  activations=[Relu,Tanh]
 *     to=f16  value=f32{1}  type=f32[2]
 *     axis=_             Left out, for the default.
 *     body={i, go, s: f32[2] -> return go, Add(s, x)}
 *                        A subgraph. Its inputs, and their types, are optional.
 */
#ifndef CONFORMANCE_GENERATOR_SCRIPT_H
#define CONFORMANCE_GENERATOR_SCRIPT_H

#include "conformance/generator/builder.h"

/* Free `specimen->model` with lks_model_free. After a failure it is NULL. */
lks_status script_build(const char *name, const char *text, uint64_t seed,
                        struct specimen *specimen, lks_error *err);
/* Adds to the builder's current graph, and sets its outputs. The text may name earlier values. */
lks_status script_continue(struct builder *b, const char *text);

#endif
