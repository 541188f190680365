/*
 * The transforms of ref/transforms.h for a side of 2, on integers. Filters are doubled along each
 * axis so that they stay whole, which makes the sums 4 times too large.
 */
#ifndef OPTIMIZED_KERNELS_PAIR_TRANSFORMS_H
#define OPTIMIZED_KERNELS_PAIR_TRANSFORMS_H

#include "optimized/kernels/parts.h"

typedef uint16_t shorts __attribute__((vector_size(4 * LANES)));

SPECIALIZED void pairs_transform_filter(const vf *g, vf *u)
{
    shorts first = (shorts)g[0], middle = (shorts)g[1], last = (shorts)g[2];
    u[0] = (vf)(first + first);
    u[1] = (vf)(first + last + middle);
    u[2] = (vf)(first + last - middle);
    u[3] = (vf)(last + last);
}

SPECIALIZED void pairs_transform_input(const vf *d, vf *v)
{
    v[0] = (vf)((shorts)d[0] - (shorts)d[2]);
    v[1] = (vf)((shorts)d[2] + (shorts)d[1]);
    v[2] = (vf)((shorts)d[2] - (shorts)d[1]);
    v[3] = (vf)((shorts)d[3] - (shorts)d[1]);
}

SPECIALIZED void pairs_transform_output(const vf *m, vf *y)
{
    y[0] = (vf)((vu)m[1] + (vu)m[2] + (vu)m[0]);
    y[1] = (vf)((vu)m[1] - (vu)m[2] + (vu)m[3]);
}

SPECIALIZED vf pairs_unscale(vf y)
{
    return (vf)((vi)y >> 2);
}

#endif
