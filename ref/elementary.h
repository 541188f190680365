/*
 * Elementary functions of `real` that give the same bits on every platform.
 *
 * They are SLEEF's deterministic variants or Lockstep's own, and never the host's libm.
 */
#ifndef REF_ELEMENTARY_H
#define REF_ELEMENTARY_H

#include "ref/real.h"
#include "ref/rules/wide_math.h"

#include <sleef.h>

#ifdef REAL_IS_DOUBLE

#define REAL_SLEEF WIDE_SLEEF
#define real_exp REAL_SLEEF(exp)
#define real_tanh REAL_SLEEF(tanh)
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

#define real_expm1 REAL_SLEEF(expm1)
#define real_log REAL_SLEEF(log)
#define real_sin REAL_SLEEF(sin)
#define real_cos REAL_SLEEF(cos)
#define real_tan REAL_SLEEF(tan)
#define real_asin REAL_SLEEF(asin)
#define real_acos REAL_SLEEF(acos)
#define real_atan REAL_SLEEF(atan)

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

/* log(1 + x), for x from 0 to 1. */
#define real_log1p REAL_SLEEF(log1p)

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
