/* The operations that ref/polynomials.h is written in, on one float. */
#ifndef REF_SCALAR_H
#define REF_SCALAR_H

#include <math.h>
#include <stdint.h>
#include <string.h>

typedef float vf;

#define v_set(x) ((float)(x))
#define v_add(a, b) ((a) + (b))
#define v_sub(a, b) ((a) - (b))
#define v_mul(a, b) ((a) * (b))
#define v_div(a, b) ((a) / (b))
#define v_neg(x) (-(x))
#define v_fma fmaf
#define v_abs fabsf
#define v_copysign copysignf
#define v_round nearbyintf

/* Adding 2^23 leaves a small whole number in the low bits, which then move to the exponent. */
static inline float v_pow2(float n)
{
    float x = n + (0x1p23f + 127);
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    bits <<= 23;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static inline float v_if_less(float a, float b, float then, float otherwise)
{
    return a < b ? then : otherwise;
}

static inline float v_at_most(float x, float limit)
{
    return x > limit ? limit : x;
}

static inline float v_at_least(float x, float limit)
{
    return x < limit ? limit : x;
}

#endif
