/* Normalization: by batch, instance, group, layer, root mean square, Lp norm and neighbourhood. */
#include "ref/elementary.h"
#include "ref/rules/elementwise.h"
#include "ref/rules/lines.h"
#include "ref/rules/operands.h"
#include "ref/rules/skip_norm.h"
#include "ref/sums.h"

#include <inttypes.h>

struct moments {
    real mean, variance;
};

/* Two passes: the variance is the average of (x - mean)^2, with the mean already rounded. */
static struct moments moments_of(const real *x, int64_t count)
{
    real mean = mean_of(x, count);
    return (struct moments){mean, average(sum_of_squares(x, count, mean), count)};
}

static real epsilon_of(const struct call *c)
{
    return attr_of(c, "epsilon")->f;
}

static real value_at(const lks_tensor *t, int64_t i)
{
    return ((const real *)t->data)[i];
}

/*
 * y = fma(x - mean, scale / sqrt(variance + epsilon), bias), for `count` elements of one channel.
 * The scale and bias are element `k` of inputs 1 and 2.
 */
static void normalize_channel(const struct call *c, int64_t k, struct moments m, real epsilon,
                              const real *x, real *y, int64_t count)
{
    real gain = value_at(c->in[1], k) / real_sqrt(m.variance + epsilon);
    real bias = value_at(c->in[2], k);
    for (int64_t i = 0; i < count; i++)
        y[i] = real_fma(x[i] - m.mean, gain, bias);
}

/* Every input after the first must have `count` values. */
static lks_status check_parameters(const struct call *c, int64_t count, const char *unit)
{
    for (int i = 1; i < c->in_count; i++)
        REQUIRE(c, tensor_count(c->in[i]) == count,
                "%s is %s, but needs one value for each of %" PRId64 " %s", c->op->inputs[i].name,
                tensor_text(c->in[i]).text, count, unit);
    return LKS_OK;
}

static lks_status check_has_channels(const struct call *c)
{
    REQUIRE(c, c->in[0]->rank >= 2, "the input, %s, needs batch and channel axes",
            tensor_text(c->in[0]).text);
    return LKS_OK;
}

/* A vector has one channel, and under spatial=0 each element of a sample is a channel. */
static int64_t batch_channels(const struct call *c)
{
    const lks_tensor *x = c->in[0];
    const struct attr *spatial = attr_find(c, "spatial");
    return x->rank < 2 || (spatial && !spatial->i) ? tensor_span(x, 1, x->rank) : x->dims[1];
}

static bool is_training(const struct call *c)
{
    const struct attr *mode = attr_find(c, "training_mode");
    return mode && mode->i;
}

static lks_status batch_shape(struct call *c)
{
    REQUIRE(c, c->in[0]->rank >= 1, "the input is a scalar, but needs a batch axis");
    TRY(check_parameters(c, batch_channels(c), "channels"));
    for (int i = 1; i < c->out_count; i++) {
        if (is_training(c))
            c->out[i] = tensor_like(c->in[2 + i], c->in[2 + i]->dtype);
        else if (!c->node->outputs[i].name[0])
            c->out[i] = tensor_of(c->in[0]->dtype, 1, (int64_t[]){0});
        else if (c->op->since < 14)
            return FAIL(c->err, LKS_UNSUPPORTED,
                        "the training outputs of BatchNormalization are not supported before opset "
                        "14; export the model in evaluation mode");
        else
            return FAIL(c->err, LKS_INVALID, "the running statistics need training_mode=1");
    }
    return same_as_input(c);
}

/* Each channel's own moments normalize it, and running = given * momentum + own * (1 - momentum).
 */
static lks_status batch_training(struct call *c)
{
    real momentum = attr_of(c, "momentum")->f, epsilon = epsilon_of(c);
    struct lines l;
    TRY(lines_open(c, &l, c->in[0], c->out, ~one_axis(1)));
    while (lines_next(&l)) {
        struct moments m = moments_of(l.x.data, l.length);
        normalize_channel(c, l.number, m, epsilon, l.x.data, l.y.data, l.length);
        for (int i = 1; i < c->out_count; i++)
            ((real *)c->out[i].data)[l.number] = value_at(c->in[2 + i], l.number) * momentum +
                                                 (i == 1 ? m.mean : m.variance) * (1 - momentum);
    }
    return LKS_OK;
}

static lks_status batch_norm(struct call *c)
{
    if (is_training(c))
        return batch_training(c);
    const real *x = c->in[0]->data;
    real *y = c->out[0].data;
    real epsilon = epsilon_of(c);
    int64_t channels = batch_channels(c), planes = c->in[0]->dims[0] * channels;
    int64_t size = tensor_count(c->out) / planes;
    for (int64_t plane = 0; plane < planes; plane++) {
        int64_t k = plane % channels;
        struct moments m = {value_at(c->in[3], k), value_at(c->in[4], k)};
        normalize_channel(c, k, m, epsilon, x + plane * size, y + plane * size, size);
    }
    return LKS_OK;
}

/* InstanceNormalization has a group for each channel. */
static int64_t group_count(const struct call *c)
{
    const struct attr *groups = attr_find(c, "num_groups");
    return groups ? groups->i : c->in[0]->dims[1];
}

/* At opset 18, GroupNormalization has a scale and a bias for each group, not each channel. */
static bool scales_by_group(const struct call *c)
{
    return c->op->since == 18;
}

static lks_status group_shape(struct call *c)
{
    TRY(check_has_channels(c));
    int64_t channels = c->in[0]->dims[1], groups = group_count(c);
    REQUIRE(c, groups == channels || (groups > 0 && channels % groups == 0),
            "%" PRId64 " channels do not divide into %" PRId64 " groups", channels, groups);
    TRY(scales_by_group(c) ? check_parameters(c, groups, "groups")
                           : check_parameters(c, channels, "channels"));
    return same_as_input(c);
}

/* The moments are those of one group of channels in one sample. */
static lks_status group_norm(struct call *c)
{
    const real *x = c->in[0]->data;
    real *y = c->out[0].data;
    real epsilon = epsilon_of(c);
    int64_t channels = c->in[0]->dims[1], members = channels / group_count(c);
    int64_t size = tensor_span(c->in[0], 2, c->in[0]->rank);
    for (int64_t first = 0; first < c->in[0]->dims[0] * channels; first += members) {
        struct moments m = moments_of(x + first * size, members * size);
        for (int64_t plane = first; plane < first + members; plane++) {
            int64_t k = plane % channels / (scales_by_group(c) ? members : 1);
            normalize_channel(c, k, m, epsilon, x + plane * size, y + plane * size, size);
        }
    }
    return LKS_OK;
}

static lks_status layer_shape(struct call *c)
{
    uint32_t axes;
    TRY(layer_axes(c, &axes));
    for (int i = 1; i < c->in_count; i++)
        REQUIRE(c, !c->in[i] || broadcasts_to(c->in[i], c->in[0]),
                "%s, %s, does not broadcast to the input, %s", c->op->inputs[i].name,
                tensor_text(c->in[i]).text, tensor_text(c->in[0]).text);
    lks_dtype stash;
    TRY(attr_dtype(c, "stash_type", FLOATS, LKS_FLOAT32, &stash));
    c->out[0] = tensor_like(c->in[0], c->in[1]->dtype);
    for (int i = 1; i < c->out_count; i++) {
        c->out[i] = reduced_shape(c->in[0], axes, true);
        c->out[i].dtype = stash;
    }
    return LKS_OK;
}

/* y = fma(y, scale, bias), or y * scale if there is no bias. */
static void scale_layers(struct call *c)
{
    const lks_tensor *scale = c->in[1], *bias = c->in[2];
    for (struct rows r = rows_of(c->out, scale, bias, nullptr); rows_next(&r);) {
        real *y = (real *)c->out[0].data + r.start;
        for (int64_t i = 0; i < r.length; i++) {
            real gain = value_at(scale, row_at(&r, 0, i));
            y[i] = bias ? real_fma(y[i], gain, value_at(bias, row_at(&r, 1, i))) : y[i] * gain;
        }
    }
}

/* The moments of RMSNormalization are about zero. */
static struct moments moments_about_zero(const real *x, int64_t count)
{
    return (struct moments){0, average(sum_of_squares(x, count, 0), count)};
}

/* y = (x - mean) * (1 / sqrt(variance + epsilon)), and then it is scaled. */
static lks_status normalize_layers(struct call *c, struct moments (*measure)(const real *, int64_t))
{
    real epsilon = epsilon_of(c);
    uint32_t axes;
    struct lines l;
    TRY(layer_axes(c, &axes));
    TRY(lines_open(c, &l, c->in[0], c->out, axes));
    while (lines_next(&l)) {
        const real *x = l.x.data;
        real *y = l.y.data;
        struct moments m = measure(x, l.length);
        real inverse = 1 / real_sqrt(m.variance + epsilon);
        for (int64_t i = 0; i < l.length; i++)
            y[i] = (x[i] - m.mean) * inverse;
        for (int i = 1; i < c->out_count; i++)
            ((real *)c->out[i].data)[l.number] = i == 1 && c->op->outputs > 2 ? m.mean : inverse;
    }
    scale_layers(c);
    return LKS_OK;
}

static lks_status layer_norm(struct call *c)
{
    return normalize_layers(c, moments_of);
}

static lks_status rms_norm(struct call *c)
{
    return normalize_layers(c, moments_about_zero);
}

static lks_status skip_shape(struct call *c)
{
    struct call inner;
    TRY(skip_norm_inner(c, &inner));
    for (int i = 0; i < c->out_count; i++)
        c->out[i] = i < SKIP_SUM ? inner.out[i] : tensor_like(c->in[0], c->in[0]->dtype);
    return LKS_OK;
}

/* The norm, along the last axis, of (input + skip) + bias. */
static lks_status skip_norm(struct call *c)
{
    const lks_tensor *bias = skip_norm_bias(c);
    struct call inner;
    lks_tensor sum;
    TRY(skip_norm_inner(c, &inner));
    if (c->out_count > SKIP_SUM)
        sum = c->out[SKIP_SUM];
    else
        TRY(scratch_like(c, c->in[0], REAL_DTYPE, &sum));
    for (struct rows r = rows_of(&sum, c->in[1], bias, nullptr); rows_next(&r);)
        for (int64_t i = 0; i < r.length; i++) {
            real x = value_at(c->in[0], r.start + i) + value_at(c->in[1], row_at(&r, 0, i));
            ((real *)sum.data)[r.start + i] = bias ? x + value_at(bias, row_at(&r, 1, i)) : x;
        }
    inner.in[0] = &sum;
    inner.out = c->out;
    return skip_norm_centres(c) ? layer_norm(&inner) : rms_norm(&inner);
}

static lks_status mean_variance_shape(struct call *c)
{
    uint32_t axes;
    TRY(mean_variance_axes(c, &axes));
    return same_as_input(c);
}

/* y = (x - mean) / (sqrt(variance) + epsilon) */
static lks_status mean_variance_norm(struct call *c)
{
    uint32_t axes;
    struct lines l;
    TRY(mean_variance_axes(c, &axes));
    TRY(lines_open(c, &l, c->in[0], c->out, axes));
    while (lines_next(&l)) {
        const real *x = l.x.data;
        real *y = l.y.data;
        struct moments m = moments_of(x, l.length);
        real deviation = real_sqrt(m.variance) + attr_of(c, "epsilon")->f;
        for (int64_t i = 0; i < l.length; i++)
            y[i] = (x[i] - m.mean) / deviation;
    }
    return LKS_OK;
}

static lks_status lp_shape(struct call *c)
{
    int64_t p = attr_of(c, "p")->i;
    REQUIRE(c, p == 1 || p == 2, "p must be 1 or 2, not %" PRId64, p);
    uint32_t axes;
    TRY(axis_attribute(c, &axes));
    return same_as_input(c);
}

/* y = x / norm, or 0 where the norm is 0. */
static lks_status lp_norm(struct call *c)
{
    int64_t p = attr_of(c, "p")->i;
    uint32_t axes;
    struct lines l;
    TRY(axis_attribute(c, &axes));
    TRY(lines_open(c, &l, c->in[0], c->out, axes));
    while (lines_next(&l)) {
        const real *x = l.x.data;
        real *y = l.y.data;
        real norm = p == 1 ? l1_norm(x, l.length) : l2_norm(x, l.length);
        for (int64_t i = 0; i < l.length; i++)
            y[i] = norm == 0 ? 0 : x[i] / norm;
    }
    return LKS_OK;
}

static lks_status local_response_shape(struct call *c)
{
    int64_t size = attr_of(c, "size")->i;
    REQUIRE(c, size > 0, "size must be positive, not %" PRId64, size);
    TRY(check_has_channels(c));
    return same_as_input(c);
}

/* y = x / (bias + alpha / size * sum of x^2 over `size` neighbouring channels)^beta */
static lks_status local_response_norm(struct call *c)
{
    int64_t size = attr_of(c, "size")->i;
    real weight = attr_of(c, "alpha")->f / (real)size;
    real bias = attr_of(c, "bias")->f, beta = attr_of(c, "beta")->f;
    struct lines l;
    TRY(lines_open(c, &l, c->in[0], c->out, one_axis(1)));
    while (lines_next(&l)) {
        const real *x = l.x.data;
        real *y = l.y.data;
        for (int64_t k = 0; k < l.length; k++) {
            if (k % 1024 == 0)
                TRY(call_poll(c));
            int64_t first = max64(0, k - (size - 1) / 2), end = min64(l.length, k + size / 2 + 1);
            real squares = (real)sum_of_squares(x + first, end - first, 0);
            y[k] = x[k] / real_pow(real_fma(weight, squares, bias), beta);
        }
    }
    return LKS_OK;
}

#define EPSILON FLOAT_ATTR("epsilon", 1e-5f)
#define MOMENTUM FLOAT_ATTR("momentum", 0.9f)
#define STASH_TYPE INT_ATTR("stash_type", LKS_FLOAT32)
#define NUM_GROUPS ATTR("num_groups", ATTR_INT), .required = true
#define BATCH_NORM                                                                                 \
    .inputs = {{"X", FLOATS},                                                                      \
               {"scale", FLOATS},                                                                  \
               {"B", FLOATS},                                                                      \
               {"mean", FLOATS},                                                                   \
               {"var", FLOATS}},                                                                   \
    .shape = batch_shape, .run = batch_norm
#define GROUP_NORM                                                                                 \
    .inputs = {{"X", FLOATS}, {"scale", FLOATS, SAME_TYPE}, {"bias", FLOATS, SAME_TYPE}},          \
    .shape = group_shape, .run = group_norm
#define LAYER_NORM .attrs = {{INT_ATTR("axis", -1)}, {EPSILON}, {STASH_TYPE}}, .shape = layer_shape
#define SKIP_NORM(...)                                                                             \
    "com.microsoft", .since = 1,                                                                   \
        .inputs = {{"input", FLOATS},                                                              \
                   {"skip", FLOATS, SAME_TYPE},                                                    \
                   {"gamma", FLOATS, SAME_TYPE},                                                   \
                   __VA_ARGS__},                                                                   \
        .outputs = 4, .attrs = {{FLOAT_ATTR("epsilon", 1e-12f)}}, .shape = skip_shape,             \
        .run = skip_norm

OP_TABLE(norm) = {
    {"BatchNormalization", .since = 6, BATCH_NORM, .outputs = 5,
     .attrs = {{EPSILON}, {MOMENTUM}, {INT_ATTR("spatial", 1)}, {INT_ATTR("is_test", 0)}}},
    {"BatchNormalization", .since = 14, BATCH_NORM, .outputs = 3,
     .attrs = {{EPSILON}, {MOMENTUM}, {INT_ATTR("training_mode", 0)}}},
    {"InstanceNormalization", .since = 6, GROUP_NORM, .attrs = {{EPSILON}}},
    {"GroupNormalization", .since = 18, GROUP_NORM, .attrs = {{EPSILON}, {NUM_GROUPS}}},
    {"GroupNormalization", .since = 21, GROUP_NORM,
     .attrs = {{EPSILON}, {NUM_GROUPS}, {STASH_TYPE}}},
    {"LayerNormalization", .since = 17,
     .inputs = {{"X", FLOATS}, {"Scale", FLOATS, SAME_TYPE}, {"B", FLOATS, OPTIONAL | SAME_TYPE}},
     .outputs = 3, LAYER_NORM, .run = layer_norm},
    {"RMSNormalization", .since = 23, .inputs = {{"X", FLOATS}, {"scale", FLOATS}}, LAYER_NORM,
     .run = rms_norm},
    {"SimplifiedLayerNormalization", .since = 1, .inputs = {{"X", FLOATS}, {"scale", FLOATS}},
     .outputs = 2, LAYER_NORM, .run = rms_norm},
    {"SkipLayerNormalization",
     SKIP_NORM({"beta", FLOATS, OPTIONAL | SAME_TYPE}, {"bias", FLOATS, OPTIONAL | SAME_TYPE})},
    {"SkipSimplifiedLayerNormalization", SKIP_NORM({"bias", FLOATS, OPTIONAL | SAME_TYPE})},
    {"MeanVarianceNormalization", .since = 9, .inputs = {{"X", FLOATS}},
     .attrs = {{ATTR("axes", ATTR_INTS)}, {FLOAT_ATTR("epsilon", 1e-9f)}},
     .shape = mean_variance_shape, .run = mean_variance_norm},
    {"LpNormalization", .since = 1, .inputs = {{"input", FLOATS}},
     .attrs = {{INT_ATTR("axis", -1)}, {INT_ATTR("p", 2)}}, .shape = lp_shape, .run = lp_norm},
    {"LRN", .since = 1, .inputs = {{"X", FLOATS}},
     .attrs = {{FLOAT_ATTR("alpha", 1e-4f)},
               {FLOAT_ATTR("beta", 0.75f)},
               {FLOAT_ATTR("bias", 1)},
               {ATTR("size", ATTR_INT), .required = true}},
     .shape = local_response_shape, .run = local_response_norm},
    {0},
};
