/*
 * The type `real`, and the sums that define Lockstep's arithmetic.
 *
 * Each file in ref/ops is compiled twice. With `real` as float it is the definition; with double it
 * serves nodes that have a float64 input or output.
 */
#ifndef REF_REAL_H
#define REF_REAL_H

#include "ref/op.h"

#include <math.h>

#ifdef REAL_IS_DOUBLE
typedef double real;
#define REAL_DTYPE LKS_FLOAT64
#define REAL_NAME(name) name##_f64
#define REAL_MATH(name) name
#else
typedef float real;
#define REAL_DTYPE LKS_FLOAT32
#define REAL_NAME(name) name##_f32
#define REAL_MATH(name) name##f
#endif

/* The table of ref/ops/FAMILY.c, which ends with an empty row. The build finds it by that name. */
#define OP_TABLE(family) const struct op REAL_NAME(family##_ops)[]

/* Operations that IEEE 754 defines exactly, and so may come from the host. */
#define real_fma REAL_MATH(fma)
#define real_sqrt REAL_MATH(sqrt)
#define real_abs REAL_MATH(fabs)
#define real_floor REAL_MATH(floor)
#define real_ceil REAL_MATH(ceil)
#define real_round_even REAL_MATH(nearbyint)
#define real_copysign REAL_MATH(copysign)

/* Both pass NaN on, and order -0 below +0. */
static inline real real_max(real a, real b)
{
    return isnan(a) || a > b || (a == b && signbit(b)) ? a : b;
}

static inline real real_min(real a, real b)
{
    return isnan(a) || a < b || (a == b && signbit(a)) ? a : b;
}

/*
 * A contraction is a chain of fused multiply-adds from +0 that restarts every CHAIN_TERMS terms.
 * With partial sums p0, p1, p2 the result is (p0 + p1) + p2, in `real`; with one it is p0 itself.
 */
#define CHAIN_TERMS 16384

/*
 * A long sum. Term i joins lane i mod 16 of block i / 1024, from +0, in `real`. A block's lanes add
 * in order from +0 in double, and so do the blocks. Zero the struct to start.
 */
#define SUM_LANES 16
#define SUM_BLOCK 1024

struct long_sum {
    real lanes[SUM_LANES];
    double blocks;
    int64_t count;
};

/* The sum so far, before its one rounding to `real`. */
static inline double long_sum_total(const struct long_sum *sum)
{
    double block = 0;
    for (int lane = 0; lane < SUM_LANES; lane++)
        block += sum->lanes[lane];
    return sum->blocks + block;
}

static inline void long_sum_add(struct long_sum *sum, real term)
{
    sum->lanes[sum->count % SUM_LANES] += term;
    if (++sum->count % SUM_BLOCK == 0)
        *sum = (struct long_sum){.blocks = long_sum_total(sum), .count = sum->count};
}

#endif
