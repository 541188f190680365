/* Operators that report a shape, or give the same elements a new one. */
#include "ref/real.h"
#include "ref/rules/copy.h"
#include "ref/rules/movement.h"

static lks_status same_elements(struct call *c)
{
    copy_run(&c->out[0], 0, c->in[0], 0, tensor_count(c->in[0]));
    return LKS_OK;
}

/* Shape's attribute as a position from 0 to the rank. */
static int shape_bound(const struct call *c, const char *name)
{
    int64_t bound = attr_of(c, name)->i, rank = c->in[0]->rank;
    return (int)clamp64(bound < 0 ? bound + rank : bound, 0, rank);
}

static lks_status shape_shape(struct call *c)
{
    int64_t count = max64(shape_bound(c, "end") - shape_bound(c, "start"), 0);
    c->out[0] = tensor_of(LKS_INT64, 1, &count);
    return LKS_OK;
}

/* y[i] = dims[start + i]. */
static lks_status shape(struct call *c)
{
    int64_t *y = c->out[0].data;
    for (int i = 0; i < c->out[0].dims[0]; i++)
        y[i] = c->in[0]->dims[shape_bound(c, "start") + i];
    return LKS_OK;
}

static lks_status size_shape(struct call *c)
{
    c->out[0] = (lks_tensor){.dtype = LKS_INT64};
    return LKS_OK;
}

/* y = the number of elements. */
static lks_status size(struct call *c)
{
    *(int64_t *)c->out[0].data = tensor_count(c->in[0]);
    return LKS_OK;
}

/* A 0 copies the input's dimension, unless allowzero is set; one -1 takes what is left. */
static lks_status reshape_shape(struct call *c)
{
    const lks_tensor *x = c->in[0];
    lks_tensor y = {.dtype = x->dtype};
    TRY(shape_from_list(c, "shape", &y));
    int inferred = -1;
    for (int d = 0; d < y.rank; d++) {
        if (y.dims[d] == 0 && !attr_of(c, "allowzero")->i) {
            REQUIRE(c, d < x->rank, "shape copies axis %d, which %s lacks", d, tensor_text(x).text);
            y.dims[d] = x->dims[d];
        } else if (y.dims[d] == -1) {
            REQUIRE(c, inferred < 0, "shape has more than one -1");
            y.dims[inferred = d] = 1;
        }
    }
    TRY(tensor_validate(&y, c->err));
    int64_t count = tensor_count(x), known = tensor_count(&y);
    if (inferred >= 0) {
        REQUIRE(c, known > 0, "the -1 in shape could be anything, since another axis is empty");
        y.dims[inferred] = count % known == 0 ? count / known : -1;
    }
    REQUIRE(c, tensor_count(&y) == count, "%s cannot be reshaped to %s", tensor_text(x).text,
            tensor_text(&y).text);
    c->out[0] = y;
    return LKS_OK;
}

/* A matrix: the axes before `axis` by the rest. */
static lks_status flatten_shape(struct call *c)
{
    const lks_tensor *x = c->in[0];
    int axis = x->rank;
    if (attr_of(c, "axis")->i != x->rank)
        TRY(call_axis(c, &axis));
    int64_t dims[] = {tensor_span(x, 0, axis), tensor_span(x, axis, x->rank)};
    c->out[0] = tensor_of(x->dtype, 2, dims);
    return LKS_OK;
}

/* Drops the listed axes or, with no list, all those of length 1. */
static lks_status squeeze_shape(struct call *c)
{
    const lks_tensor *x = c->in[0];
    struct axis_list axes;
    TRY(axis_list_of(c, "axes", x->rank, &axes));
    bool dropped[LKS_MAX_RANK] = {false};
    for (int i = 0; i < axes.count; i++) {
        int d = axes.at[i];
        dropped[d] = x->dims[d] == 1;
        REQUIRE(c, dropped[d] || !axes.given, "axis %d of %s is not of length 1", d,
                tensor_text(x).text);
    }
    c->out[0] = tensor_like(x, x->dtype);
    for (int d = x->rank - 1; d >= 0; d--)
        if (dropped[d])
            remove_axis(&c->out[0], d);
    return LKS_OK;
}

/* The listed axes of the output are new, and of length 1. */
static lks_status unsqueeze_shape(struct call *c)
{
    const lks_tensor *x = c->in[0];
    struct int_list list;
    TRY(int_list_of(c, "axes", &list));
    TRY(check_rank(c, x->rank + list.count));
    lks_tensor y = {.dtype = x->dtype, .rank = x->rank + (int)list.count};
    struct axis_list axes;
    TRY(axis_list_of(c, "axes", y.rank, &axes));
    for (int i = 0; i < axes.count; i++)
        y.dims[axes.at[i]] = 1;
    for (int d = 0, source = 0; d < y.rank; d++)
        if (y.dims[d] == 0)
            y.dims[d] = x->dims[source++];
    c->out[0] = y;
    return LKS_OK;
}

OP_TABLE(shape) = {
    {"Shape", .since = 1, .inputs = {{"data", ANY_TYPE, SHAPE_ONLY}},
     .attrs = {{INT_ATTR("start", 0)}, {INT_ATTR("end", INT64_MAX)}}, .shape = shape_shape,
     .run = shape, .opaque = true},
    {"Size", .since = 1, .inputs = {{"data", ANY_TYPE, SHAPE_ONLY}}, .shape = size_shape,
     .run = size, .opaque = true},
    {"Reshape", .since = 5, .inputs = {{"data", ANY_TYPE}, {"shape", INDICES, SHAPING}},
     .attrs = {{INT_ATTR("allowzero", 0)}}, .shape = reshape_shape, .run = same_elements,
     .opaque = true},
    {"Flatten", .since = 1, .inputs = {{"input", ANY_TYPE}}, .attrs = {{INT_ATTR("axis", 1)}},
     .shape = flatten_shape, .run = same_elements, .opaque = true},
    {"Squeeze", .since = 1, .inputs = {{"data", ANY_TYPE}}, .attrs = {{ATTR("axes", ATTR_INTS)}},
     .shape = squeeze_shape, .run = same_elements, .opaque = true},
    {"Squeeze", .since = 13, .inputs = {{"data", ANY_TYPE}, {"axes", INDICES, SHAPING | OPTIONAL}},
     .shape = squeeze_shape, .run = same_elements, .opaque = true},
    {"Unsqueeze", .since = 1, .inputs = {{"data", ANY_TYPE}},
     .attrs = {{ATTR("axes", ATTR_INTS), .required = true}}, .shape = unsqueeze_shape,
     .run = same_elements, .opaque = true},
    {"Unsqueeze", .since = 13, .inputs = {{"data", ANY_TYPE}, {"axes", INDICES, SHAPING}},
     .shape = unsqueeze_shape, .run = same_elements, .opaque = true},
    {0},
};
