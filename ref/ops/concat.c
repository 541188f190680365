/* Joining tensors along an axis, and cutting one into parts. */
#include "ref/real.h"
#include "ref/rules/copy.h"
#include "ref/rules/movement.h"

static lks_status concat_shape(struct call *c)
{
    int axis;
    TRY(call_axis(c, &axis));
    c->out[0] = tensor_like(c->in[0], c->in[0]->dtype);
    for (int i = 1; i < c->in_count; i++)
        TRY(concat_extend(c, &c->out[0], c->in[i], axis));
    return LKS_OK;
}

/* y = the inputs, one after another along the axis. */
static lks_status concat(struct call *c)
{
    int axis;
    TRY(call_axis(c, &axis));
    int64_t start = 0;
    for (int i = 0; i < c->in_count; i++) {
        copy_along(axis, &c->out[0], start, c->in[i], 0, c->in[i]->dims[axis]);
        start += c->in[i]->dims[axis];
    }
    return LKS_OK;
}

/* Parts have the listed lengths, or else equal ones; with num_outputs, the last may fall short. */
static lks_status split_shape(struct call *c)
{
    const lks_tensor *x = c->in[0];
    const struct attr *parts = attr_find(c, "num_outputs");
    struct int_list lengths;
    int axis;
    TRY(call_axis(c, &axis));
    TRY(int_list_of(c, "split", &lengths));
    int64_t total = x->dims[axis];
    REQUIRE(c, c->out_count > 0, "there are no outputs");
    if (parts && parts->given) {
        REQUIRE(c, lengths.count == 0, "split and num_outputs cannot both be given");
        REQUIRE(c, parts->i == c->out_count, "num_outputs is %lld, but there are %d outputs",
                (long long)parts->i, c->out_count);
    } else if (lengths.count > 0) {
        TRY(int_list_expect(c, &lengths, c->out_count));
        TRY(split_check(c, &lengths, total));
    } else {
        REQUIRE(c, total % c->out_count == 0, "a length of %lld does not make %d equal parts",
                (long long)total, c->out_count);
    }
    int64_t equal = ceil_div(total, c->out_count);
    for (int i = 0; i < c->out_count; i++) {
        c->out[i] = tensor_like(x, x->dtype);
        c->out[i].dims[axis] =
            lengths.count > 0 ? int_list_at(&lengths, i) : clamp64(total - i * equal, 0, equal);
    }
    return LKS_OK;
}

/* x = the outputs, one after another along the axis. */
static lks_status split(struct call *c)
{
    int axis;
    TRY(call_axis(c, &axis));
    int64_t start = 0;
    for (int i = 0; i < c->out_count; i++) {
        copy_along(axis, &c->out[i], 0, c->in[0], start, c->out[i].dims[axis]);
        start += c->out[i].dims[axis];
    }
    return LKS_OK;
}

OP_TABLE(concat) = {
    {"Concat", .since = 4, .inputs = {{"inputs", ANY_TYPE, VARIADIC | SAME_TYPE}},
     .attrs = {{ATTR("axis", ATTR_INT), .required = true}}, .shape = concat_shape, .run = concat,
     .opaque = true},
    {"Split", .since = 2, .inputs = {{"input", ANY_TYPE}}, .outputs = -1,
     .attrs = {{INT_ATTR("axis", 0)}, {ATTR("split", ATTR_INTS)}}, .shape = split_shape,
     .run = split, .opaque = true},
    {"Split", .since = 13, .inputs = {{"input", ANY_TYPE}, {"split", INDICES, SHAPING | OPTIONAL}},
     .outputs = -1, .attrs = {{INT_ATTR("axis", 0)}, {ATTR("num_outputs", ATTR_INT)}},
     .shape = split_shape, .run = split, .opaque = true},
    {0},
};
