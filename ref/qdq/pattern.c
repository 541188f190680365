#include "ref/qdq/pattern.h"

#include "model/attrs.h"
#include "model/integers.h"

#include <math.h>
#include <string.h>

/* Clip and MaxPool take 8-bit integers from here on. */
#define BYTE_OPSET 12
/* How far rounding the bias may move a result, in steps of the output. */
#define BIAS_SLACK (1.0 / 16)
#define MICROSOFT "com.microsoft"

static const struct rule {
    const char *op, *integer_op, *domain;
    enum form form;
    int operands; /* 0 for all inputs */
} rules[] = {
    {"Conv", "QLinearConv", "", FORM_CONV, 2},
    {"MatMul", "QLinearMatMul", "", FORM_CONV, 2},
    {"Gemm", "QGemm", MICROSOFT, FORM_GEMM, 2},
    {"Add", "QLinearAdd", MICROSOFT, FORM_WRAPPED, 2},
    {"Mul", "QLinearMul", MICROSOFT, FORM_WRAPPED, 2},
    {"Sigmoid", "QLinearSigmoid", MICROSOFT, FORM_WRAPPED, 1},
    {"LeakyRelu", "QLinearLeakyRelu", MICROSOFT, FORM_WRAPPED, 1},
    {"AveragePool", "QLinearAveragePool", MICROSOFT, FORM_WRAPPED, 1},
    {"GlobalAveragePool", "QLinearGlobalAveragePool", MICROSOFT, FORM_WRAPPED, 1},
    {"Concat", "QLinearConcat", MICROSOFT, FORM_JOINED, 0},
    {"MaxPool", "MaxPool", "", FORM_MOVED, 1},
    {"Reshape", "Reshape", "", FORM_MOVED, 1},
    {"Flatten", "Flatten", "", FORM_MOVED, 1},
    {"Squeeze", "Squeeze", "", FORM_MOVED, 1},
    {"Unsqueeze", "Unsqueeze", "", FORM_MOVED, 1},
    {"Transpose", "Transpose", "", FORM_MOVED, 1},
    {"Slice", "Slice", "", FORM_MOVED, 1},
    {"Gather", "Gather", "", FORM_MOVED, 1},
    {"DepthToSpace", "DepthToSpace", "", FORM_MOVED, 1},
    {"SpaceToDepth", "SpaceToDepth", "", FORM_MOVED, 1},
};

static bool is_op(const struct node *node, const char *op)
{
    return strcmp(node->op, op) == 0;
}

static const struct node *dequantizer(const struct reader *r, int value)
{
    return made_by(r->model, value, "DequantizeLinear");
}

static bool same_encoding(const struct encoding *a, const struct encoding *b)
{
    return a->dtype == b->dtype && a->scales[0] == b->scales[0] && a->zeros[0] == b->zeros[0];
}

static bool read_bound(struct reader *r, const struct node *clip, int i, float *bound)
{
    const struct weight *given = constant_of(r->model, input_value(clip, i));
    if (input_value(clip, i) == NO_VALUE)
        return true;
    if (!given || given->shape.dtype != LKS_FLOAT32 || given->shape.rank != 0)
        return false;
    const double *value = constant_values(r, given);
    *bound = value ? (float)*value : NAN;
    return !isnan(*bound);
}

/* Quantizing keeps order, so a clamp before it equals a clamp to the quantized bounds after it. */
static bool read_clamp(struct reader *r, struct pattern *p)
{
    const struct node *node = p->clamp;
    float low = is_op(node, "Relu") ? 0 : -INFINITY, high = INFINITY;
    if (node->attr_count || node->output_count != 1 ||
        node->input_count > (is_op(node, "Relu") ? 1 : 3) || !read_bound(r, node, 1, &low) ||
        !read_bound(r, node, 2, &high))
        return false;
    p->low = encode(&p->y, low);
    p->high = encode(&p->y, high);
    p->clamps = p->low > encode(&p->y, -INFINITY) || p->high < encode(&p->y, INFINITY);
    return !p->clamps || p->y.node->opset >= BYTE_OPSET;
}

/* The bias as real numbers: a float constant, or one of int32 that is dequantized. */
static double *real_bias(struct reader *r, int value, int64_t count, int greatest_rank)
{
    struct encoding e;
    bool encoded = encoding_of(r, dequantizer(r, value), &e);
    const struct weight *stored = constant_of(r->model, encoded ? input_value(e.node, 0) : value);
    const lks_tensor *shape = stored ? &stored->shape : nullptr;
    if (!shape || shape->dtype != (encoded ? e.dtype : LKS_FLOAT32) || shape->rank < 1 ||
        shape->rank > greatest_rank || shape->dims[shape->rank - 1] != count ||
        tensor_count(shape) != count || (encoded && !encoding_fits(&e, shape, shape->rank - 1)))
        return nullptr;
    double *bias = constant_values(r, stored);
    for (int64_t i = 0; bias && encoded && i < count; i++)
        bias[i] = (bias[i] - e.zeros[i % e.count]) * e.scales[i % e.count];
    return bias;
}

/* The farthest that an integer of the encoding can lie from a zero point. */
static double swing(const struct encoding *e, int64_t i)
{
    double zero = e->zeros[i % e->count];
    return fmax(zero - dtype_min(e->dtype), (double)dtype_max(e->dtype) - zero);
}

/* Takes the bias into the sum's units. */
static bool round_bias(struct pattern *p)
{
    const struct encoding *x = &p->operands[0], *w = &p->operands[1];
    for (int64_t i = 0; p->bias && i < p->channels; i++) {
        double unit = x->scales[0] * w->scales[i % w->count], real = p->bias[i];
        p->bias[i] = nearbyint(real / unit);
        if (!(fabs(p->bias[i] * unit - real) <= BIAS_SLACK * p->y.scales[0]))
            return false;
    }
    return true;
}

/* `totals` has each channel's sum of absolute weights. Without it, all count as the largest. */
static bool cannot_wrap(const struct pattern *p, int64_t terms, const double *totals)
{
    for (int64_t i = 0; i < p->channels; i++) {
        double total = totals ? totals[i] : (double)terms * swing(&p->operands[1], i);
        if ((p->bias ? fabs(p->bias[i]) : 0) + total * swing(&p->operands[0], 0) > INT32_MAX)
            return false;
    }
    return true;
}

/* Quantizers give a dead channel zero weights and a bias that nearly fills the 32 bits. */
static bool fits_accumulator(struct reader *r, const struct pattern *p, const struct weight *stored,
                             int axis)
{
    int64_t terms = tensor_count(&stored->shape) / p->channels;
    if (cannot_wrap(p, terms, nullptr))
        return true;
    const double *totals = absolute_totals(r, stored, &p->operands[1], axis);
    return totals && cannot_wrap(p, terms, totals);
}

static bool is_unscaled(const struct node *gemm, const char *name)
{
    const struct attr *factor = node_attr(gemm, name);
    return !factor || (factor->kind == ATTR_FLOAT && factor->f == 1);
}

/* The weights are integer constants, or float ones that the graph quantizes. */
static bool read_product(struct reader *r, struct pattern *p)
{
    const struct node *core = p->core;
    struct encoding *w = &p->operands[1];
    if (!encoding_of(r, dequantizer(r, input_value(core, 1)), w) || w->dtype == LKS_INT32)
        return false;
    const struct node *quantizer = made_by(r->model, input_value(w->node, 0), "QuantizeLinear");
    const struct weight *stored =
        constant_of(r->model, input_value(quantizer ? quantizer : w->node, 0));
    const struct attr *transposed = node_attr(core, "transB");
    bool conv = is_op(core, "Conv");
    int axis = conv || (transposed && transposed->i) ? 0 : 1;
    if (!stored || (conv ? stored->shape.rank < 3 : stored->shape.rank != 2) ||
        !tensor_count(&stored->shape) || !encoding_fits(w, &stored->shape, axis) ||
        !is_unscaled(core, "alpha") || !is_unscaled(core, "beta") ||
        core->input_count > (is_op(core, "MatMul") ? 2 : 3))
        return false;
    p->channels = stored->shape.dims[axis];
    if (p->channels > MOST_CHANNELS)
        return false;
    if (core->input_count == 3 &&
        !(p->bias = real_bias(r, input_value(core, 2), p->channels, conv ? 1 : 2)))
        return false;
    return round_bias(p) && fits_accumulator(r, p, stored, axis);
}

static bool read_operands(struct reader *r, struct pattern *p)
{
    const struct node *core = p->core;
    bool product = p->form == FORM_CONV || p->form == FORM_GEMM;
    for (int i = 0; i < (product ? 1 : p->operand_count); i++)
        if (!activation_encoding(r, dequantizer(r, input_value(core, i)), &p->operands[i]) ||
            (!product && p->operands[i].dtype != p->y.dtype))
            return false;
    if (product)
        return read_product(r, p);
    if (p->form == FORM_MOVED)
        return same_encoding(&p->operands[0], &p->y) &&
               (!is_op(core, "MaxPool") || core->opset >= BYTE_OPSET);
    return core->input_count == p->operand_count && !node_attr(core, "dilations");
}

static bool read_core(struct reader *r, int value, struct pattern *p)
{
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (!(p->core = made_by(r->model, value, rule->op)))
            continue;
        p->op = rule->integer_op;
        p->domain = rule->domain;
        p->form = rule->form;
        p->operand_count = rule->operands ? rule->operands : p->core->input_count;
        return p->core->output_count == 1 && p->operand_count >= 1 &&
               p->operand_count <= MOST_OPERANDS && read_operands(r, p);
    }
    return false;
}

bool pattern_at(struct reader *r, const int *readers, const struct node *quantizer,
                struct pattern *p)
{
    *p = (struct pattern){0};
    if (!activation_encoding(r, quantizer, &p->y))
        return false;
    int value = input_value(quantizer, 0);
    p->clamp = made_by(r->model, value, "Relu");
    if (p->clamp || (p->clamp = made_by(r->model, value, "Clip"))) {
        if (readers[value] > 1 || !read_clamp(r, p))
            return false;
        value = input_value(p->clamp, 0);
    }
    if (dequantizer(r, value))
        return activation_encoding(r, dequantizer(r, value), &p->operands[0]) &&
               same_encoding(&p->operands[0], &p->y);
    return value != NO_VALUE && readers[value] == 1 && read_core(r, value, p);
}
