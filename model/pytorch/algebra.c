#include "model/pytorch/algebra.h"

struct tensor *alg_scalar(struct trace *t, struct ivalue *number, lks_dtype dtype)
{
    struct tensor *x = traced(t, number_wire(t, number, dtype, 0), dtype, &(struct sizes){0});
    if (dtype == number_dtype(number))
        x->number = number;
    else if (dtype == LKS_INT64)
        x->number = number_apply(t, NUM_TO_INT, number, nullptr);
    return x;
}

struct tensor *alg_cast(struct trace *t, struct tensor *x, lks_dtype dtype)
{
    struct wire *w = wire_of(t, x);
    if (x->number && (x->dtype != dtype || x->dtype == number_dtype(x->number)))
        return alg_scalar(t, x->number, dtype);
    struct tensor *y = traced(t, x->dtype == dtype ? w : wire_cast(t, w, dtype), dtype, &x->sizes);
    y->number = x->number;
    return y;
}

struct tensor *alg_fill(struct trace *t, const struct sizes *sizes, struct ivalue *value,
                        lks_dtype dtype)
{
    return alg_expand(t, alg_scalar(t, value, dtype), sizes);
}

struct tensor *alg_range(struct trace *t, struct ivalue *start, struct ivalue *end,
                         struct ivalue *step, lks_dtype dtype)
{
    struct ivalue *span = number_apply(t, NUM_SUB, end, start), *count;
    if (span->kind == IV_INT && step->kind == IV_INT && !step->formula && step->i > 0)
        count = number_ceil_div(t, span, step);
    else
        count = number_apply(t, NUM_CEIL, number_apply(t, NUM_DIV, span, step), nullptr);
    struct sizes sizes = {1, {number_with(t, NUM_MAX, count, 0)}};
    struct wire *w = NODE(t, "Range", number_wire(t, ivalue_int(t, 0), LKS_INT64, 0),
                          number_wire(t, sizes.dims[0], LKS_INT64, 0),
                          number_wire(t, ivalue_int(t, 1), LKS_INT64, 0));
    lks_dtype working = span->kind == IV_FLOAT || step->kind == IV_FLOAT ? LKS_FLOAT64 : LKS_INT64;
    struct tensor *x = alg_cast(t, traced(t, w, LKS_INT64, &sizes), working);
    if (!number_is(step, 1))
        x = alg_binary(t, "Mul", x, alg_scalar(t, step, working));
    if (!number_is(start, 0))
        x = alg_binary(t, "Add", x, alg_scalar(t, start, working));
    return alg_cast(t, x, dtype);
}

struct tensor *alg_map(struct trace *t, const char *op, struct tensor *x)
{
    return traced_like(t, NODE(t, op, wire_of(t, x)), x);
}

struct tensor *alg_binary(struct trace *t, const char *op, struct tensor *a, struct tensor *b)
{
    struct sizes sizes = sizes_broadcast(t, &a->sizes, &b->sizes);
    return traced(t, NODE(t, op, wire_of(t, a), wire_of(t, b)), a->dtype, &sizes);
}

struct tensor *alg_binary_with(struct trace *t, const char *op, struct tensor *a, double b)
{
    return alg_binary(t, op, a, alg_scalar(t, ivalue_float(t, b), a->dtype));
}

struct tensor *alg_compare(struct trace *t, const char *op, struct tensor *a, struct tensor *b)
{
    struct tensor *y = alg_binary(t, op, a, b);
    y->dtype = LKS_BOOL;
    return y;
}

struct tensor *alg_where(struct trace *t, struct tensor *condition, struct tensor *yes,
                         struct tensor *no)
{
    struct sizes sizes = sizes_broadcast(t, &yes->sizes, &no->sizes);
    sizes = sizes_broadcast(t, &sizes, &condition->sizes);
    struct wire *mask = alg_cast(t, condition, LKS_BOOL)->wire;
    return traced(t, NODE(t, "Where", mask, wire_of(t, yes), wire_of(t, no)), yes->dtype, &sizes);
}

struct tensor *alg_clip(struct trace *t, struct tensor *x, struct ivalue *low, struct ivalue *high)
{
    return traced_like(t,
                       NODE(t, "Clip", wire_of(t, x), number_wire(t, low, x->dtype, 0),
                            number_wire(t, high, x->dtype, 0)),
                       x);
}

struct tensor *alg_reshape(struct trace *t, struct tensor *x, const struct sizes *sizes)
{
    struct wire *w = wire_of(t, x);
    if (!sizes_same(&x->sizes, sizes))
        w = wire_int(t, NODE(t, "Reshape", w, numbers_wire(t, sizes->rank, sizes->dims)),
                     "allowzero", 1);
    return traced(t, w, x->dtype, sizes);
}

struct tensor *alg_unsqueeze(struct trace *t, struct tensor *x, int axis)
{
    struct sizes sizes = sizes_with(t, &x->sizes, axis, ivalue_int(t, 1));
    return alg_reshape(t, x, &sizes);
}

struct tensor *alg_along(struct trace *t, struct tensor *vector, int axis, int rank)
{
    struct sizes sizes = {0};
    for (int d = 0; d < rank; d++)
        sizes_append(t, &sizes,
                     d == axis ? sizes_product(t, &vector->sizes, 0, vector->sizes.rank)
                               : ivalue_int(t, 1));
    return alg_reshape(t, vector, &sizes);
}

struct tensor *alg_expand(struct trace *t, struct tensor *x, const struct sizes *sizes)
{
    if (sizes_same(&x->sizes, sizes))
        return alg_cast(t, x, x->dtype);
    int lead = sizes->rank - x->sizes.rank;
    if (lead < 0)
        REFUSE(t, LKS_INVALID, "a tensor of rank %d does not fit one of rank %d", x->sizes.rank,
               sizes->rank);
    for (int d = 0; d < x->sizes.rank; d++)
        if (!x->sizes.dims[d]->formula && x->sizes.dims[d]->i != 1)
            number_expect(t, x->sizes.dims[d], sizes->dims[lead + d]);
    struct wire *shape = numbers_wire(t, sizes->rank, sizes->dims);
    return traced(t, NODE(t, "Expand", wire_of(t, x), shape), x->dtype, sizes);
}

struct tensor *alg_permute(struct trace *t, struct tensor *x, const int64_t *order)
{
    struct sizes sizes = x->sizes;
    bool moves = false;
    for (int d = 0; d < sizes.rank; d++) {
        sizes.dims[d] = x->sizes.dims[order[d]];
        moves |= order[d] != d;
    }
    struct wire *w = wire_of(t, x);
    if (moves)
        w = wire_ints(t, NODE(t, "Transpose", w), "perm", sizes.rank, order);
    return traced(t, w, x->dtype, &sizes);
}

struct tensor *alg_unpermute(struct trace *t, struct tensor *x, const int64_t *order)
{
    int64_t back[LKS_MAX_RANK] = {0};
    for (int d = 0; d < x->sizes.rank; d++)
        back[order[d]] = d;
    return alg_permute(t, x, back);
}

struct tensor *alg_swap(struct trace *t, struct tensor *x, int a, int b)
{
    int64_t order[LKS_MAX_RANK];
    for (int d = 0; d < LKS_MAX_RANK; d++)
        order[d] = d == a ? b : d == b ? a : d;
    return alg_permute(t, x, order);
}

struct tensor *alg_slice(struct trace *t, struct tensor *x, struct stretch s)
{
    struct sizes sizes = x->sizes;
    struct wire *w = wire_of(t, x);
    if (s.step != 1 || !number_is(s.start, 0) || !number_same(s.end, sizes.dims[s.axis]))
        w = NODE(t, "Slice", w, numbers_wire(t, 1, &s.start), numbers_wire(t, 1, &s.end),
                 wire_list(t, 1, (int64_t[]){s.axis}), wire_list(t, 1, &s.step));
    sizes.dims[s.axis] =
        number_ceil_div(t, number_apply(t, NUM_SUB, s.end, s.start), ivalue_int(t, s.step));
    return traced(t, w, x->dtype, &sizes);
}

struct tensor *alg_concat(struct trace *t, int count, struct tensor *const *parts, int axis)
{
    struct sizes sizes = parts[0]->sizes;
    struct wire **wires = TRACE_NEW(t, struct wire *, count);
    int used = 0;
    sizes.dims[axis] = ivalue_int(t, 0);
    for (int i = 0; i < count; i++) {
        const struct sizes *part = &parts[i]->sizes;
        if (part->rank != sizes.rank)
            REFUSE(t, LKS_INVALID, "it joins tensors of ranks %d and %d", sizes.rank, part->rank);
        for (int d = 0; d < sizes.rank; d++) {
            if (d == axis)
                continue;
            number_expect(t, sizes.dims[d], part->dims[d]);
            sizes.dims[d] = part->dims[d]->formula ? sizes.dims[d] : part->dims[d];
        }
        sizes.dims[axis] = number_apply(t, NUM_ADD, sizes.dims[axis], part->dims[axis]);
        if (!number_is(part->dims[axis], 0))
            wires[used++] = wire_of(t, parts[i]);
    }
    struct wire *w = used > 1 ? wire_int(t, wire_node(t, "Concat", used, wires), "axis", axis)
                     : used   ? wires[0]
                              : wire_of(t, parts[0]);
    return traced(t, w, parts[0]->dtype, &sizes);
}

struct tensor *alg_gather(struct trace *t, struct tensor *x, int axis, struct tensor *indices)
{
    struct sizes sizes = sizes_without(&x->sizes, axis);
    for (int d = 0; d < indices->sizes.rank; d++)
        sizes = sizes_with(t, &sizes, axis + d, indices->sizes.dims[d]);
    struct wire *w = NODE(t, "Gather", wire_of(t, x), wire_of(t, indices));
    return traced(t, wire_int(t, w, "axis", axis), x->dtype, &sizes);
}

struct tensor *alg_reduce(struct trace *t, const char *op, struct tensor *x, unsigned axes,
                          bool keep)
{
    struct sizes sizes = {0};
    int64_t list[LKS_MAX_RANK];
    int count = 0;
    for (int d = 0; d < x->sizes.rank; d++) {
        if (axes >> d & 1)
            list[count++] = d;
        if (keep || !(axes >> d & 1))
            sizes_append(t, &sizes, axes >> d & 1 ? ivalue_int(t, 1) : x->sizes.dims[d]);
    }
    struct wire *w = NODE(t, op, wire_of(t, x), wire_list(t, count, list));
    return traced(t, wire_int(t, w, "keepdims", keep), x->dtype, &sizes);
}

struct tensor *alg_matmul(struct trace *t, struct tensor *a, struct tensor *b)
{
    struct sizes left = a->sizes, right = b->sizes;
    if (left.rank == 0 || right.rank == 0)
        REFUSE(t, LKS_INVALID, "a matrix product cannot take a scalar");
    traced_wants_dtype(t, a, b->dtype);
    number_expect(t, left.dims[left.rank - 1], right.dims[max64(right.rank - 2, 0)]);
    left.rank = (int)max64(left.rank - 2, 0);
    right.rank = (int)max64(right.rank - 2, 0);
    struct sizes sizes = sizes_broadcast(t, &left, &right);
    if (a->sizes.rank > 1)
        sizes_append(t, &sizes, a->sizes.dims[a->sizes.rank - 2]);
    if (b->sizes.rank > 1)
        sizes_append(t, &sizes, b->sizes.dims[b->sizes.rank - 1]);
    return traced(t, NODE(t, "MatMul", wire_of(t, a), wire_of(t, b)), a->dtype, &sizes);
}
