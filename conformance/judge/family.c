#include "conformance/judge/family.h"

#include "conformance/arithmetic.h"

#include <math.h>

static const char *const members[] = {
    [FAMILY_SELECTS] =
        " Abs Neg Sign Floor Ceil Round Relu ThresholdedRelu Clip Max Min MaxPool "
        "GlobalMaxPool ReduceMax ReduceMin MaxRoiPool MaxUnpool ArgMax ArgMin "
        "Hardmax Dropout Equal Less Greater LessOrEqual GreaterOrEqual "
        "IsInf IsNaN And Or Xor Not BitShift BitwiseAnd BitwiseOr BitwiseXor BitwiseNot "
        "NonMaxSuppression ",
    [FAMILY_CASTS] = " Cast CastLike ",
    [FAMILY_QUANTIZES] = " QuantizeLinear DynamicQuantizeLinear QGemm ",
    [FAMILY_ROUNDS] = " Div Reciprocal Sqrt Mod LeakyRelu PRelu Shrink Softsign DequantizeLinear ",
    [FAMILY_FUNCTION] = " Exp Expm1 Log Log1p Pow Tan Cosh Asin Acos Atan ",
    [FAMILY_SATURATES] = " Sigmoid HardSigmoid Tanh Erf Softplus Elu Celu Selu Sin Cos Sinh Asinh "
                         "Acosh Atanh ",
    [FAMILY_GATED] = " Gelu BiasGelu FastGelu QuickGelu Swish HardSwish Mish SwiGLU GeGLU ",
    [FAMILY_SUMS] = " Add Sub Mul Sum MatMul Gemm Einsum Conv ConvTranspose Col2Im ReduceSum "
                    "ReduceL1 ReduceSumSquare ReduceProd CumSum CumProd GroupedMatMul ",
    [FAMILY_AVERAGES] = " Mean ReduceMean ReduceL2 AveragePool GlobalAveragePool LpPool "
                        "GlobalLpPool ",
    [FAMILY_SOFTMAX] = " Softmax LogSoftmax ",
    [FAMILY_NORMALIZES] = " SimplifiedLayerNormalization"
                          " LayerNormalization RMSNormalization InstanceNormalization "
                          "GroupNormalization MeanVarianceNormalization LpNormalization LRN ",
    [FAMILY_INTERPOLATES] = " GridSample RoiAlign DeformConv ",
    [FAMILY_COMPOSITE] = " Range DFT STFT HannWindow HammingWindow BlackmanWindow MelWeightMatrix ",
};

bool op_is_among(const char *op, const char *names)
{
    size_t length = strlen(op);
    for (const char *at = names; length && (at = strstr(at + 1, op));)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

enum family family_of(const struct operands *o)
{
    const char *op = o->node->op;
    for (int family = 0; family < COUNT_OF(members); family++)
        if (op_is_among(op, members[family]))
            return (enum family)family;
    if (strncmp(op, "QLinear", strlen("QLinear")) == 0)
        return FAMILY_QUANTIZES;
    if (op_is_among(op, " Resize Upsample "))
        return operands_say(o, "mode", "nearest") ? FAMILY_SELECTS : FAMILY_INTERPOLATES;
    if (op_is_among(op, " ScatterElements ScatterND "))
        return operands_say(o, "reduction", "mean") ? FAMILY_AVERAGES
               : operands_say(o, "reduction", "add") || operands_say(o, "reduction", "mul")
                   ? FAMILY_SUMS
                   : FAMILY_SELECTS;
    if (operands_are(o, "BatchNormalization"))
        return o->node->output_count == 1 ? FAMILY_AVERAGES : FAMILY_NORMALIZES;
    return o->binding.row.f32->opaque ? FAMILY_SELECTS : FAMILY_COMPOSITE;
}

static double longest_axis(const lks_tensor *t)
{
    int64_t longest = 1;
    for (int d = 0; d < t->rank; d++)
        longest = max64(longest, t->dims[d]);
    return (double)longest;
}

static double count_of(const lks_tensor *t)
{
    return fmax((double)tensor_count(t), 1);
}

/* The elements that share one statistic. */
static double line_length(const struct operands *o)
{
    const lks_tensor *x = &o->in[0];
    const struct attr *axis = operands_attr(o, "axis"), *groups = operands_attr(o, "num_groups");
    if (axis && x->rank > 0) {
        int from = (int)clamp64(axis->i < 0 ? axis->i + x->rank : axis->i, 0, x->rank - 1);
        bool one_axis = operands_are(o, "LpNormalization") ||
                        (family_of(o) == FAMILY_SOFTMAX && o->node->opset >= 13);
        return (double)tensor_span(x, from, one_axis ? from + 1 : x->rank);
    }
    if (groups)
        return (double)tensor_span(x, 1, x->rank) / (double)groups->i;
    if (operands_are(o, "LRN"))
        return (double)operands_attr(o, "size")->i;
    return (double)tensor_span(x, operands_are(o, "InstanceNormalization") ? 2 : 0, x->rank);
}

static double product_terms(const struct operands *o, const lks_tensor *output)
{
    const lks_tensor *a = &o->in[0], *b = &o->in[1];
    if (op_is_among(o->node->op, " MatMul GroupedMatMul "))
        return (double)a->dims[a->rank - 1];
    if (operands_are(o, "Gemm"))
        return count_of(b) / fmax((double)output->dims[output->rank - 1], 1);
    return count_of(b) / fmax((double)b->dims[operands_are(o, "ConvTranspose")], 1);
}

double family_terms(const struct operands *o, const lks_tensor *output)
{
    enum family family = family_of(o);
    const struct attr *kernel = operands_attr(o, "kernel_shape");
    if (family == FAMILY_SOFTMAX || family == FAMILY_NORMALIZES)
        return line_length(o);
    if (op_is_among(o->node->op, " MatMul GroupedMatMul Gemm Conv ConvTranspose DeformConv "))
        return product_terms(o, output);
    double terms = 1, product = 1;
    for (int d = 0; kernel && d < kernel->count; d++)
        terms *= (double)kernel->ints[d];
    for (int i = 0; !kernel && i < o->node->input_count; i++) {
        terms = fmax(terms, fmax(i + 1, count_of(&o->in[i]) / count_of(output)));
        product *= count_of(&o->in[i]);
        if (family == FAMILY_COMPOSITE || op_is_among(o->node->op, " CumSum CumProd "))
            terms = fmax(terms, longest_axis(&o->in[i]));
    }
    if (operands_are(o, "Einsum"))
        return fmax(terms, sqrt(product / count_of(output)));
    if (op_is_among(o->node->op, " ScatterElements ScatterND "))
        return count_of(&o->in[1]);
    return family == FAMILY_COMPOSITE ? fmax(terms, longest_axis(output)) : terms;
}

static double transform_length(const struct operands *o, const lks_tensor *output)
{
    const struct attr *axis = operands_attr(o, "axis"), *inverse = operands_attr(o, "inverse");
    bool has_axis = operands_are(o, "DFT") && o->node->input_count > 2 && o->in[2].data;
    int64_t d = axis ? axis->i : has_axis ? tensor_int(&o->in[2], 0) : -2;
    bool halved = operands_attr(o, "onesided")->i && !(inverse && inverse->i);
    return (double)output->dims[d < 0 ? d + output->rank : d] * (halved ? 2 : 1);
}

double family_extra_roundings(const struct operands *o, const lks_tensor *output, double unit)
{
    /* The plainest transform rounds its angles, which grow with its length. */
    if (op_is_among(o->node->op, " DFT STFT "))
        return transform_length(o, output);
    /* MatMulNBits may narrow its input to float16, bfloat16 or int8, if the node says so. */
    const struct attr *level = operands_attr(o, "accuracy_level");
    if (level && level->i > 1)
        return format_of(level->i == 2 ? LKS_FLOAT16 : LKS_BFLOAT16).unit / unit;
    return 0;
}
