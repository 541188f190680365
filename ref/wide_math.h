/* Elementary functions in double, whatever `real` is. */
#ifndef REF_WIDE_MATH_H
#define REF_WIDE_MATH_H

#include <sleef.h>

#define WIDE_SLEEF(name) Sleef_finz_##name##d1_u10purecfma
#define wide_exp WIDE_SLEEF(exp)
#define wide_log WIDE_SLEEF(log)
#define wide_pow WIDE_SLEEF(pow)

/* SLEEF's erf differs between its releases, and the rest of these it has for part of the domain. */
double wide_erf(double x);
double wide_sinh(double x);
double wide_cosh(double x);
double wide_asinh(double x);
double wide_acosh(double x);

#endif
