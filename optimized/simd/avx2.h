/* The vector wrappers on AVX2 with FMA. portable.h says what each means. */
#ifndef OPTIMIZED_SIMD_AVX2_H
#define OPTIMIZED_SIMD_AVX2_H

#include <immintrin.h>
#include <stdint.h>
#include <string.h>

#define ISA(name) name##_avx2
#define ISA_NAME "avx2"
#define VECTOR_SLEEF(name) Sleef_finz_##name##f8_u10avx2
#define LANES 8
#define PANEL_VECTORS 2
#define ACCUMULATORS 12

typedef __m256 vf;
typedef int32_t vi __attribute__((vector_size(4 * LANES)));
typedef uint32_t vu __attribute__((vector_size(4 * LANES)));

static inline vf v_set(float x)
{
    return _mm256_set1_ps(x);
}

static inline vf v_load(const void *p)
{
    return _mm256_loadu_ps(p);
}

static inline void v_store(void *p, vf x)
{
    _mm256_storeu_ps(p, x);
}

static inline __m256i first_lanes(int count)
{
    return (__m256i)((vi){0, 1, 2, 3, 4, 5, 6, 7} < count);
}

static inline vf v_load_part(const void *p, int count)
{
    return count == LANES ? v_load(p) : _mm256_maskload_ps(p, first_lanes(count));
}

/* In pieces, since a masked store takes dozens of cycles on AMD's processors. */
static inline void v_store_part(void *p, vf x, int count)
{
    if (count == LANES) {
        v_store(p, x);
        return;
    }
    char *to = p;
    __m128 rest = _mm256_castps256_ps128(x);
    if (count & 4) {
        memcpy(to, &rest, 16);
        rest = _mm256_extractf128_ps(x, 1);
        to += 16;
    }
    if (count & 2) {
        memcpy(to, &rest, 8);
        rest = _mm_movehl_ps(rest, rest);
        to += 8;
    }
    if (count & 1)
        memcpy(to, &rest, 4);
}

/* Keeps a value in its register up to here. */
#define VECTOR_HOLD
static inline void v_hold(vf x)
{
    __asm__ volatile("" : : "x"(x));
}

#define VECTOR_FLOAT16
static inline vf v_load_float16(const void *p)
{
    return _mm256_cvtph_ps(_mm_loadu_si128(p));
}

static inline vf v_fma(vf a, vf b, vf c)
{
    return _mm256_fmadd_ps(a, b, c);
}

static inline vf v_sqrt(vf x)
{
    return _mm256_sqrt_ps(x);
}

static inline vf v_round(vf x)
{
    return _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

static inline vf v_if_less(vf a, vf b, vf then, vf otherwise)
{
    return _mm256_blendv_ps(otherwise, then, _mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

static inline vf v_if_equal(vf a, vf b, vf then, vf otherwise)
{
    return _mm256_blendv_ps(otherwise, then, _mm256_cmp_ps(a, b, _CMP_EQ_OQ));
}

/* The instructions give their second operand for NaN and for equal values. */
static inline vf v_at_most(vf x, vf limit)
{
    return _mm256_min_ps(limit, x);
}

static inline vf v_at_least(vf x, vf limit)
{
    return _mm256_max_ps(limit, x);
}

static inline vf v_max(vf a, vf b)
{
    vf larger = _mm256_and_ps(_mm256_max_ps(a, b), _mm256_max_ps(b, a));
    return _mm256_or_ps(larger, _mm256_cmp_ps(a, b, _CMP_UNORD_Q));
}

static inline vf v_min(vf a, vf b)
{
    return _mm256_or_ps(_mm256_min_ps(a, b), _mm256_min_ps(b, a));
}

static inline vf v_relu(vf x)
{
    return _mm256_and_ps(x, _mm256_cmp_ps(x, _mm256_setzero_ps(), _CMP_NLE_UQ));
}

/* The empty statement stops the compiler from regrouping a tile's sums, which spills them. */
static inline vf v_dot_pairs(vf a, vf b, vf sum)
{
    sum = (vf)_mm256_add_epi32((__m256i)sum, _mm256_madd_epi16((__m256i)a, (__m256i)b));
    __asm__ volatile("" : "+x"(sum));
    return sum;
}

static inline void v_transpose(vf rows[LANES])
{
    vf pairs[LANES], quads[LANES];
#pragma GCC unroll 4
    for (int i = 0; i < LANES; i += 2) {
        pairs[i] = _mm256_unpacklo_ps(rows[i], rows[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_ps(rows[i], rows[i + 1]);
    }
#pragma GCC unroll 4
    for (int i = 0; i < LANES; i += 2) {
        int from = i / 4 * 4 + i / 2 % 2;
        quads[i] = _mm256_shuffle_ps(pairs[from], pairs[from + 2], 0x44);
        quads[i + 1] = _mm256_shuffle_ps(pairs[from], pairs[from + 2], 0xee);
    }
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x31);
    }
}

#include "optimized/simd/common.h"

#endif
