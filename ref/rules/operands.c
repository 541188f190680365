#include "ref/rules/operands.h"

#include "model/limits.h"

#include <string.h>

static const lks_tensor *input_named(const struct call *c, const char *name)
{
    for (int i = 0; i < MAX_OP_INPUTS && c->op->inputs[i].name; i++)
        if (strcmp(c->op->inputs[i].name, name) == 0)
            return c->in[i];
    return nullptr;
}

lks_status int_list_of(const struct call *c, const char *name, struct int_list *list)
{
    const struct attr *attr = attr_find(c, name);
    const lks_tensor *input = input_named(c, name);
    *list = (struct int_list){.name = name};
    if (attr && attr->given && attr->kind == ATTR_INT) {
        *list = (struct int_list){name, true, 1, LKS_INT64, &attr->i};
    } else if (attr && attr->given) {
        *list = (struct int_list){name, true, attr->count, LKS_INT64, attr->ints};
    } else if (input) {
        REQUIRE(c, input->rank <= 1, "%s must be a list, but is %s", name, tensor_text(input).text);
        *list = (struct int_list){name, true, tensor_count(input), input->dtype, input->data};
    }
    return LKS_OK;
}

lks_status int_list_expect(const struct call *c, const struct int_list *list, int64_t count)
{
    REQUIRE(c, list->count == count, "%s has %lld values, but needs %lld", list->name,
            (long long)list->count, (long long)count);
    return LKS_OK;
}

lks_status shape_from_list(const struct call *c, const char *name, lks_tensor *t)
{
    struct int_list dims;
    TRY(int_list_of(c, name, &dims));
    TRY(check_rank(c, dims.count));
    t->rank = (int)dims.count;
    for (int d = 0; d < t->rank; d++)
        t->dims[d] = int_list_at(&dims, d);
    return LKS_OK;
}

lks_status axis_list_of(const struct call *c, const char *name, int rank, struct axis_list *axes)
{
    struct int_list list;
    TRY(int_list_of(c, name, &list));
    REQUIRE(c, list.count <= rank, "%s has %lld values, but the rank is %d", name,
            (long long)list.count, rank);
    *axes = (struct axis_list){.given = list.given, .count = list.given ? (int)list.count : rank};
    bool seen[LKS_MAX_RANK] = {false};
    for (int i = 0; i < axes->count; i++) {
        TRY(resolve_axis(c, list.given ? int_list_at(&list, i) : i, rank, &axes->at[i]));
        REQUIRE(c, !seen[axes->at[i]], "%s names axis %d twice", name, axes->at[i]);
        seen[axes->at[i]] = true;
    }
    return LKS_OK;
}

lks_status call_axis(const struct call *c, int *axis)
{
    return resolve_axis(c, attr_of(c, "axis")->i, c->in[0]->rank, axis);
}

lks_status call_axis_or_flat(const struct call *c, lks_tensor *x, int *axis)
{
    if (attr_of(c, "axis")->given) {
        *x = tensor_borrow(c->in[0]);
        return call_axis(c, axis);
    }
    *x = (lks_tensor){c->in[0]->dtype, 1, {tensor_count(c->in[0])}, c->in[0]->data};
    *axis = 0;
    return LKS_OK;
}

lks_status require_scalar(const struct call *c, int i)
{
    REQUIRE(c, !c->in[i] || tensor_count(c->in[i]) == 1, "%s must be one value, but is %s",
            c->op->inputs[i].name, tensor_text(c->in[i]).text);
    return LKS_OK;
}

lks_status require_shape(const struct call *c, int i, int rank, const int64_t *dims)
{
    if (!c->in[i])
        return LKS_OK;
    lks_tensor expected = tensor_of(c->in[i]->dtype, rank, dims);
    REQUIRE(c, tensor_same_shape(c->in[i], &expected), "%s is %s, but must be %s",
            c->op->inputs[i].name, tensor_text(c->in[i]).text, tensor_text(&expected).text);
    return LKS_OK;
}

lks_status scratch_like(const struct call *c, const lks_tensor *t, lks_dtype dtype,
                        lks_tensor *like)
{
    *like = tensor_like(t, dtype);
    like->data = arena_alloc(c->scratch, (size_t)tensor_count(t), dtype_size(dtype), c->err);
    return like->data ? LKS_OK : error_status(c->err);
}

lks_status as_dtype(const struct call *c, const lks_tensor *t, lks_dtype dtype,
                    lks_tensor *converted)
{
    *converted = tensor_borrow(t);
    if (t->dtype == dtype)
        return LKS_OK;
    TRY(scratch_like(c, t, dtype, converted));
    tensor_convert(t, converted);
    return LKS_OK;
}

lks_status attr_dtype(const struct call *c, const char *name, uint32_t types, lks_dtype fallback,
                      lks_dtype *dtype)
{
    const struct attr *attr = attr_of(c, name);
    int64_t number = attr->given ? attr->i : fallback;
    if (dtype_lacked(number))
        return FAIL(c->err, LKS_UNSUPPORTED, "type %s is not supported", dtype_lacked(number));
    REQUIRE(c, number > LKS_UNDEFINED && number < DTYPE_COUNT, "%s %lld is not an element type",
            name, (long long)number);
    *dtype = (lks_dtype)number;
    if (!dtype_in(*dtype, types))
        return FAIL(c->err, LKS_UNSUPPORTED, "type %s is not supported", lks_dtype_name(*dtype));
    return LKS_OK;
}

lks_status scale_dim(const struct call *c, int64_t *dim, int64_t factor)
{
    if (factor > 0 && *dim > MAX_ELEMENTS / factor)
        return FAIL(c->err, LKS_LIMIT, "a size of %lld x %lld is over the limit of %lld elements",
                    (long long)*dim, (long long)factor, (long long)MAX_ELEMENTS);
    *dim *= factor;
    return LKS_OK;
}
