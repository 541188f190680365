/* Operators that read or write at positions given by tensors. */
#include "model/pytorch/aten.h"

static struct tensor *indices_at(struct aten_call *c, int i)
{
    struct tensor *indices = arg_tensor(c, i);
    if (!dtype_in(indices->dtype, INDICES))
        traced_wants_dtype(c->t, indices, LKS_INT64);
    return indices;
}

static struct tensor *embedding(struct aten_call *c)
{
    struct tensor *table = arg_tensor(c, 0);
    return alg_gather(c->t, table, axis_within(c->t, 0, table->sizes.rank), indices_at(c, 1));
}

static struct tensor *index_select(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0);
    return alg_gather(c->t, x, arg_axis(c, 1, x->sizes.rank),
                      alg_along(c->t, indices_at(c, 2), 0, 1));
}

static struct tensor *gather(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *x = arg_tensor(c, 0), *indices = indices_at(c, 2);
    struct wire *w = NODE(t, "GatherElements", wire_of(t, x), wire_of(t, indices));
    return traced(t, wire_int(t, w, "axis", arg_axis(c, 1, x->sizes.rank)), x->dtype,
                  &indices->sizes);
}

static struct tensor *scatter(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *x = arg_tensor(c, 0), *indices = indices_at(c, 2);
    struct tensor *values = alg_cast(t, arg_tensor(c, 3), x->dtype);
    for (int d = 0; d < min64(values->sizes.rank, indices->sizes.rank); d++)
        values =
            alg_slice(t, values, (struct stretch){d, ivalue_int(t, 0), indices->sizes.dims[d], 1});
    struct wire *w = NODE(t, "ScatterElements", wire_of(t, x), wire_of(t, indices),
                          alg_expand(t, values, &indices->sizes)->wire);
    wire_text(t, w, "reduction", c->row->op);
    return traced_like(t, wire_int(t, w, "axis", arg_axis(c, 1, x->sizes.rank)), x);
}

/* [rank, count] */
static struct tensor *positions_of(struct trace *t, struct tensor *mask)
{
    struct wire *w = NODE(t, "NonZero", wire_of(t, mask));
    return traced(
        t, w, LKS_INT64,
        &(struct sizes){2, {ivalue_int(t, mask->sizes.rank), number_of_axis(t, w, 1, nullptr)}});
}

static struct tensor *row_of(struct trace *t, struct tensor *matrix, int row)
{
    return alg_gather(t, matrix, 0, traced_of(t, ivalue_int(t, row)));
}

static struct tensor *nonzero(struct aten_call *c)
{
    return alg_swap(c->t, positions_of(c->t, arg_tensor(c, 0)), 0, 1);
}

static struct ivalue *nonzero_by_axis(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0), *positions = positions_of(c->t, x);
    struct ivalue *list = ivalue_new(c->t, IV_LIST);
    for (int d = 0; d < x->sizes.rank; d++)
        ivalue_append(c->t, list, &row_of(c->t, positions, d)->value);
    return list;
}

/* NumPy's advanced indexing, as the axes that have an index and then the others. */
struct selection {
    int count, rank;
    int64_t order[LKS_MAX_RANK];
    struct tensor *indices[LKS_MAX_RANK];
    struct sizes sizes; /* to which the indices broadcast */
    int place;          /* of those dimensions in the result */
};

static void select_axis(struct trace *t, struct selection *s, int axis, struct tensor *index)
{
    axis_within(t, axis, s->rank);
    s->order[s->count] = axis;
    s->indices[s->count++] = alg_cast(t, index, LKS_INT64);
    s->sizes = sizes_broadcast(t, &s->sizes, &index->sizes);
}

static struct selection selection_of(struct aten_call *c)
{
    struct trace *t = c->t;
    struct selection s = {.rank = arg_tensor(c, 0)->sizes.rank};
    const struct ivalue *list = ivalue_expect(t, c->args[1], IV_LIST);
    for (int i = 0, axis = 0; i < list->count && axis <= LKS_MAX_RANK; i++) {
        struct tensor *index =
            list->items[i]->kind == IV_NONE ? nullptr : traced_of(t, list->items[i]);
        if (index && dtype_in(index->dtype, BOOLS | TYPE(LKS_UINT8))) {
            if (index->sizes.rank == 0)
                REFUSE(t, LKS_UNSUPPORTED, "a mask of rank 0 is not supported");
            struct tensor *positions = positions_of(t, index);
            for (int d = 0; d < index->sizes.rank; d++, axis++)
                select_axis(t, &s, axis, row_of(t, positions, d));
            continue;
        }
        if (index)
            select_axis(t, &s, axis, index);
        axis++;
    }
    if (s.count == 0)
        REFUSE(t, LKS_INVALID, "it has no index");
    s.place = s.order[s.count - 1] - s.order[0] == s.count - 1 ? (int)s.order[0] : 0;
    for (int d = 0, next = 0, placed = s.count; d < s.rank; d++) {
        if (next < s.count && s.order[next] == d)
            next++;
        else
            s.order[placed++] = d;
    }
    return s;
}

static struct wire *coordinates_of(struct trace *t, const struct selection *s)
{
    struct tensor *parts[LKS_MAX_RANK];
    for (int i = 0; i < s->count; i++)
        parts[i] = alg_unsqueeze(t, alg_expand(t, s->indices[i], &s->sizes), s->sizes.rank);
    return alg_concat(t, s->count, parts, s->sizes.rank)->wire;
}

/* The sizes of the selected part with the indices' dimensions first, and how PyTorch orders them.
 */
static struct sizes selected_sizes(struct trace *t, const struct selection *s,
                                   const struct tensor *x, int64_t *order)
{
    struct sizes sizes = s->sizes;
    for (int d = s->count; d < s->rank; d++)
        sizes_append(t, &sizes, x->sizes.dims[s->order[d]]);
    for (int d = 0; d < sizes.rank; d++)
        order[d] = d < s->place                   ? s->sizes.rank + d
                   : d < s->place + s->sizes.rank ? d - s->place
                                                  : d;
    return sizes;
}

static struct tensor *index_read(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *x = arg_tensor(c, 0);
    struct selection s = selection_of(c);
    if (s.count == 1)
        return alg_gather(t, x, s.place, s.indices[0]);
    int64_t order[LKS_MAX_RANK];
    struct sizes sizes = selected_sizes(t, &s, x, order);
    struct wire *w = NODE(t, "GatherND", alg_permute(t, x, s.order)->wire, coordinates_of(t, &s));
    return alg_permute(t, traced(t, w, x->dtype, &sizes), order);
}

static struct tensor *index_write(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *x = arg_tensor(c, 0), *values = alg_cast(t, arg_tensor(c, 2), x->dtype);
    struct selection s = selection_of(c);
    struct ivalue *first = c->args[1]->items[0];
    if (c->args[1]->count == 1 && traced_of(t, first)->dtype == LKS_BOOL &&
        values->sizes.rank == 0 && !arg_bool(c, 3)) {
        struct tensor *mask = traced_of(t, first);
        while (mask->sizes.rank < x->sizes.rank)
            mask = alg_unsqueeze(t, mask, mask->sizes.rank);
        return alg_where(t, mask, values, x);
    }
    int64_t order[LKS_MAX_RANK];
    struct sizes ours = selected_sizes(t, &s, x, order), theirs = ours;
    for (int d = 0; d < ours.rank; d++)
        theirs.dims[d] = ours.dims[order[d]];
    values = alg_unpermute(t, alg_expand(t, values, &theirs), order);
    struct tensor *moved = alg_permute(t, x, s.order);
    struct wire *w = NODE(t, "ScatterND", moved->wire, coordinates_of(t, &s), values->wire);
    wire_text(t, w, "reduction", arg_bool(c, 3) ? "add" : "none");
    return alg_unpermute(t, traced_like(t, w, moved), s.order);
}

static struct tensor *masked_select(struct aten_call *c)
{
    struct trace *t = c->t;
    struct sizes sizes = sizes_broadcast(t, &arg_tensor(c, 0)->sizes, &arg_tensor(c, 1)->sizes);
    struct tensor *mask = alg_along(t, alg_expand(t, arg_tensor(c, 1), &sizes), 0, 1);
    return alg_gather(t, alg_along(t, alg_expand(t, arg_tensor(c, 0), &sizes), 0, 1), 0,
                      row_of(t, positions_of(t, mask), 0));
}

static struct tensor *grid_sample(struct aten_call *c)
{
    static const char *const modes[] = {"linear", "nearest", "cubic"};
    static const char *const paddings[] = {"zeros", "border", "reflection"};
    struct trace *t = c->t;
    struct tensor *x = arg_tensor(c, 0), *grid = arg_tensor(c, 1);
    struct sizes sizes = sizes_without(&grid->sizes, axis_within(t, -1, grid->sizes.rank));
    sizes = sizes_with(t, &sizes, axis_within(t, 1, sizes.rank),
                       x->sizes.dims[axis_within(t, 1, x->sizes.rank)]);
    struct wire *w = NODE(t, "GridSample", wire_of(t, x), wire_of(t, grid));
    wire_text(t, w, "mode", modes[arg_axis(c, 2, COUNT_OF(modes))]);
    wire_text(t, w, "padding_mode", paddings[arg_axis(c, 3, COUNT_OF(paddings))]);
    return traced(t, wire_int(t, w, "align_corners", arg_bool(c, 4)), x->dtype, &sizes);
}

const struct aten aten_indexing[] = {
    {"embedding", "weight indices padding_idx=-1 scale_grad_by_freq=False sparse=False", embedding},
    {"index_select", "self dim index", index_select},
    {"gather", "self dim index sparse_grad=False", gather},
    {"scatter.src", "self dim index src", scatter, "none"},
    {"scatter.value", "self dim index value", scatter, "none"},
    {"scatter_add", "self dim index src", scatter, "add"},
    {"index.Tensor index.Tensor_hacked_twin _unsafe_index.Tensor", "self indices", index_read},
    {"index_put index_put.hacked_twin", "self indices values accumulate=False", index_write},
    {"masked_select", "self mask", masked_select},
    {"nonzero", "self", nonzero},
    {"nonzero_numpy", "self", .value = nonzero_by_axis},
    {"where", "condition", .value = nonzero_by_axis},
    {"grid_sampler grid_sampler_2d", "input grid interpolation_mode padding_mode align_corners",
     grid_sample},
    {0},
};
