/* The wrappers that the compiler's vector operators give on every instruction set. */
#ifndef OPTIMIZED_SIMD_COMMON_H
#define OPTIMIZED_SIMD_COMMON_H

static inline vf v_add(vf a, vf b)
{
    return a + b;
}

static inline vf v_sub(vf a, vf b)
{
    return a - b;
}

static inline vf v_mul(vf a, vf b)
{
    return a * b;
}

static inline vf v_div(vf a, vf b)
{
    return a / b;
}

static inline vf v_neg(vf x)
{
    return -x;
}

static inline vf v_abs(vf x)
{
    return (vf)((vu)x & 0x7fffffffU);
}

static inline vf v_copysign(vf magnitude, vf sign)
{
    return (vf)((vu)v_abs(magnitude) | ((vu)sign & 0x80000000U));
}

/* 2^n for whole n from -126 to 127, and 0 for -127. The sum holds n + 127 in its lowest bits. */
static inline vf v_pow2(vf n)
{
    return (vf)((vu)(n + v_set(0x1p23f + 127)) << 23);
}

/* Whole numbers within int32's range, to the bits of those int32. */
static inline vf v_to_int32(vf x)
{
    return (vf) __builtin_convertvector(x, vi);
}

/* The bits of int32, to the nearest floats. */
static inline vf v_from_int32(vf x)
{
    return __builtin_convertvector((vi)x, vf);
}

static inline vf v_add_int32(vf a, vf b)
{
    return (vf)((vu)a + (vu)b);
}

#endif
