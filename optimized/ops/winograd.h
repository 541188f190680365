/* Winograd convolution, with the bits of ref/rules/winograd.h, or exact on integers. */
#ifndef OPTIMIZED_OPS_WINOGRAD_H
#define OPTIMIZED_OPS_WINOGRAD_H

#include "optimized/steps/builder.h"

/* The sums, with no bias. `panels` is `weights` as packed for the ordinary convolution. */
struct slot winograd(struct builder *b, const struct convolution *conv, int side, struct slot x,
                     struct slot weights, struct slot panels);

/* Whether an 8-bit convolution is both exact and faster this way. */
bool winograd_suits_pairs(const struct convolution *conv);
/* The int32 sums, of operands that are pairs (words.h). */
struct slot winograd_pairs(struct builder *b, const struct convolution *conv, struct slot x,
                           struct slot panels);

#endif
