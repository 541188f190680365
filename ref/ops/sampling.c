/* Operators that sample between pixels: GridSample, the grids for it, and DeformConv. */
#include "ref/ops/contraction.h"
#include "ref/ops/stencil.h"
#include "ref/rules/copy.h"
#include "ref/rules/operands.h"

#include <inttypes.h>

enum mode { NEAREST, LINEAR, CUBIC };
enum padding { ZEROS, BORDER, REFLECTION };

struct sampler {
    int mode, padding;
    bool align_corners;
};

static lks_status sampler_of(const struct call *c, struct sampler *s)
{
    static const char *const modes[] = {"nearest",  "linear",  "cubic",
                                        "bilinear", "bicubic", nullptr};
    static const char *const paddings[] = {"zeros", "border", "reflection", nullptr};
    s->align_corners = attr_of(c, "align_corners")->i != 0;
    TRY(attr_choice(c, "mode", modes, &s->mode));
    s->mode -= s->mode > CUBIC ? 2 : 0; /* the names before opset 20 */
    return attr_choice(c, "padding_mode", paddings, &s->padding);
}

/* Brings a coordinate back between the image's borders, unless the padding is zeros. */
static real fold(const struct sampler *s, real at, int64_t size)
{
    real low = s->align_corners ? 0 : (real)-0.5, span = (real)(size - s->align_corners);
    if (s->padding == ZEROS || !(at < low || at > low + span))
        return at;
    if (s->padding == BORDER || span == 0)
        return at < low ? 0 : (real)(size - 1);
    real distance = REAL_MATH(fmod)(real_abs(at - low), 2 * span); /* which is exact */
    return low + (distance > span ? 2 * span - distance : distance);
}

static void add_pixel(const struct sampler *s, struct stencil *stencil, real at, int64_t size,
                      int64_t pitch, real weight)
{
    int64_t index = (int64_t)fold(s, at, size);
    stencil_add(stencil, s->padding == ZEROS ? index : clamp64(index, 0, size - 1), size, pitch,
                weight);
}

/* Keys's cubic with a = -3/4, at a distance of up to 2. */
static real cubic(real t)
{
    if (t <= 1)
        return ((real)1.25 * t - (real)2.25) * t * t + 1;
    return (real)-0.75 * (t - 1) * (t - 2) * (t - 2);
}

/* The stencil at a grid value, where -1 and 1 are the borders. False if the place is NaN. */
static bool locate(const struct sampler *s, real value, int64_t size, int64_t pitch,
                   struct stencil *stencil)
{
    real at =
        s->align_corners ? (value + 1) / 2 * (real)(size - 1) : ((value + 1) * (real)size - 1) / 2;
    at = fold(s, at, size);
    *stencil = (struct stencil){0};
    if (!(at > -2 && at < (real)(size + 1)))
        return !isnan(at);

    real below = real_floor(at), t = at - below;
    if (s->mode == NEAREST) {
        add_pixel(s, stencil, real_round_even(at), size, pitch, 1);
    } else if (s->mode == LINEAR) {
        add_pixel(s, stencil, below, size, pitch, 1 - t);
        add_pixel(s, stencil, below + 1, size, pitch, t);
    } else {
        for (int i = -1; i <= 2; i++)
            add_pixel(s, stencil, below + (real)i, size, pitch, cubic(real_abs(t - (real)i)));
    }
    return true;
}

static lks_status grid_sample_shape(struct call *c)
{
    const lks_tensor *x = c->in[0], *grid = c->in[1];
    struct sampler s;
    TRY(sampler_of(c, &s));
    REQUIRE(
        c,
        x->rank >= 3 && grid->rank == x->rank && grid->dims[0] == x->dims[0] &&
            grid->dims[x->rank - 1] == x->rank - 2,
        "the grid %s must have the rank and batch of the input %s, and a coordinate for each of "
        "its spatial axes",
        tensor_text(grid).text, tensor_text(x).text);
    REQUIRE(c, tensor_span(x, 2, x->rank) > 0, "the input %s has no pixels", tensor_text(x).text);
    TRY(same_as_input(c));
    for (int d = 2; d < x->rank; d++)
        c->out[0].dims[d] = grid->dims[d - 1];
    return LKS_OK;
}

/* y[to] = the one pixel of the stencils in the channel at x[from], bit for bit, or 0. */
static void copy_nearest(const lks_tensor *y, int64_t to, const lks_tensor *x, int64_t from,
                         const struct stencil *axes)
{
    for (int d = 0; d < x->rank - 2; d++) {
        if (axes[d].count == 0) {
            fill_run(y, to, 1, nullptr);
            return;
        }
        from += axes[d].offsets[0];
    }
    copy_run(y, to, x, from, 1);
}

/* y[n][channel][p] = x[n][channel] at the point grid[n][p], which lists the last axis first. */
static lks_status grid_sample(struct call *c)
{
    const lks_tensor *x = c->in[0], *y = &c->out[0];
    const real *grid = c->in[1]->data;
    int rank = x->rank - 2;
    int64_t pixels = tensor_span(x, 2, x->rank), points = tensor_span(y, 2, y->rank);
    int64_t pitches[LKS_MAX_RANK];
    struct sampler s;
    lks_tensor reals;
    TRY(sampler_of(c, &s));
    TRY(as_dtype(c, x, REAL_DTYPE, &reals));
    tensor_strides(x, pitches);

    for (int64_t p = 0; p < y->dims[0] * points; p++) {
        struct stencil axes[MAX_SPATIAL] = {0};
        bool known = true;
        TRY(call_poll(c));
        for (int d = 0; d < rank; d++)
            known &=
                locate(&s, grid[p * rank + rank - 1 - d], x->dims[d + 2], pitches[d + 2], &axes[d]);
        for (int64_t channel = 0; channel < x->dims[1]; channel++) {
            int64_t plane = p / points * x->dims[1] + channel, to = plane * points + p % points;
            if (known && s.mode == NEAREST)
                copy_nearest(y, to, x, plane * pixels, axes);
            else
                tensor_set_double(y, to,
                                  known ? interpolate(tensor_at(&reals, plane * pixels), axes, rank)
                                        : NAN);
        }
    }
    return LKS_OK;
}

static lks_status affine_grid_shape(struct call *c)
{
    const lks_tensor *size = c->in[1];
    int64_t count = tensor_count(size);
    REQUIRE(c, count == 4 || count == 5, "size must have 4 or 5 values, not %" PRId64, count);
    int rank = (int)count - 2;
    TRY(require_shape(c, 0, 3, (int64_t[]){tensor_int(size, 0), rank, rank + 1}));
    c->out[0] = (lks_tensor){c->in[0]->dtype, rank + 2, {tensor_int(size, 0)}};
    for (int d = 0; d < rank; d++)
        c->out[0].dims[d + 1] = tensor_int(size, d + 2);
    c->out[0].dims[rank + 1] = rank;
    return LKS_OK;
}

/*
 * grid[n][p] = theta[n] (x, y, z, 1), where pixel i of an axis lies at (2 i + 1 - size) / size or,
 * with align_corners, at (2 i + 1 - size) / (size - 1). A single aligned pixel lies at -1.
 */
static lks_status affine_grid(struct call *c)
{
    const lks_tensor *y = &c->out[0];
    int rank = y->rank - 2;
    int64_t points = tensor_span(y, 1, rank + 1), index[3] = {0};
    bool align_corners = attr_of(c, "align_corners")->i != 0;
    real *places;
    TRY(SCRATCH(c, places, points * (rank + 1)));
    struct matrix base = matrix_dense(places, points, rank + 1);
    for (int64_t p = 0; p < points; p++, index_next(index, y->dims + 1, rank)) {
        for (int d = 0; d < rank; d++) {
            int64_t size = y->dims[d + 1], span = size - align_corners;
            matrix_row(base, p)[rank - 1 - d] =
                span == 0 ? -1 : (real)(2 * index[d] + 1 - size) / (real)span;
        }
        matrix_row(base, p)[rank] = 1;
    }
    for (int64_t n = 0; n < y->dims[0]; n++) {
        struct matrix theta =
            matrix_dense(tensor_at(c->in[0], n * rank * (rank + 1)), rank, rank + 1);
        TRY(multiply(c, base, matrix_transposed(theta),
                     matrix_dense(tensor_at(y, n * points * rank), points, rank)));
    }
    return LKS_OK;
}

enum { OFFSETS = 2, BIAS, MASK };

/* The patches of so many outputs are sampled at a time. */
#define PATCH_BLOCK 64

static lks_status deform_conv_shape(struct call *c)
{
    struct convolution conv;
    int64_t groups = attr_of(c, "offset_group")->i;
    TRY(convolution_of(c, c->in[0], c->in[1], c->in[BIAS], &conv));
    REQUIRE(c, groups > 0 && c->in[0]->dims[1] > 0 && c->in[0]->dims[1] % groups == 0,
            "offset_group is %" PRId64 ", but must divide the channels of %s", groups,
            tensor_text(c->in[0]).text);
    lks_tensor steering = window_output(&conv.window, c->in[0]->dtype, conv.batch, groups);
    TRY(scale_dim(c, &steering.dims[1], conv.window.taps));
    TRY(require_shape(c, MASK, steering.rank, steering.dims));
    steering.dims[1] *= conv.window.rank;
    TRY(require_shape(c, OFFSETS, steering.rank, steering.dims));
    c->out[0] = convolution_output(&conv, c->in[0]->dtype);
    return LKS_OK;
}

/* What output `o` of sample `n` sees, as [group][tap][channel of the group]. */
static void sample_patch(const struct call *c, const struct convolution *conv, int64_t n, int64_t o,
                         real *patch)
{
    const struct window *w = &conv->window;
    const lks_tensor *x = c->in[0];
    const real *offsets = c->in[OFFSETS]->data, *mask = optional_reals(c, MASK);
    int64_t groups = attr_of(c, "offset_group")->i, each = x->dims[1] / groups;
    for (int64_t k = 0; k < groups * w->taps; k++) {
        struct stencil axes[MAX_SPATIAL] = {0};
        int64_t steer = n * groups * w->taps + k, tap = k % w->taps, position = o, pitch = 1;
        for (int d = w->rank - 1; d >= 0; d--) {
            real at = (real)window_source(w, d, position % w->out[d], tap % w->kernel[d]);
            at += offsets[(steer * w->rank + d) * w->out_count + o];
            axes[d] = stencil_linear(at, w->in[d], pitch);
            position /= w->out[d];
            tap /= w->kernel[d];
            pitch *= w->in[d];
        }
        for (int64_t i = k / w->taps * each; i < (k / w->taps + 1) * each; i++) {
            real value =
                interpolate(tensor_at(x, (n * x->dims[1] + i) * w->in_count), axes, w->rank);
            patch[(i / conv->inputs * w->taps + k % w->taps) * conv->inputs + i % conv->inputs] =
                mask ? mask[steer * w->out_count + o] * value : value;
        }
    }
}

/* Conv, but each tap reads mask * x, interpolated linearly at its usual place plus an offset. */
static lks_status deform_conv(struct call *c)
{
    const real *bias = optional_reals(c, BIAS);
    real *weights, *patches, *y = c->out[0].data;
    struct convolution conv;
    TRY(convolution_of(c, c->in[0], c->in[1], c->in[BIAS], &conv));
    int64_t points = conv.window.out_count, terms = conv.window.taps * conv.inputs;
    int64_t patch = conv.groups * terms, channels = conv.groups * conv.outputs;
    TRY(SCRATCH(c, patches, min64(PATCH_BLOCK, points) * patch));
    TRY(chain_ordered_weights(c, &conv, c->in[1]->data, &weights));

    for (int64_t n = 0; n < conv.batch; n++)
        for (int64_t first = 0; first < points; first += PATCH_BLOCK) {
            int64_t count = min64(PATCH_BLOCK, points - first);
            for (int64_t j = 0; j < count; j++)
                sample_patch(c, &conv, n, first + j, patches + j * patch);
            for (int64_t g = 0; g < conv.groups; g++) {
                real *out = y + (n * channels + g * conv.outputs) * points + first;
                TRY(multiply(c,
                             matrix_dense(weights + g * conv.outputs * terms, conv.outputs, terms),
                             (struct matrix){patches + g * terms, terms, count, 1, patch},
                             (struct matrix){out, conv.outputs, count, points, 1}));
            }
        }
    for (int64_t plane = 0; bias && plane < conv.batch * channels; plane++)
        for (int64_t o = 0; o < points; o++)
            y[plane * points + o] += bias[plane % channels];
    return LKS_OK;
}

OP_TABLE(sampling) = {
    {"GridSample", .since = 16, .inputs = {{"X", NUMBERS | BOOLS}, {"grid", FLOATS}},
     .attrs = {{INT_ATTR("align_corners", 0)},
               {STRING_ATTR("mode", "linear")},
               {STRING_ATTR("padding_mode", "zeros")}},
     .shape = grid_sample_shape, .run = grid_sample},
    {"AffineGrid", .since = 20, .inputs = {{"theta", FLOATS}, {"size", TYPE(LKS_INT64), SHAPING}},
     .attrs = {{INT_ATTR("align_corners", 0)}}, .shape = affine_grid_shape, .run = affine_grid},
    {"DeformConv", .since = 19,
     .inputs = {{"X", FLOATS},
                {"W", FLOATS, SAME_TYPE},
                {"offset", FLOATS, SAME_TYPE},
                {"B", FLOATS, SAME_TYPE | OPTIONAL},
                {"mask", FLOATS, SAME_TYPE | OPTIONAL}},
     .attrs = {WINDOW_ATTRS, {INT_ATTR("group", 1)}, {INT_ATTR("offset_group", 1)}},
     .shape = deform_conv_shape, .run = deform_conv},
    {0},
};
