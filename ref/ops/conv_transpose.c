/*
 * Transposed convolution.
 *
 * An output's chain visits only the taps that land on input, and those differ from output to
 * output. So the outputs are taken a box of bands at a time.
 */
#include "ref/ops/chain.h"
#include "ref/ops/contraction.h"
#include "ref/rules/bands.h"

#include <assert.h>

/* A box, and a strip of its outputs in one group of one sample. Positions are within a channel. */
struct box {
    const struct convolution *conv;
    struct banded_axis axes[MAX_SPATIAL];
    struct band bands[MAX_SPATIAL];
    int64_t outputs, taps;
    int64_t *tap_shift; /* for each tap, what it adds to `in` */
    real *weights;      /* [M][taps][channel] */
    int64_t count, in[STRIP], out[STRIP];
    const real *x, *bias;
    real *y;
};

/* Lists the taps of the box, and puts their weights in the order of the chain. */
static void list_taps(struct box *box, const real *weights)
{
    const struct convolution *conv = box->conv;
    const struct window *w = &conv->window;
    int64_t t[MAX_SPATIAL] = {0}, taps[MAX_SPATIAL];
    for (int d = 0; d < w->rank; d++)
        taps[d] = box->bands[d].taps;
    for (int64_t n = 0; n < box->taps; n++, index_next(t, taps, w->rank)) {
        int64_t tap = 0, shift = 0;
        for (int d = 0; d < w->rank; d++) {
            tap = tap * w->kernel[d] + box->bands[d].tap + t[d] * box->axes[d].tap_step;
            shift = shift * w->in[d] - t[d] * box->axes[d].in_step;
        }
        box->tap_shift[n] = shift;
        for (int64_t g = 0; g < conv->groups; g++)
            for (int64_t i = 0; i < conv->inputs; i++)
                for (int64_t m = 0; m < conv->outputs; m++)
                    box->weights[((g * conv->outputs + m) * box->taps + n) * conv->inputs + i] =
                        weights[((g * conv->inputs + i) * conv->outputs + m) * w->taps + tap];
    }
}

/* Lists the outputs of the next strip, stepping `u` past them. */
static void list_outputs(struct box *box, int64_t *u)
{
    const struct window *w = &box->conv->window;
    int64_t counts[MAX_SPATIAL];
    for (int d = 0; d < w->rank; d++)
        counts[d] = box->bands[d].count;
    for (int64_t j = 0; j < box->count; j++, index_next(u, counts, w->rank)) {
        box->in[j] = box->out[j] = 0;
        for (int d = 0; d < w->rank; d++) {
            box->out[j] = box->out[j] * w->out[d] + box->bands[d].out + u[d] * w->stride[d];
            if (box->taps > 0)
                box->in[j] = box->in[j] * w->in[d] + box->bands[d].in + u[d];
        }
    }
}

static void gather_inputs(const void *context, int64_t term, real *restrict strip)
{
    const struct box *box = context;
    int64_t channel = term % box->conv->inputs, tap = term / box->conv->inputs;
    int64_t shift = channel * box->conv->window.in_count + box->tap_shift[tap];
    for (int64_t j = 0; j < box->count; j++)
        strip[j] = box->x[box->in[j] + shift];
}

static void store_outputs(const void *context, int64_t channel, const real *restrict strip)
{
    const struct box *box = context;
    real *y = box->y + channel * box->conv->window.out_count;
    for (int64_t j = 0; j < box->count; j++)
        y[box->out[j]] = box->bias ? strip[j] + box->bias[channel] : strip[j];
}

static lks_status fill_box(const struct call *c, struct box *box)
{
    const struct convolution *conv = box->conv;
    const real *x = c->in[0]->data, *bias = optional_reals(c, 2);
    int64_t u[MAX_SPATIAL] = {0}, terms = box->taps * conv->inputs;
    struct product product = {.rows = conv->outputs,
                              .terms = terms,
                              .row_step = terms,
                              .term_step = 1,
                              .gather = gather_inputs,
                              .store = store_outputs,
                              .context = box};
    list_taps(box, c->in[1]->data);
    for (int64_t first = 0; first < box->outputs; first += STRIP) {
        TRY(call_poll(c));
        box->count = min64(STRIP, box->outputs - first);
        list_outputs(box, u);
        for (int64_t n = 0; n < conv->batch; n++)
            for (int64_t g = 0; g < conv->groups; g++) {
                int64_t group = n * conv->groups + g;
                box->x = x + group * conv->inputs * conv->window.in_count;
                box->y = (real *)c->out[0].data + group * conv->outputs * conv->window.out_count;
                box->bias = bias ? bias + g * conv->outputs : nullptr;
                product.a = box->weights + g * conv->outputs * terms;
                product_strip(&product);
            }
    }
    return LKS_OK;
}

/*
 * y[n][m][o] = (sum over tap k, then channel i of m's group, of w[i][m][k] * x[n][i][p]) + bias[m],
 * for those k that have an input p with p * stride + k * dilation - pad = o.
 */
static lks_status conv_transpose(struct call *c)
{
    struct convolution conv;
    struct box box = {.conv = &conv};
    int64_t choice[MAX_SPATIAL] = {0}, choices[MAX_SPATIAL];
    TRY(convolution_transposed(c, c->in[0], c->in[1], c->in[2], &conv));
    TRY(SCRATCH(c, box.tap_shift, conv.inputs > 0 ? conv.window.taps : 0));
    TRY(SCRATCH(c, box.weights, tensor_count(c->in[1])));
    for (int d = 0; d < conv.window.rank; d++) {
        TRY(bands_of(c, &conv.window, d, c->scratch, &box.axes[d]));
        choices[d] = box.axes[d].count;
    }
    do {
        box.outputs = 1;
        box.taps = conv.inputs > 0;
        for (int d = 0; d < conv.window.rank; d++) {
            assert(box.axes[d].bands);
            box.bands[d] = box.axes[d].bands[choice[d]];
            box.outputs *= box.bands[d].count;
            box.taps *= box.bands[d].taps;
        }
        TRY(fill_box(c, &box));
    } while (index_next(choice, choices, conv.window.rank));
    return LKS_OK;
}

static lks_status conv_transpose_shape(struct call *c)
{
    struct convolution conv;
    TRY(convolution_transposed(c, c->in[0], c->in[1], c->in[2], &conv));
    c->out[0] = convolution_output(&conv, c->in[0]->dtype);
    return LKS_OK;
}

OP_TABLE(conv_transpose) = {
    {"ConvTranspose", .since = 1,
     .inputs = {{"X", FLOATS}, {"W", FLOATS, SAME_TYPE}, {"B", FLOATS, SAME_TYPE | OPTIONAL}},
     .attrs = {WINDOW_ATTRS,
               {INT_ATTR("group", 1)},
               {ATTR("output_padding", ATTR_INTS)},
               {ATTR("output_shape", ATTR_INTS)}},
     .shape = conv_transpose_shape, .run = conv_transpose},
    {0},
};
