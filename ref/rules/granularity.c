#include "ref/rules/granularity.h"

#include "ref/rules/operands.h"

#include <inttypes.h>

static lks_status check_zero_point(const struct call *c)
{
    const lks_tensor *scale = c->in[1], *zero = c->in[2];
    REQUIRE(c,
            !zero || tensor_same_shape(zero, scale) ||
                (tensor_count(zero) == 1 && tensor_count(scale) == 1),
            "the zero point, %s, must have the shape of the scale, %s", tensor_text(zero).text,
            tensor_text(scale).text);
    return LKS_OK;
}

lks_status granularity_of(const struct call *c, struct granularity *g)
{
    const lks_tensor *x = c->in[0], *scale = c->in[1];
    int64_t block = attr_of(c, "block_size")->i;
    REQUIRE(c, block >= 0, "block_size must not be negative, but is %" PRId64, block);
    TRY(check_zero_point(c));
    *g = (struct granularity){.outer = 1, .length = 1, .inner = tensor_count(x), .block = 1};
    if (tensor_count(scale) == 1 && (block == 0 || scale->rank == 0 || scale->rank < x->rank))
        return LKS_OK;

    int axis;
    TRY(call_axis(c, &axis));
    g->outer = tensor_span(x, 0, axis);
    g->length = x->dims[axis];
    g->inner = tensor_span(x, axis + 1, x->rank);
    g->block_stride = 1;
    lks_tensor wanted = tensor_of(scale->dtype, 1, &g->length);
    if (block > 0) {
        wanted = tensor_like(x, scale->dtype);
        wanted.dims[axis] = ceil_div(g->length, block);
        g->block = block;
        g->outer_stride = wanted.dims[axis] * g->inner;
        g->block_stride = g->inner;
        g->inner_stride = 1;
    }
    REQUIRE(c, tensor_same_shape(scale, &wanted),
            "the scale is %s, but axis %d of %s with block_size %" PRId64 " needs %s",
            tensor_text(scale).text, axis, tensor_text(x).text, block, tensor_text(&wanted).text);
    return LKS_OK;
}

lks_status chosen_dtype(const struct call *c, const char *name, uint32_t types, lks_dtype fallback,
                        lks_dtype *dtype)
{
    *dtype = fallback;
    return attr_of(c, name)->i ? attr_dtype(c, name, types, fallback, dtype) : LKS_OK;
}

lks_status division_dtype(const struct call *c, lks_dtype *dtype)
{
    lks_dtype scale = c->in[1]->dtype;
    return chosen_dtype(c, "precision", FLOATS, dtype_in(scale, FLOATS) ? scale : LKS_FLOAT32,
                        dtype);
}
