/*
 * Winograd's transforms along one axis, written once for scalars and for SIMD vectors, in the
 * operations that ref/polynomials.h lists.
 *
 * A tile of `side` outputs has side + 2 points: 0, then the first side / 2 pairs of +-1, +-2 and
 * +-1/2, then infinity. In two dimensions each transform runs along the rows, then down the
 * columns.
 */
#ifndef REF_TRANSFORMS_H
#define REF_TRANSFORMS_H

#define TRANSFORM [[gnu::always_inline]] static inline

/* k x + y */
TRANSFORM vf v_scaled(float k, vf x, vf y)
{
    return v_fma(v_set(k), x, y);
}

/* The values at a pair of points: even + k odd, and even - k odd. */
TRANSFORM void v_pair(vf *pair, vf even, float k, vf odd)
{
    pair[0] = k == 1 ? v_add(even, odd) : v_scaled(k, odd, even);
    pair[1] = k == 1 ? v_sub(even, odd) : v_scaled(-k, odd, even);
}

/* The three taps g as the polynomial g0 + g1 p + g2 p^2 at the points p and -p, over a divisor. */
TRANSFORM void v_filter_pair(vf *pair, const vf *g, float p, float divisor)
{
    v_pair(pair, v_scaled(p * p, g[2], g[0]), p, g[1]);
    pair[0] = v_mul(pair[0], v_set(1 / divisor));
    pair[1] = v_mul(pair[1], v_set(1 / divisor));
}

TRANSFORM void v_transform_filter(int side, const vf *g, vf *u)
{
    u[0] = side == 4 ? v_mul(g[0], v_set(0.25f)) : g[0];
    v_filter_pair(u + 1, g, 1, side == 2 ? 2 : side == 4 ? -6 : -4.5f);
    if (side > 2)
        v_filter_pair(u + 3, g, 2, side == 4 ? 24 : 90);
    if (side > 4)
        v_filter_pair(u + 5, g, 0.5f, 1.40625f);
    u[side + 1] = g[2];
}

TRANSFORM void v_transform_input(int side, const vf *d, vf *v)
{
    if (side == 2) {
        v[0] = v_sub(d[0], d[2]);
        v_pair(v + 1, d[2], 1, d[1]);
        v[3] = v_sub(d[3], d[1]);
    } else if (side == 4) {
        v[0] = v_scaled(4, d[0], v_scaled(-5, d[2], d[4]));
        v_pair(v + 1, v_scaled(-4, d[2], d[4]), 1, v_scaled(-4, d[1], d[3]));
        v_pair(v + 3, v_sub(d[4], d[2]), 2, v_sub(d[3], d[1]));
        v[5] = v_scaled(4, d[1], v_scaled(-5, d[3], d[5]));
    } else {
        v[0] = v_scaled(5.25f, v_sub(d[4], d[2]), v_sub(d[0], d[6]));
        v_pair(v + 1, v_scaled(-4.25f, d[4], v_add(d[2], d[6])), 1,
               v_scaled(-4.25f, d[3], v_add(d[1], d[5])));
        v_pair(v + 3, v_scaled(-1.25f, d[4], v_scaled(0.25f, d[2], d[6])), 2,
               v_scaled(-1.25f, d[3], v_scaled(0.25f, d[1], d[5])));
        v_pair(v + 5, v_scaled(-5, d[4], v_scaled(4, d[2], d[6])), 0.5f,
               v_scaled(-5, d[3], v_scaled(4, d[1], d[5])));
        v[7] = v_scaled(5.25f, v_sub(d[3], d[5]), v_sub(d[7], d[1]));
    }
}

/* The sum over the pairs of points p of p^k (m at p +- m at -p), where `power` is 2^k. */
TRANSFORM vf v_output_term(int side, const vf *pairs, float power)
{
    vf y = pairs[0];
    if (side > 2)
        y = v_scaled(power, pairs[1], y);
    return side > 4 ? v_scaled(1 / power, pairs[2], y) : y;
}

TRANSFORM void v_transform_output(int side, const vf *m, vf *y)
{
    vf sums[] = {v_add(m[1], m[2]), m[0], m[0]}, differences[] = {v_sub(m[1], m[2]), m[0], m[0]};
    if (side > 2) {
        sums[1] = v_add(m[3], m[4]);
        differences[1] = v_sub(m[3], m[4]);
    }
    if (side > 4) {
        sums[2] = v_add(m[5], m[6]);
        differences[2] = v_sub(m[5], m[6]);
        y[4] = v_output_term(side, sums, 16);
        y[5] = v_output_term(side, differences, 32);
    }
    if (side > 2) {
        y[2] = v_output_term(side, sums, 4);
        y[3] = v_output_term(side, differences, 8);
    }
    y[0] = v_add(v_output_term(side, sums, 1), m[0]);
    y[1] = v_output_term(side, differences, 2);
    y[side - 1] = v_add(y[side - 1], m[side + 1]);
}

#endif
