#include "conformance/reach.h"

#include "ref/rules/movement.h"
#include "ref/rules/resize.h"
#include "ref/rules/winograd.h"

#include <string.h>

static unsigned axes_from(int axis)
{
    return ~0U << axis;
}

static lks_status pointwise(const struct call *c, struct op_reach *r)
{
    /* Before opset 7 an operand's axes need not line up from the end. */
    if (c->node->opset < 7 && c->in_count > 1)
        r->class = OP_GLOBAL;
    return LKS_OK;
}

static lks_status along_axis(const struct call *c, struct op_reach *r)
{
    int axis;
    TRY(call_axis(c, &axis));
    r->mixed = 1U << axis;
    for (int d = axis + 1; d < c->in[0]->rank; d++)
        r->destination[d] += c->out[0].rank - c->in[0]->rank;
    return LKS_OK;
}

static lks_status from_axis(const struct call *c, struct op_reach *r)
{
    int axis;
    TRY(call_axis(c, &axis));
    r->mixed = axes_from(axis);
    return LKS_OK;
}

static lks_status softmax(const struct call *c, struct op_reach *r)
{
    return c->node->opset < 13 ? from_axis(c, r) : along_axis(c, r);
}

static lks_status quantizer(const struct call *c, struct op_reach *r)
{
    if (c->in[1]->rank > 1)
        r->class = OP_GLOBAL;
    return tensor_count(c->in[1]) > 1 ? along_axis(c, r) : LKS_OK;
}

static lks_status per_channel(const struct call *c, struct op_reach *r)
{
    const struct attr *training = attr_find(c, "training_mode");
    if ((training && training->i) || c->out_count > 1 || (c->in_count > 1 && c->in[1]->rank != 1))
        r->class = OP_GLOBAL;
    r->mixed = 1U << 1;
    return LKS_OK;
}

static lks_status reduction(const struct call *c, struct op_reach *r)
{
    struct axis_list axes;
    int rank = c->in[0]->rank;
    TRY(axis_list_of(c, "axes", rank, &axes));
    r->mixed = axes.count ? 0 : axes_from(0);
    for (int i = 0; i < axes.count; i++) {
        r->mixed |= 1U << axes.at[i];
        for (int d = axes.at[i] + 1; d < rank && c->out[0].rank < rank; d++)
            r->destination[d]--;
    }
    return LKS_OK;
}

static lks_status matmul(const struct call *c, struct op_reach *r)
{
    if (c->in[1]->rank != 2 || c->in[0]->rank < 2)
        r->class = OP_GLOBAL;
    else
        r->mixed = 1U << (c->in[0]->rank - 1);
    return LKS_OK;
}

static lks_status slide(const struct call *c, const lks_tensor *weights, struct op_reach *r)
{
    struct window w;
    TRY(window_of(c, c->in[0], weights, &w));
    r->mixed = ~axes_from(2);
    for (int d = 0; d < w.rank; d++)
        r->reaches[d + 2] = (struct reach){w.stride[d], -w.pad_begin[d], 1,
                                           .after = (w.kernel[d] - 1) * w.dilation[d]};
    return LKS_OK;
}

static lks_status convolution(const struct call *c, struct op_reach *r)
{
    return slide(c, c->in[strcmp(c->op->name, "QLinearConv") == 0 ? 3 : 1], r);
}

static lks_status float_convolution(const struct call *c, struct op_reach *r)
{
    struct convolution conv;
    TRY(convolution_of(c, c->in[0], c->in[1], c->in[2], &conv));
    r->tile = winograd_side(c, &conv);
    return convolution(c, r);
}

/* MaxPool's second output holds positions in the whole input. */
static lks_status pool(const struct call *c, struct op_reach *r)
{
    if (c->out_count > 1 && c->node->outputs[1].value != NO_VALUE)
        r->class = OP_GLOBAL;
    return slide(c, nullptr, r);
}

static lks_status transposed_convolution(const struct call *c, struct op_reach *r)
{
    struct window w;
    TRY(window_transposed(c, c->in[0], c->in[1], &w));
    r->mixed = ~axes_from(2);
    for (int d = 0; d < w.rank; d++)
        r->reaches[d + 2] = (struct reach){1, w.pad_begin[d], w.stride[d],
                                           (w.kernel[d] - 1) * w.dilation[d] / w.stride[d]};
    return LKS_OK;
}

static lks_status blocks(const struct call *c, struct op_reach *r)
{
    int64_t size = attr_of(c, "blocksize")->i;
    bool to_space = strcmp(c->op->name, "DepthToSpace") == 0;
    r->mixed = ~axes_from(2);
    r->reaches[2] = r->reaches[3] =
        to_space ? (struct reach){1, 0, size} : (struct reach){size, 0, 1, .after = size - 1};
    return LKS_OK;
}

static lks_status slice(const struct call *c, struct op_reach *r)
{
    struct slice_axis axes[LKS_MAX_RANK];
    TRY(slice_axes(c, axes));
    for (int d = 0; d < c->in[0]->rank; d++)
        r->reaches[d] = (struct reach){axes[d].step, axes[d].start, 1};
    return LKS_OK;
}

static lks_status pad(const struct call *c, struct op_reach *r)
{
    struct padding padding;
    TRY(padding_of(c, &padding));
    for (int d = 0; d < c->in[0]->rank; d++) {
        struct pad_axis a = padding.axes[d];
        r->reaches[d] = (struct reach){1, -a.before, 1};
        if (padding.mode == PAD_CONSTANT || (!a.before && !a.after))
            continue;
        if (padding.mode == PAD_WRAP || a.before < 0 || a.after < 0)
            r->mixed |= 1U << d;
        /* What is k before the start mirrors what is 2k further on. */
        r->reaches[d].after = 2 * a.before;
        r->reaches[d].before = 2 * a.after;
    }
    return LKS_OK;
}

static bool is_small(__int128 value)
{
    return value >= -INT32_MAX && value <= INT32_MAX;
}

static __int128 common_factor(__int128 a, __int128 b)
{
    return b ? common_factor(b, a % b) : a < 0 ? -a : a;
}

static lks_status resize(const struct call *c, struct op_reach *r)
{
    struct resize resize;
    TRY(resize_of(c, &resize));
    for (int d = 0; d < c->in[0]->rank; d++) {
        const struct resize_axis *a = &resize.axes[d];
        if (a->unchanged)
            continue;
        __int128 factor = common_factor(common_factor(a->slope, a->divisor), a->intercept);
        if (resize.extrapolates || !is_small(a->slope / factor) || !is_small(a->divisor / factor) ||
            !is_small(a->intercept / factor))
            r->class = OP_GLOBAL;
        else
            r->reaches[d] =
                (struct reach){(int64_t)(a->slope / factor), (int64_t)(a->intercept / factor),
                               (int64_t)(a->divisor / factor), a->max_taps, a->max_taps};
    }
    return LKS_OK;
}

static lks_status transpose(const struct call *c, struct op_reach *r)
{
    int perm[LKS_MAX_RANK];
    TRY(transpose_perm(c, perm));
    for (int d = 0; d < c->in[0]->rank; d++)
        r->destination[perm[d]] = d;
    return LKS_OK;
}

static const struct {
    const char *names; /* each between spaces */
    enum op_class class;
    lks_status (*describe)(const struct call *c, struct op_reach *r);
} rules[] = {
    {" Abs Acos Acosh Add And Asin Asinh Atan Atanh BitShift BitwiseAnd BitwiseNot BitwiseOr "
     "BitwiseXor Cast CastLike Ceil Celu Clip Cos Cosh Div Elu Equal Erf Exp Expand Floor Gelu "
     "Greater GreaterOrEqual HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Less LessOrEqual "
     "Log Max Mean Min Mish Mod Mul Neg Not Or PRelu Pow Reciprocal Relu Round Selu Shrink Sigmoid "
     "Sign Sin Sinh Softplus Softsign Sqrt Sub Sum Swish Tan Tanh ThresholdedRelu Where Xor ",
     OP_BROADCAST, pointwise},
    {" QLinearAdd QLinearLeakyRelu QLinearMul QLinearSigmoid ", OP_BROADCAST},
    {" Concat QLinearConcat ", OP_BROADCAST, along_axis},
    {" LayerNormalization RMSNormalization ", OP_BROADCAST, from_axis},
    {" ArgMax ArgMin Gather LpNormalization Split TopK ", OP_AXIAL, along_axis},
    {" Hardmax LogSoftmax Softmax ", OP_AXIAL, softmax},
    {" DequantizeLinear QuantizeLinear ", OP_AXIAL, quantizer},
    {" BatchNormalization LRN ", OP_AXIAL, per_channel},
    {" ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
     "ReduceSum ReduceSumSquare ",
     OP_AXIAL, reduction},
    {" MatMul ", OP_AXIAL, matmul},
    {" Conv ", OP_AXIAL, float_convolution},
    {" ConvInteger QLinearConv ", OP_AXIAL, convolution},
    {" AveragePool LpPool MaxPool QLinearAveragePool ", OP_AXIAL, pool},
    {" ConvTranspose ", OP_AXIAL, transposed_convolution},
    {" DepthToSpace SpaceToDepth ", OP_AXIAL, blocks},
    {" Slice ", OP_AXIAL, slice},
    {" Pad ", OP_AXIAL, pad},
    {" Resize Upsample ", OP_AXIAL, resize},
    {" Transpose ", OP_AXIAL, transpose},
    {" Flatten Reshape Squeeze Unsqueeze ", OP_RESHAPE},
};

static bool is_listed(const char *names, const char *name)
{
    for (const char *at = names; (at = strstr(at + 1, name));)
        if (at[-1] == ' ' && at[strlen(name)] == ' ')
            return true;
    return false;
}

lks_status reach_of(const struct call *c, struct op_reach *reach)
{
    *reach = (struct op_reach){OP_GLOBAL};
    for (int d = 0; d < LKS_MAX_RANK; d++) {
        reach->reaches[d] = (struct reach){1, 0, 1};
        reach->destination[d] = d;
    }
    bool known = !c->node->domain[0] || strncmp(c->op->name, "QLinear", strlen("QLinear")) == 0;
    for (int i = 0; i < COUNT_OF(rules) && known; i++) {
        if (is_listed(rules[i].names, c->op->name)) {
            reach->class = rules[i].class;
            return rules[i].describe ? rules[i].describe(c, reach) : LKS_OK;
        }
    }
    return LKS_OK;
}
