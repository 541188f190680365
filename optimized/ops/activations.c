/* Activation functions, each with the roundings of its formula in the reference. */
#include "optimized/ops/table.h"

#include "ref/rules/elementwise.h"

#include <math.h>
#include <string.h>

static struct slot attribute(struct builder *b, const char *name)
{
    return scalar(b, attr_of(b->call, name)->f);
}

static struct slot times(struct builder *b, struct slot x, float factor)
{
    return map2(b, MAP_mul, x, scalar(b, factor));
}

static bool leaky(struct builder *b)
{
    struct slot x = *b->in[0], slope = b->in[1] ? *b->in[1] : attribute(b, "alpha");
    if (b->call->op->since < 7 && slope.rank == 1) {
        lks_tensor by_channel = aligned_at(b->call->in[1], 1, x.rank);
        slope = reshaped(b, slope, by_channel.rank, by_channel.dims);
    }
    b->out[0] = map3(b, MAP_if_negative, x, map2(b, MAP_mul, slope, x), x);
    return true;
}

static bool thresholded_relu(struct builder *b)
{
    struct slot x = *b->in[0], above = map2(b, MAP_less, attribute(b, "alpha"), x);
    b->out[0] = map3(b, MAP_if_zero, above, scalar(b, 0), x);
    return true;
}

/* alpha (exp(power) - 1) below zero. */
static struct slot exponential(struct builder *b, struct slot x, struct slot power)
{
    struct slot below = map2(b, MAP_mul, attribute(b, "alpha"), map1(b, MAP_expm1, power));
    return map3(b, MAP_if_negative, x, below, x);
}

static bool elu(struct builder *b)
{
    b->out[0] = exponential(b, *b->in[0], *b->in[0]);
    if (attr_find(b->call, "gamma"))
        b->out[0] = map2(b, MAP_mul, attribute(b, "gamma"), b->out[0]);
    return true;
}

static bool celu(struct builder *b)
{
    b->out[0] = exponential(b, *b->in[0], map2(b, MAP_div, *b->in[0], attribute(b, "alpha")));
    return true;
}

static bool softplus(struct builder *b)
{
    struct slot x = *b->in[0], e = map1(b, MAP_exp, map1(b, MAP_neg, map1(b, MAP_abs, x)));
    b->out[0] = map2(b, MAP_add, map1(b, MAP_relu, x), map1(b, MAP_log1p, e));
    return true;
}

static struct slot ramp(struct builder *b, struct slot x, struct slot alpha, struct slot beta)
{
    struct slot y = map2(b, MAP_at_least, map3(b, MAP_fma, alpha, x, beta), scalar(b, 0));
    return map2(b, MAP_at_most, y, scalar(b, 1));
}

static bool hard_sigmoid(struct builder *b)
{
    b->out[0] = ramp(b, *b->in[0], attribute(b, "alpha"), attribute(b, "beta"));
    return true;
}

static bool hard_swish(struct builder *b)
{
    struct slot x = *b->in[0];
    b->out[0] = map2(b, MAP_mul, x, ramp(b, x, scalar(b, 1.0f / 6), scalar(b, 0.5f)));
    return true;
}

static struct slot gated(struct builder *b, struct slot x, struct slot factor)
{
    return map2(b, MAP_mul, x, map1(b, MAP_sigmoid, map2(b, MAP_mul, x, factor)));
}

static bool swish(struct builder *b)
{
    b->out[0] = gated(b, *b->in[0], attribute(b, "alpha"));
    return true;
}

static bool softsign(struct builder *b)
{
    struct slot x = *b->in[0];
    b->out[0] = map2(b, MAP_div, x, map2(b, MAP_add, scalar(b, 1), map1(b, MAP_abs, x)));
    return true;
}

static bool mish(struct builder *b)
{
    struct slot x = *b->in[0], two = scalar(b, 2);
    struct slot e = map1(b, MAP_exp, map2(b, MAP_at_most, x, scalar(b, 20)));
    struct slot n = map2(b, MAP_mul, e, map2(b, MAP_add, e, two));
    b->out[0] = map2(b, MAP_mul, x, map2(b, MAP_div, n, map2(b, MAP_add, n, two)));
    return true;
}

/* With no attribute, the row's code says whether it is the form with tanh. */
static struct slot gelu_of(struct builder *b, struct slot x)
{
    const struct attr *form = attr_find(b->call, "approximate");
    if (form ? strcmp(form->s, "tanh") == 0 : b->code) {
        const double linear = M_2_SQRTPI * M_SQRT2;
        struct slot cubic = scalar(b, (float)(linear * 0.044715));
        return gated(b, x,
                     map3(b, MAP_fma, map2(b, MAP_mul, x, x), cubic, scalar(b, (float)linear)));
    }
    struct slot half = times(b, x, 0.5f);
    return map3(b, MAP_fma, half, map1(b, MAP_erf, times(b, x, (float)M_SQRT1_2)), half);
}

static bool gelu(struct builder *b)
{
    b->out[0] = gelu_of(b, b->in[1] ? map2(b, MAP_add, *b->in[0], *b->in[1]) : *b->in[0]);
    return true;
}

static bool gelu_unit(struct builder *b)
{
    b->out[0] = map2(b, MAP_mul, gelu_of(b, *b->in[0]), *b->in[1]);
    return true;
}

static bool swish_unit(struct builder *b)
{
    b->out[0] = map2(b, MAP_mul, gated(b, *b->in[0], attribute(b, "alpha")), *b->in[1]);
    return true;
}

static struct slot bound(struct builder *b, int input, const char *name, float absent)
{
    if (attr_find(b->call, name))
        return attribute(b, name);
    return b->in[input] ? reshaped(b, *b->in[input], 0, nullptr) : scalar(b, absent);
}

/* Against a number other than zero, NaN and the sign of zero need no care. */
static struct slot limited(struct builder *b, struct slot x, struct slot limit, bool from_below)
{
    double value;
    bool known = known_scalar(&limit, &value);
    if (known && value == (from_below ? -INFINITY : INFINITY))
        return x;
    if (known && value != 0 && !isnan(value))
        return map2(b, from_below ? MAP_at_least : MAP_at_most, x, limit);
    if (known && value == 0 && !signbit(value) && from_below)
        return map1(b, MAP_relu, x);
    return map2(b, from_below ? MAP_max : MAP_min, x, limit);
}

static bool clip(struct builder *b)
{
    struct slot raised = limited(b, *b->in[0], bound(b, 1, "min", -INFINITY), true);
    b->out[0] = limited(b, raised, bound(b, 2, "max", INFINITY), false);
    return true;
}

LOWERINGS(activations) = {
    {"LeakyRelu", leaky},
    {"PRelu", leaky},
    {"ThresholdedRelu", thresholded_relu},
    {"Elu", elu},
    {"Selu", elu},
    {"Celu", celu},
    {"Softplus", softplus},
    {"HardSigmoid", hard_sigmoid},
    {"HardSwish", hard_swish},
    {"Swish", swish},
    {"Softsign", softsign},
    {"Mish", mish},
    {"Gelu", gelu},
    {"GeGLU", gelu_unit},
    {"SwiGLU", swish_unit},
    {"Gelu", gelu, .domain = "com.microsoft"},
    {"BiasGelu", gelu, .domain = "com.microsoft"},
    {"FastGelu", gelu, true, .domain = "com.microsoft"},
    {"QuickGelu", swish, .domain = "com.microsoft"},
    {"Clip", clip, .types = FLOAT32 | SHORT_INTEGERS},
    {0},
};
