/*
 * The bands of a transposed convolution: along one axis, the outputs that share their taps. One
 * band from each axis makes a box of outputs whose chains run side by side.
 */
#ifndef REF_RULES_BANDS_H
#define REF_RULES_BANDS_H

#include "ref/rules/window.h"

/* Output `out` + u * stride takes tap `tap` + t * tap_step from input `in` + u - t * in_step. */
struct band {
    int64_t out, count; /* u < count */
    int64_t tap, taps;  /* t < taps */
    int64_t in;
};

struct banded_axis {
    int64_t tap_step, in_step;
    struct band *bands;
    int count;
};

/* Cuts axis `d` of a transposed window. The bands live in `arena`. */
lks_status bands_of(const struct call *c, const struct window *w, int d, struct arena *arena,
                    struct banded_axis *axis);

#endif
