/* The softmax of one row, which every operator that takes a softmax shares. */
#ifndef REF_SOFTMAX_H
#define REF_SOFTMAX_H

#include "ref/elementary.h"

/* Whether a ranks strictly above b, where NaN ranks highest and the two zeros tie. */
static inline bool real_outranks(real a, real b)
{
    return a > b || (isnan(a) && !isnan(b));
}

static inline real row_max(const real *x, int64_t count)
{
    real max = -INFINITY;
    for (int64_t i = 0; i < count; i++)
        max = real_max(max, x[i]);
    return max;
}

/* Writes e = exp(x - max), and gives the long sum of e. `e` may be `x`. */
static inline real exp_row(const real *x, real max, real *e, int64_t count)
{
    struct long_sum sum = {0};
    for (int64_t i = 0; i < count; i++) {
        e[i] = real_exp(x[i] - max);
        long_sum_add(&sum, e[i]);
    }
    return (real)long_sum_total(&sum);
}

/*
 * y = e * (1 / sum of e), where e = exp(x - max of x). `y` may be `x`.
 * A row with a NaN or +infinity, or with only -infinity, becomes all NaN.
 */
static inline void softmax_row(const real *x, real *y, int64_t count)
{
    real reciprocal = 1 / exp_row(x, row_max(x, count), y, count);
    for (int64_t i = 0; i < count; i++)
        y[i] *= reciprocal;
}

/* y = (x - max) - log(sum of exp(x - max)). `y` may not be `x`. */
static inline void log_softmax_row(const real *x, real *y, int64_t count)
{
    real max = row_max(x, count);
    real log_sum = real_log(exp_row(x, max, y, count));
    for (int64_t i = 0; i < count; i++)
        y[i] = (x[i] - max) - log_sum;
}

#endif
