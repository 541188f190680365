/* Interpolation between the pixels of one channel, at any spatial rank. */
#ifndef REF_OPS_STENCIL_H
#define REF_OPS_STENCIL_H

#include "ref/real.h"
#include "ref/rules/window.h"

/* The pixels that a point draws on along one axis. Those outside the channel are left out. */
struct stencil {
    int count;
    int64_t offsets[4]; /* in elements */
    real weights[4];
};

static inline void stencil_add(struct stencil *s, int64_t index, int64_t size, int64_t pitch,
                               real weight)
{
    if (index >= 0 && index < size) {
        s->offsets[s->count] = index * pitch;
        s->weights[s->count++] = weight;
    }
}

/* The two pixels around `at`. NaN is nowhere. */
static inline struct stencil stencil_linear(real at, int64_t size, int64_t pitch)
{
    struct stencil s = {0};
    if (at > -1 && at < (real)size) {
        real below = real_floor(at), fraction = at - below;
        stencil_add(&s, (int64_t)below, size, pitch, 1 - fraction);
        stencil_add(&s, (int64_t)below + 1, size, pitch, fraction);
    }
    return s;
}

/* Each axis is a chain from +0 over its pixels, and the last axis is taken first. */
static inline real interpolate(const real *x, const struct stencil *axes, int rank)
{
    real sum = 0;
    for (int i = 0; i < axes->count; i++) {
        const real *at = x + axes->offsets[i];
        sum =
            real_fma(axes->weights[i], rank == 1 ? *at : interpolate(at, axes + 1, rank - 1), sum);
    }
    return sum;
}

#endif
