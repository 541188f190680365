/* How Cast and the quantizers take one element to a narrower type. */
#ifndef REF_RULES_CONVERT_H
#define REF_RULES_CONVERT_H

#include "model/tensor.h"

/* In the order of Cast's `round_mode`. */
enum power_rounding { POWER_UP, POWER_DOWN, POWER_NEAREST };

/* What becomes of values that an 8-bit float cannot hold. */
struct narrowing {
    bool saturate;                /* the largest value, instead of infinity or NaN */
    bool fnuz_infinity_is_nan;    /* even so, as Cast had it before opset 24 */
    enum power_rounding rounding; /* to float8e8m0, whose values are powers of two */
};

/* Stores `value` as element i of a tensor of any floating-point type, rounding once. */
void store_narrowed(const lks_tensor *y, int64_t i, double value, struct narrowing how);

/* Into an integer: rounds half to even, adds the zero point, and saturates. NaN counts as 0. */
void store_quantized(const lks_tensor *y, int64_t i, double quotient, double zero);

/* Fills `y` with the elements of `x`, by Cast's rules. */
void cast_tensor(const lks_tensor *x, const lks_tensor *y, struct narrowing how);

#endif
