/*
 * The quantized operators that ONNX Runtime's quantizer writes beside ONNX's own.
 *
 * Each is a float32 operator between (x - zero point) * scale on its operands and
 * saturate(round to even(y / scale) + zero point) on its result.
 */
#include "ref/real.h"

#include "model/limits.h"
#include "ref/rules/convert.h"
#include "ref/rules/operands.h"
#include "ref/rules/window.h"
#include "ref/table.h"

#include <string.h>

/* Operands are triples of values, scale and zero point. The result's pair comes before or after. */
struct layout {
    int first, operands, result;
};

static struct layout layout_of(const struct call *c)
{
    if (c->op->inputs[2].flags & VARIADIC)
        return (struct layout){2, (c->in_count - 2) / 3, 0};
    int operands = c->op->inputs[5].name ? 2 : 1;
    return (struct layout){0, operands, 3 * operands};
}

static lks_status check_pair(const struct call *c, int scale, lks_dtype dtype)
{
    const lks_tensor *zero = c->in[scale + 1];
    REQUIRE(
        c, c->in[scale] && dtype_in(c->in[scale]->dtype, FLOATS) && tensor_count(c->in[scale]) == 1,
        "input %d must be one floating-point scale", scale);
    REQUIRE(c, !zero || (zero->dtype == dtype && tensor_count(zero) == 1),
            "input %d must be one zero point of the type %s", scale + 1, lks_dtype_name(dtype));
    return LKS_OK;
}

static float value_of(const struct call *c, int i)
{
    return c->in[i] ? (float)tensor_double(c->in[i], 0) : 0;
}

/* The float operator's call, with the shapes of its operands and result but no data. */
static lks_status open_inner(const struct call *c, struct call *inner, lks_tensor **operands)
{
    struct layout at = layout_of(c);
    struct attr *attrs;
    REQUIRE(c, at.first == 0 || (at.operands > 0 && (c->in_count - at.first) % 3 == 0),
            "each operand needs a scale and a zero point");
    if (attr_find(c, "channels_last") && attr_of(c, "channels_last")->i)
        return FAIL(c->err, LKS_UNSUPPORTED, "channels_last is not supported");
    *inner = *c;
    inner->op = op_lookup("", c->op->name + strlen("QLinear"), MAX_OPSET).f32;
    inner->declared = inner;
    inner->in_count = at.operands;
    TRY(SCRATCH(c, inner->in, max64(at.operands, MAX_OP_INPUTS)));
    TRY(SCRATCH(c, inner->out, 1));
    TRY(SCRATCH(c, *operands, at.operands));
    TRY(SCRATCH(c, attrs, MAX_OP_ATTRS));
    for (int i = 0; i < MAX_OP_ATTRS && inner->op->attrs[i].name; i++) {
        const struct attr *outer = attr_find(c, inner->op->attrs[i].name);
        attrs[i] = outer ? *outer : inner->op->attrs[i];
    }
    inner->attrs = attrs;

    for (int i = 0, input = at.first; i < at.operands; i++, input += 3) {
        const lks_tensor *x = c->in[input];
        REQUIRE(c, x && dtype_in(x->dtype, BYTES) && x->dtype == c->in[at.first]->dtype,
                "input %d must be an 8-bit tensor, of one type with the other operands", input);
        TRY(check_pair(c, input + 1, x->dtype));
        (*operands)[i] = tensor_like(x, LKS_FLOAT32);
        inner->in[i] = &(*operands)[i];
    }
    TRY(check_pair(c, at.result, c->in[at.first]->dtype));
    return inner->op->shape(inner);
}

static lks_status qlinear_shape(struct call *c)
{
    struct call inner;
    lks_tensor *operands;
    TRY(open_inner(c, &inner, &operands));
    c->out[0] = tensor_like(inner.out, c->in[layout_of(c).first]->dtype);
    return LKS_OK;
}

static lks_status qlinear(struct call *c)
{
    struct layout at = layout_of(c);
    struct call inner;
    lks_tensor *operands;
    float *y;
    TRY(open_inner(c, &inner, &operands));
    for (int i = 0, input = at.first; i < at.operands; i++, input += 3) {
        float scale = value_of(c, input + 1), zero = value_of(c, input + 2);
        int64_t count = tensor_count(&operands[i]);
        TRY(as_dtype(c, c->in[input], LKS_FLOAT32, &operands[i]));
        float *x = operands[i].data;
        for (int64_t j = 0; j < count; j++)
            x[j] = (x[j] - zero) * scale;
    }

    float scale = value_of(c, at.result), zero = value_of(c, at.result + 1);
    int64_t count = tensor_count(&c->out[0]);
    TRY(SCRATCH(c, y, count));
    inner.out->data = y;
    TRY(inner.op->run(&inner));
    for (int64_t j = 0; j < count; j++)
        store_quantized(&c->out[0], j, y[j] / scale, zero);
    return LKS_OK;
}

/* clang-format off */
#define PAIR(name) {name "_scale", FLOATS}, {name "_zero_point", BYTES, OPTIONAL}
#define TRIPLE(name) {name, BYTES}, PAIR(name)
/* clang-format on */
#define QLINEAR "com.microsoft", .since = 1, .shape = qlinear_shape, .run = qlinear, .opaque = true

OP_TABLE(qlinear) = {
    {"QLinearAdd", QLINEAR, .inputs = {TRIPLE("A"), TRIPLE("B"), PAIR("C")}},
    {"QLinearMul", QLINEAR, .inputs = {TRIPLE("A"), TRIPLE("B"), PAIR("C")}},
    {"QLinearSigmoid", QLINEAR, .inputs = {TRIPLE("X"), PAIR("Y")}},
    {"QLinearLeakyRelu", QLINEAR, .inputs = {TRIPLE("X"), PAIR("Y")},
     .attrs = {{FLOAT_ATTR("alpha", 0.01f)}}},
    {"QLinearGlobalAveragePool", QLINEAR, .inputs = {TRIPLE("X"), PAIR("Y")},
     .attrs = {{INT_ATTR("channels_last", 0)}}},
    {"QLinearAveragePool", QLINEAR, .inputs = {TRIPLE("X"), PAIR("Y")},
     .attrs = {WINDOW_ATTRS,
               {INT_ATTR("ceil_mode", 0)},
               {INT_ATTR("count_include_pad", 0)},
               {INT_ATTR("channels_last", 0)}}},
    {"QLinearConcat", QLINEAR, .inputs = {PAIR("Y"), {"inputs", BYTES | FLOATS, VARIADIC}},
     .attrs = {{INT_ATTR("axis", 0), .required = true}}},
    {0},
};
