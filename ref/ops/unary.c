/* Mathematical functions of one element. */
#include "ref/elementary.h"
#include "ref/ops/map.h"

static real negate(real x)
{
    return -x;
}

static integer integer_negate(integer x)
{
    return -x;
}

static real reciprocal(real x)
{
    return 1 / x;
}

/* Both zeros give +0, and NaN gives NaN. */
static real sign(real x)
{
    return isnan(x) ? x : (real)((x > 0) - (x < 0));
}

static integer integer_sign(integer x)
{
    return (x > 0) - (x < 0);
}

/* log(1 + x). SLEEF's function loses denormals and overflows early, where the result is plain. */
static real log_one_plus(real x)
{
    if (real_abs(x) < (real)0x1p-64)
        return x;
    return x > (real)0x1p64 ? real_log(x) : real_log1p(x);
}

static integer integer_erf(integer x)
{
    return (int)wide_erf((double)x);
}

static integer complement(integer x)
{
    return ~x;
}

static integer logical_not(integer x)
{
    return !x;
}

OP_TABLE(unary) = {
    {"Abs", .since = 6, MAP(NUMBERS, real_abs, .on_integers = integer_abs)},
    {"Neg", .since = 6, MAP(FLOATS | SIGNED, negate, .on_integers = integer_negate)},
    {"Sign", .since = 9, MAP(NUMBERS, sign, .on_integers = integer_sign)},
    {"Reciprocal", .since = 6, MAP(FLOATS, reciprocal)},
    {"Sqrt", .since = 6, MAP(FLOATS, real_sqrt)},
    {"Floor", .since = 6, MAP(FLOATS, real_floor)},
    {"Ceil", .since = 6, MAP(FLOATS, real_ceil)},
    {"Round", .since = 11, MAP(FLOATS, real_round_even)},
    {"Exp", .since = 6, MAP(FLOATS, real_exp)},
    {"Log", .since = 6, MAP(FLOATS, real_log)},
    {"Expm1", .since = 29, MAP(FLOATS, real_expm1)},
    {"Log1p", .since = 29, MAP(FLOATS, log_one_plus)},
    {"Erf", .since = 9, MAP(NUMBERS, real_erf, .on_integers = integer_erf)},
    {"Sin", .since = 7, MAP(FLOATS, real_sin)},
    {"Cos", .since = 7, MAP(FLOATS, real_cos)},
    {"Tan", .since = 7, MAP(FLOATS, real_tan)},
    {"Asin", .since = 7, MAP(FLOATS, real_asin)},
    {"Acos", .since = 7, MAP(FLOATS, real_acos)},
    {"Atan", .since = 7, MAP(FLOATS, real_atan)},
    {"Sinh", .since = 9, MAP(FLOATS, real_sinh)},
    {"Cosh", .since = 9, MAP(FLOATS, real_cosh)},
    {"Tanh", .since = 6, MAP(FLOATS, real_tanh)},
    {"Asinh", .since = 9, MAP(FLOATS, real_asinh)},
    {"Acosh", .since = 9, MAP(FLOATS, real_acosh)},
    {"Atanh", .since = 9, MAP(FLOATS, real_atanh)},
    {"BitwiseNot", .since = 18, MAP(INTEGERS, .on_integers = complement)},
    {"Not", .since = 1, MAP(BOOLS, .on_integers = logical_not)},
    {0},
};
