#include "ref/rules/window.h"

#include "model/limits.h"

#include <inttypes.h>

enum auto_pad { NOTSET, VALID, SAME_UPPER, SAME_LOWER };

static bool has_list(const struct call *c, const char *name)
{
    const struct attr *list = attr_find(c, name);
    return list && list->count > 0;
}

/* Reads `count` values of at least `least`, which is also their default. */
static lks_status read_list(const struct call *c, const char *name, int count, int64_t least,
                            int64_t *values)
{
    const struct attr *list = has_list(c, name) ? attr_of(c, name) : nullptr;
    REQUIRE(c, !list || list->count == count, "%s has %d values, but the input's rank needs %d",
            name, list->count, count);
    for (int i = 0; i < count; i++) {
        values[i] = list ? list->ints[i] : least;
        REQUIRE(c, values[i] >= least, "%s holds %" PRId64 ", but must be at least %" PRId64, name,
                values[i], least);
        if (values[i] > MAX_WINDOW_VALUE)
            return FAIL(c->err, LKS_LIMIT, "%s holds %" PRId64 ", over the limit of %d", name,
                        values[i], MAX_WINDOW_VALUE);
    }
    return LKS_OK;
}

static lks_status read_kernel(const struct call *c, const lks_tensor *weights, struct window *w)
{
    bool spelled = has_list(c, "kernel_shape");
    REQUIRE(c, weights || spelled, "kernel_shape is required");
    TRY(read_list(c, "kernel_shape", w->rank, 1, w->kernel));
    if (!weights)
        return LKS_OK;
    REQUIRE(c, weights->rank == w->rank + 2, "the kernel %s must have the input's rank, %d",
            tensor_text(weights).text, w->rank + 2);
    for (int d = 0; d < w->rank; d++) {
        int64_t size = weights->dims[d + 2];
        REQUIRE(c, !spelled || w->kernel[d] == size, "kernel_shape disagrees with the weights %s",
                tensor_text(weights).text);
        REQUIRE(c, size >= 1 && size <= MAX_WINDOW_VALUE,
                "the kernel %s must have sizes from 1 to %d", tensor_text(weights).text,
                MAX_WINDOW_VALUE);
        w->kernel[d] = size;
    }
    return LKS_OK;
}

/* Fills in all but the output, with the explicit pads. */
static lks_status read_window(const struct call *c, const lks_tensor *x, const lks_tensor *weights,
                              struct window *w, int *auto_pad)
{
    static const char *const modes[] = {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", nullptr};
    int64_t pads[2 * MAX_SPATIAL] = {0};

    REQUIRE(c, x->rank >= 3, "the input %s needs a batch, a channel and a spatial axis",
            tensor_text(x).text);
    *w = (struct window){.rank = x->rank - 2};
    TRY(read_kernel(c, weights, w));
    TRY(read_list(c, "strides", w->rank, 1, w->stride));
    TRY(read_list(c, "dilations", w->rank, 1, w->dilation));
    TRY(read_list(c, "pads", 2 * w->rank, 0, pads));
    *auto_pad = NOTSET;
    if (attr_find(c, "auto_pad") && attr_of(c, "auto_pad")->s[0] != '\0')
        TRY(attr_choice(c, "auto_pad", modes, auto_pad));
    for (int d = 0; d < w->rank; d++) {
        w->in[d] = x->dims[d + 2];
        w->pad_begin[d] = pads[d];
        w->pad_end[d] = pads[w->rank + d];
        REQUIRE(c, *auto_pad == NOTSET || w->pad_begin[d] + w->pad_end[d] == 0,
                "pads cannot be used together with auto_pad %s", modes[*auto_pad]);
    }
    return LKS_OK;
}

/* The distance that the dilated kernel covers. */
static int64_t reach(const struct window *w, int d)
{
    return (w->kernel[d] - 1) * w->dilation[d] + 1;
}

/* An odd total puts its extra element at the end for SAME_UPPER, and otherwise at the start. */
static void split_padding(struct window *w, int d, int64_t total, int auto_pad)
{
    w->pad_begin[d] = auto_pad == SAME_UPPER ? total / 2 : total - total / 2;
    w->pad_end[d] = total - w->pad_begin[d];
}

static lks_status count_elements(const struct call *c, const char *what, const int64_t *sizes,
                                 int rank, int64_t *count)
{
    int64_t bound = 1;
    *count = 1;
    for (int d = 0; d < rank; d++) {
        if (sizes[d] > MAX_ELEMENTS / bound)
            return FAIL(c->err, LKS_LIMIT, "the %s would have over 2^48 elements", what);
        bound *= max64(sizes[d], 1);
        *count *= sizes[d];
    }
    return LKS_OK;
}

static lks_status count_all(const struct call *c, struct window *w)
{
    TRY(count_elements(c, "input", w->in, w->rank, &w->in_count));
    TRY(count_elements(c, "kernel", w->kernel, w->rank, &w->taps));
    return count_elements(c, "output", w->out, w->rank, &w->out_count);
}

lks_status window_of(const struct call *c, const lks_tensor *x, const lks_tensor *weights,
                     struct window *w)
{
    int auto_pad;
    TRY(read_window(c, x, weights, w, &auto_pad));
    bool ceil_mode = attr_find(c, "ceil_mode") && attr_of(c, "ceil_mode")->i && auto_pad == NOTSET;

    for (int d = 0; d < w->rank; d++) {
        int64_t in = w->in[d], stride = w->stride[d];
        int64_t padded = w->pad_begin[d] + in + w->pad_end[d];
        if (auto_pad >= SAME_UPPER) {
            w->out[d] = ceil_div(in, stride);
            split_padding(w, d, max64((w->out[d] - 1) * stride + reach(w, d) - in, 0), auto_pad);
        } else if (ceil_mode) {
            w->out[d] = ceil_div(padded - reach(w, d), stride) + 1;
            if (window_source(w, d, w->out[d] - 1, 0) >= in)
                w->out[d]--; /* it would start in the end padding */
        } else {
            w->out[d] = floor_div(padded - reach(w, d), stride) + 1;
        }
        REQUIRE(c, w->out[d] > 0 || in == 0,
                "the input %s is too small: the kernel covers %" PRId64
                " along axis %d, which has %" PRId64 " with its padding",
                tensor_text(x).text, reach(w, d), d + 2, padded);
        w->out[d] = max64(w->out[d], 0);
    }
    return count_all(c, w);
}

/* Reads output_shape, in which some exporters include the batch and the channels. */
static lks_status read_output_shape(const struct call *c, struct window *w)
{
    const struct attr *shape = attr_of(c, "output_shape");
    REQUIRE(c, shape->count == w->rank || shape->count == w->rank + 2,
            "output_shape has %d values, but the input's rank needs %d", shape->count, w->rank);
    for (int d = 0; d < w->rank; d++) {
        w->out[d] = shape->ints[shape->count - w->rank + d];
        REQUIRE(c, w->out[d] >= 0, "output_shape holds the negative size %" PRId64, w->out[d]);
    }
    return LKS_OK;
}

lks_status window_transposed(const struct call *c, const lks_tensor *x, const lks_tensor *weights,
                             struct window *w)
{
    int auto_pad;
    int64_t extra[MAX_SPATIAL] = {0};
    bool sized = has_list(c, "output_shape");
    TRY(read_window(c, x, weights, w, &auto_pad));
    TRY(read_list(c, "output_padding", w->rank, 0, extra));
    if (sized)
        TRY(read_output_shape(c, w));

    for (int d = 0; d < w->rank; d++) {
        if (w->in[d] > MAX_ELEMENTS / w->stride[d] || reach(w, d) > MAX_ELEMENTS)
            return FAIL(c->err, LKS_LIMIT, "the output would have over 2^48 elements");
        int64_t full = (w->in[d] - 1) * w->stride[d] + reach(w, d);
        if (sized || auto_pad >= SAME_UPPER) {
            w->out[d] = sized ? w->out[d] : w->in[d] * w->stride[d];
            split_padding(w, d, max64(full + extra[d] - w->out[d], 0), auto_pad);
        } else {
            w->out[d] = full + extra[d] - w->pad_begin[d] - w->pad_end[d];
            REQUIRE(c, w->out[d] > 0 || w->in[d] == 0,
                    "the pads leave no output along axis %d of %s", d + 2, tensor_text(x).text);
            w->out[d] = max64(w->out[d], 0);
        }
    }
    TRY(count_all(c, w));
    for (int d = 0; d < w->rank; d++)
        w->pad_end[d] = window_source(w, d, w->in[d] - 1, w->kernel[d] - 1) + 1 - w->out[d];
    return LKS_OK;
}

lks_tensor window_output(const struct window *w, lks_dtype dtype, int64_t batch, int64_t channels)
{
    lks_tensor y = {.dtype = dtype, .rank = w->rank + 2, .dims = {batch, channels}};
    for (int d = 0; d < w->rank; d++)
        y.dims[d + 2] = w->out[d];
    return y;
}

struct run window_run(const struct window *w, int64_t row, int64_t tap)
{
    int last = w->rank - 1;
    struct range inside = window_outputs_inside(w, last, tap % w->kernel[last]);
    struct run run = {row * w->out[last] + inside.begin,
                      window_source(w, last, inside.begin, tap % w->kernel[last]),
                      inside.end - inside.begin};
    int64_t pitch = 1;
    for (int d = last - 1; d >= 0 && run.count > 0; d--) {
        tap /= w->kernel[d + 1];
        pitch *= w->in[d + 1];
        int64_t i = window_source(w, d, row % w->out[d], tap % w->kernel[d]);
        if (i < 0 || i >= w->in[d])
            return (struct run){0};
        run.in += i * pitch;
        row /= w->out[d];
    }
    return run.count > 0 ? run : (struct run){0};
}
