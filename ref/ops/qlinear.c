/*
 * The quantized operators that ONNX Runtime's quantizer writes beside ONNX's own.
 *
 * Each is a float32 operator between (x - zero point) * scale on its operands and
 * saturate(round to even(y / scale) + zero point) on its result.
 */
#include "ref/real.h"

#include "ref/rules/convert.h"
#include "ref/rules/operands.h"
#include "ref/rules/qlinear.h"
#include "ref/rules/window.h"

static float value_of(const struct call *c, int i)
{
    return c->in[i] ? (float)tensor_double(c->in[i], 0) : 0;
}

static lks_status qlinear_shape(struct call *c)
{
    struct call inner;
    lks_tensor *operands;
    TRY(qlinear_inner(c, &inner, &operands));
    c->out[0] = tensor_like(inner.out, c->in[qlinear_layout_of(c).first]->dtype);
    return LKS_OK;
}

static lks_status qlinear(struct call *c)
{
    struct qlinear_layout at = qlinear_layout_of(c);
    struct call inner;
    lks_tensor *operands;
    float *y;
    TRY(qlinear_inner(c, &inner, &operands));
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
