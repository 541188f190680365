/* The geometry of a kernel that slides over the spatial axes, for convolutions and pools. */
#ifndef REF_RULES_WINDOW_H
#define REF_RULES_WINDOW_H

#include "ref/op.h"

#define MAX_SPATIAL (LKS_MAX_RANK - 2)
/* The largest kernel size, stride, dilation or pad. */
#define MAX_WINDOW_VALUE INT32_MAX

/*
 * Along each axis, tap k of output o reads input o * stride + k * dilation - pad_begin. In a
 * transposed window the roles swap: tap k of input i feeds output i * stride + k * dilation -
 * pad_begin. None of this can overflow.
 *
 * With ceil_mode the last window may overhang in + pad_end. In a transposed window pad_end is what
 * is cut from the end of the full result, and is negative if the output reaches beyond that.
 */
struct window {
    int rank;
    int64_t in[MAX_SPATIAL], out[MAX_SPATIAL], kernel[MAX_SPATIAL];
    int64_t stride[MAX_SPATIAL], dilation[MAX_SPATIAL];
    int64_t pad_begin[MAX_SPATIAL], pad_end[MAX_SPATIAL];
    int64_t in_count, out_count, taps; /* the products of in, out and kernel */
};

/* The attributes that every windowed row has. */
#define WINDOW_ATTRS                                                                               \
    {STRING_ATTR("auto_pad", "NOTSET")}, {ATTR("kernel_shape", ATTR_INTS)},                        \
        {ATTR("strides", ATTR_INTS)}, {ATTR("dilations", ATTR_INTS)},                              \
    {                                                                                              \
        ATTR("pads", ATTR_INTS)                                                                    \
    }

/*
 * The window over `x`, of shape [N, C, spatial...], from whichever window attributes the call's row
 * has. The kernel is the spatial shape of `weights` or, if that is NULL, kernel_shape. Neither
 * tensor needs data.
 */
lks_status window_of(const struct call *c, const lks_tensor *x, const lks_tensor *weights,
                     struct window *w);
/* The same for ConvTranspose and MaxUnpool, with output_padding and output_shape. */
lks_status window_transposed(const struct call *c, const lks_tensor *x, const lks_tensor *weights,
                             struct window *w);

/* The shape [batch, channels, out...]. */
lks_tensor window_output(const struct window *w, lks_dtype dtype, int64_t batch, int64_t channels);

/* The integers from `begin` up to, but not including, `end`. Never reversed. */
struct range {
    int64_t begin, end;
};

/* Those i in [0, count) for which 0 <= start + i * step < size. `step` is positive. */
static inline struct range range_inside(int64_t start, int64_t step, int64_t count, int64_t size)
{
    int64_t begin = clamp64(ceil_div(-start, step), 0, count);
    return (struct range){begin, clamp64(ceil_div(size - start, step), begin, count)};
}

/* The input position that tap `k` of output `o` reads along axis `d`. It may be in the padding. */
static inline int64_t window_source(const struct window *w, int d, int64_t o, int64_t k)
{
    return o * w->stride[d] + k * w->dilation[d] - w->pad_begin[d];
}

/* The taps of output `o` that land on input along axis `d`. */
static inline struct range window_taps_inside(const struct window *w, int d, int64_t o)
{
    return range_inside(window_source(w, d, o, 0), w->dilation[d], w->kernel[d], w->in[d]);
}

/* AveragePool's divisor along axis `d`. What overhangs the padding never counts. */
static inline int64_t window_taps_counted(const struct window *w, int d, int64_t o, bool padding)
{
    struct range taps = padding ? range_inside(o * w->stride[d], w->dilation[d], w->kernel[d],
                                               w->pad_begin[d] + w->in[d] + w->pad_end[d])
                                : window_taps_inside(w, d, o);
    return taps.end - taps.begin;
}

/* The outputs whose tap `k` lands on input along axis `d`. */
static inline struct range window_outputs_inside(const struct window *w, int d, int64_t k)
{
    return range_inside(window_source(w, d, 0, k), w->stride[d], w->out[d], w->in[d]);
}

/* `count` neighbouring outputs from `out` on, and their inputs: `in`, then a stride apart. */
struct run {
    int64_t out, in, count;
};

/*
 * The part of an output row for which one tap lands on input. Rows lie along the last axis, and
 * rows, taps and positions are numbered in row-major order within one channel.
 */
struct run window_run(const struct window *w, int64_t row, int64_t tap);

#endif
