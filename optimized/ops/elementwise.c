/* Arithmetic, comparisons and casts, spelled in the kernels' elementwise functions. */
#include "optimized/ops/table.h"

#include "ref/rules/elementwise.h"

#include <math.h>

/* The types whose values pass through float32 unchanged. */
#define EXACT (FLOAT32 | HALVES | SHORT_INTEGERS)

static struct slot second(struct builder *b)
{
    lks_tensor shape = second_operand(b->call);
    return reshaped(b, *b->in[1], shape.rank, shape.dims);
}

static bool unary(struct builder *b)
{
    b->out[0] = map1(b, b->code, *b->in[0]);
    return true;
}

static bool binary(struct builder *b)
{
    b->out[0] = map2(b, b->code, *b->in[0], second(b));
    return true;
}

static bool fold(struct builder *b)
{
    b->out[0] = *b->in[0];
    for (int i = 1; i < b->call->in_count; i++)
        b->out[0] = map2(b, b->code, b->out[0], *b->in[i]);
    return true;
}

static bool mean(struct builder *b)
{
    fold(b);
    b->out[0] = map2(b, MAP_div, b->out[0], scalar(b, (float)b->call->in_count));
    return true;
}

static bool reciprocal(struct builder *b)
{
    b->out[0] = map2(b, MAP_div, scalar(b, 1), *b->in[0]);
    return true;
}

static bool ceiling(struct builder *b)
{
    b->out[0] = map1(b, MAP_neg, map1(b, MAP_floor, map1(b, MAP_neg, *b->in[0])));
    return true;
}

/* Under an integer exponent, a square or cube has the same bits as under a float. */
static bool power(struct builder *b)
{
    lks_dtype dtype = slot_dtype(b->in[1]);
    double exponent;
    if (dtype == LKS_FLOAT64)
        return false;
    if (!known_scalar(b->in[1], &exponent) || (exponent != 2 && exponent != 3))
        return dtype == LKS_FLOAT32 && binary(b);
    struct slot x = slot_broadcast(*b->in[0], b->call->out->rank, b->call->out->dims);
    b->out[0] = map2(b, MAP_mul, x, x);
    if (exponent == 3)
        b->out[0] = map2(b, MAP_mul, b->out[0], x);
    return true;
}

/* Both zeros give +0, and NaN passes through. */
static bool sign(struct builder *b)
{
    struct slot x = *b->in[0], zero = scalar(b, 0);
    struct slot unit = map2(b, MAP_sub, map2(b, MAP_less, zero, x), map2(b, MAP_less, x, zero));
    b->out[0] = map3(b, MAP_if_zero, map2(b, MAP_equal, x, x), x, unit);
    return true;
}

enum { LESS = 1, EQUAL = 2, GREATER = 4 };

static bool compare(struct builder *b)
{
    struct slot x = *b->in[0], y = second(b);
    struct slot strict = b->code & LESS ? map2(b, MAP_less, x, y) : map2(b, MAP_less, y, x);
    struct slot equal = map2(b, MAP_equal, x, y);
    b->out[0] = b->code == EQUAL  ? equal
                : b->code & EQUAL ? map2(b, MAP_add, strict, equal)
                                  : strict;
    return true;
}

static struct slot negation(struct builder *b, struct slot truth)
{
    return map2(b, MAP_sub, scalar(b, 1), truth);
}

static bool logical_not(struct builder *b)
{
    b->out[0] = negation(b, *b->in[0]);
    return true;
}

static bool logical_xor(struct builder *b)
{
    b->out[0] = map1(b, MAP_abs, map2(b, MAP_sub, *b->in[0], second(b)));
    return true;
}

static bool is_nan(struct builder *b)
{
    b->out[0] = negation(b, map2(b, MAP_equal, *b->in[0], *b->in[0]));
    return true;
}

/* An infinity that is not wanted is replaced by NaN, which equals nothing. */
static struct slot is_wanted(struct builder *b, const char *attribute, float infinity)
{
    return map2(b, MAP_equal, *b->in[0],
                scalar(b, attr_of(b->call, attribute)->i ? infinity : NAN));
}

static bool is_inf(struct builder *b)
{
    struct slot negative = is_wanted(b, "detect_negative", -INFINITY);
    b->out[0] = map2(b, MAP_add, negative, is_wanted(b, "detect_positive", INFINITY));
    return true;
}

static bool where(struct builder *b)
{
    if (!dtype_in(b->call->out->dtype, EXACT))
        return false;
    b->out[0] = map3(b, MAP_if_zero, *b->in[0], *b->in[2], *b->in[1]);
    return true;
}

/* Truncates and saturates, and NaN gives 0. Adding +0 turns -0 into it. */
static struct slot to_integer(struct builder *b, struct slot x, lks_dtype dtype)
{
    struct slot zero = scalar(b, 0),
                number = map3(b, MAP_if_zero, map2(b, MAP_equal, x, x), zero, x);
    x = map2(b, MAP_at_least, number, scalar(b, (float)dtype_min(dtype)));
    x = map2(b, MAP_at_most, x, scalar(b, (float)dtype_max(dtype)));
    x = map2(b, MAP_copysign, map1(b, MAP_floor, map1(b, MAP_abs, x)), x);
    return map2(b, MAP_add, x, zero);
}

static bool cast(struct builder *b)
{
    struct slot x = *b->in[0];
    lks_dtype from = slot_dtype(&x), to = b->call->out->dtype;
    bool exact = dtype_in(from, EXACT), readable = dtype_in(from, EXACT | INDICES);
    if (from == to && !dtype_in(from, TINY_FLOATS))
        b->out[0] = x;
    else if ((readable && to == LKS_FLOAT32) || (exact && dtype_in(to, HALVES)))
        b->out[0] = converted(b, x, LKS_FLOAT32);
    else if (readable && to == LKS_BOOL)
        b->out[0] = map3(b, MAP_if_zero, x, scalar(b, 0), scalar(b, 1));
    else if (dtype_in(from, FLOAT32 | HALVES | BOOLS) && dtype_in(to, SHORT_INTEGERS))
        b->out[0] = to_integer(b, x, to);
    else
        return false;
    return true;
}

LOWERINGS(elementwise) = {
    {"Abs", unary, MAP_abs},
    {"Neg", unary, MAP_neg},
    {"Sqrt", unary, MAP_sqrt},
    {"Floor", unary, MAP_floor},
    {"Round", unary, MAP_round},
    {"Exp", unary, MAP_exp},
    {"Erf", unary, MAP_erf},
    {"Tanh", unary, MAP_tanh},
    {"Log", unary, MAP_log},
    {"Expm1", unary, MAP_expm1},
    {"Sin", unary, MAP_sin},
    {"Cos", unary, MAP_cos},
    {"Tan", unary, MAP_tan},
    {"Asin", unary, MAP_asin},
    {"Acos", unary, MAP_acos},
    {"Atan", unary, MAP_atan},
    {"Sigmoid", unary, MAP_sigmoid},
    {"Relu", unary, MAP_relu, FLOAT32 | SHORT_INTEGERS},
    {"Sign", sign, .types = FLOAT32 | SHORT_INTEGERS},
    {"Ceil", ceiling},
    {"Reciprocal", reciprocal},
    {"Add", binary, MAP_add},
    {"Sub", binary, MAP_sub},
    {"Mul", binary, MAP_mul},
    {"Div", binary, MAP_div},
    {"Pow", power, MAP_pow},
    {"Max", fold, MAP_max, EXACT},
    {"Min", fold, MAP_min, EXACT},
    {"Sum", fold, MAP_add},
    {"Mean", mean, MAP_add},
    {"Equal", compare, EQUAL, EXACT},
    {"Less", compare, LESS, EXACT},
    {"Greater", compare, GREATER, EXACT},
    {"LessOrEqual", compare, LESS | EQUAL, EXACT},
    {"GreaterOrEqual", compare, GREATER | EQUAL, EXACT},
    {"And", binary, MAP_mul, BOOLS},
    {"Or", binary, MAP_max, BOOLS},
    {"Xor", logical_xor, .types = BOOLS},
    {"Not", logical_not, .types = BOOLS},
    {"IsNaN", is_nan, .types = FLOAT32 | HALVES},
    {"IsInf", is_inf, .types = FLOAT32 | HALVES},
    {"Where", where, .types = BOOLS},
    {"Cast", cast, .types = ANY_TYPE},
    {"CastLike", cast, .types = ANY_TYPE},
    {0},
};
