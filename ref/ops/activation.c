/* Activation functions, with Clip and Dropout. */
#include "ref/ops/map.h"
#include "ref/rules/activations.h"
#include "ref/rules/elementwise.h"

#include <float.h>
#include <string.h>

static integer integer_relu(integer x)
{
    return integer_max(x, 0);
}

static real leaky_relu_of(real x, const struct attr *attrs)
{
    return leaky_relu(x, attrs[0].f);
}

static real thresholded_relu_of(real x, const struct attr *attrs)
{
    return thresholded_relu(x, attrs[0].f);
}

static real elu_of(real x, const struct attr *attrs)
{
    return elu(x, attrs[0].f);
}

static real hard_sigmoid_of(real x, const struct attr *attrs)
{
    return hard_sigmoid(x, attrs[0].f, attrs[1].f);
}

/* gamma elu(x, alpha) */
static real selu(real x, const struct attr *attrs)
{
    return attrs[1].f * elu(x, attrs[0].f);
}

/* alpha (exp(x / alpha) - 1) below zero. */
static real celu(real x, const struct attr *attrs)
{
    return x < 0 ? attrs[0].f * real_expm1(x / attrs[0].f) : x;
}

static real hard_swish(real x)
{
    return x * hard_sigmoid(x, (real)1 / 6, (real)0.5);
}

/* x sigmoid(alpha x) */
static real swish(real x, const struct attr *attrs)
{
    return x * real_sigmoid(attrs[0].f * x);
}

/* x tanh(log(1 + e)) = x n / (n + 2), where e = exp(x) and n = e (e + 2). Past 20 it is x. */
static real mish(real x)
{
    real e = real_exp(x > 20 ? 20 : x);
    real n = e * (e + 2);
    return x * (n / (n + 2));
}

/* x/2 (1 + erf(x / sqrt 2)) */
static real gelu_by_erf(real x)
{
    real half = x * (real)0.5;
    return real_fma(half, real_erf(x * (real)M_SQRT1_2), half);
}

/* x/2 (1 + tanh u) = x sigmoid(2u), where u = sqrt(2 / pi) (x + 0.044715 x^3). */
static real gelu_by_tanh(real x)
{
    const double linear = M_2_SQRTPI * M_SQRT2;
    return x * real_sigmoid(x * real_fma(x * x, (real)(linear * 0.044715), (real)linear));
}

static const char *const gelu_forms[] = {"none", "tanh", nullptr};

static lks_status gelu_shape(struct call *c)
{
    int form;
    TRY(attr_choice(c, "approximate", gelu_forms, &form));
    return same_as_input(c);
}

static lks_status gelu(struct call *c)
{
    int form;
    TRY(attr_choice(c, "approximate", gelu_forms, &form));
    return map_with(c, (struct map){form == 0 ? gelu_by_erf : gelu_by_tanh});
}

static lks_status unit_shape(struct call *c)
{
    REQUIRE(c, tensor_same_shape(c->in[0], c->in[1]),
            "the gate, %s, and the value, %s, differ in shape", tensor_text(c->in[0]).text,
            tensor_text(c->in[1]).text);
    return attr_find(c, "approximate") ? gelu_shape(c) : same_as_input(c);
}

/* A gated linear unit: y = Gelu(A) * B, or Swish(A) * B. */
static lks_status gated_unit(struct call *c)
{
    const real *values = c->in[1]->data;
    real *y = c->out[0].data;
    TRY(attr_find(c, "approximate") ? gelu(c) : map_with(c, (struct map){.with_attrs = swish}));
    for (int64_t i = 0, count = tensor_count(c->out); i < count; i++)
        y[i] *= values[i];
    return LKS_OK;
}

static lks_status biased_shape(struct call *c)
{
    const lks_tensor *x = c->in[0];
    REQUIRE(c,
            !c->in[1] ||
                (x->rank > 0 && c->in[1]->rank == 1 && c->in[1]->dims[0] == x->dims[x->rank - 1]),
            "the bias, %s, does not fit the last axis of %s", tensor_text(c->in[1]).text,
            tensor_text(x).text);
    return same_as_input(c);
}

/* y = f(x + bias), where the row's `detail` is the map. */
static lks_status biased(struct call *c)
{
    const struct map *f = c->op->detail;
    const real *x = c->in[0]->data, *bias = c->in[1] ? c->in[1]->data : nullptr;
    real *y = c->out[0].data;
    for (int64_t i = 0, count = tensor_count(c->out); i < count; i++)
        y[i] = f->plain(bias ? x[i] + bias[i % c->in[1]->dims[0]] : x[i]);
    return LKS_OK;
}

/* x + bias below -lambd, x - bias above lambd, and 0 between. Integers go by way of double. */
static lks_status shrink(struct call *c)
{
    double bias = attr_of(c, "bias")->f;
    double lambd = attr_of(c, "lambd")->f;
    for (int64_t i = 0, count = tensor_count(c->out); i < count; i++) {
        double x = tensor_double(c->in[0], i);
        tensor_set_double(c->out, i, x < -lambd ? x + bias : x > lambd ? x - bias : 0);
    }
    return LKS_OK;
}

/* Before opset 7, a list of slopes goes by channel. */
static lks_tensor prelu_slope(const struct call *c)
{
    bool by_channel = c->op->since < 7 && c->in[1]->rank == 1;
    return by_channel ? aligned_at(c->in[1], 1, c->in[0]->rank) : *c->in[1];
}

static lks_status prelu_shape(struct call *c)
{
    lks_tensor slope = prelu_slope(c);
    REQUIRE(c, broadcasts_to(&slope, c->in[0]), "the slope, %s, does not broadcast to %s",
            tensor_text(c->in[1]).text, tensor_text(c->in[0]).text);
    return same_as_input(c);
}

static integer integer_leaky_relu(integer x, integer slope)
{
    return x < 0 ? integer_mul(slope, x) : x;
}

/* slope x below zero. */
static lks_status prelu(struct call *c)
{
    lks_tensor slope = prelu_slope(c);
    if (slope.dtype != REAL_DTYPE) {
        combine_integers(c->out, c->in[0], &slope, integer_leaky_relu);
        return LKS_OK;
    }
    const real *x = c->in[0]->data, *slopes = slope.data;
    real *y = c->out[0].data;
    for (struct rows r = rows_of(c->out, &slope, nullptr, nullptr); rows_next(&r);)
        for (int64_t i = 0; i < r.length; i++)
            y[r.start + i] = leaky_relu(x[r.start + i], slopes[row_at(&r, 0, i)]);
    return LKS_OK;
}

/* min(max(x, low), high), so `high` wins if the bounds cross. */
static real clip(real x, real low, real high)
{
    return real_min(real_max(x, low), high);
}

static real clip_to_attrs(real x, const struct attr *attrs)
{
    return clip(x, attrs[0].f, attrs[1].f);
}

/* The shape rule of an operator whose other inputs are each one value, or empty and so absent. */
static lks_status with_scalar_inputs(struct call *c)
{
    for (int i = 1; i < c->in_count; i++)
        REQUIRE(c, !c->in[i] || tensor_count(c->in[i]) <= 1, "%s must be one value, not %s",
                c->op->inputs[i].name, tensor_text(c->in[i]).text);
    return same_as_input(c);
}

static bool has_value(const lks_tensor *t)
{
    return t && tensor_count(t) > 0;
}

static lks_status clip_to_inputs(struct call *c)
{
    const lks_tensor *low = c->in[1], *high = c->in[2];
    int64_t count = tensor_count(c->out);
    if (c->in[0]->dtype != REAL_DTYPE) {
        integer least = has_value(low) ? tensor_integer(low, 0) : INT64_MIN;
        integer most = has_value(high) ? tensor_integer(high, 0) : UINT64_MAX;
        for (int64_t i = 0; i < count; i++)
            tensor_set_integer(c->out, i,
                               integer_min(integer_max(tensor_integer(c->in[0], i), least), most));
        return LKS_OK;
    }
    const real *x = c->in[0]->data;
    real *y = c->out[0].data;
    real least = has_value(low) ? *(const real *)low->data : -INFINITY;
    real most = has_value(high) ? *(const real *)high->data : INFINITY;
    for (int64_t i = 0; i < count; i++)
        y[i] = clip(x[i], least, most);
    return LKS_OK;
}

static lks_status dropout_shape(struct call *c)
{
    if (c->out_count > 1)
        c->out[1] = tensor_like(c->in[0], c->op->since < 10 ? c->in[0]->dtype : LKS_BOOL);
    return with_scalar_inputs(c);
}

/* In inference, or with a ratio of 0, nothing is dropped: y = x, and the mask is all ones. */
static lks_status dropout(struct call *c)
{
    const struct attr *is_test = attr_find(c, "is_test");
    bool training = is_test ? !is_test->i : has_value(c->in[2]) && tensor_int(c->in[2], 0);
    double ratio = has_value(c->in[1]) ? tensor_double(c->in[1], 0) : attr_of(c, "ratio")->f;
    if (training && ratio != 0)
        return FAIL(c->err, LKS_UNSUPPORTED,
                    "Dropout in training mode is random; export the model in evaluation mode");
    memcpy(c->out[0].data, c->in[0]->data, lks_tensor_bytes(c->out));
    if (c->out_count > 1)
        for (int64_t i = 0, count = tensor_count(c->out); i < count; i++)
            tensor_set_double(&c->out[1], i, 1);
    return LKS_OK;
}

#define PRELU                                                                                      \
    .inputs = {{"X", NUMBERS}, {"slope", NUMBERS, SAME_TYPE}}, .shape = prelu_shape, .run = prelu
#define GATED_UNIT                                                                                 \
    .inputs = {{"A", FLOATS}, {"B", FLOATS, SAME_TYPE}}, .shape = unit_shape, .run = gated_unit
#define DROPOUT .outputs = 2, .shape = dropout_shape, .run = dropout, .opaque = true

OP_TABLE(activation) = {
    {"Relu", .since = 6, MAP(FLOATS | SIGNED, relu, .on_integers = integer_relu)},
    {"Sigmoid", .since = 6, MAP(FLOATS, real_sigmoid)},
    {"Softplus", .since = 1, MAP(FLOATS, softplus)},
    {"Softsign", .since = 1, MAP(FLOATS, softsign)},
    {"HardSwish", .since = 14, MAP(FLOATS, hard_swish)},
    {"Mish", .since = 18, MAP(FLOATS, mish)},
    {"LeakyRelu", .since = 6, .attrs = {{FLOAT_ATTR("alpha", 0.01f)}},
     MAP(FLOATS, .with_attrs = leaky_relu_of)},
    {"ThresholdedRelu", .since = 10, .attrs = {{FLOAT_ATTR("alpha", 1)}},
     MAP(FLOATS, .with_attrs = thresholded_relu_of)},
    {"Elu", .since = 6, .attrs = {{FLOAT_ATTR("alpha", 1)}}, MAP(FLOATS, .with_attrs = elu_of)},
    {"Celu", .since = 12, .attrs = {{FLOAT_ATTR("alpha", 1)}}, MAP(FLOATS, .with_attrs = celu)},
    {"Selu", .since = 6,
     .attrs = {{FLOAT_ATTR("alpha", 1.67326319f)}, {FLOAT_ATTR("gamma", 1.05070102f)}},
     MAP(FLOATS, .with_attrs = selu)},
    {"HardSigmoid", .since = 6, .attrs = {{FLOAT_ATTR("alpha", 0.2f)}, {FLOAT_ATTR("beta", 0.5f)}},
     MAP(FLOATS, .with_attrs = hard_sigmoid_of)},
    {"Swish", .since = 24, .attrs = {{FLOAT_ATTR("alpha", 1)}}, MAP(FLOATS, .with_attrs = swish)},
    {"Gelu", .since = 20, .inputs = {{"X", FLOATS}},
     .attrs = {{STRING_ATTR("approximate", "none")}}, .shape = gelu_shape, .run = gelu},
    {"SwiGLU", .since = 28, .attrs = {{FLOAT_ATTR("alpha", 1)}}, GATED_UNIT},
    {"GeGLU", .since = 29, .attrs = {{STRING_ATTR("approximate", "none")}}, GATED_UNIT},
    {"Gelu", "com.microsoft", .since = 1, MAP(FLOATS, gelu_by_erf)},
    {"QuickGelu", "com.microsoft", .since = 1, .attrs = {{FLOAT_ATTR("alpha", 1.702f)}},
     MAP(FLOATS, .with_attrs = swish)},
    {"BiasGelu", "com.microsoft", .since = 1, .inputs = {{"A", FLOATS}, {"B", FLOATS, SAME_TYPE}},
     .shape = biased_shape, .run = biased, .detail = &(const struct map){gelu_by_erf}},
    {"FastGelu", "com.microsoft", .since = 1,
     .inputs = {{"X", FLOATS}, {"bias", FLOATS, SAME_TYPE | OPTIONAL}}, .shape = biased_shape,
     .run = biased, .detail = &(const struct map){gelu_by_tanh}},
    {"Shrink", .since = 9, .inputs = {{"input", NUMBERS}},
     .attrs = {{FLOAT_ATTR("bias", 0)}, {FLOAT_ATTR("lambd", 0.5f)}}, .shape = same_as_input,
     .run = shrink},
    {"PRelu", .since = 6, PRELU},
    {"PRelu", .since = 7, PRELU},
    {"Clip", .since = 6, .attrs = {{FLOAT_ATTR("min", -FLT_MAX)}, {FLOAT_ATTR("max", FLT_MAX)}},
     MAP(FLOATS, .with_attrs = clip_to_attrs)},
    {"Clip", .since = 11,
     .inputs = {{"input", NUMBERS},
                {"min", NUMBERS, OPTIONAL | SAME_TYPE},
                {"max", NUMBERS, OPTIONAL | SAME_TYPE}},
     .shape = with_scalar_inputs, .run = clip_to_inputs},
    {"Dropout", .since = 6, .inputs = {{"data", FLOATS}},
     .attrs = {{FLOAT_ATTR("ratio", 0.5f)}, {INT_ATTR("is_test", 0)}}, DROPOUT},
    {"Dropout", .since = 7, .inputs = {{"data", FLOATS}}, .attrs = {{FLOAT_ATTR("ratio", 0.5f)}},
     DROPOUT},
    {"Dropout", .since = 10,
     .inputs = {{"data", FLOATS | FLOAT8S},
                {"ratio", FLOATS | FLOAT8S, OPTIONAL},
                {"training_mode", BOOLS, OPTIONAL}},
     .attrs = {{FLOAT_ATTR("ratio", 0.5f)}, {INT_ATTR("seed", 0)}}, DROPOUT},
    {0},
};
