/* Arithmetic on two or more tensors, broadcast together. */
#include "ref/elementary.h"
#include "ref/rules/elementwise.h"

#include <inttypes.h>

struct operation {
    real (*on_reals)(real a, real b);
    integer (*on_integers)(integer a, integer b);
};

/* y = f(a, b), broadcast. `a` may be `y`. */
static void combine(const lks_tensor *y, const lks_tensor *a, const lks_tensor *b,
                    struct operation f)
{
    if (y->dtype != REAL_DTYPE) {
        combine_integers(y, a, b, f.on_integers);
        return;
    }
    const real *left = a->data, *right = b->data;
    real *result = y->data;
    for (struct rows r = rows_of(y, a, b, nullptr); rows_next(&r);)
        for (int64_t i = 0; i < r.length; i++)
            result[r.start + i] = f.on_reals(left[row_at(&r, 0, i)], right[row_at(&r, 1, i)]);
}

static lks_status binary_with(struct call *c, struct operation f)
{
    lks_tensor b = second_operand(c);
    combine(c->out, c->in[0], &b, f);
    return LKS_OK;
}

static lks_status binary(struct call *c)
{
    return binary_with(c, *(const struct operation *)c->op->detail);
}

/* y = f(f(x0, x1), x2) and so on, from the left. */
static lks_status fold(struct call *c)
{
    if (c->in_count == 1)
        tensor_convert(c->in[0], c->out);
    for (int i = 1; i < c->in_count; i++)
        combine(c->out, i == 1 ? c->in[0] : c->out, c->in[i],
                *(const struct operation *)c->op->detail);
    return LKS_OK;
}

static lks_status mean(struct call *c)
{
    TRY(fold(c));
    real *y = c->out[0].data;
    for (int64_t i = 0, count = tensor_count(c->out); i < count; i++)
        y[i] /= (real)c->in_count;
    return LKS_OK;
}

static real add(real a, real b)
{
    return a + b;
}

static real subtract(real a, real b)
{
    return a - b;
}

static real multiply(real a, real b)
{
    return a * b;
}

static real divide(real a, real b)
{
    return a / b;
}

static integer integer_subtract(integer a, integer b)
{
    return a - b;
}

/* Rounds toward zero. */
static integer integer_divide(integer a, integer b)
{
    return a / b;
}

static lks_status check_divisors(const struct call *c)
{
    const lks_tensor *b = c->in[1];
    if (b->dtype != REAL_DTYPE)
        for (int64_t i = 0, count = tensor_count(b); i < count; i++)
            REQUIRE(c, tensor_int(b, i) != 0,
                    "integer division by zero, at element %" PRId64 " of the divisor", i);
    return LKS_OK;
}

static lks_status division(struct call *c)
{
    TRY(check_divisors(c));
    return binary_with(c, (struct operation){divide, integer_divide});
}

/* These two have the sign of the dividend. IEEE 754 makes fmod exact. */
static real truncated_remainder(real a, real b)
{
    return REAL_MATH(fmod)(a, b);
}

static integer integer_truncated_remainder(integer a, integer b)
{
    return a % b;
}

/* These two have the sign of the divisor. */
static real floored_remainder(real a, real b)
{
    real rest = truncated_remainder(a, b);
    if (rest == 0)
        return real_copysign(0, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

static integer integer_floored_remainder(integer a, integer b)
{
    return (a % b + b) % b;
}

static lks_status modulo(struct call *c)
{
    TRY(check_divisors(c));
    if (attr_of(c, "fmod")->i)
        return binary_with(c, (struct operation){truncated_remainder, integer_truncated_remainder});
    return binary_with(c, (struct operation){floored_remainder, integer_floored_remainder});
}

/* By repeated squaring. Under a negative exponent only 1 and -1 do not truncate to 0. */
static integer integer_power(integer base, integer exponent)
{
    if (exponent < 0 && integer_abs(base) != 1)
        return 0;
    integer power = 1;
    for (exponent = integer_abs(exponent); exponent > 0; exponent /= 2) {
        if (exponent % 2)
            power = integer_mul(power, base);
        base = integer_mul(base, base);
    }
    return power;
}

/* The sign comes from the exponent itself, since rounding it to `real` could make it even. */
static real whole_power(real base, integer exponent)
{
    real magnitude = real_pow(real_abs(base), (real)exponent);
    return exponent % 2 ? real_copysign(magnitude, base) : magnitude;
}

/* Element i of the output from element j of the base and k of the exponents, not both floats. */
static lks_status mixed_power(struct call *c, int64_t i, int64_t j, int64_t k)
{
    const lks_tensor *x = c->in[0], *p = c->in[1];
    if (x->dtype == REAL_DTYPE) {
        ((real *)c->out[0].data)[i] = whole_power(((const real *)x->data)[j], tensor_integer(p, k));
    } else if (p->dtype == REAL_DTYPE) {
        tensor_set_double(c->out, i, wide_pow(tensor_double(x, j), tensor_double(p, k)));
    } else {
        integer base = tensor_integer(x, j), exponent = tensor_integer(p, k);
        REQUIRE(c, base != 0 || exponent >= 0,
                "integer division by zero: element %" PRId64 " is 0 to a negative power", i);
        tensor_set_integer(c->out, i, integer_power(base, exponent));
    }
    return LKS_OK;
}

static lks_status power(struct call *c)
{
    if (c->in[0]->dtype == REAL_DTYPE && c->in[1]->dtype == REAL_DTYPE)
        return binary_with(c, (struct operation){real_pow});
    lks_tensor exponents = second_operand(c);
    for (struct rows r = rows_of(c->out, c->in[0], &exponents, nullptr); rows_next(&r);)
        for (int64_t i = 0; i < r.length; i++)
            TRY(mixed_power(c, r.start + i, row_at(&r, 0, i), row_at(&r, 1, i)));
    return LKS_OK;
}

#define PAIR .inputs = {{"A", NUMBERS}, {"B", NUMBERS, SAME_TYPE}}, .shape = broadcast_inputs
#define BINARY(...)                                                                                \
    PAIR, .run = binary, .detail = &(const struct operation)                                       \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define MANY(types, ...)                                                                           \
    .inputs = {{"data", types, VARIADIC | SAME_TYPE}}, .shape = broadcast_inputs,                  \
    .detail = &(const struct operation)                                                            \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

OP_TABLE(arithmetic) = {
    OLD_AND_NEW_ROWS("Add", 6, BINARY(add, integer_add)),
    OLD_AND_NEW_ROWS("Sub", 6, BINARY(subtract, integer_subtract)),
    OLD_AND_NEW_ROWS("Mul", 6, BINARY(multiply, integer_mul)),
    OLD_AND_NEW_ROWS("Div", 6, PAIR, .run = division),
    OLD_AND_NEW_ROWS("Pow", 1, .inputs = {{"X", FLOATS | INDICES}, {"Y", NUMBERS}},
                     .shape = broadcast_inputs, .run = power),
    {"Mod", .since = 10, PAIR, .attrs = {{INT_ATTR("fmod", 0)}}, .run = modulo},
    {"Max", .since = 6, MANY(NUMBERS, real_max, integer_max), .run = fold},
    {"Min", .since = 6, MANY(NUMBERS, real_min, integer_min), .run = fold},
    {"Sum", .since = 6, MANY(FLOATS, add), .run = fold},
    {"Mean", .since = 6, MANY(FLOATS, add), .run = mean},
    {0},
};
