/*
 * Elementary functions of `real` that give the same bits on every platform.
 *
 * They are SLEEF's deterministic variants or Lockstep's own, and never the host's libm.
 */
#ifndef REF_ELEMENTARY_H
#define REF_ELEMENTARY_H

#include "ref/real.h"
#include "ref/wide_math.h"

/* SLEEF's own declarations return a const type, so their addresses fit no ordinary pointer. */
#define FROM_SLEEF(function, name)                                                                 \
    static inline real function(real x)                                                            \
    {                                                                                              \
        return REAL_SLEEF(name)(x);                                                                \
    }

#ifdef REAL_IS_DOUBLE

#define REAL_SLEEF WIDE_SLEEF
FROM_SLEEF(real_exp, exp)
FROM_SLEEF(real_tanh, tanh)
#define real_erf wide_erf

static inline real real_sigmoid(real x)
{
    real e = real_exp(-real_abs(x));
    return (x < 0 ? e : 1) / (e + 1);
}

#else

#include "ref/scalar.h"

#include "ref/polynomials.h"

#define REAL_SLEEF(name) Sleef_finz_##name##f1_u10purecfma
#define real_exp v_exp
#define real_tanh v_tanh
#define real_erf v_erf
#define real_sigmoid v_sigmoid

#endif

FROM_SLEEF(real_expm1, expm1)
FROM_SLEEF(real_log, log)
FROM_SLEEF(real_sin, sin)
FROM_SLEEF(real_cos, cos)
FROM_SLEEF(real_tan, tan)
FROM_SLEEF(real_asin, asin)
FROM_SLEEF(real_acos, acos)
FROM_SLEEF(real_atan, atan)

/* SLEEF's float forms of these overflow early or pass 1 ULP, so they round from double. */
static inline real real_sinh(real x)
{
    return (real)wide_sinh(x);
}

static inline real real_cosh(real x)
{
    return (real)wide_cosh(x);
}

static inline real real_asinh(real x)
{
    return (real)wide_asinh(x);
}

static inline real real_acosh(real x)
{
    return (real)wide_acosh(x);
}

static inline real real_atanh(real x)
{
    return (real)WIDE_SLEEF(atanh)(x);
}

/* log(1 + x). It loses denormals, and overflows for the largest x. */
FROM_SLEEF(real_log1p, log1p)

/* Squares and cubes, which exported norms and GELUs are full of, are plain products. */
static inline real real_pow(real x, real y)
{
    if (y == 2)
        return x * x;
    if (y == 3)
        return x * x * x;
    return REAL_SLEEF(pow)(x, y);
}

#endif
