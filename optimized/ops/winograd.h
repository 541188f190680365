/* Winograd convolution, with the bits of ref/rules/winograd.h. */
#ifndef OPTIMIZED_OPS_WINOGRAD_H
#define OPTIMIZED_OPS_WINOGRAD_H

#include "optimized/steps/builder.h"

/* The sums, with no bias. `panels` is `weights` as packed for the ordinary convolution. */
struct slot winograd(struct builder *b, const struct convolution *conv, int side, struct slot x,
                     struct slot weights, struct slot panels);

#endif
