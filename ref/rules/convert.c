#include "ref/rules/convert.h"

#include "ref/rules/copy.h"
#include "ref/rules/integer.h"

#include <math.h>

/* The type has no sign, so the sign is dropped. */
static double to_power_of_two(double value, struct narrowing how)
{
    const double least = 0x1p-127, most = 0x1p127;
    double magnitude = fabs(value);
    if (isnan(value))
        return NAN;
    if (magnitude < least || magnitude > most)
        return !how.saturate ? NAN : magnitude < least ? least : most;
    int exponent;
    double fraction = frexp(magnitude, &exponent); /* from 0.5 up to 1 */
    bool up = how.rounding == POWER_UP ? fraction > 0.5
                                       : how.rounding == POWER_NEAREST && fraction >= 0.75;
    return ldexp(up ? 1 : 0.5, exponent);
}

void store_narrowed(const lks_tensor *y, int64_t i, double value, struct narrowing how)
{
    if (y->dtype == LKS_FLOAT8E8M0) {
        value = to_power_of_two(value, how);
    } else if (how.saturate && dtype_in(y->dtype, FLOAT8S)) {
        const struct dtype_traits *type = dtype_traits(y->dtype);
        bool becomes_nan = how.fnuz_infinity_is_nan && type->unsigned_zero && isinf(value);
        if (fabs(value) > type->max && !becomes_nan)
            value = copysign(type->max, value);
    }
    tensor_set_double(y, i, value);
}

/*
 * A double that every narrower float rounds just as it would round `value`. Bits that double cannot
 * hold are dropped, and the lowest bit kept is set if any of them was, so no false tie appears.
 */
static double rounded_to_odd(integer value)
{
    uint64_t magnitude = (uint64_t)integer_abs(value), spare = 0x7ff;
    if (magnitude >> 53 && magnitude & spare)
        magnitude = (magnitude & ~spare) | (spare + 1);
    return value < 0 ? -(double)magnitude : (double)magnitude;
}

static void cast_element(const lks_tensor *x, const lks_tensor *y, int64_t i, struct narrowing how)
{
    bool from_float = dtype_is_float(x->dtype);
    if (dtype_is_float(y->dtype)) {
        bool direct = from_float || y->dtype == LKS_FLOAT64;
        store_narrowed(y, i, direct ? tensor_double(x, i) : rounded_to_odd(tensor_integer(x, i)),
                       how);
    } else if (!from_float) {
        tensor_set_int(y, i, tensor_int(x, i));
    } else if (dtype_in(y->dtype, TINY_INTEGERS)) {
        int64_t whole;
        element_set_double(LKS_INT64, &whole, tensor_double(x, i));
        tensor_set_int(y, i, whole);
    } else {
        tensor_set_double(y, i, tensor_double(x, i));
    }
}

void cast_tensor(const lks_tensor *x, const lks_tensor *y, struct narrowing how)
{
    int64_t count = tensor_count(x);
    if (x->dtype == y->dtype)
        copy_run(y, 0, x, 0, count);
    else
        for (int64_t i = 0; i < count; i++)
            cast_element(x, y, i, how);
}

void store_quantized(const lks_tensor *y, int64_t i, double quotient, double zero)
{
    tensor_set_double(y, i, (isnan(quotient) ? 0 : nearbyint(quotient)) + zero);
}
