/* Quantizing and dequantizing slots. Parameters broadcast over the values. */
#ifndef OPTIMIZED_OPS_QUANTIZE_H
#define OPTIMIZED_OPS_QUANTIZE_H

#include "optimized/steps/builder.h"

/* The scales that float32 holds exactly. */
#define NARROW_SCALES (FLOAT32 | HALVES)

/* Rounds half to even, adds the zero point and saturates, in float32. NaN counts as 0. */
struct slot quantized(struct builder *b, struct slot quotient, struct slot zero, lks_dtype dtype);
/* (x - zero) * scale */
struct slot dequantized(struct builder *b, struct slot x, struct slot scale, struct slot zero);
/* An input of one element as a scalar, or 0 if it is absent. */
struct slot single(struct builder *b, const struct slot *input);

#endif
