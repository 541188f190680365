/* Normalizations, as sums along lines and elementwise functions of those. */
#include "optimized/ops/lines.h"
#include "optimized/ops/table.h"
#include "ref/rules/lines.h"
#include "ref/rules/skip_norm.h"

struct moments {
    struct slot mean, variance;
};

static struct moments moments_of(struct builder *b, struct lined l)
{
    struct slot mean = average_lines(b, &l, FOLD_SUM, nullptr);
    return (struct moments){mean, average_lines(b, &l, FOLD_SQUARES, &mean)};
}

static struct slot deviation(struct builder *b, struct slot variance)
{
    struct slot epsilon = scalar(b, attr_of(b->call, "epsilon")->f);
    return map1(b, MAP_sqrt, map2(b, MAP_add, variance, epsilon));
}

static bool has_only_float32(const struct builder *b)
{
    for (int i = 0; i < b->call->in_count; i++)
        if (b->in[i] && slot_dtype(b->in[i]) != LKS_FLOAT32)
            return false;
    for (int i = 0; i < b->call->out_count; i++)
        if (b->call->out[i].dtype == LKS_FLOAT64)
            return false;
    return true;
}

/* Values for `samples` samples, each for a channel or a group of them, to broadcast over input 0.
 */
static struct slot by_channel(struct builder *b, struct slot values, int64_t samples)
{
    const struct slot *x = b->in[0];
    int64_t groups = slot_count(&values) / samples, dims[LKS_MAX_RANK] = {samples, x->dims[1]};
    for (int d = 2; d < x->rank; d++)
        dims[d] = 1;
    values = reshaped(b, values, 3, (int64_t[]){samples, groups, 1});
    values = slot_broadcast(values, 3, (int64_t[]){samples, groups, x->dims[1] / groups});
    return reshaped(b, values, x->rank, dims);
}

static bool normalize_channels(struct builder *b, struct moments m, int64_t samples)
{
    struct slot spread = deviation(b, by_channel(b, m.variance, samples));
    struct slot gain = map2(b, MAP_div, by_channel(b, *b->in[1], 1), spread);
    struct slot mean = by_channel(b, m.mean, samples), bias = by_channel(b, *b->in[2], 1);
    b->out[0] = rescaled(b, *b->in[0], mean, gain, bias);
    return true;
}

static bool batch_norm(struct builder *b)
{
    const struct attr *training = attr_find(b->call, "training_mode");
    if ((training && training->i) || !has_only_float32(b) || b->in[0]->rank < 2 ||
        slot_count(b->in[1]) != b->in[0]->dims[1])
        return false;
    return normalize_channels(b, (struct moments){*b->in[3], *b->in[4]}, 1);
}

static bool group_norm(struct builder *b)
{
    const struct attr *groups = attr_find(b->call, "num_groups");
    struct slot x = *b->in[0];
    if (x.rank == LKS_MAX_RANK)
        return false;
    x = slot_split_axis(x, 1, groups ? x.dims[1] / groups->i : 1);
    return normalize_channels(b, moments_of(b, line_up(b, x, axes_from(2, x.rank))), x.dims[0]);
}

/* Whether an input is absent, or has the shape of one layer. */
static bool spans_a_layer(const struct builder *b, int input, uint32_t axes)
{
    const struct slot *x = b->in[0], *values = b->in[input];
    for (int d = x->rank - 1; values && d >= 0; d--) {
        int own = d - (x->rank - values->rank);
        if ((own < 0 ? 1 : values->dims[own]) != (axes >> d & 1 ? x->dims[d] : 1))
            return false;
    }
    return true;
}

/* The row's code says whether the mean is taken away. */
static bool layer_norm(struct builder *b)
{
    if (!has_only_float32(b))
        return false;
    uint32_t axes;
    must(b, layer_axes(b->call, &axes));
    struct slot x = *b->in[0];
    struct lined l = line_up(b, x, axes);
    if (b->call->out_count == 1 && spans_a_layer(b, 1, axes) && spans_a_layer(b, 2, axes) &&
        normalize_lines(b, &l, b->code, attr_of(b->call, "epsilon")->f, b->in[1], b->in[2],
                        b->out)) {
        b->out[0] = reshaped(b, b->out[0], x.rank, x.dims);
        return true;
    }
    struct moments m =
        b->code ? moments_of(b, l)
                : (struct moments){scalar(b, 0), average_lines(b, &l, FOLD_SQUARES, nullptr)};
    struct slot inverse = map2(b, MAP_div, scalar(b, 1), deviation(b, m.variance));
    struct slot y = map2(b, MAP_mul, b->code ? map2(b, MAP_sub, x, m.mean) : x, inverse);
    b->out[0] =
        b->in[2] ? map3(b, MAP_fma, y, *b->in[1], *b->in[2]) : map2(b, MAP_mul, y, *b->in[1]);
    for (int i = 1; i < b->call->out_count; i++)
        b->out[i] = i == 1 && b->call->op->outputs > 2 ? m.mean : inverse;
    return true;
}

static bool skip_norm(struct builder *b)
{
    const struct call *outer = b->call;
    const struct slot **given = b->in;
    struct call inner;
    must(b, skip_norm_inner(outer, &inner));
    while (inner.out_count > 1 && b->node->outputs[inner.out_count - 1].value == NO_VALUE)
        inner.out_count--;
    b->code = skip_norm_centres(outer);
    struct slot sum = map2(b, MAP_add, *given[0], *given[1]);
    if (skip_norm_bias(outer))
        sum = map2(b, MAP_add, sum, *given[b->code ? 4 : 3]);
    if (outer->out_count > SKIP_SUM)
        b->out[SKIP_SUM] = sum;
    b->in = (const struct slot *[MAX_OP_INPUTS]){&sum, given[2], b->code ? given[3] : nullptr};
    b->call = &inner;
    bool lowered = layer_norm(b);
    b->call = outer;
    b->in = given;
    for (int i = 1; lowered && i < inner.out_count; i++)
        b->out[i] = slot_broadcast(b->out[i], inner.out[i].rank, inner.out[i].dims);
    return lowered;
}

static bool mean_variance_norm(struct builder *b)
{
    uint32_t axes;
    must(b, mean_variance_axes(b->call, &axes));
    if (!axes)
        return false;
    struct moments m = moments_of(b, line_up(b, *b->in[0], axes));
    struct slot divisor =
        map2(b, MAP_add, map1(b, MAP_sqrt, m.variance), scalar(b, attr_of(b->call, "epsilon")->f));
    b->out[0] = map2(b, MAP_div, map2(b, MAP_sub, *b->in[0], m.mean), divisor);
    return true;
}

static bool lp_norm(struct builder *b)
{
    uint32_t axes;
    must(b, axis_attribute(b->call, &axes));
    struct lined l = line_up(b, *b->in[0], axes);
    struct slot norms = line_norms(b, &l, attr_of(b->call, "p")->i);
    b->out[0] = map3(b, MAP_if_zero, norms, scalar(b, 0), map2(b, MAP_div, l.x, norms));
    return true;
}

LOWERINGS(norms) = {
    {"BatchNormalization", batch_norm},
    {"InstanceNormalization", group_norm},
    {"GroupNormalization", group_norm},
    {"LayerNormalization", layer_norm, true},
    {"RMSNormalization", layer_norm, false},
    {"SimplifiedLayerNormalization", layer_norm, false},
    {"SkipLayerNormalization", skip_norm, .domain = "com.microsoft"},
    {"SkipSimplifiedLayerNormalization", skip_norm, .domain = "com.microsoft"},
    {"MeanVarianceNormalization", mean_variance_norm},
    {"LpNormalization", lp_norm},
    {0},
};
