/* Operators that make a tensor from attributes and a few numbers. */
#include "model/limits.h"
#include "ref/frame.h"
#include "ref/real.h"
#include "ref/rules/copy.h"
#include "ref/rules/movement.h"

/* y = the one attribute given, borrowed from the model wherever it lies there as it is. */
static lks_status constant(struct call *c)
{
    REQUIRE(c, c->node->attr_count == 1, "exactly one value attribute must be given");
    const struct attr *value = &c->node->attrs[0];
    if (value->kind == ATTR_TENSOR)
        return weight_load(value->tensor, c->frame->memory, &c->out[0], c->err);
    value = attr_of(c, value->name);
    if (value->kind == ATTR_FLOAT)
        c->out[0] = (lks_tensor){LKS_FLOAT32, .data = (void *)&value->f};
    else if (value->kind == ATTR_INT)
        c->out[0] = (lks_tensor){LKS_INT64, .data = (void *)&value->i};
    else if (value->kind == ATTR_FLOATS)
        c->out[0] = (lks_tensor){LKS_FLOAT32, 1, {value->count}, (void *)value->floats};
    else
        c->out[0] = (lks_tensor){LKS_INT64, 1, {value->count}, (void *)value->ints};
    c->out[0] = tensor_borrow(&c->out[0]);
    return LKS_OK;
}

static lks_status constant_of_shape_shape(struct call *c)
{
    const struct weight *value = attr_of(c, "value")->tensor;
    REQUIRE(c, !value || tensor_count(&value->shape) == 1, "value must be one element, but is %s",
            tensor_text(&value->shape).text);
    c->out[0] = (lks_tensor){.dtype = value ? value->shape.dtype : LKS_FLOAT32};
    return shape_from_list(c, "input", &c->out[0]);
}

/* y[i] = value, or a float 0. */
static lks_status constant_of_shape(struct call *c)
{
    const struct weight *weight = attr_of(c, "value")->tensor;
    lks_tensor value = {0};
    if (weight)
        TRY(weight_load(weight, c->frame->memory, &value, c->err));
    fill_run(&c->out[0], 0, tensor_count(&c->out[0]), value.data);
    lks_tensor_free(&value);
    return LKS_OK;
}

/* ceil((limit - start) / delta), or anything below 1 if there are no elements. */
static double range_count(const struct call *c)
{
    if (dtype_is_float(c->in[0]->dtype)) {
        real span = (real)tensor_double(c->in[1], 0) - (real)tensor_double(c->in[0], 0);
        return real_ceil(span / (real)tensor_double(c->in[2], 0));
    }
    __int128 span = (__int128)tensor_int(c->in[1], 0) - tensor_int(c->in[0], 0);
    __int128 delta = tensor_int(c->in[2], 0);
    __int128 count = (span + delta - (delta > 0 ? 1 : -1)) / delta;
    return (double)count;
}

static lks_status range_shape(struct call *c)
{
    for (int i = 0; i < 3; i++)
        TRY(require_scalar(c, i));
    int64_t stash_type = attr_of(c, "stash_type")->i;
    if (stash_type != LKS_FLOAT32 &&
        dtype_in(c->in[0]->dtype, TYPE(LKS_FLOAT16) | TYPE(LKS_BFLOAT16)))
        return FAIL(c->err, LKS_UNSUPPORTED, "stash_type %lld is not supported, only 1 (float32)",
                    (long long)stash_type);
    REQUIRE(c, tensor_double(c->in[2], 0) != 0, "delta is 0");
    double count = range_count(c);
    REQUIRE(c, !isnan(count), "start, limit and delta give a length that is not a number");
    if (count > (double)MAX_ELEMENTS)
        return FAIL(c->err, LKS_LIMIT, "a length of %g is over the limit of %lld elements", count,
                    (long long)MAX_ELEMENTS);
    c->out[0] = (lks_tensor){c->in[0]->dtype, 1, {count > 0 ? (int64_t)count : 0}};
    return LKS_OK;
}

/* y[i] = start + i * delta, where the product and the sum are each rounded. */
static lks_status range(struct call *c)
{
    const lks_tensor *y = &c->out[0];
    if (dtype_is_float(y->dtype)) {
        real start = *(const real *)c->in[0]->data, delta = *(const real *)c->in[2]->data;
        for (int64_t i = 0; i < y->dims[0]; i++)
            ((real *)y->data)[i] = start + (real)i * delta;
    } else {
        uint64_t start = (uint64_t)tensor_int(c->in[0], 0);
        uint64_t delta = (uint64_t)tensor_int(c->in[2], 0);
        for (int64_t i = 0; i < y->dims[0]; i++)
            tensor_set_int(y, i, (int64_t)(start + (uint64_t)i * delta));
    }
    return LKS_OK;
}

static lks_status eye_like_shape(struct call *c)
{
    const lks_tensor *x = c->in[0];
    lks_dtype dtype;
    REQUIRE(c, x->rank == 2, "the input must be a matrix, but is %s", tensor_text(x).text);
    TRY(attr_dtype(c, "dtype", NUMBERS | BOOLS, x->dtype, &dtype));
    c->out[0] = tensor_like(x, dtype);
    return LKS_OK;
}

/* y[i, j] = 1 where j = i + k, and 0 elsewhere. */
static lks_status eye_like(struct call *c)
{
    const lks_tensor *y = &c->out[0];
    int64_t rows = y->dims[0], columns = y->dims[1];
    int64_t k = clamp64(attr_of(c, "k")->i, -rows, columns);
    fill_run(y, 0, rows * columns, nullptr);
    for (int64_t i = max64(-k, 0); i < min64(rows, columns - k); i++)
        tensor_set_double(y, i * columns + i + k, 1);
    return LKS_OK;
}

/* Element i of any number type, truncated and saturated. */
static int64_t as_int64(const lks_tensor *t, int64_t i)
{
    int64_t value;
    element_set_double(LKS_INT64, &value, tensor_double(t, i));
    return value;
}

static lks_status one_hot_axis(const struct call *c, int *axis)
{
    return resolve_axis(c, attr_of(c, "axis")->i, c->in[0]->rank + 1, axis);
}

static lks_status one_hot_shape(struct call *c)
{
    int axis;
    TRY(one_hot_axis(c, &axis));
    TRY(require_scalar(c, 1));
    REQUIRE(c, tensor_count(c->in[2]) == 2, "values must be [off, on], but is %s",
            tensor_text(c->in[2]).text);
    lks_tensor plain = tensor_like(c->in[0], c->in[2]->dtype);
    return insert_axis(c, &plain, axis, as_int64(c->in[1], 0), &c->out[0]);
}

/*
 * y[o, k, i] = on where indices[o, i] = k, and off elsewhere. From opset 11 a negative index counts
 * from the end.
 */
static lks_status one_hot(struct call *c)
{
    const lks_tensor *indices = c->in[0], *values = c->in[2], *y = &c->out[0];
    int axis;
    TRY(one_hot_axis(c, &axis));
    int64_t outer = tensor_span(y, 0, axis), inner = tensor_span(y, axis + 1, y->rank);
    int64_t depth = y->dims[axis];
    fill_run(y, 0, tensor_count(y), values->data);
    for (int64_t o = 0; o < outer; o++) {
        for (int64_t i = 0; i < inner; i++) {
            int64_t k = as_int64(indices, o * inner + i);
            if (k < 0 && c->op->since >= 11)
                k += depth;
            if (k >= 0 && k < depth)
                copy_run(y, (o * depth + k) * inner + i, values, 1, 1);
        }
    }
    return LKS_OK;
}

#define ONE_HOT                                                                                    \
    .inputs = {{"indices", NUMBERS}, {"depth", NUMBERS, SHAPING}, {"values", ANY_TYPE}},           \
    .attrs = {{INT_ATTR("axis", -1)}}, .shape = one_hot_shape, .run = one_hot, .opaque = true

OP_TABLE(constant) = {
    {"Constant", .since = 1,
     .attrs = {{ATTR("value", ATTR_TENSOR)},
               {ATTR("value_float", ATTR_FLOAT)},
               {ATTR("value_floats", ATTR_FLOATS)},
               {ATTR("value_int", ATTR_INT)},
               {ATTR("value_ints", ATTR_INTS)}},
     .run = constant, .opaque = true},
    {"ConstantOfShape", .since = 9, .inputs = {{"input", INDICES, SHAPING}},
     .attrs = {{ATTR("value", ATTR_TENSOR)}}, .shape = constant_of_shape_shape,
     .run = constant_of_shape, .opaque = true},
    {"Range", .since = 11,
     .inputs = {{"start", FLOATS | SIGNED, SHAPING},
                {"limit", FLOATS | SIGNED, SHAPING | SAME_TYPE},
                {"delta", FLOATS | SIGNED, SHAPING | SAME_TYPE}},
     .attrs = {{INT_ATTR("stash_type", LKS_FLOAT32)}}, .shape = range_shape, .run = range},
    {"EyeLike", .since = 9, .inputs = {{"input", NUMBERS | BOOLS, SHAPE_ONLY}},
     .attrs = {{ATTR("dtype", ATTR_INT)}, {INT_ATTR("k", 0)}}, .shape = eye_like_shape,
     .run = eye_like, .opaque = true},
    {"OneHot", .since = 9, ONE_HOT},
    {"OneHot", .since = 11, ONE_HOT},
    {0},
};
