/* Winograd convolution, which `fast` arithmetic uses for 3x3 kernels. */
#ifndef REF_RULES_WINOGRAD_H
#define REF_RULES_WINOGRAD_H

#include "ref/rules/product.h"

/* The largest tile of outputs, and of the inputs that it reads. */
#define WINOGRAD_SIDE 6
#define WINOGRAD_SPAN (WINOGRAD_SIDE + 2)

/* With one group, and no stride or dilation. */
bool is_plain_3x3(const struct convolution *conv);
/* The side of the output tiles for a Conv: 2, 4 or 6, or 0 if it is to be computed precisely. */
int winograd_side(const struct call *c, const struct convolution *conv);

/*
 * The sums, with no bias. Tiles start at the output's origin, and read +0 outside the input. At
 * each point of a tile, the transformed inputs and weights meet in one chain over the input
 * channels.
 */
lks_status winograd_convolve(const struct call *c, const struct convolution *conv, int side,
                             const float *x, const float *weights, float *y);

#endif
