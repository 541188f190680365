/* Changing a tensor's type, by value or by bits. */
#include "ref/real.h"
#include "ref/rules/convert.h"
#include "ref/rules/copy.h"
#include "ref/rules/operands.h"

static lks_status narrowing_of(const struct call *c, struct narrowing *how)
{
    int rounding = POWER_UP;
    if (attr_find(c, "round_mode"))
        TRY(attr_choice(c, "round_mode", (const char *const[]){"up", "down", "nearest", nullptr},
                        &rounding));
    *how = (struct narrowing){.saturate = attr_of(c, "saturate")->i != 0,
                              .fnuz_infinity_is_nan = c->op->since < 24,
                              .rounding = (enum power_rounding)rounding};
    return LKS_OK;
}

/* The type is input 1's, or else the attribute `to`. */
static lks_status retyped_shape(struct call *c)
{
    c->out[0] = tensor_like(c->in[0], c->in[1] ? c->in[1]->dtype : LKS_UNDEFINED);
    return c->in[1] ? LKS_OK : attr_dtype(c, "to", ANY_TYPE, LKS_UNDEFINED, &c->out[0].dtype);
}

static lks_status cast_shape(struct call *c)
{
    struct narrowing how;
    TRY(narrowing_of(c, &how));
    return retyped_shape(c);
}

static lks_status cast(struct call *c)
{
    struct narrowing how;
    TRY(narrowing_of(c, &how));
    cast_tensor(c->in[0], c->out, how);
    return LKS_OK;
}

static lks_status bit_cast_shape(struct call *c)
{
    TRY(retyped_shape(c));
    const struct dtype_traits *from = dtype_traits(c->in[0]->dtype);
    const struct dtype_traits *to = dtype_traits(c->out[0].dtype);
    REQUIRE(c, from->bits == to->bits, "%s has %d bits, but %s has %d", from->name, from->bits,
            to->name, to->bits);
    return LKS_OK;
}

/* Processors disagree about the bits of a NaN that they make, so every NaN is read as the same. */
static lks_status bit_cast(struct call *c)
{
    const lks_tensor *x = c->in[0], *y = c->out;
    lks_tensor copy = tensor_like(x, x->dtype);
    copy.data = y->data;
    int64_t count = tensor_count(x);
    copy_run(&copy, 0, x, 0, count);
    for (int64_t i = 0; i < count; i++) {
        if (isnan(tensor_double(x, i)))
            tensor_set_double(&copy, i, NAN);
        /* Types with spare bits in their byte each have their own way to fill them. */
        if (dtype_in(y->dtype, TINY_INTEGERS | BOOLS))
            tensor_set_int(y, i, tensor_int(y, i));
        else if (y->dtype == LKS_FLOAT4E2M1)
            ((uint8_t *)y->data)[i] &= 0xf;
    }
    return LKS_OK;
}

#define TO ATTR("to", ATTR_INT), .required = true
#define SATURATE INT_ATTR("saturate", 1)
#define ROUND_MODE STRING_ATTR("round_mode", "up")
#define CAST .inputs = {{"input", ANY_TYPE}}, .shape = cast_shape, .run = cast, .opaque = true
#define CAST_LIKE                                                                                  \
    .inputs = {{"input", ANY_TYPE}, {"target_type", ANY_TYPE, SHAPE_ONLY}}, .shape = cast_shape,   \
    .run = cast, .opaque = true

OP_TABLE(cast) = {
    {"Cast", .since = 6, CAST, .attrs = {{TO}, {SATURATE}}},
    {"Cast", .since = 24, CAST, .attrs = {{TO}, {SATURATE}, {ROUND_MODE}}},
    {"CastLike", .since = 15, CAST_LIKE, .attrs = {{SATURATE}}},
    {"CastLike", .since = 24, CAST_LIKE, .attrs = {{SATURATE}, {ROUND_MODE}}},
    {"BitCast", .since = 26, .inputs = {{"input", ANY_TYPE}}, .attrs = {{TO}},
     .shape = bit_cast_shape, .run = bit_cast, .opaque = true},
    {0},
};
