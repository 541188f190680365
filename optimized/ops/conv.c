/* Convolutions and pools, on maps whose channels are innermost. */
#include "optimized/ops/contraction.h"
#include "optimized/ops/table.h"
#include "optimized/ops/winograd.h"

static bool conv(struct builder *b)
{
    const struct call *call = b->call;
    struct convolution shape;
    must(b, convolution_of(call, call->in[0], call->in[1], call->in[2], &shape));
    if (!window_fits(&shape.window))
        return false;
    struct contraction c = {"convolution", TILE_PRODUCT, 1, shape.window, shape.groups,
                            shape.inputs,  shape.outputs};
    if (c.groups > 1 && c.inputs == 1 && c.outputs == 1)
        c = (struct contraction){"depthwise", TILE_DEPTHWISE, 1, shape.window, 1, 1, shape.groups};
    lks_tensor y = tensor_like(call->out, LKS_FLOAT32);
    struct slot panels = pack_kernel(b, *b->in[1], c.outputs);
    int side = winograd_side(call, &shape);
    b->out[0] = side ? winograd(b, &shape, side, *b->in[0], *b->in[1], panels)
                     : contract(b, &c, &y, *b->in[0], &panels);
    if (b->in[2])
        b->out[0] = map2(b, MAP_add, b->out[0], per_channel(*b->in[2], y.rank));
    return true;
}

static bool pool(struct builder *b, struct contraction *c, const struct slot *x)
{
    const struct call *call = b->call;
    must(b, window_of(call, call->in[0], nullptr, &c->window));
    if (!window_fits(&c->window) || (call->out_count > 1 && b->node->outputs[1].value != NO_VALUE))
        return false;
    c->channel = 1;
    c->groups = c->inputs = 1;
    c->outputs = x->dims[1];
    lks_tensor y = tensor_like(call->out, LKS_FLOAT32);
    if (c->kind == TILE_MAXIMUM) {
        b->out[0] = contract(b, c, &y, *x, nullptr);
        return true;
    }
    int64_t width = b->kernels->panel;
    lks_tensor row = tensor_of(LKS_FLOAT32, 1, &width);
    struct slot ones = new_slot(b, &row, nullptr);
    copy_into(b, ones, scalar(b, 1));
    ones = slot_broadcast(ones, 3, (int64_t[]){ceil_div(c->outputs, width), c->window.taps, width});
    b->out[0] = contract(b, c, &y, *x, &ones);
    return true;
}

static bool max_pool(struct builder *b)
{
    struct contraction c = {"max pool", TILE_MAXIMUM};
    struct slot x = converted(b, *b->in[0], LKS_FLOAT32);
    lks_dtype dtype = b->call->out->dtype;
    if (!pool(b, &c, &x))
        return false;
    if (dtype_in(dtype, BYTES))
        b->out[0] = map2(b, MAP_at_least, b->out[0], scalar(b, (float)dtype_min(dtype)));
    return true;
}

/* How many taps count for each output along an axis of the window, to broadcast over the map. */
static struct slot tap_counts(struct builder *b, const struct window *w, int d, bool padding)
{
    float *counts = NEW(b, float, w->out[d]);
    bool varies = false;
    for (int64_t o = 0; o < w->out[d]; o++) {
        counts[o] = (float)window_taps_counted(w, d, o, padding);
        varies |= counts[o] != counts[0];
    }
    lks_tensor list = {LKS_FLOAT32, 1, {varies ? w->out[d] : 1}, counts};
    return per_channel(fixed_slot(b, &list, FROM_SHAPES), w->rank - d + 1);
}

static bool average_pool(struct builder *b)
{
    struct contraction c = {"average pool", TILE_DEPTHWISE};
    if (!pool(b, &c, b->in[0]))
        return false;
    bool padding = attr_of(b->call, "count_include_pad")->i != 0;
    struct slot divisor = tap_counts(b, &c.window, 0, padding);
    for (int d = 1; d < c.window.rank; d++)
        divisor = map2(b, MAP_mul, divisor, tap_counts(b, &c.window, d, padding));
    b->out[0] = map2(b, MAP_div, b->out[0], divisor);
    return true;
}

LOWERINGS(conv) = {
    {"Conv", conv},
    {"MaxPool", max_pool, .types = FLOAT32 | BYTES},
    {"AveragePool", average_pool},
    {0},
};
