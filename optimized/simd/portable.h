/*
 * The vector wrappers in plain C. These define what the other instruction sets must match. Their
 * shape is that of the widest set, so that every processor tests the kernels at that width.
 */
#ifndef OPTIMIZED_SIMD_PORTABLE_H
#define OPTIMIZED_SIMD_PORTABLE_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#define ISA(name) name##_portable
#define ISA_NAME "portable"
#define LANES 16
#define PANEL_VECTORS 4 /* the width of a tile */
#define ACCUMULATORS 24 /* registers that a tile's sums may take */

#define IN_REGISTERS false /* so unrolling would only make the code large */

#define EACH_LANE(y, value)                                                                        \
    for (int i = 0; i < LANES; i++)                                                                \
    (y)[i] = (value)

typedef float vf __attribute__((vector_size(4 * LANES)));
typedef int32_t vi __attribute__((vector_size(4 * LANES)));
typedef uint32_t vu __attribute__((vector_size(4 * LANES)));

/* By its bits, which may be an integer's: arithmetic would change those of a signalling NaN. */
static inline vf v_set(float x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return (vf)(bits | (vu){});
}

static inline vf v_load(const void *p)
{
    vf x;
    memcpy(&x, p, sizeof x);
    return x;
}

static inline void v_store(void *p, vf x)
{
    memcpy(p, &x, sizeof x);
}

/* The first `count` lanes, from 1 to LANES. The other lanes load as +0, and are not stored. */
static inline vf v_load_part(const void *p, int count)
{
    vf x = {0};
    if (count == LANES)
        return v_load(p);
    memcpy(&x, p, (size_t)count * sizeof(float));
    return x;
}

static inline void v_store_part(void *p, vf x, int count)
{
    if (count == LANES)
        v_store(p, x);
    else
        memcpy(p, &x, (size_t)count * sizeof(float));
}

static inline vf v_fma(vf a, vf b, vf c)
{
    float x[LANES], y[LANES], z[LANES];
    v_store(x, a);
    v_store(y, b);
    v_store(z, c);
    EACH_LANE(z, fmaf(x[i], y[i], z[i]));
    return v_load(z);
}

static inline vf v_sqrt(vf x)
{
    EACH_LANE(x, sqrtf(x[i]));
    return x;
}

/* To the nearest whole number, ties to even. */
static inline vf v_round(vf x)
{
    EACH_LANE(x, nearbyintf(x[i]));
    return x;
}

static inline vf v_blend(vi mask, vf then, vf otherwise)
{
    return (vf)((mask & (vi)then) | (~mask & (vi)otherwise));
}

/* a < b ? then : otherwise */
static inline vf v_if_less(vf a, vf b, vf then, vf otherwise)
{
    return v_blend(a < b, then, otherwise);
}

/* a == b ? then : otherwise */
static inline vf v_if_equal(vf a, vf b, vf then, vf otherwise)
{
    return v_blend(a == b, then, otherwise);
}

/* x > limit ? limit : x */
static inline vf v_at_most(vf x, vf limit)
{
    return v_if_less(limit, x, limit, x);
}

/* x < limit ? limit : x */
static inline vf v_at_least(vf x, vf limit)
{
    return v_if_less(x, limit, limit, x);
}

/* Both pass NaN on, and order -0 below +0. */
static inline vf v_max(vf a, vf b)
{
    vf larger = v_if_equal(b, b, v_at_least(a, b), b);
    return v_if_equal(a, b, (vf)((vi)a & (vi)b), larger);
}

static inline vf v_min(vf a, vf b)
{
    vf smaller = v_if_equal(b, b, v_at_most(a, b), b);
    return v_if_equal(a, b, (vf)((vi)a | (vi)b), smaller);
}

/* v_max(x, +0) */
static inline vf v_relu(vf x)
{
    return (vf)(~(x <= v_set(0)) & (vi)x);
}

/* With each lane as two int16: sum + a.low * b.low + a.high * b.high, in int32 that wraps. */
static inline vf v_dot_pairs(vf a, vf b, vf sum)
{
    vi low = ((vi)((vu)a << 16) >> 16) * ((vi)((vu)b << 16) >> 16);
    vi high = ((vi)a >> 16) * ((vi)b >> 16);
    return (vf)((vu)sum + (vu)low + (vu)high);
}

/* Lane j of rows[i] becomes lane i of rows[j]. */
static inline void v_transpose(vf rows[LANES])
{
    vf old[LANES];
    memcpy(old, rows, sizeof old);
    for (int r = 0; r < LANES; r++)
        EACH_LANE(rows[r], old[i][r]);
}

#include "optimized/simd/common.h"

#endif
