/* Operators that pick elements by index or by condition. */
#include "ref/real.h"
#include "ref/rules/copy.h"
#include "ref/rules/indexing.h"

/* The shape of the indices takes the place of the axis. */
static lks_status gather_shape(struct call *c)
{
    const lks_tensor *x = c->in[0], *indices = c->in[1];
    int axis;
    TRY(call_axis(c, &axis));
    TRY(check_rank(c, x->rank - 1 + indices->rank));
    lks_tensor y = tensor_of(x->dtype, axis, x->dims);
    for (int d = 0; d < indices->rank; d++)
        y.dims[y.rank++] = indices->dims[d];
    for (int d = axis + 1; d < x->rank; d++)
        y.dims[y.rank++] = x->dims[d];
    c->out[0] = y;
    return LKS_OK;
}

/* y[o, i, ...] = x[o, indices[i], ...]. */
static lks_status gather(struct call *c)
{
    const lks_tensor *x = c->in[0], *indices = c->in[1];
    int axis;
    TRY(call_axis(c, &axis));
    int64_t outer = tensor_span(x, 0, axis), inner = tensor_span(x, axis + 1, x->rank);
    int64_t length = x->dims[axis], count = tensor_count(indices);
    for (int64_t o = 0; o < outer; o++) {
        for (int64_t i = 0; i < count; i++) {
            int64_t source;
            TRY(resolve_index(c, tensor_int(indices, i), length, &source));
            copy_run(&c->out[0], (o * count + i) * inner, x, (o * length + source) * inner, inner);
        }
    }
    return LKS_OK;
}

static lks_status gather_indexed_shape(struct call *c)
{
    struct indexing indexing;
    TRY(indexing_of(c, &indexing));
    c->out[0] = indexing.picked;
    return LKS_OK;
}

/* y = all that the indices pick. */
static lks_status gather_indexed(struct call *c)
{
    struct indexing indexing;
    TRY(indexing_of(c, &indexing));
    for (int64_t i = 0; i < indexing.count; i++) {
        int64_t offset;
        TRY(indexing.locate(c, &indexing, i, &offset));
        copy_run(&c->out[0], i * indexing.run, c->in[0], offset, indexing.run);
    }
    return LKS_OK;
}

static int64_t count_nonzero(const lks_tensor *t)
{
    int64_t count = 0, total = tensor_count(t);
    for (int64_t i = 0; i < total; i++)
        count += tensor_double(t, i) != 0;
    return count;
}

static lks_status compress_shape(struct call *c)
{
    const lks_tensor *condition = c->in[1];
    lks_tensor x;
    int axis;
    TRY(call_axis_or_flat(c, &x, &axis));
    REQUIRE(c, condition->rank == 1, "condition must be a list, but is %s",
            tensor_text(condition).text);
    for (int64_t i = x.dims[axis]; i < condition->dims[0]; i++)
        REQUIRE(c, !tensor_int(condition, i), "condition picks index %lld of a length of %lld",
                (long long)i, (long long)x.dims[axis]);
    c->out[0] = tensor_like(&x, x.dtype);
    c->out[0].dims[axis] = count_nonzero(condition);
    return LKS_OK;
}

/* y = the slices of x along the axis whose condition is true. */
static lks_status compress(struct call *c)
{
    const lks_tensor *condition = c->in[1];
    lks_tensor x;
    int axis;
    TRY(call_axis_or_flat(c, &x, &axis));
    for (int64_t i = 0, kept = 0; i < condition->dims[0]; i++)
        if (tensor_int(condition, i))
            copy_along(axis, &c->out[0], kept++, &x, i, 1);
    return LKS_OK;
}

static lks_status non_zero_shape(struct call *c)
{
    c->out[0] = (lks_tensor){LKS_INT64, 2, {c->in[0]->rank, count_nonzero(c->in[0])}};
    return LKS_OK;
}

/* Column n of y is the index of the nth element of x that is not 0. */
static lks_status non_zero(struct call *c)
{
    const lks_tensor *x = c->in[0];
    int64_t *y = c->out[0].data, count = c->out[0].dims[1];
    for (int64_t i = 0, n = 0; n < count; i++) {
        if (tensor_double(x, i) == 0)
            continue;
        int64_t rest = i;
        for (int d = x->rank - 1; d >= 0; d--) {
            y[d * count + n] = rest % x->dims[d];
            rest /= x->dims[d];
        }
        n++;
    }
    return LKS_OK;
}

static lks_status reverse_sequence_shape(struct call *c)
{
    const lks_tensor *x = c->in[0], *lengths = c->in[1];
    int64_t batch = attr_of(c, "batch_axis")->i, time = attr_of(c, "time_axis")->i;
    REQUIRE(c, (batch == 0 && time == 1) || (batch == 1 && time == 0),
            "batch_axis and time_axis must be 0 and 1, in either order");
    REQUIRE(c, x->rank >= 2 && lengths->rank == 1 && lengths->dims[0] == x->dims[batch],
            "sequence_lens of %s does not give one length per sample of %s",
            tensor_text(lengths).text, tensor_text(x).text);
    return same_as_input(c);
}

/* y[b, t] = x[b, length[b] - 1 - t] for t < length[b], and x[b, t] after that. */
static lks_status reverse_sequence(struct call *c)
{
    const lks_tensor *x = c->in[0];
    int64_t batch = attr_of(c, "batch_axis")->i, time = 1 - batch, strides[LKS_MAX_RANK];
    tensor_strides(x, strides);
    for (int64_t b = 0; b < x->dims[batch]; b++) {
        int64_t length = tensor_int(c->in[1], b), start = b * strides[batch];
        REQUIRE(c, length >= 0 && length <= x->dims[time],
                "sequence length %lld is not from 0 to %lld", (long long)length,
                (long long)x->dims[time]);
        for (int64_t t = 0; t < x->dims[time]; t++)
            copy_run(&c->out[0], start + t * strides[time], x,
                     start + (t < length ? length - 1 - t : t) * strides[time], strides[1]);
    }
    return LKS_OK;
}

OP_TABLE(gather) = {
    {"Gather", .since = 1, .inputs = {{"data", ANY_TYPE}, {"indices", INDICES}},
     .attrs = {{INT_ATTR("axis", 0)}}, .shape = gather_shape, .run = gather, .opaque = true},
    {"GatherElements", .since = 11, .inputs = {{"data", ANY_TYPE}, {"indices", INDICES}},
     .attrs = {{INT_ATTR("axis", 0)}}, .shape = gather_indexed_shape, .run = gather_indexed,
     .opaque = true, .detail = &(const struct indexer){index_elements}},
    {"GatherND", .since = 11, .inputs = {{"data", ANY_TYPE}, {"indices", INDICES}},
     .attrs = {{INT_ATTR("batch_dims", 0)}}, .shape = gather_indexed_shape, .run = gather_indexed,
     .opaque = true, .detail = &(const struct indexer){index_slices}},
    {"Compress", .since = 9, .inputs = {{"input", ANY_TYPE}, {"condition", BOOLS, SHAPING}},
     .attrs = {{ATTR("axis", ATTR_INT)}}, .shape = compress_shape, .run = compress, .opaque = true},
    {"NonZero", .since = 9, .inputs = {{"X", ANY_TYPE, SHAPING}}, .shape = non_zero_shape,
     .run = non_zero, .opaque = true},
    {"ReverseSequence", .since = 10, .inputs = {{"input", ANY_TYPE}, {"sequence_lens", INDICES}},
     .attrs = {{INT_ATTR("batch_axis", 1)}, {INT_ATTR("time_axis", 0)}},
     .shape = reverse_sequence_shape, .run = reverse_sequence, .opaque = true},
    {0},
};
