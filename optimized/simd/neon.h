/* The vector wrappers on 64-bit Arm. portable.h says what each means. */
#ifndef OPTIMIZED_SIMD_NEON_H
#define OPTIMIZED_SIMD_NEON_H

#include <arm_neon.h>
#include <stdint.h>
#include <string.h>

#define ISA(name) name##_neon
#define ISA_NAME "neon"
#define LANES 4
#define PANEL_VECTORS 4
#define ACCUMULATORS 24

typedef float32x4_t vf;
typedef int32_t vi __attribute__((vector_size(4 * LANES)));
typedef uint32_t vu __attribute__((vector_size(4 * LANES)));

static inline vf v_set(float x)
{
    return vdupq_n_f32(x);
}

static inline vf v_load(const void *p)
{
    return vreinterpretq_f32_u8(vld1q_u8(p));
}

static inline void v_store(void *p, vf x)
{
    vst1q_u8(p, vreinterpretq_u8_f32(x));
}

static inline float lane_or_zero(const void *p, int lane, int count)
{
    float x = 0;
    if (lane < count)
        memcpy(&x, (const char *)p + lane * sizeof x, sizeof x);
    return x;
}

static inline vf v_load_part(const void *p, int count)
{
    if (count == LANES)
        return v_load(p);
    return (vf){lane_or_zero(p, 0, count), lane_or_zero(p, 1, count), lane_or_zero(p, 2, count), 0};
}

static inline void v_store_part(void *p, vf x, int count)
{
    if (count == LANES) {
        v_store(p, x);
        return;
    }
    float lanes[] = {x[0], x[1], x[2]};
    for (int i = 0; i < LANES - 1; i++)
        if (i < count)
            memcpy((char *)p + i * sizeof *lanes, &lanes[i], sizeof *lanes);
}

static inline vf v_fma(vf a, vf b, vf c)
{
    return vfmaq_f32(c, a, b);
}

static inline vf v_sqrt(vf x)
{
    return vsqrtq_f32(x);
}

static inline vf v_round(vf x)
{
    return vrndnq_f32(x);
}

static inline vf v_if_less(vf a, vf b, vf then, vf otherwise)
{
    return vbslq_f32(vcltq_f32(a, b), then, otherwise);
}

static inline vf v_if_equal(vf a, vf b, vf then, vf otherwise)
{
    return vbslq_f32(vceqq_f32(a, b), then, otherwise);
}

static inline vf v_at_most(vf x, vf limit)
{
    return v_if_less(limit, x, limit, x);
}

static inline vf v_at_least(vf x, vf limit)
{
    return v_if_less(x, limit, limit, x);
}

static inline vf v_max(vf a, vf b)
{
    return vmaxq_f32(a, b);
}

static inline vf v_min(vf a, vf b)
{
    return vminq_f32(a, b);
}

static inline vf v_relu(vf x)
{
    return vmaxq_f32(x, v_set(0));
}

/* The empty statement stops the compiler from regrouping a tile's sums, which spills them. */
static inline vf v_dot_pairs(vf a, vf b, vf sum)
{
    int16x8_t x = vreinterpretq_s16_f32(a), y = vreinterpretq_s16_f32(b);
    int32x4_t pairs = vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
    sum = vreinterpretq_f32_s32(vaddq_s32(vreinterpretq_s32_f32(sum), pairs));
    __asm__ volatile("" : "+w"(sum));
    return sum;
}

static inline void v_transpose(vf rows[LANES])
{
    float32x4x2_t even = vzipq_f32(rows[0], rows[2]), odd = vzipq_f32(rows[1], rows[3]);
    float32x4x2_t low = vzipq_f32(even.val[0], odd.val[0]),
                  high = vzipq_f32(even.val[1], odd.val[1]);
    rows[0] = low.val[0];
    rows[1] = low.val[1];
    rows[2] = high.val[0];
    rows[3] = high.val[1];
}

#include "optimized/simd/common.h"

#endif
