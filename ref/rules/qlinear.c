#include "ref/rules/qlinear.h"

#include "ref/table.h"

#include <string.h>

struct qlinear_layout qlinear_layout_of(const struct call *c)
{
    if (c->op->inputs[2].flags & VARIADIC)
        return (struct qlinear_layout){2, (c->in_count - 2) / 3, 0};
    int operands = c->op->inputs[5].name ? 2 : 1;
    return (struct qlinear_layout){0, operands, 3 * operands};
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

lks_status qlinear_inner(const struct call *c, struct call *inner, lks_tensor **operands)
{
    struct qlinear_layout at = qlinear_layout_of(c);
    REQUIRE(c, at.first == 0 || (at.operands > 0 && (c->in_count - at.first) % 3 == 0),
            "each operand needs a scale and a zero point");
    if (attr_find(c, "channels_last") && attr_of(c, "channels_last")->i)
        return FAIL(c->err, LKS_UNSUPPORTED, "channels_last is not supported");
    TRY(call_within(c, c->op->name + strlen("QLinear"), at.operands, 1, inner));
    TRY(SCRATCH(c, *operands, at.operands));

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
