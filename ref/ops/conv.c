/* Convolution, plain and causal. */
#include "ref/elementary.h"
#include "ref/ops/chain.h"
#include "ref/ops/contraction.h"
#include "ref/rules/copy.h"
#include "ref/rules/operands.h"
#include "ref/rules/winograd.h"

/* A strip of `count` output positions from `first` on, in one group of one sample. */
struct patches {
    const struct convolution *conv;
    int64_t first, count;
    int64_t rows;     /* the output rows that the strip touches */
    struct run *runs; /* [taps][rows], cut to the strip, with `out` counted from its start */
    const real *x, *bias;
    real *y;
};

static void find_runs(struct patches *s)
{
    const struct window *w = &s->conv->window;
    int64_t width = w->out[w->rank - 1], first_row = s->first / width;
    s->rows = (s->first + s->count - 1) / width - first_row + 1;
    for (int64_t tap = 0; tap < w->taps; tap++)
        for (int64_t r = 0; r < s->rows; r++) {
            struct run run = window_run(w, first_row + r, tap);
            int64_t begin = max64(run.out, s->first);
            int64_t end = min64(run.out + run.count, s->first + s->count);
            struct run *cut = &s->runs[tap * s->rows + r];
            *cut = (struct run){0};
            if (begin < end)
                *cut =
                    (struct run){begin - s->first,
                                 run.in + (begin - run.out) * w->stride[w->rank - 1], end - begin};
        }
}

/* What each output of the strip sees under one tap of one channel. Padding stays +0. */
static void gather_patches(const void *context, int64_t term, real *restrict strip)
{
    const struct patches *s = context;
    const struct window *w = &s->conv->window;
    const real *x = s->x + term % s->conv->inputs * w->in_count;
    const struct run *runs = s->runs + term / s->conv->inputs * s->rows;
    int64_t stride = w->stride[w->rank - 1];
    for (int64_t r = 0; r < s->rows; r++)
        copy_strided(strip + runs[r].out, 1, x + runs[r].in, stride, runs[r].count);
}

static void store_channel(const void *context, int64_t channel, const real *restrict strip)
{
    const struct patches *s = context;
    real *y = s->y + channel * s->conv->window.out_count + s->first;
    real bias = s->bias ? s->bias[channel] : (real)-0.0; /* adding -0 changes nothing */
    for (int64_t j = 0; j < s->count; j++)
        y[j] = strip[j] + bias;
}

lks_status chain_ordered_weights(const struct call *c, const struct convolution *conv,
                                 const real *weights, real **ordered)
{
    int64_t taps = conv->window.taps, terms = taps * conv->inputs;
    TRY(SCRATCH(c, *ordered, conv->groups * conv->outputs * terms));
    for (int64_t m = 0; m < conv->groups * conv->outputs; m++)
        for (int64_t channel = 0; channel < conv->inputs; channel++)
            for (int64_t tap = 0; tap < taps; tap++)
                (*ordered)[m * terms + tap * conv->inputs + channel] = *weights++;
    return LKS_OK;
}

/*
 * y[n][m][o] = (sum over tap k, then channel i of m's group, of
 *               w[m][i][k] * x[n][i][o * stride + k * dilation - pad]) + bias[m]
 */
lks_status convolve(const struct call *c, const struct convolution *conv, const real *x,
                    const real *weights, const real *bias, real *y)
{
    const struct window *w = &conv->window;
    int64_t terms = w->taps * conv->inputs;
    struct patches s = {.conv = conv};
    struct product product = {.rows = conv->outputs,
                              .terms = terms,
                              .row_step = terms,
                              .term_step = 1,
                              .gather = gather_patches,
                              .store = store_channel,
                              .context = &s};
    int64_t width = w->out[w->rank - 1];
    real *ordered;
    TRY(chain_ordered_weights(c, conv, weights, &ordered));
    if (terms > 0)
        TRY(SCRATCH(c, s.runs, w->taps * min64(STRIP / width + 2, w->out_count / width)));

    for (; s.first < w->out_count; s.first += STRIP) {
        TRY(call_poll(c));
        s.count = min64(STRIP, w->out_count - s.first);
        if (terms > 0)
            find_runs(&s);
        for (int64_t n = 0; n < conv->batch; n++)
            for (int64_t g = 0; g < conv->groups; g++) {
                s.x = x + (n * conv->groups + g) * conv->inputs * w->in_count;
                s.y = y + (n * conv->groups + g) * conv->outputs * w->out_count;
                s.bias = bias ? bias + g * conv->outputs : nullptr;
                product.a = ordered + g * conv->outputs * terms;
                product_strip(&product);
            }
    }
    return LKS_OK;
}

static lks_status conv_shape(struct call *c)
{
    struct convolution conv;
    TRY(convolution_of(c, c->in[0], c->in[1], c->in[2], &conv));
    c->out[0] = convolution_output(&conv, c->in[0]->dtype);
    return LKS_OK;
}

/* Winograd's sums, but the chain's wherever those are not finite, plus the bias. */
static lks_status convolve_by_tiles(const struct call *c, const struct convolution *conv, int side)
{
    const real *bias = optional_reals(c, 2);
    real *y = c->out[0].data, *chains = nullptr;
    TRY(winograd_convolve(c, conv, side, c->in[0]->data, c->in[1]->data, c->out[0].data));
    for (int64_t i = 0, count = tensor_count(c->out); i < count; i++) {
        if (!isfinite(y[i]) && !chains) {
            TRY(SCRATCH(c, chains, count));
            TRY(convolve(c, conv, c->in[0]->data, c->in[1]->data, nullptr, chains));
        }
        y[i] = isfinite(y[i]) || !chains ? y[i] : chains[i];
        if (bias)
            y[i] += bias[i / conv->window.out_count % conv->outputs];
    }
    return LKS_OK;
}

static lks_status conv_run(struct call *c)
{
    struct convolution conv;
    TRY(convolution_of(c, c->in[0], c->in[1], c->in[2], &conv));
    int side = winograd_side(c, &conv);
    if (side)
        return convolve_by_tiles(c, &conv, side);
    return convolve(c, &conv, c->in[0]->data, c->in[1]->data, optional_reals(c, 2), c->out[0].data);
}

static const char *const causal_activations[] = {"none", "silu", "swish", nullptr};

static lks_status causal_conv_shape(struct call *c)
{
    const lks_tensor *x = c->in[0], *weights = c->in[1];
    int activation;
    TRY(attr_choice(c, "activation", causal_activations, &activation));
    REQUIRE(c, x->rank == 3 && weights->rank == 3 && weights->dims[2] > 0,
            "the input %s and the weight %s must have 3 axes, and the kernel a tap",
            tensor_text(x).text, tensor_text(weights).text);
    int64_t dilation = attr_of(c, "dilation")->i;
    REQUIRE(c, dilation > 0, "dilation must be positive, but is %lld", (long long)dilation);
    lks_tensor state = {x->dtype, 3, {x->dims[0], x->dims[1], weights->dims[2] - 1}};
    TRY(scale_dim(c, &state.dims[2], dilation));
    TRY(tensor_validate(&state, c->err));
    TRY(require_shape(c, 1, 3, (int64_t[]){x->dims[1], 1, weights->dims[2]}));
    TRY(require_shape(c, 2, 1, &x->dims[1]));
    TRY(require_shape(c, 3, 3, state.dims));
    if (c->out_count > 1)
        c->out[1] = state;
    return same_as_input(c);
}

/*
 * The depthwise Conv of the past state, or zeros, followed by the input; then perhaps
 * y * sigmoid(y). The new state is the end of that sequence.
 */
static lks_status causal_conv(struct call *c)
{
    const lks_tensor *x = c->in[0];
    int64_t length = x->dims[2], taps = c->in[1]->dims[2];
    int64_t dilation = taps > 1 ? attr_of(c, "dilation")->i : 1, past = (taps - 1) * dilation;
    lks_tensor joined = {REAL_DTYPE, 3, {x->dims[0], x->dims[1], past + length}};
    real *sequence, *y = c->out[0].data;
    int activation;
    TRY(attr_choice(c, "activation", causal_activations, &activation));
    TRY(SCRATCH(c, sequence, tensor_count(&joined)));
    joined.data = sequence;
    if (c->in[3])
        copy_along(2, &joined, 0, c->in[3], 0, past);
    copy_along(2, &joined, past, x, 0, length);
    if (c->out_count > 1)
        copy_along(2, &c->out[1], 0, &joined, length, past);
    if (length == 0)
        return LKS_OK;

    struct window window = {.rank = 1,
                            .in = {past + length},
                            .out = {length},
                            .kernel = {taps},
                            .stride = {1},
                            .dilation = {dilation},
                            .in_count = past + length,
                            .out_count = length,
                            .taps = taps};
    struct convolution conv = {window, x->dims[0], .groups = x->dims[1], .inputs = 1, .outputs = 1};
    TRY(convolve(c, &conv, sequence, c->in[1]->data, optional_reals(c, 2), y));
    for (int64_t i = 0, count = tensor_count(x); activation > 0 && i < count; i++)
        y[i] *= real_sigmoid(y[i]);
    return LKS_OK;
}

OP_TABLE(conv) = {
    {"Conv", .since = 1,
     .inputs = {{"X", FLOATS}, {"W", FLOATS, SAME_TYPE}, {"B", FLOATS, SAME_TYPE | OPTIONAL}},
     .attrs = {WINDOW_ATTRS, {INT_ATTR("group", 1)}}, .shape = conv_shape, .run = conv_run},
    {"CausalConvWithState", .since = 27,
     .inputs = {{"input", FLOATS},
                {"weight", FLOATS, SAME_TYPE},
                {"bias", FLOATS, SAME_TYPE | OPTIONAL},
                {"past_state", FLOATS, SAME_TYPE | OPTIONAL}},
     .outputs = 2, .attrs = {{STRING_ATTR("activation", "none")}, {INT_ATTR("dilation", 1)}},
     .shape = causal_conv_shape, .run = causal_conv},
    {0},
};
