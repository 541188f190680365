/* Operators that copy elements to places that do not depend on data. */
#include "model/pytorch/aten.h"

static struct tensor **promoted_list(struct aten_call *c, int *count)
{
    struct tensor **parts = arg_tensors(c, 0, count);
    lks_dtype dtype = promoted_dtype(c->t, *count, c->args[0]->items);
    for (int i = 0; i < *count; i++)
        parts[i] = alg_cast(c->t, parts[i], dtype);
    return parts;
}

/* An empty vector joins anything. */
static struct tensor *cat(struct aten_call *c)
{
    int count, kept = 0;
    struct tensor **parts = promoted_list(c, &count);
    for (int i = 0; i < count; i++)
        if (parts[i]->sizes.rank != 1 || !number_is(parts[i]->sizes.dims[0], 0))
            parts[kept++] = parts[i];
    return kept ? alg_concat(c->t, kept, parts, arg_axis(c, 1, parts[0]->sizes.rank)) : parts[0];
}

static struct tensor *stack(struct aten_call *c)
{
    int count;
    struct tensor **parts = promoted_list(c, &count);
    int axis = arg_axis(c, 1, parts[0]->sizes.rank + 1);
    for (int i = 0; i < count; i++)
        parts[i] = alg_unsqueeze(c->t, parts[i], arg_axis(c, 1, parts[i]->sizes.rank + 1));
    return alg_concat(c->t, count, parts, axis);
}

static struct tensor *repeat(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *x = arg_tensor(c, 0);
    struct sizes times = arg_sizes(c, 1);
    while (x->sizes.rank < times.rank)
        x = alg_unsqueeze(t, x, 0);
    while (times.rank < x->sizes.rank)
        times = sizes_with(t, &times, 0, ivalue_int(t, 1));
    struct sizes sizes = x->sizes;
    for (int d = 0; d < sizes.rank; d++)
        sizes.dims[d] = number_apply(t, NUM_MUL, sizes.dims[d], times.dims[d]);
    struct wire *w = NODE(t, "Tile", wire_of(t, x), numbers_wire(t, times.rank, times.dims));
    return traced(t, w, x->dtype, &sizes);
}

static struct tensor *repeat_interleave(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *x = arg_given(c, 2) ? arg_tensor(c, 0) : alg_along(t, arg_tensor(c, 0), 0, 1);
    int axis = arg_given(c, 2) ? arg_axis(c, 2, x->sizes.rank) : 0;
    struct sizes apart = sizes_with(t, &x->sizes, axis + 1, arg_number(c, 1)), sizes = x->sizes;
    sizes.dims[axis] = sizes_product(t, &apart, axis, axis + 2);
    return alg_reshape(t, alg_expand(t, alg_unsqueeze(t, x, axis + 1), &apart), &sizes);
}

static struct tensor *flip(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *x = arg_tensor(c, 0);
    unsigned axes = arg_sizes(c, 1).rank ? arg_axes(c, 1, x->sizes.rank) : 0;
    struct wire *w = wire_of(t, x), *back = wire_list(t, 1, (int64_t[]){-1});
    for (int64_t d = 0; d < x->sizes.rank; d++)
        if (axes >> d & 1)
            w = NODE(t, "Slice", w, back, wire_list(t, 1, (int64_t[]){INT64_MIN}),
                     wire_list(t, 1, &d), back);
    return traced_like(t, w, x);
}

static struct tensor *rolled(struct trace *t, struct tensor *x, int axis, struct ivalue *shift)
{
    struct ivalue *length = x->sizes.dims[axis];
    struct ivalue *cut = number_apply(t, NUM_MOD, number_with(t, NUM_MUL, shift, -1),
                                      number_with(t, NUM_MAX, length, 1));
    struct tensor *parts[] = {alg_slice(t, x, (struct stretch){axis, cut, length, 1}),
                              alg_slice(t, x, (struct stretch){axis, ivalue_int(t, 0), cut, 1})};
    return traced_like(t, alg_concat(t, 2, parts, axis)->wire, x);
}

static struct tensor *roll(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *x = arg_tensor(c, 0);
    struct sizes shifts = arg_sizes(c, 1), axes = arg_sizes(c, 2);
    if (shifts.rank != (axes.rank ? axes.rank : 1))
        REFUSE(t, LKS_INVALID, "it has %d shifts for %d axes", shifts.rank, axes.rank);
    if (axes.rank == 0)
        return alg_reshape(t, rolled(t, alg_along(t, x, 0, 1), 0, shifts.dims[0]), &x->sizes);
    for (int i = 0; i < axes.rank; i++)
        x = rolled(t, x, axis_within(t, number_settle(t, axes.dims[i]), x->sizes.rank),
                   shifts.dims[i]);
    return x;
}

/* PyTorch lists both ends of the last axis first. `value` may be NULL. */
static struct tensor *padded(struct aten_call *c, const char *mode, struct ivalue *value)
{
    struct trace *t = c->t;
    struct tensor *x = arg_tensor(c, 0);
    const struct ivalue *given = ivalue_expect(t, c->args[1], IV_LIST);
    struct sizes sizes = x->sizes;
    if (given->count % 2 || given->count > 2 * sizes.rank)
        REFUSE(t, LKS_INVALID, "%d pads do not fit a tensor of rank %d", given->count, sizes.rank);
    struct ivalue *pads[2 * LKS_MAX_RANK];
    for (int i = 0; i < 2 * sizes.rank; i++) {
        int d = sizes.rank - 1 - i / 2;
        struct ivalue *pad = i < given->count ? given->items[i] : ivalue_int(t, 0);
        pads[i % 2 * sizes.rank + d] = pad;
        sizes.dims[d] = number_apply(t, NUM_ADD, sizes.dims[d], pad);
    }
    bool pads_nothing = true;
    for (int i = 0; i < given->count; i++)
        pads_nothing &= number_is(given->items[i], 0);
    if (pads_nothing)
        return alg_cast(t, x, x->dtype);
    struct wire *w = NODE(t, "Pad", wire_of(t, x), numbers_wire(t, 2 * sizes.rank, pads),
                          value ? number_wire(t, value, x->dtype, 0) : nullptr);
    return traced(t, wire_text(t, w, "mode", mode), x->dtype, &sizes);
}

static struct tensor *pad_by_row(struct aten_call *c)
{
    return padded(c, c->row->op, arg_optional_number(c, 2));
}

static struct tensor *pad(struct aten_call *c)
{
    const char *mode = arg_is(c, 2, "replicate")  ? "edge"
                       : arg_is(c, 2, "circular") ? "wrap"
                                                  : ivalue_expect(c->t, c->args[2], IV_STRING)->s;
    return padded(c, mode, arg_optional_number(c, 3));
}

/* Any axes before the last three become one. */
static struct tensor *as_pictures(struct trace *t, struct tensor *x)
{
    int lead = x->sizes.rank - 3;
    if (lead < 0)
        REFUSE(t, LKS_INVALID, "it takes a tensor of rank 3 or more, not %d", x->sizes.rank);
    t->doubts += t->ranks_guessed && lead == 0;
    struct ivalue *const *dims = x->sizes.dims + lead;
    return alg_reshape(
        t, x,
        &(struct sizes){4, {sizes_product(t, &x->sizes, 0, lead), dims[0], dims[1], dims[2]}});
}

/* Shuffles channels into space if the variant is 1, and space into channels otherwise. */
static struct tensor *pixel_shuffle(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *x = arg_tensor(c, 0), *y = as_pictures(t, x);
    struct ivalue *block = ivalue_int(t, arg_int(c, 1)), **had = y->sizes.dims;
    enum arithmetic_op depth = c->row->variant ? NUM_FLOOR_DIV : NUM_MUL;
    enum arithmetic_op space = c->row->variant ? NUM_MUL : NUM_FLOOR_DIV;
    struct sizes sizes = {
        4,
        {had[0], number_apply(t, depth, had[1], number_apply(t, NUM_MUL, block, block)),
         number_apply(t, space, had[2], block), number_apply(t, space, had[3], block)}};
    if (c->row->variant) {
        struct wire *w = wire_int(t, NODE(t, "DepthToSpace", y->wire), "blocksize", block->i);
        y = traced(t, wire_text(t, w, "mode", "CRD"), x->dtype, &sizes);
    } else {
        struct sizes apart = {6, {had[0], had[1], sizes.dims[2], block, sizes.dims[3], block}};
        y = alg_permute(t, alg_reshape(t, y, &apart), (int64_t[]){0, 1, 3, 5, 2, 4});
    }
    struct sizes whole = x->sizes;
    for (int d = 1; d <= 3; d++)
        whole.dims[whole.rank - d] = sizes.dims[4 - d];
    return alg_reshape(t, y, &whole);
}

static struct tensor *channel_shuffle(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *x = arg_tensor(c, 0);
    struct ivalue *groups = arg_number(c, 1);
    struct sizes apart = sizes_with(t, &x->sizes, axis_within(t, 1, x->sizes.rank), groups);
    apart.dims[2] = number_apply(t, NUM_FLOOR_DIV, apart.dims[2], groups);
    return alg_reshape(t, alg_swap(t, alg_reshape(t, x, &apart), 1, 2), &x->sizes);
}

static struct tensor *triangle(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0);
    struct wire *w =
        NODE(c->t, "Trilu", wire_of(c->t, x), number_wire(c->t, arg_number(c, 1), LKS_INT64, 0));
    return traced_like(c->t, wire_int(c->t, w, "upper", c->row->variant), x);
}

static struct tensor *copy(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0);
    struct tensor *values =
        arg_given(c, 1) ? arg_tensor(c, 1) : traced_of(c->t, ivalue_int(c->t, 0));
    while (values->sizes.rank > x->sizes.rank) {
        struct sizes sizes = sizes_without(&values->sizes, 0);
        values = alg_reshape(c->t, values, &sizes);
    }
    return alg_expand(c->t, alg_cast(c->t, values, x->dtype), &x->sizes);
}

/* A copy of self, with src written to a slice of it or, if the variant is 1, to one position. */
static struct tensor *scatter_view(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *y = alg_cast(t, arg_tensor(c, 0), arg_tensor(c, 0)->dtype), *part;
    int axis = arg_axis(c, 2, y->sizes.rank);
    if (c->row->variant)
        part = view_select(t, y, axis, arg_number(c, 3));
    else
        part = view_slice(t, y,
                          stretch_within(t, axis, y->sizes.dims[axis], arg_optional_number(c, 3),
                                         arg_optional_number(c, 4), arg_int(c, 5)));
    traced_write(t, part, arg_tensor(c, 1));
    return y;
}

/* [count, size]: for each window that fits in `length`, the positions of its elements. */
static struct tensor *window_positions(struct trace *t, struct ivalue *length, int64_t size,
                                       int64_t step, int64_t dilation)
{
    struct ivalue *zero = ivalue_int(t, 0);
    struct ivalue *reach =
        number_with(t, NUM_MUL, number_with(t, NUM_SUB, ivalue_int(t, size), 1), dilation);
    struct tensor *starts =
        alg_range(t, zero, number_apply(t, NUM_SUB, length, reach), ivalue_int(t, step), LKS_INT64);
    struct tensor *taps =
        alg_range(t, zero, number_with(t, NUM_ADD, reach, 1), ivalue_int(t, dilation), LKS_INT64);
    return alg_binary(t, "Add", alg_unsqueeze(t, starts, 1), taps);
}

/* PyTorch gives a view whose windows may overlap, so it may not be written to. */
static struct tensor *unfold(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *x = view_or_copy(t, arg_tensor(c, 0));
    int axis = arg_axis(c, 1, x->sizes.rank), rank = x->sizes.rank + 1;
    struct tensor *y = alg_gather(
        t, x, axis, window_positions(t, x->sizes.dims[axis], arg_int(c, 2), arg_int(c, 3), 1));
    int64_t order[LKS_MAX_RANK];
    for (int d = 0; d < rank; d++)
        order[d] = d == rank - 1 ? axis + 1 : d + (d > axis);
    y = alg_permute(t, y, order);
    x->wire = y->wire;
    x->sizes = y->sizes;
    return view_overlapping(t, x);
}

static struct tensor *im2col(struct aten_call *c)
{
    struct trace *t = c->t;
    int64_t kernel[2], dilations[2], pads[2], strides[2];
    arg_ints(c, 1, 2, kernel);
    arg_ints(c, 2, 2, dilations);
    arg_ints(c, 3, 2, pads);
    arg_ints(c, 4, 2, strides);
    struct aten_call padding = {t, c->row, {&with_batch(t, arg_tensor(c, 0), 4)->value}};
    padding.args[1] = ivalue_new(t, IV_LIST);
    for (int i = 3; i >= 0; i--)
        ivalue_append(t, padding.args[1], ivalue_int(t, pads[i / 2]));
    struct tensor *y = padded(&padding, "constant", nullptr);
    for (int d = 1; d >= 0; d--)
        y = alg_gather(
            t, y, 2 + d,
            window_positions(t, y->sizes.dims[2 + d], kernel[d], strides[d], dilations[d]));
    y = alg_permute(t, y, (int64_t[]){0, 1, 3, 5, 2, 4});
    struct sizes sizes = {
        3,
        {y->sizes.dims[0], sizes_product(t, &y->sizes, 1, 4), sizes_product(t, &y->sizes, 4, 6)}};
    if (arg_tensor(c, 0)->sizes.rank == 3)
        sizes = sizes_without(&sizes, 0);
    return alg_reshape(t, y, &sizes);
}

const struct aten aten_movement[] = {
    {"cat concat concatenate", "tensors dim=0", cat},
    {"stack", "tensors dim=0", stack},
    {"repeat", "self repeats", repeat},
    {"tile", "self dims", repeat},
    {"repeat_interleave.self_int", "self repeats dim=None output_size=None", repeat_interleave},
    {"flip", "self dims", flip},
    {"roll", "self shifts dims=[]", roll},
    {"pad", "self pad mode=constant value=None", pad},
    {"constant_pad_nd", "self pad value=0", pad_by_row, "constant"},
    {"reflection_pad1d reflection_pad2d reflection_pad3d", "self padding", pad_by_row, "reflect"},
    {"replication_pad1d replication_pad2d replication_pad3d", "self padding", pad_by_row, "edge"},
    {"pixel_shuffle", "self upscale_factor", pixel_shuffle, nullptr, 1},
    {"pixel_unshuffle", "self downscale_factor", pixel_shuffle},
    {"channel_shuffle", "self groups", channel_shuffle},
    {"triu", "self diagonal=0", triangle, nullptr, 1},
    {"tril", "self diagonal=0", triangle},
    {"copy", "self src non_blocking=False", copy},
    {"fill.Scalar fill.Tensor", "self value", copy},
    {"zero", "self", copy},
    {"slice_scatter", "self src dim=0 start=None end=None step=1", scatter_view},
    {"select_scatter", "self src dim index", scatter_view, nullptr, 1},
    {"unfold", "self dimension size step", unfold},
    {"im2col", "self kernel_size dilation padding stride", im2col},
    {0},
};
