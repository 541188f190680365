/* The vector wrappers on AVX-512 F, BW, DQ and VL. portable.h says what each means. */
#ifndef OPTIMIZED_SIMD_AVX512_H
#define OPTIMIZED_SIMD_AVX512_H

#include <immintrin.h>
#include <stdint.h>

#define ISA(name) name##_avx512
#define ISA_NAME "avx512"
#define VECTOR_SLEEF(name) Sleef_finz_##name##f16_u10avx512f
#define LANES 16
#define PANEL_VECTORS 4
#define ACCUMULATORS 24

typedef __m512 vf;
typedef int32_t vi __attribute__((vector_size(4 * LANES)));
typedef uint32_t vu __attribute__((vector_size(4 * LANES)));

static inline vf v_set(float x)
{
    return _mm512_set1_ps(x);
}

static inline vf v_load(const void *p)
{
    return _mm512_loadu_ps(p);
}

static inline void v_store(void *p, vf x)
{
    _mm512_storeu_ps(p, x);
}

static inline __mmask16 first_lanes(int count)
{
    return (__mmask16)((1U << count) - 1);
}

static inline vf v_load_part(const void *p, int count)
{
    return _mm512_maskz_loadu_ps(first_lanes(count), p);
}

static inline void v_store_part(void *p, vf x, int count)
{
    _mm512_mask_storeu_ps(p, first_lanes(count), x);
}

/* Keeps a value in its register up to here. */
#define VECTOR_HOLD
static inline void v_hold(vf x)
{
    __asm__ volatile("" : : "v"(x));
}

#define VECTOR_FLOAT16
static inline vf v_load_float16(const void *p)
{
    return _mm512_cvtph_ps(_mm256_loadu_si256(p));
}

static inline vf v_fma(vf a, vf b, vf c)
{
    return _mm512_fmadd_ps(a, b, c);
}

static inline vf v_sqrt(vf x)
{
    return _mm512_sqrt_ps(x);
}

static inline vf v_round(vf x)
{
    return _mm512_maskz_roundscale_ps(0xffff, x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

static inline vf v_if_less(vf a, vf b, vf then, vf otherwise)
{
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), otherwise, then);
}

static inline vf v_if_equal(vf a, vf b, vf then, vf otherwise)
{
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ), otherwise, then);
}

/* The instructions give their second operand for NaN and for equal values. */
static inline vf v_at_most(vf x, vf limit)
{
    return _mm512_min_ps(limit, x);
}

static inline vf v_at_least(vf x, vf limit)
{
    return _mm512_max_ps(limit, x);
}

/* The range instruction orders zeros by sign but drops NaN, so those lanes take a NaN instead. */
static inline vf v_max(vf a, vf b)
{
    __mmask16 ordered = _mm512_cmp_ps_mask(a, b, _CMP_ORD_Q);
    return _mm512_mask_range_ps(v_set(__builtin_nanf("")), ordered, a, b, 5);
}

static inline vf v_min(vf a, vf b)
{
    return _mm512_or_ps(_mm512_min_ps(a, b), _mm512_min_ps(b, a));
}

static inline vf v_relu(vf x)
{
    return _mm512_maskz_mov_ps(_mm512_cmp_ps_mask(x, _mm512_setzero_ps(), _CMP_NLE_UQ), x);
}

/* Spelled out, or the compiler regroups a tile's sums and spills some. */
static inline vf v_dot_pairs(vf a, vf b, vf sum)
{
    __asm__("vpaddd %1, %0, %0" : "+v"(sum) : "v"(_mm512_madd_epi16((__m512i)a, (__m512i)b)));
    return sum;
}

/* Four perfect shuffles of the 256 elements swap the two halves of their index. */
static inline void v_transpose(vf rows[LANES])
{
    const vi low = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23}, high = low + 8;
#pragma GCC unroll 4
    for (int round = 0; round < 4; round++) {
        vf mixed[LANES];
#pragma GCC unroll 8
        for (int i = 0; i < LANES; i += 2) {
            mixed[i] = _mm512_permutex2var_ps(rows[i / 2], (__m512i)low, rows[i / 2 + 8]);
            mixed[i + 1] = _mm512_permutex2var_ps(rows[i / 2], (__m512i)high, rows[i / 2 + 8]);
        }
#pragma GCC unroll 16
        for (int i = 0; i < LANES; i++)
            rows[i] = mixed[i];
    }
}

#include "optimized/simd/common.h"

#endif
