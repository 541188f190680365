/*
 * Integers as words: elements of a float32 slot that are only bits. Copies keep them, and the
 * integer tiles and maps compute on them.
 */
#ifndef OPTIMIZED_OPS_WORDS_H
#define OPTIMIZED_OPS_WORDS_H

#include "optimized/steps/builder.h"

/*
 * Gathers 8-bit values, each minus its zero point, into pairs of int16 along `axis`. A group of odd
 * length ends with a 0. `zero` broadcasts over the values, and does not vary along that axis.
 */
struct slot to_pairs(struct builder *b, struct slot bytes, struct slot zero, int axis,
                     int64_t groups);
/* The same bits as another 32-bit type. */
struct slot reinterpreted(struct builder *b, struct slot x, lks_dtype dtype);

#endif
