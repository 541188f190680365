/* Arithmetic, comparisons and activations. */
#include "model/pytorch/aten.h"

#include <math.h>
#include <string.h>

enum { PLAIN, SWAPPED, NEGATED, RECTIFIED };

struct pair {
    struct tensor *a, *b;
};

static struct pair pair_as(struct aten_call *c, int first, lks_dtype dtype)
{
    struct tensor *a = alg_cast(c->t, arg_tensor(c, first), dtype);
    struct tensor *b = alg_cast(c->t, arg_tensor(c, first + 1), dtype);
    return c->row->variant == SWAPPED ? (struct pair){b, a} : (struct pair){a, b};
}

static struct pair promoted_pair(struct aten_call *c, int first)
{
    return pair_as(c, first, promoted_dtype(c->t, 2, c->args + first));
}

/* A traced program does its arithmetic on sizes with scalar tensors, which stay numbers here. */
static struct tensor *on_numbers(struct trace *t, enum arithmetic_op op, struct pair p)
{
    if (p.a->dtype != LKS_INT64 || !p.a->number || !p.b->number)
        return nullptr;
    return traced_of(t, number_apply(t, op, p.a->number, p.b->number));
}

static struct tensor *arithmetic(struct trace *t, const char *op, struct pair p)
{
    static const struct {
        const char *op, *on_bools;
        enum arithmetic_op on_numbers;
    } forms[] = {{"Add", "Or", NUM_ADD},
                 {"Sub", "Xor", NUM_SUB},
                 {"Mul", "And", NUM_MUL},
                 {"Max", "Or", NUM_MAX},
                 {"Min", "And", NUM_MIN}};
    for (int i = 0; i < COUNT_OF(forms); i++) {
        if (strcmp(op, forms[i].op) != 0)
            continue;
        struct tensor *y = on_numbers(t, forms[i].on_numbers, p);
        return y ? y : alg_binary(t, p.a->dtype == LKS_BOOL ? forms[i].on_bools : op, p.a, p.b);
    }
    return alg_binary(t, op, p.a, p.b);
}

static struct tensor *binary(struct aten_call *c)
{
    struct pair p = promoted_pair(c, 0);
    if (arg_given(c, 2) && !number_is(arg_number(c, 2), 1))
        p.b = arithmetic(c->t, "Mul",
                         (struct pair){p.b, alg_scalar(c->t, arg_number(c, 2), p.b->dtype)});
    struct tensor *y = arithmetic(c->t, c->row->op, p);
    return c->row->variant == RECTIFIED ? alg_map(c->t, "Relu", y) : y;
}

static struct tensor *truncated(struct trace *t, struct tensor *x)
{
    struct tensor *negative = alg_compare(t, "Less", x, alg_scalar(t, ivalue_int(t, 0), x->dtype));
    return alg_where(t, negative, alg_map(t, "Ceil", x), alg_map(t, "Floor", x));
}

static struct tensor *truncated_remainder(struct trace *t, struct pair p)
{
    struct tensor *y = alg_binary(t, "Mod", p.a, p.b);
    wire_int(t, y->wire, "fmod", 1);
    return y;
}

/* With the sign of the divisor. */
static struct tensor *floored_remainder(struct trace *t, struct pair p)
{
    struct tensor *y = on_numbers(t, NUM_MOD, p);
    if (!dtype_is_float(p.a->dtype))
        return y ? y : alg_binary(t, "Mod", p.a, p.b);
    y = truncated_remainder(t, p);
    struct tensor *signs = alg_binary(t, "Mul", alg_map(t, "Sign", y), alg_map(t, "Sign", p.b));
    struct tensor *differ =
        alg_compare(t, "Less", signs, alg_scalar(t, ivalue_int(t, 0), y->dtype));
    return alg_where(t, differ, alg_binary(t, "Add", y, p.b), y);
}

static struct tensor *modulo(struct aten_call *c)
{
    return floored_remainder(c->t, promoted_pair(c, 0));
}

static struct tensor *c_modulo(struct aten_call *c)
{
    return truncated_remainder(c->t, promoted_pair(c, 0));
}

static struct tensor *floor_divide(struct aten_call *c)
{
    struct trace *t = c->t;
    struct pair p = promoted_pair(c, 0);
    struct tensor *y = on_numbers(t, NUM_FLOOR_DIV, p);
    if (y)
        return y;
    y = alg_binary(t, "Div", alg_binary(t, "Sub", p.a, floored_remainder(t, p)), p.b);
    return dtype_is_float(y->dtype) ? alg_map(t, "Round", y) : y;
}

static struct tensor *divide(struct aten_call *c)
{
    struct trace *t = c->t;
    lks_dtype dtype = promoted_dtype(t, 2, c->args);
    if (arg_is(c, 2, "floor"))
        return floor_divide(c);
    bool whole = arg_is(c, 2, "trunc");
    struct pair p = pair_as(c, 0, whole || dtype_is_float(dtype) ? dtype : LKS_FLOAT32);
    struct tensor *y = alg_binary(t, "Div", p.a, p.b);
    return whole && dtype_is_float(dtype) ? truncated(t, y) : y;
}

static struct tensor *power(struct aten_call *c)
{
    struct pair p = promoted_pair(c, 0);
    const struct ivalue *exponent = arg_tensor(c, 1)->number;
    if (exponent && number_is(exponent, 2))
        return arithmetic(c->t, "Mul", (struct pair){p.a, p.a});
    if (exponent && number_is(exponent, 3))
        return alg_binary(c->t, "Mul", alg_binary(c->t, "Mul", p.a, p.a), p.a);
    return alg_binary(c->t, "Pow", p.a, p.b);
}

static struct tensor *comparison(struct aten_call *c)
{
    struct trace *t = c->t;
    lks_dtype dtype = promoted_dtype(t, 2, c->args);
    struct pair p = pair_as(c, 0, dtype == LKS_BOOL ? LKS_UINT8 : dtype);
    struct tensor *y = alg_compare(t, c->row->op, p.a, p.b);
    if (strcmp(c->row->op, "Equal") == 0 || strcmp(c->row->op, "Less") == 0) {
        struct tensor *known = on_numbers(t, c->row->op[0] == 'E' ? NUM_EQUAL : NUM_LESS, p);
        y = known ? known : y;
    }
    if (c->row->variant != NEGATED)
        return y;
    return y->number ? traced_of(t, number_apply(t, NUM_NOT, y->number, nullptr))
                     : alg_map(t, "Not", y);
}

static struct tensor *logical(struct aten_call *c)
{
    if (!arg_given(c, 1))
        return alg_map(c->t, c->row->op, alg_cast(c->t, arg_tensor(c, 0), LKS_BOOL));
    struct pair p = pair_as(c, 0, LKS_BOOL);
    return alg_binary(c->t, c->row->op, p.a, p.b);
}

static struct tensor *bitwise(struct aten_call *c)
{
    if (promoted_dtype(c->t, 2, c->args) == LKS_BOOL)
        return logical(c);
    const char *op = trace_text(c->t, "Bitwise%s", c->row->op);
    if (!arg_given(c, 1))
        return alg_map(c->t, op, arg_tensor(c, 0));
    struct pair p = promoted_pair(c, 0);
    return alg_binary(c->t, op, p.a, p.b);
}

static struct tensor *unary(struct aten_call *c)
{
    return alg_map(c->t, c->row->op, arg_tensor(c, 0));
}

static struct tensor *float_unary(struct aten_call *c)
{
    return alg_map(c->t, c->row->op, as_float(c->t, arg_tensor(c, 0)));
}

static struct tensor *negate(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0);
    struct tensor *y = on_numbers(
        c->t, NUM_SUB, (struct pair){alg_scalar(c->t, ivalue_int(c->t, 0), x->dtype), x});
    return y ? y : alg_map(c->t, "Neg", x);
}

static struct tensor *rounding(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0);
    if (!dtype_is_float(x->dtype))
        return alg_cast(c->t, x, x->dtype);
    return c->row->op ? alg_map(c->t, c->row->op, x) : truncated(c->t, x);
}

static struct tensor *classify(struct aten_call *c)
{
    struct tensor *y = float_unary(c);
    y->dtype = LKS_BOOL;
    return y;
}

static struct tensor *is_finite(struct aten_call *c)
{
    struct tensor *size = alg_map(c->t, "Abs", as_float(c->t, arg_tensor(c, 0)));
    return alg_compare(c->t, "Less", size,
                       alg_scalar(c->t, ivalue_float(c->t, INFINITY), size->dtype));
}

static struct tensor *inverse_root(struct aten_call *c)
{
    return alg_map(c->t, "Reciprocal", float_unary(c));
}

static struct tensor *square(struct aten_call *c)
{
    return alg_binary(c->t, "Mul", arg_tensor(c, 0), arg_tensor(c, 0));
}

static struct tensor *logarithm(struct aten_call *c)
{
    return alg_binary_with(c->t, "Div", float_unary(c), c->row->variant == 2 ? M_LN2 : M_LN10);
}

/* Picks a form that does not cancel where |x| is below a half. */
static struct tensor *near_zero(struct trace *t, struct tensor *x, struct tensor *near,
                                struct tensor *far)
{
    struct tensor *half = alg_scalar(t, ivalue_float(t, 0.5), x->dtype);
    return alg_where(t, alg_compare(t, "Less", alg_map(t, "Abs", x), half), near, far);
}

/* 2 atanh(x / (x + 2)) */
static struct tensor *log_one_plus(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *x = as_float(t, arg_tensor(c, 0));
    struct tensor *half =
        alg_map(t, "Atanh", alg_binary(t, "Div", x, alg_binary_with(t, "Add", x, 2)));
    return near_zero(t, x, alg_binary(t, "Add", half, half),
                     alg_map(t, "Log", alg_binary_with(t, "Add", x, 1)));
}

/* tanh(x / 2) (exp(x) + 1) */
static struct tensor *exp_less_one(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *x = as_float(t, arg_tensor(c, 0)), *power = alg_map(t, "Exp", x);
    struct tensor *ratio = alg_map(t, "Tanh", alg_binary_with(t, "Mul", x, 0.5));
    return near_zero(t, x, alg_binary(t, "Mul", ratio, alg_binary_with(t, "Add", power, 1)),
                     alg_binary_with(t, "Sub", power, 1));
}

static struct tensor *with_alpha(struct aten_call *c)
{
    struct tensor *y = float_unary(c);
    wire_float(c->t, y->wire, "alpha", arg_float(c, 1));
    return y;
}

static struct tensor *elu(struct aten_call *c)
{
    if (arg_float(c, 3) != 1)
        REFUSE(c->t, LKS_UNSUPPORTED, "input_scale is not supported");
    return arg_float(c, 2) == 1 ? with_alpha(c)
                                : alg_binary_with(c->t, "Mul", with_alpha(c), arg_float(c, 2));
}

static struct tensor *hard_sigmoid(struct aten_call *c)
{
    struct tensor *y = float_unary(c);
    wire_float(c->t, y->wire, "alpha", 1.0 / 6);
    return y;
}

static struct tensor *gelu(struct aten_call *c)
{
    struct tensor *y = float_unary(c);
    wire_text(c->t, y->wire, "approximate", ivalue_expect(c->t, c->args[1], IV_STRING)->s);
    return y;
}

static struct tensor *silu(struct aten_call *c)
{
    return alg_binary(c->t, "Mul", arg_tensor(c, 0), float_unary(c));
}

static struct tensor *softplus(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *x = arg_tensor(c, 0), *scaled = alg_binary_with(t, "Mul", x, arg_float(c, 1));
    struct tensor *large =
        alg_compare(t, "Greater", scaled, alg_scalar(t, arg_number(c, 2), x->dtype));
    return alg_where(t, large, x,
                     alg_binary_with(t, "Div", alg_map(t, "Softplus", scaled), arg_float(c, 1)));
}

static struct tensor *log_sigmoid(struct aten_call *c)
{
    return alg_map(c->t, "Neg", alg_map(c->t, "Softplus", float_unary(c)));
}

static struct tensor *prelu(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0);
    int rank = x->sizes.rank > 1 ? x->sizes.rank - 1 : x->sizes.rank;
    struct tensor *slope = alg_along(c->t, arg_tensor(c, 1), 0, rank);
    return traced_like(c->t, NODE(c->t, "PRelu", wire_of(c->t, x), slope->wire), x);
}

static struct tensor *threshold(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0);
    struct tensor *low =
        alg_compare(c->t, "LessOrEqual", x, alg_scalar(c->t, arg_number(c, 1), x->dtype));
    return alg_where(c->t, low, alg_scalar(c->t, arg_number(c, 2), x->dtype), x);
}

static struct tensor *glu(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *x = arg_tensor(c, 0);
    int axis = arg_axis(c, 1, x->sizes.rank);
    struct ivalue *end = x->sizes.dims[axis], *half = number_with(t, NUM_FLOOR_DIV, end, 2);
    struct tensor *gate =
        alg_map(t, "Sigmoid", alg_slice(t, x, (struct stretch){axis, half, end, 1}));
    return alg_binary(t, "Mul", alg_slice(t, x, (struct stretch){axis, ivalue_int(t, 0), half, 1}),
                      gate);
}

struct tensor *clamped_by(struct aten_call *c, struct tensor *x, int i)
{
    struct trace *t = c->t;
    if (ivalue_is_number(c->args[i]) && ivalue_is_number(c->args[i + 1]))
        return alg_clip(t, x, c->args[i], c->args[i + 1]);
    for (int bound = i; bound <= i + 1; bound++)
        if (arg_given(c, bound))
            x = arithmetic(t, bound == i ? "Max" : "Min",
                           (struct pair){x, alg_cast(t, arg_tensor(c, bound), x->dtype)});
    return x;
}

static struct tensor *clamp(struct aten_call *c)
{
    return clamped_by(c, alg_cast(c->t, arg_tensor(c, 0), promoted_dtype(c->t, 3, c->args)), 1);
}

static struct tensor *relu6(struct aten_call *c)
{
    return alg_clip(c->t, arg_tensor(c, 0), ivalue_int(c->t, 0), ivalue_int(c->t, 6));
}

static struct tensor *where(struct aten_call *c)
{
    struct pair p = promoted_pair(c, 1);
    return alg_where(c->t, arg_tensor(c, 0), p.a, p.b);
}

static struct tensor *masked_fill(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0);
    return alg_where(c->t, arg_tensor(c, 1), alg_cast(c->t, arg_tensor(c, 2), x->dtype), x);
}

/* self + value * (tensor1 op tensor2) */
static struct tensor *add_combined(struct aten_call *c)
{
    struct trace *t = c->t;
    struct pair p = pair_as(c, 1, promoted_dtype(t, 3, c->args));
    if (!number_is(arg_number(c, 3), 1))
        p.a = alg_binary(t, "Mul", p.a, alg_scalar(t, arg_number(c, 3), p.a->dtype));
    return alg_binary(t, "Add", alg_cast(t, arg_tensor(c, 0), p.a->dtype),
                      alg_binary(t, c->row->op, p.a, p.b));
}

static struct tensor *lerp(struct aten_call *c)
{
    struct pair p = promoted_pair(c, 0);
    struct tensor *weight = alg_cast(c->t, arg_tensor(c, 2), p.a->dtype);
    return alg_binary(c->t, "Add", p.a,
                      alg_binary(c->t, "Mul", weight, alg_binary(c->t, "Sub", p.b, p.a)));
}

#define TENSOR_OR_SCALAR(name) name ".Tensor " name ".Scalar"

const struct aten aten_elementwise[] = {
    {TENSOR_OR_SCALAR("add"), "self other alpha=1", binary, "Add"},
    {TENSOR_OR_SCALAR("_add_relu"), "self other alpha=1", binary, "Add", RECTIFIED},
    {TENSOR_OR_SCALAR("sub"), "self other alpha=1", binary, "Sub"},
    {TENSOR_OR_SCALAR("rsub"), "self other alpha=1", binary, "Sub", SWAPPED},
    {TENSOR_OR_SCALAR("mul") " " TENSOR_OR_SCALAR("multiply"), "self other", binary, "Mul"},
    {TENSOR_OR_SCALAR("div") " " TENSOR_OR_SCALAR("true_divide"), "self other", divide},
    {"div.Tensor_mode div.Scalar_mode", "self other rounding_mode", divide},
    {"floor_divide floor_divide.Scalar", "self other", floor_divide},
    {TENSOR_OR_SCALAR("remainder"), "self other", modulo},
    {TENSOR_OR_SCALAR("fmod"), "self other", c_modulo},
    {"pow.Tensor_Tensor pow.Tensor_Scalar pow.Scalar pow.Tensor", "self exponent", power},
    {"maximum max.other", "self other", binary, "Max"},
    {"minimum min.other", "self other", binary, "Min"},
    {"clamp_min clamp_min.Tensor", "self min", binary, "Max"},
    {"clamp_max clamp_max.Tensor", "self max", binary, "Min"},
    {"clamp clamp.Tensor clip clip.Tensor", "self min=None max=None", clamp},
    {"hardtanh", "self min_val=-1 max_val=1", clamp},
    {"addcmul", "self tensor1 tensor2 value=1", add_combined, "Mul"},
    {"addcdiv", "self tensor1 tensor2 value=1", add_combined, "Div"},
    {TENSOR_OR_SCALAR("lerp"), "self end weight", lerp},

    {TENSOR_OR_SCALAR("eq"), "self other", comparison, "Equal"},
    {TENSOR_OR_SCALAR("ne"), "self other", comparison, "Equal", NEGATED},
    {TENSOR_OR_SCALAR("lt"), "self other", comparison, "Less"},
    {TENSOR_OR_SCALAR("gt"), "self other", comparison, "Less", SWAPPED},
    {TENSOR_OR_SCALAR("le"), "self other", comparison, "LessOrEqual"},
    {TENSOR_OR_SCALAR("ge"), "self other", comparison, "GreaterOrEqual"},
    {"logical_and", "self other", logical, "And"},
    {"logical_or", "self other", logical, "Or"},
    {"logical_xor", "self other", logical, "Xor"},
    {"logical_not", "self", logical, "Not"},
    {TENSOR_OR_SCALAR("bitwise_and") " " TENSOR_OR_SCALAR("__and__"), "self other", bitwise, "And"},
    {TENSOR_OR_SCALAR("bitwise_or") " " TENSOR_OR_SCALAR("__or__"), "self other", bitwise, "Or"},
    {TENSOR_OR_SCALAR("bitwise_xor") " " TENSOR_OR_SCALAR("__xor__"), "self other", bitwise, "Xor"},
    {"bitwise_not", "self", bitwise, "Not"},
    {"isnan", "self", classify, "IsNaN"},
    {"isinf", "self", classify, "IsInf"},
    {"isfinite", "self", is_finite},
    {"where.self where.Scalar", "condition self other", where},
    {"where.ScalarSelf where.ScalarOther", "condition self other", where},
    {TENSOR_OR_SCALAR("masked_fill"), "self mask value", masked_fill},

    {"abs", "self", unary, "Abs"},
    {"sign", "self", unary, "Sign"},
    {"neg", "self", negate},
    {"square", "self", square},
    {"floor", "self", rounding, "Floor"},
    {"ceil", "self", rounding, "Ceil"},
    {"round", "self", rounding, "Round"},
    {"trunc", "self", rounding},
    {"reciprocal", "self", float_unary, "Reciprocal"},
    {"sqrt", "self", float_unary, "Sqrt"},
    {"rsqrt", "self", inverse_root, "Sqrt"},
    {"exp", "self", float_unary, "Exp"},
    {"log", "self", float_unary, "Log"},
    {"log2", "self", logarithm, "Log", 2},
    {"log10", "self", logarithm, "Log", 10},
    {"log1p", "self", log_one_plus},
    {"expm1", "self", exp_less_one},
    {"erf", "self", float_unary, "Erf"},
    {"sin", "self", float_unary, "Sin"},
    {"cos", "self", float_unary, "Cos"},
    {"tan", "self", float_unary, "Tan"},
    {"asin", "self", float_unary, "Asin"},
    {"acos", "self", float_unary, "Acos"},
    {"atan", "self", float_unary, "Atan"},
    {"sinh", "self", float_unary, "Sinh"},
    {"cosh", "self", float_unary, "Cosh"},
    {"tanh", "self", float_unary, "Tanh"},

    {"relu", "self", unary, "Relu"},
    {"relu6", "self", relu6},
    {"leaky_relu", "self negative_slope=0.01", with_alpha, "LeakyRelu"},
    {"prelu", "self weight", prelu},
    {"threshold", "self threshold value", threshold},
    {"elu", "self alpha=1 scale=1 input_scale=1", elu, "Elu"},
    {"celu", "self alpha=1.0", with_alpha, "Celu"},
    {"selu", "self", float_unary, "Selu"},
    {"gelu", "self approximate=none", gelu, "Gelu"},
    {"sigmoid", "self", float_unary, "Sigmoid"},
    {"log_sigmoid", "self", log_sigmoid, "Neg"},
    {"silu", "self", silu, "Sigmoid"},
    {"mish", "self", float_unary, "Mish"},
    {"hardsigmoid", "self", hard_sigmoid, "HardSigmoid"},
    {"hardswish", "self", float_unary, "HardSwish"},
    {"softplus", "self beta=1 threshold=20", softplus},
    {"glu", "self dim=-1", glu},
    {0},
};
