/* The long sums of a dense line that reductions and norms share, before their one rounding. */
#ifndef REF_SUMS_H
#define REF_SUMS_H

#include "ref/real.h"

static inline double sum_of(const real *x, int64_t count)
{
    struct long_sum sum = {0};
    for (int64_t i = 0; i < count; i++)
        long_sum_add(&sum, x[i]);
    return long_sum_total(&sum);
}

static inline double sum_of_magnitudes(const real *x, int64_t count)
{
    struct long_sum sum = {0};
    for (int64_t i = 0; i < count; i++)
        long_sum_add(&sum, real_abs(x[i]));
    return long_sum_total(&sum);
}

/* The sum of (x - centre)^2. Each square is rounded before it is added. */
static inline double sum_of_squares(const real *x, int64_t count, real centre)
{
    struct long_sum sum = {0};
    for (int64_t i = 0; i < count; i++)
        long_sum_add(&sum, (x[i] - centre) * (x[i] - centre));
    return long_sum_total(&sum);
}

/* An average divides in double, and rounds once. */
static inline real average(double sum, int64_t count)
{
    return (real)(sum / (double)count);
}

static inline real mean_of(const real *x, int64_t count)
{
    return average(sum_of(x, count), count);
}

static inline real l1_norm(const real *x, int64_t count)
{
    return (real)sum_of_magnitudes(x, count);
}

static inline real l2_norm(const real *x, int64_t count)
{
    return real_sqrt((real)sum_of_squares(x, count, 0));
}

#endif
