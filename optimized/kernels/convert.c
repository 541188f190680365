/* Conversions to and from float32. */
#include "optimized/kernels/parts.h"

#include <string.h>

static inline uint32_t bits_of(float x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static inline float float_of(uint32_t bits)
{
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* Without branches, so that loops over these functions become vector code. */
static inline uint32_t choose(bool condition, uint32_t then, uint32_t otherwise)
{
    uint32_t mask = 0U - condition;
    return (then & mask) | (otherwise & ~mask);
}

static inline float from_float16(uint32_t half)
{
    uint32_t magnitude = half & 0x7fff;
    uint32_t normal = (magnitude << 13) + choose(magnitude >= 0x7c00, 224 << 23, 112 << 23);
    uint32_t tiny = bits_of((float)(int32_t)magnitude * 0x1p-24f);
    return float_of(choose(magnitude < 0x400, tiny, normal) | (half & 0x8000) << 16);
}

/* Below 2^-14, adding one half rounds to the multiples of 2^-24 that float16 has there. */
static inline uint32_t to_float16(float x)
{
    uint32_t magnitude = bits_of(x) & 0x7fffffff;
    uint32_t normal = (magnitude - (112 << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    uint32_t tiny = bits_of(float_of(magnitude) + 0.5f) - bits_of(0.5f);
    uint32_t finite = choose(magnitude < bits_of(0x1p-14f), tiny, normal);
    uint32_t special = choose(magnitude > 0x7f800000, 0x7e00, 0x7c00);
    return choose(magnitude < bits_of(0x1p16f), finite, special) | (bits_of(x) >> 16 & 0x8000);
}

static inline float from_bfloat16(uint32_t half)
{
    return float_of(half << 16);
}

static inline uint32_t to_bfloat16(float x)
{
    uint32_t bits = bits_of(x);
    return choose((bits & 0x7fffffff) > 0x7f800000, 0x7fc0,
                  (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

/* Most elements go through a loop of fixed length, which the compiler vectorizes even at -O2. */
#define CONVERT(to_type, from_type, f)                                                             \
    do {                                                                                           \
        int64_t i = 0;                                                                             \
        for (const int group = 4 * LANES; i + group <= count; i += group)                          \
            for (int j = 0; j < group; j++)                                                        \
                ((to_type *)to)[i + j] = (to_type)f(((const from_type *)from)[i + j]);             \
        for (; i < count; i++)                                                                     \
            ((to_type *)to)[i] = (to_type)f(((const from_type *)from)[i]);                         \
    } while (0)

void ISA(widen)(float *restrict to, const void *restrict from, lks_dtype dtype, int64_t count)
{
    if (dtype == LKS_FLOAT16)
        CONVERT(float, uint16_t, from_float16);
    else if (dtype == LKS_BFLOAT16)
        CONVERT(float, uint16_t, from_bfloat16);
    else if (dtype == LKS_INT64)
        CONVERT(float, int64_t, );
    else if (dtype == LKS_INT32)
        CONVERT(float, int32_t, );
    else if (dtype == LKS_INT16)
        CONVERT(float, int16_t, );
    else if (dtype == LKS_UINT16)
        CONVERT(float, uint16_t, );
    else if (dtype == LKS_INT8 || dtype == LKS_INT4 || dtype == LKS_INT2)
        CONVERT(float, int8_t, );
    else
        CONVERT(float, uint8_t, );
}

void ISA(narrow)(void *restrict to, lks_dtype dtype, const float *restrict from, int64_t count)
{
    if (dtype == LKS_FLOAT16)
        CONVERT(uint16_t, float, to_float16);
    else if (dtype == LKS_BFLOAT16)
        CONVERT(uint16_t, float, to_bfloat16);
    else if (dtype == LKS_INT16 || dtype == LKS_UINT16)
        CONVERT(uint16_t, float, (int32_t));
    else
        CONVERT(uint8_t, float, (int32_t));
}
