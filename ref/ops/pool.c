/* Pools over a sliding window, and the operators that undo a window. */
#include "ref/elementary.h"
#include "ref/ops/contraction.h"
#include "ref/rules/operands.h"

#include <inttypes.h>
#include <string.h>

/* No weights bound a pool's kernel, so it may exceed its input by only this many taps. */
#define MAX_SPARE_TAPS (1 << 20)

static lks_status pool_shape(struct call *c)
{
    const lks_tensor *x = c->in[0];
    struct window w;
    TRY(window_of(c, x, nullptr, &w));
    if (w.taps > w.in_count + MAX_SPARE_TAPS)
        return FAIL(c->err, LKS_LIMIT, "the kernel has over %d more elements than a channel of %s",
                    MAX_SPARE_TAPS, tensor_text(x).text);
    c->out[0] = window_output(&w, x->dtype, x->dims[0], x->dims[1]);
    if (c->out_count > 1)
        c->out[1] = tensor_like(&c->out[0], LKS_INT64);
    return LKS_OK;
}

struct maxima {
    struct window window;
    int64_t planes;
    const real *x;
    real *y;
    int64_t *indices;
};

static void raise_maxima(const struct maxima *m, int64_t plane, struct run run)
{
    const real *restrict x = m->x + plane * m->window.in_count + run.in;
    real *restrict y = m->y + plane * m->window.out_count + run.out;
    int64_t stride = m->window.stride[m->window.rank - 1];
    for (int64_t j = 0; j < run.count; j++)
        y[j] = real_max(y[j], x[j * stride]);
}

static bool same_value(real a, real b)
{
    return (a == b && !signbit(a) == !signbit(b)) || (isnan(a) && isnan(b));
}

static void find_maxima(const struct maxima *m, int64_t plane, struct run run)
{
    for (int64_t j = 0; j < run.count; j++) {
        int64_t i = plane * m->window.in_count + run.in + j * m->window.stride[m->window.rank - 1];
        int64_t o = plane * m->window.out_count + run.out + j;
        if (m->indices[o] < 0 && same_value(m->x[i], m->y[o]))
            m->indices[o] = i;
    }
}

/* Visits every output with each of its taps that lands on input, in ascending order of tap. */
static lks_status each_run(const struct call *c, const struct maxima *m,
                           void (*visit)(const struct maxima *m, int64_t plane, struct run run))
{
    const struct window *w = &m->window;
    for (int64_t row = 0; row < w->out_count / w->out[w->rank - 1]; row++) {
        TRY(call_poll(c));
        for (int64_t tap = 0; tap < w->taps; tap++) {
            struct run run = window_run(w, row, tap);
            for (int64_t plane = 0; run.count > 0 && plane < m->planes; plane++)
                visit(m, plane, run);
        }
    }
    return LKS_OK;
}

/* The same element, with the spatial axes numbered in column-major order. */
static int64_t column_major(const struct window *w, int64_t index)
{
    int64_t position = 0;
    for (int d = w->rank - 1; d >= 0; d--) {
        position = position * w->in[d] + index % w->in[d];
        index /= w->in[d];
    }
    return index * w->in_count + position;
}

/*
 * y = the largest input under the window, and Indices = where in x it first occurs there. A window
 * with nothing but padding gives the lowest value of the type, and the index -1.
 */
static lks_status max_pool(struct call *c)
{
    lks_tensor x, y = c->out[0];
    TRY(as_dtype(c, c->in[0], REAL_DTYPE, &x));
    if (y.dtype != REAL_DTYPE)
        TRY(scratch_like(c, &c->out[0], REAL_DTYPE, &y));
    struct maxima m = {.planes = x.dims[0] * x.dims[1], .x = x.data, .y = y.data};
    int64_t count = tensor_count(&y);
    TRY(window_of(c, &x, nullptr, &m.window));

    for (int64_t o = 0; o < count; o++)
        m.y[o] = -INFINITY;
    TRY(each_run(c, &m, raise_maxima));
    if (y.data != c->out[0].data)
        tensor_convert(&y, &c->out[0]);
    if (c->out_count < 2)
        return LKS_OK;

    m.indices = c->out[1].data;
    for (int64_t o = 0; o < count; o++)
        m.indices[o] = -1;
    TRY(each_run(c, &m, find_maxima));
    if (attr_of(c, "storage_order")->i)
        for (int64_t o = 0; o < count; o++)
            m.indices[o] = m.indices[o] < 0 ? -1 : column_major(&m.window, m.indices[o]);
    return LKS_OK;
}

/* The sum under each window: the convolution of each channel of `x` with a kernel of ones. */
static lks_status sum_windows(const struct call *c, const struct window *w, const real *x)
{
    struct convolution conv = {*w, .batch = tensor_span(c->in[0], 0, 2), .groups = 1, .inputs = 1,
                               .outputs = 1};
    real *ones;
    TRY(SCRATCH(c, ones, w->taps));
    for (int64_t tap = 0; tap < w->taps; tap++)
        ones[tap] = 1;
    return convolve(c, &conv, x, ones, nullptr, c->out[0].data);
}

/* y = the window's sum / the number of its taps on input, or on input and padding. */
static lks_status average_pool(struct call *c)
{
    struct window w;
    real *divisors, *y = c->out[0].data;
    int64_t index[MAX_SPATIAL] = {0};
    bool count_padding = attr_of(c, "count_include_pad")->i != 0;
    TRY(window_of(c, c->in[0], nullptr, &w));
    TRY(sum_windows(c, &w, c->in[0]->data));
    TRY(SCRATCH(c, divisors, w.out_count));

    for (int64_t o = 0; o < w.out_count; o++, index_next(index, w.out, w.rank)) {
        int64_t taps = 1;
        for (int d = 0; d < w.rank; d++)
            taps *= window_taps_counted(&w, d, index[d], count_padding);
        divisors[o] = (real)taps;
    }
    for (int64_t plane = 0; plane < tensor_span(c->in[0], 0, 2); plane++)
        for (int64_t o = 0; o < w.out_count; o++)
            y[plane * w.out_count + o] /= divisors[o];
    return LKS_OK;
}

static lks_status lp_pool_shape(struct call *c)
{
    REQUIRE(c, attr_of(c, "p")->i >= 1, "p is %" PRId64 ", but must be at least 1",
            attr_of(c, "p")->i);
    return pool_shape(c);
}

/* y = (the window's sum of |x|^p) ^ (1 / p) */
static lks_status lp_pool(struct call *c)
{
    struct window w;
    const real *x = c->in[0]->data;
    real *powers, *y = c->out[0].data, p = (real)attr_of(c, "p")->i;
    int64_t in_count = tensor_count(c->in[0]), out_count = tensor_count(&c->out[0]);
    TRY(window_of(c, c->in[0], nullptr, &w));
    TRY(SCRATCH(c, powers, in_count));

    for (int64_t i = 0; i < in_count; i++)
        powers[i] = p == 1 ? real_abs(x[i]) : real_pow(real_abs(x[i]), p);
    TRY(sum_windows(c, &w, powers));
    for (int64_t o = 0; p != 1 && o < out_count; o++)
        y[o] = p == 2 ? real_sqrt(y[o]) : real_pow(y[o], 1 / p);
    return LKS_OK;
}

static lks_status max_unpool_shape(struct call *c)
{
    const lks_tensor *x = c->in[0], *shape = c->in[2];
    struct window w;
    TRY(window_transposed(c, x, nullptr, &w));
    REQUIRE(c, tensor_same_shape(x, c->in[1]), "the indices %s must have the shape of the input %s",
            tensor_text(c->in[1]).text, tensor_text(x).text);
    c->out[0] = window_output(&w, x->dtype, x->dims[0], x->dims[1]);
    if (!shape)
        return LKS_OK;
    REQUIRE(c, tensor_count(shape) == x->rank, "output_shape must have %d values", x->rank);
    for (int d = 0; d < x->rank; d++) {
        REQUIRE(c, tensor_int(shape, d) >= c->out[0].dims[d],
                "output_shape is smaller along axis %d than the unpooled input, %" PRId64, d,
                c->out[0].dims[d]);
    }
    c->out[0] = tensor_of(x->dtype, x->rank, shape->data);
    return LKS_OK;
}

/* y[indices[i]] = x[i], and 0 elsewhere. output_shape only adds zeros at the end of each axis. */
static lks_status max_unpool(struct call *c)
{
    const lks_tensor *x = c->in[0], *y = &c->out[0];
    const int64_t *indices = c->in[1]->data;
    struct window w;
    int64_t strides[LKS_MAX_RANK];
    TRY(window_transposed(c, x, nullptr, &w));
    lks_tensor unpooled = window_output(&w, x->dtype, x->dims[0], x->dims[1]);
    int64_t count = tensor_count(x), places = tensor_count(&unpooled);
    tensor_strides(y, strides);

    memset(y->data, 0, lks_tensor_bytes(y));
    for (int64_t i = 0; i < count; i++) {
        int64_t index = indices[i], at = 0;
        REQUIRE(c, index >= 0 && index < places, "the index %" PRId64 " is outside %s", index,
                tensor_text(&unpooled).text);
        for (int d = y->rank - 1; d >= 0; index /= unpooled.dims[d--])
            at += index % unpooled.dims[d] * strides[d];
        ((real *)y->data)[at] = ((const real *)x->data)[i];
    }
    return LKS_OK;
}

/* The window that would cut the image into the input's columns. */
static lks_status col2im_window(const struct call *c, struct window *w, lks_tensor *image)
{
    const lks_tensor *x = c->in[0], *sizes = c->in[1], *block = c->in[2];
    REQUIRE(c, x->rank == 3, "the input %s must have 3 axes", tensor_text(x).text);
    REQUIRE(c, sizes->rank == 1 && tensor_same_shape(sizes, block),
            "image_shape and block_shape must be lists of one length");
    TRY(check_rank(c, sizes->dims[0] + 2));
    *image = (lks_tensor){x->dtype, (int)sizes->dims[0] + 2, {x->dims[0], 1}};
    lks_tensor kernel = *image;
    for (int d = 2; d < image->rank; d++) {
        image->dims[d] = tensor_int(sizes, d - 2);
        kernel.dims[d] = tensor_int(block, d - 2);
    }
    TRY(tensor_validate(image, c->err));
    TRY(window_of(c, image, &kernel, w));
    REQUIRE(c, x->dims[1] % w->taps == 0 && x->dims[2] == w->out_count,
            "the input %s does not hold %" PRId64 " blocks of %" PRId64 " elements a channel",
            tensor_text(x).text, w->out_count, w->taps);
    image->dims[1] = x->dims[1] / w->taps;
    return LKS_OK;
}

static lks_status col2im_shape(struct call *c)
{
    struct window w;
    return col2im_window(c, &w, &c->out[0]);
}

/* Adds element `from` of x to element `to` of y. */
static void accumulate(const lks_tensor *y, int64_t to, const lks_tensor *x, int64_t from)
{
    if (y->dtype == REAL_DTYPE)
        ((real *)y->data)[to] += ((const real *)x->data)[from];
    else
        tensor_set_int(y, to,
                       (int64_t)((uint64_t)tensor_int(y, to) + (uint64_t)tensor_int(x, from)));
}

/* Each pixel is the sum, from +0 and in ascending order of tap, of the blocks that cover it. */
static lks_status col2im(struct call *c)
{
    const lks_tensor *y = &c->out[0];
    struct window w;
    lks_tensor image;
    TRY(col2im_window(c, &w, &image));
    int64_t planes = tensor_span(y, 0, 2), last = w.rank - 1;

    memset(y->data, 0, lks_tensor_bytes(y));
    for (int64_t tap = 0; tap < w.taps; tap++)
        for (int64_t row = 0; row < w.out_count / w.out[last]; row++) {
            struct run run = window_run(&w, row, tap);
            for (int64_t plane = 0; plane < planes; plane++)
                for (int64_t j = 0; j < run.count; j++)
                    accumulate(y, plane * w.in_count + run.in + j * w.stride[last], c->in[0],
                               (plane * w.taps + tap) * w.out_count + run.out + j);
        }
    return LKS_OK;
}

OP_TABLE(pool) = {
    {"MaxPool", .since = 1, .inputs = {{"X", FLOATS | BYTES}}, .outputs = 2,
     .attrs = {WINDOW_ATTRS, {INT_ATTR("ceil_mode", 0)}, {INT_ATTR("storage_order", 0)}},
     .shape = pool_shape, .run = max_pool},
    {"AveragePool", .since = 1, .inputs = {{"X", FLOATS}},
     .attrs = {WINDOW_ATTRS, {INT_ATTR("ceil_mode", 0)}, {INT_ATTR("count_include_pad", 0)}},
     .shape = pool_shape, .run = average_pool},
    {"LpPool", .since = 2, .inputs = {{"X", FLOATS}},
     .attrs = {WINDOW_ATTRS, {INT_ATTR("ceil_mode", 0)}, {INT_ATTR("p", 2)}},
     .shape = lp_pool_shape, .run = lp_pool},
    {"MaxUnpool", .since = 9,
     .inputs = {{"X", FLOATS},
                {"I", TYPE(LKS_INT64)},
                {"output_shape", TYPE(LKS_INT64), OPTIONAL | SHAPING}},
     .attrs = {{ATTR("kernel_shape", ATTR_INTS), .required = true},
               {ATTR("strides", ATTR_INTS)},
               {ATTR("pads", ATTR_INTS)}},
     .shape = max_unpool_shape, .run = max_unpool},
    {"Col2Im", .since = 18,
     .inputs = {{"input", NUMBERS | BOOLS},
                {"image_shape", TYPE(LKS_INT64), SHAPING},
                {"block_shape", TYPE(LKS_INT64), SHAPING}},
     .attrs = {{ATTR("strides", ATTR_INTS)},
               {ATTR("dilations", ATTR_INTS)},
               {ATTR("pads", ATTR_INTS)}},
     .shape = col2im_shape, .run = col2im},
    {0},
};
