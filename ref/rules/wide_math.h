/* The double-precision functions that SLEEF lacks over their whole domain, or changes over time. */
#ifndef REF_RULES_WIDE_MATH_H
#define REF_RULES_WIDE_MATH_H

double wide_erf(double x);
double wide_sinh(double x);
double wide_cosh(double x);
double wide_asinh(double x);
double wide_acosh(double x);

#endif
