#include "ref/wide_math.h"

#include <math.h>

/* From here on, 1 is nothing beside x^2. */
#define HUGE_ARGUMENT 0x1p64
/* From here on, exp(-x) is nothing beside exp(x). */
#define ONE_SIDED 700

/*
 * Below 2, erf x = 2 / sqrt(pi) exp(-x^2) x (1 + 2x^2/3 (1 + 2x^2/5 (1 + ...))).
 * Above, 1 - erf x = exp(-x^2) / sqrt(pi) / (x + (1/2) / (x + (2/2) / (x + (3/2) / ...))).
 */
double wide_erf(double x)
{
    double a = fabs(x);
    if (a >= 6)
        return copysign(1, x);
    double square = a * a;
    double gauss = M_2_SQRTPI * wide_exp(-square);
    if (a < 2) {
        double series = 1;
        for (int n = 32; n > 0; n--)
            series = fma(series, square / (n + 0.5), 1);
        return x * (gauss * series);
    }
    double fraction = a;
    for (int n = 56; n > 0; n--)
        fraction = a + 0.5 * n / fraction;
    return copysign(1 - 0.5 * gauss / fraction, x);
}

/* exp(x) / 2, which stays finite a little longer than exp(x). */
static double half_exp(double x)
{
    double root = wide_exp(0.5 * x);
    return 0.5 * root * root;
}

double wide_sinh(double x)
{
    return fabs(x) > ONE_SIDED ? copysign(half_exp(fabs(x)), x) : WIDE_SLEEF(sinh)(x);
}

double wide_cosh(double x)
{
    return fabs(x) > ONE_SIDED ? half_exp(fabs(x)) : WIDE_SLEEF(cosh)(x);
}

double wide_asinh(double x)
{
    return fabs(x) > HUGE_ARGUMENT ? copysign(wide_log(fabs(x)) + M_LN2, x) : WIDE_SLEEF(asinh)(x);
}

double wide_acosh(double x)
{
    return x > HUGE_ARGUMENT ? wide_log(x) + M_LN2 : WIDE_SLEEF(acosh)(x);
}
