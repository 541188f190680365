/*
 * The float32 exp, sigmoid, tanh and erf, written once for scalars and for SIMD vectors.
 *
 * The includer defines the type `vf` and these, each of which rounds at most once:
 *
 *     v_set(float)  v_add  v_sub  v_mul  v_div  v_neg  v_abs  v_copysign(magnitude, sign)
 *     v_fma(a, b, c)                    a * b + c
 *     v_round(x)                        to the nearest whole number, ties to even
 *     v_pow2(n)                         2^n for whole n in -126..127, 0 for -127, anything for NaN
 *     v_at_most(x, limit)               x > limit ? limit : x
 *     v_at_least(x, limit)              x < limit ? limit : x
 *     v_if_less(a, b, then, otherwise)  a < b ? then : otherwise
 *
 * The coefficients are minimax fits of the error in the final result, rounded to float32 one at a
 * time from the lowest power up, with the rest fitted again after each.
 */
#ifndef REF_POLYNOMIALS_H
#define REF_POLYNOMIALS_H

#define POLY_LOG2_E 1.44269502f
#define POLY_LN2_HIGH 0.693147182f
#define POLY_LN2_LOW (-1.90465421e-9f)
/* -151 ln 2: from here down, exp is 0. */
#define POLY_EXP_FLOOR (-104.665f)

/* unit * exp(x - n ln 2), where n is x / ln 2 rounded and `unit` is a power of two. */
static inline vf v_exp_fraction(vf x, vf n, float unit)
{
    vf r = v_fma(n, v_set(-POLY_LN2_HIGH), x);
    r = v_fma(n, v_set(-POLY_LN2_LOW), r);
    vf p = v_set(unit * 0.00826229341f);
    p = v_fma(p, r, v_set(unit * 0.0418985039f));
    p = v_fma(p, r, v_set(unit * 0.166681767f));
    p = v_fma(p, r, v_set(unit * 0.499991447f));
    p = v_fma(p, r, v_set(unit * 0.999999464f));
    return v_fma(p, r, v_set(unit));
}

/*
 * exp(x) = 2^n exp(r). The power comes in two factors, so that neither leaves float32's range. At
 * the floor the second is 0, so very negative inputs give 0 without passing through a denormal.
 */
static inline vf v_exp(vf x)
{
    x = v_at_most(v_at_least(x, v_set(POLY_EXP_FLOOR)), v_set(89));
    vf n = v_round(v_mul(x, v_set(POLY_LOG2_E)));
    vf first = v_if_less(x, v_set(0), v_set(0x1p-24f), v_set(2));
    vf rest = v_add(n, v_if_less(x, v_set(0), v_set(24), v_set(-1)));
    return v_mul(v_mul(v_exp_fraction(x, n, 1), first), v_pow2(rest));
}

/* The bits of v_exp in fewer steps, for x <= 0 or NaN. */
static inline vf v_exp_nonpositive(vf x)
{
    x = v_at_least(x, v_set(POLY_EXP_FLOOR));
    vf n = v_round(v_mul(x, v_set(POLY_LOG2_E)));
    return v_mul(v_exp_fraction(x, n, 0x1p-24f), v_pow2(v_add(n, v_set(24))));
}

/* With e = exp(-|x|), e / (1 + e) below zero and 1 / (1 + e) above. */
static inline vf v_sigmoid(vf x)
{
    vf e = v_exp_nonpositive(v_neg(v_abs(x)));
    return v_div(v_if_less(x, v_set(0), e, v_set(1)), v_add(e, v_set(1)));
}

/*
 * tanh |x| = t / (1 - t), where t = (1 - exp(-2 |x|)) / 2. With exp(-2 |x|) = s exp(-2 r) for a
 * power of two s, t = (1 - s) / 2 + s h, where h = (1 - exp(-2 r)) / 2 does not cancel near zero.
 */
static inline vf v_tanh(vf x)
{
    vf a = v_at_most(v_abs(x), v_set(10));
    vf n = v_round(v_mul(a, v_set(-2 * POLY_LOG2_E)));
    vf r = v_fma(n, v_set(POLY_LN2_HIGH / 2), a);
    vf p = v_set(-0.0443847813f);
    p = v_fma(p, r, v_set(0.133860067f));
    p = v_fma(p, r, v_set(-0.333339512f));
    p = v_fma(p, r, v_set(0.666661859f));
    p = v_fma(p, r, v_set(-0.99999994f));
    vf h = v_fma(v_mul(p, r), r, r);
    vf s = v_pow2(n);
    vf t = v_fma(s, h, v_fma(s, v_set(-0.5f), v_set(0.5f)));
    return v_copysign(v_div(t, v_sub(v_set(1), t)), x);
}

/* Below 1, erf x = x + x p(x^2). From there on it is 1 - q(|x|)^8, which needs no exp. */
static inline vf v_erf(vf x)
{
    vf a = v_at_most(v_abs(x), v_set(4));
    vf square = v_mul(a, a);
    vf p = v_set(-0.000562592351f);
    p = v_fma(p, square, v_set(0.00491627585f));
    p = v_fma(p, square, v_set(-0.0267102756f));
    p = v_fma(p, square, v_set(0.112801455f));
    p = v_fma(p, square, v_set(-0.37612322f));
    p = v_fma(p, square, v_set(0.128379121f));
    vf q = v_set(0.000149848696f);
    q = v_fma(q, a, v_set(-0.00246972428f));
    q = v_fma(q, a, v_set(0.0129258353f));
    q = v_fma(q, a, v_set(-0.0113735031f));
    q = v_fma(q, a, v_set(-0.0614264086f));
    q = v_fma(q, a, v_set(-0.145060554f));
    q = v_fma(q, a, v_set(1.0008347f));
    q = v_mul(q, q);
    q = v_mul(q, q);
    vf magnitude = v_if_less(a, v_set(1), v_fma(a, p, a), v_fma(q, q, v_set(-1)));
    return v_copysign(magnitude, x);
}

#endif
