/*
 * The geometry of Resize and Upsample: for each output index along an axis, the input indices that
 * it reads and their weights. Coordinates are exact fractions, so a tie is never missed.
 *
 * Nearest copies one element. Linear and cubic run one pass per axis, from the last axis to the
 * first, skipping each axis that is `unchanged`. A pass gives each output one chain of fused
 * multiply-adds, from +0, over its taps in ascending order, with each weight rounded to `real`.
 * After the last pass, an output with no taps along some axis is the extrapolation value.
 */
#ifndef REF_RULES_RESIZE_H
#define REF_RULES_RESIZE_H

#include "ref/op.h"

/* The longest axis, before and after, whose length or coordinates may change. */
#define MAX_RESIZE_LENGTH (INT64_C(1) << 31)

enum resize_mode { RESIZE_NEAREST, RESIZE_LINEAR, RESIZE_CUBIC };
enum resize_rounding { ROUND_PREFER_FLOOR, ROUND_PREFER_CEIL, ROUND_FLOOR, ROUND_CEIL };

struct resize_axis {
    int64_t in, out;  /* lengths */
    bool unchanged;   /* each output index reads the same input index, and nothing else */
    int64_t max_taps; /* no output has more */
    /* Output index i lies at (slope * i + intercept) / divisor in the input. */
    __int128 slope, intercept, divisor;
    double filter_scale; /* below 1 where antialiasing stretches the filter */
    enum resize_rounding rounding;
};

struct resize {
    enum resize_mode mode;
    bool exclude_outside;
    bool extrapolates; /* an output may have no taps */
    float cubic_a, extrapolation;
    struct resize_axis axes[LKS_MAX_RANK];
};

/* Checks the call, and reads only SHAPING inputs. */
lks_status resize_of(const struct call *c, struct resize *resize);

/* Input indices first to first + count - 1, all inside the input. */
struct taps {
    int64_t first, count;
};

/*
 * Writes one weight per tap to `weights`, which has room for max_taps. Taps beyond an edge are
 * merged into the edge's, and zero weights at either end are left out. Nearest has one tap.
 */
struct taps resize_taps(const struct resize *resize, int axis, int64_t index, double *weights);

#endif
