/* Comparisons, tests, operations on bits, and choosing by a condition. */
#include "ref/real.h"
#include "ref/rules/elementwise.h"

#include <string.h>

/* How two numbers can stand. With a NaN, none of these holds; -0 and +0 are EQUAL. */
enum order { LESS = 1, EQUAL = 2, GREATER = 4 };

#define ORDER_OF(a, b) (((a) < (b)) * LESS | ((a) == (b)) * EQUAL | ((a) > (b)) * GREATER)

static int order_at(const lks_tensor *a, int64_t i, const lks_tensor *b, int64_t j)
{
    if (a->dtype == REAL_DTYPE)
        return ORDER_OF(((const real *)a->data)[i], ((const real *)b->data)[j]);
    integer left = tensor_integer(a, i), right = tensor_integer(b, j);
    return ORDER_OF(left, right);
}

/* True where a and b stand in one of the row's orders. */
static lks_status compare(struct call *c)
{
    int wanted = *(const int *)c->op->detail;
    lks_tensor b = second_operand(c);
    uint8_t *y = c->out[0].data;
    for (struct rows r = rows_of(c->out, c->in[0], &b, nullptr); rows_next(&r);)
        for (int64_t i = 0; i < r.length; i++)
            y[r.start + i] =
                (order_at(c->in[0], row_at(&r, 0, i), &b, row_at(&r, 1, i)) & wanted) != 0;
    return LKS_OK;
}

static lks_status is_nan(struct call *c)
{
    uint8_t *y = c->out[0].data;
    for (int64_t i = 0, count = tensor_count(c->out); i < count; i++)
        y[i] = isnan(tensor_double(c->in[0], i)) != 0;
    return LKS_OK;
}

static lks_status is_inf(struct call *c)
{
    bool negative = attr_of(c, "detect_negative")->i != 0;
    bool positive = attr_of(c, "detect_positive")->i != 0;
    uint8_t *y = c->out[0].data;
    for (int64_t i = 0, count = tensor_count(c->out); i < count; i++) {
        double x = tensor_double(c->in[0], i);
        y[i] = isinf(x) && (x < 0 ? negative : positive);
    }
    return LKS_OK;
}

static integer both(integer a, integer b)
{
    return a & b;
}

static integer either(integer a, integer b)
{
    return a | b;
}

static integer just_one(integer a, integer b)
{
    return a ^ b;
}

struct bit_operation {
    integer (*apply)(integer a, integer b);
};

static lks_status bitwise(struct call *c)
{
    const struct bit_operation *f = c->op->detail;
    lks_tensor b = second_operand(c);
    combine_integers(c->out, c->in[0], &b, f->apply);
    return LKS_OK;
}

/* A negative count, or one of the type's width or more, shifts every bit out. */
static integer shift_left(integer x, integer count)
{
    return count >= 0 && count < 64 ? (uint64_t)x << count : 0;
}

/* The sign fills the bits that fall vacant. */
static integer shift_right(integer x, integer count)
{
    return x >> (count >= 0 && count < 64 ? count : 64);
}

static const char *const directions[] = {"LEFT", "RIGHT", nullptr};

static lks_status shift_shape(struct call *c)
{
    int direction;
    TRY(attr_choice(c, "direction", directions, &direction));
    return broadcast_inputs(c);
}

static lks_status shift(struct call *c)
{
    int direction;
    TRY(attr_choice(c, "direction", directions, &direction));
    combine_integers(c->out, c->in[0], c->in[1], direction == 0 ? shift_left : shift_right);
    return LKS_OK;
}

static lks_status where_shape(struct call *c)
{
    REQUIRE(c, c->in[1]->dtype == c->in[2]->dtype, "X is %s but Y is %s; they must have one type",
            lks_dtype_name(c->in[1]->dtype), lks_dtype_name(c->in[2]->dtype));
    TRY(broadcast_inputs(c));
    c->out[0].dtype = c->in[1]->dtype;
    return LKS_OK;
}

/* condition ? X : Y */
static lks_status where(struct call *c)
{
    const uint8_t *condition = c->in[0]->data;
    char *y = c->out[0].data;
    size_t size = dtype_size(c->out[0].dtype);
    for (struct rows r = rows_of(c->out, c->in[0], c->in[1], c->in[2]); rows_next(&r);) {
        for (int64_t i = 0; i < r.length; i++) {
            int chosen = condition[row_at(&r, 0, i)] ? 1 : 2;
            const char *from = c->in[chosen]->data;
            memcpy(y + (r.start + i) * size, from + row_at(&r, chosen, i) * size, size);
        }
    }
    return LKS_OK;
}

#define PAIR(types) .inputs = {{"A", types}, {"B", types, SAME_TYPE}}
#define COMPARISON(types, orders)                                                                  \
    PAIR(types), .shape = broadcast_to_bool, .run = compare, .detail = &(const int)                \
    {                                                                                              \
        orders                                                                                     \
    }
#define BITWISE(types, f)                                                                          \
    PAIR(types), .shape = broadcast_inputs, .run = bitwise,                                        \
        .detail = &(const struct bit_operation)                                                    \
    {                                                                                              \
        f                                                                                          \
    }
#define FLOAT_TEST .inputs = {{"X", FLOATS | FLOAT8S}}, .shape = broadcast_to_bool, .opaque = true

OP_TABLE(logic) = {
    OLD_AND_NEW_ROWS("Equal", 1, COMPARISON(NUMBERS | BOOLS, EQUAL)),
    OLD_AND_NEW_ROWS("Less", 1, COMPARISON(NUMBERS, LESS)),
    OLD_AND_NEW_ROWS("Greater", 1, COMPARISON(NUMBERS, GREATER)),
    {"LessOrEqual", .since = 12, COMPARISON(NUMBERS, LESS | EQUAL)},
    {"GreaterOrEqual", .since = 12, COMPARISON(NUMBERS, GREATER | EQUAL)},
    {"IsNaN", .since = 9, FLOAT_TEST, .run = is_nan},
    {"IsInf", .since = 10, FLOAT_TEST,
     .attrs = {{INT_ATTR("detect_negative", 1)}, {INT_ATTR("detect_positive", 1)}}, .run = is_inf},
    OLD_AND_NEW_ROWS("And", 1, BITWISE(BOOLS, both)),
    OLD_AND_NEW_ROWS("Or", 1, BITWISE(BOOLS, either)),
    OLD_AND_NEW_ROWS("Xor", 1, BITWISE(BOOLS, just_one)),
    {"BitwiseAnd", .since = 18, BITWISE(INTEGERS, both)},
    {"BitwiseOr", .since = 18, BITWISE(INTEGERS, either)},
    {"BitwiseXor", .since = 18, BITWISE(INTEGERS, just_one)},
    {"BitShift", .since = 11, PAIR(INTEGERS),
     .attrs = {{ATTR("direction", ATTR_STRING), .required = true}}, .shape = shift_shape,
     .run = shift},
    {"Where", .since = 9, .inputs = {{"condition", BOOLS}, {"X", ANY_TYPE}, {"Y", ANY_TYPE}},
     .shape = where_shape, .run = where, .opaque = true},
    {0},
};
