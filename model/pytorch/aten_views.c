/* Operators whose results share memory with their input. */
#include "model/pytorch/aten.h"

#include "model/limits.h"

#define MAX_FACTORS 64

static struct tensor *same(struct aten_call *c)
{
    return arg_tensor(c, 0);
}

static struct tensor *dropout(struct aten_call *c)
{
    if (arg_bool(c, 2) && arg_float(c, 1) != 0)
        refuse_training(c->t);
    return arg_tensor(c, 0);
}

/* A product, as a known number and the formulas that multiply it. */
struct factors {
    struct ivalue *known, *formulas[MAX_FACTORS];
    int count, opened;
};

static void add_factor(struct trace *t, struct factors *f, struct ivalue *v)
{
    if (!v->formula) {
        f->known = number_apply(t, NUM_MUL, f->known, v);
    } else if (v->formula->op == NUM_MUL && f->opened < MAX_FACTORS - LKS_MAX_RANK) {
        f->opened++;
        add_factor(t, f, v->formula->a);
        add_factor(t, f, v->formula->b);
    } else {
        f->formulas[f->count++] = v;
    }
}

static void factorize(struct trace *t, const struct sizes *sizes, struct factors *f)
{
    f->known = ivalue_int(t, 1);
    f->count = f->opened = 0;
    for (int d = 0; d < sizes->rank; d++)
        add_factor(t, f, sizes->dims[d]);
}

static struct ivalue *product_of(struct trace *t, const struct factors *f, int64_t divisor)
{
    struct ivalue *product = ivalue_int(t, 1);
    for (int i = 0; i < f->count; i++)
        product = number_apply(t, NUM_MUL, product, f->formulas[i]);
    return number_with(t, NUM_MUL, product, f->known->i / divisor);
}

/* The element counts of two shapes, without the factors that they share. */
static void cancel(struct trace *t, const struct sizes *a, const struct sizes *b,
                   struct ivalue **left, struct ivalue **right)
{
    struct factors above, below;
    factorize(t, a, &above);
    factorize(t, b, &below);
    for (int i = below.count - 1; i >= 0; i--) {
        for (int j = 0; j < above.count; j++) {
            if (!number_same(below.formulas[i], above.formulas[j]))
                continue;
            below.formulas[i] = below.formulas[--below.count];
            above.formulas[j] = above.formulas[--above.count];
            break;
        }
    }
    bool positive = above.known->i > 0 && below.known->i > 0;
    int64_t common = positive ? greatest_common_divisor(above.known->i, below.known->i) : 1;
    *left = product_of(t, &above, common);
    *right = product_of(t, &below, common);
}

/* Works out a dimension of -1, so that `wanted` has as many elements as `had`. */
static struct sizes completed(struct trace *t, const struct sizes *had, struct sizes wanted)
{
    int open = -1;
    for (int d = 0; d < wanted.rank; d++)
        open = number_is(wanted.dims[d], -1) ? d : open;
    struct sizes rest = sizes_without(&wanted, open);
    struct ivalue *count, *others;
    cancel(t, had, &rest, &count, &others);
    if (open < 0) {
        number_expect(t, count, others);
        return wanted;
    }
    wanted.dims[open] = number_apply(t, NUM_FLOOR_DIV, count, others);
    struct ivalue *left_over = number_apply(t, NUM_MOD, count, others);
    number_expect(t, left_over, ivalue_int(t, 0));
    return wanted;
}

/* Whether it copies depends on the strides, unless the variant says that it never does. */
static struct tensor *reshape_to(struct aten_call *c, const struct sizes *sizes)
{
    struct tensor *x = arg_tensor(c, 0);
    if (c->row->variant || x->dense || sizes_same(&x->sizes, sizes))
        return view_reshape(c->t, x, sizes);
    return view_reshape(c->t, view_or_copy(c->t, x), sizes);
}

static struct sizes target_of(struct aten_call *c)
{
    return c->args[1]->kind == IV_TENSOR ? arg_tensor(c, 1)->sizes : arg_sizes(c, 1);
}

static struct tensor *reshape(struct aten_call *c)
{
    struct sizes sizes = completed(c->t, &arg_tensor(c, 0)->sizes, target_of(c));
    return reshape_to(c, &sizes);
}

/* `sizes` with `middle` in place of the axes from `from` and before `to`. */
static struct sizes spliced(struct trace *t, const struct sizes *sizes, int from, int to,
                            const struct sizes *middle)
{
    struct sizes result = *sizes;
    result.rank = from;
    for (int d = 0; d < middle->rank; d++)
        sizes_append(t, &result, middle->dims[d]);
    for (int d = to; d < sizes->rank; d++)
        sizes_append(t, &result, sizes->dims[d]);
    return result;
}

static struct tensor *flatten(struct aten_call *c)
{
    const struct sizes *had = &arg_tensor(c, 0)->sizes;
    int from = had->rank ? arg_axis(c, 1, had->rank) : 0;
    int to = had->rank ? arg_axis(c, 2, had->rank) + 1 : 0;
    if (to <= from && had->rank)
        REFUSE(c->t, LKS_INVALID, "its first axis comes after its last");
    struct sizes sizes =
        spliced(c->t, had, from, to, &(struct sizes){1, {sizes_product(c->t, had, from, to)}});
    return reshape_to(c, &sizes);
}

static struct tensor *unflatten(struct aten_call *c)
{
    const struct sizes *had = &arg_tensor(c, 0)->sizes;
    int axis = arg_axis(c, 1, had->rank);
    struct sizes middle = completed(c->t, &(struct sizes){1, {had->dims[axis]}}, arg_sizes(c, 2));
    struct sizes sizes = spliced(c->t, had, axis, axis + 1, &middle);
    return view_reshape(c->t, arg_tensor(c, 0), &sizes);
}

static struct tensor *squeeze(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0);
    unsigned axes = arg_axes(c, 1, x->sizes.rank);
    struct sizes sizes = {0};
    for (int d = 0; d < x->sizes.rank; d++)
        if (!(axes >> d & 1) ||
            !number_decide(c->t, number_with(c->t, NUM_EQUAL, x->sizes.dims[d], 1)))
            sizes_append(c->t, &sizes, x->sizes.dims[d]);
    return view_reshape(c->t, x, &sizes);
}

static struct tensor *unsqueeze(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0);
    struct sizes sizes =
        sizes_with(c->t, &x->sizes, arg_axis(c, 1, x->sizes.rank + 1), ivalue_int(c->t, 1));
    return view_reshape(c->t, x, &sizes);
}

static struct tensor *expand(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0);
    struct sizes sizes = target_of(c);
    for (int d = 0, lead = sizes.rank - x->sizes.rank; lead >= 0 && d < x->sizes.rank; d++)
        if (number_is(sizes.dims[lead + d], -1))
            sizes.dims[lead + d] = x->sizes.dims[d];
    return view_expand(c->t, x, &sizes);
}

static struct tensor *permute(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0);
    int rank = x->sizes.rank, count = arg_sizes(c, 1).rank;
    if (count != rank || (rank && arg_axes(c, 1, rank) != (1U << rank) - 1))
        REFUSE(c->t, LKS_INVALID, "its %d axes are no order for a tensor of rank %d", count, rank);
    int64_t order[LKS_MAX_RANK];
    arg_ints(c, 1, rank, order);
    for (int d = 0; d < rank; d++)
        order[d] = axis_within(c->t, order[d], rank);
    return view_permute(c->t, x, order);
}

static struct tensor *transpose(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0);
    int rank = x->sizes.rank;
    int a = arg_given(c, 1) && rank ? arg_axis(c, 1, rank) : (int)max64(rank - 2, 0);
    int b = arg_given(c, 2) && rank ? arg_axis(c, 2, rank) : (int)max64(rank - 1, 0);
    int64_t order[LKS_MAX_RANK];
    for (int d = 0; d < rank; d++)
        order[d] = d == a ? b : d == b ? a : d;
    return view_permute(c->t, x, order);
}

static struct tensor *reverse_axes(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0);
    int64_t order[LKS_MAX_RANK];
    for (int d = 0; d < x->sizes.rank; d++)
        order[d] = x->sizes.rank - 1 - d;
    return view_permute(c->t, x, order);
}

static struct tensor *move_axis(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0);
    int from = arg_axis(c, 1, x->sizes.rank), to = arg_axis(c, 2, x->sizes.rank);
    int64_t order[LKS_MAX_RANK];
    for (int d = 0, next = 0; d < x->sizes.rank; d++) {
        next += next == from;
        order[d] = d == to ? from : next++;
    }
    return view_permute(c->t, x, order);
}

static struct ivalue *from_start(struct trace *t, struct ivalue *index, struct ivalue *length)
{
    return number_choose(t, number_with(t, NUM_LESS, ivalue_expect(t, index, IV_INT), 0),
                         number_apply(t, NUM_ADD, index, number_with(t, NUM_MAX, length, 0)),
                         index);
}

static struct ivalue *bound_within(struct trace *t, struct ivalue *index, struct ivalue *length)
{
    if (!index->formula && index->i >= MAX_ELEMENTS)
        return length;
    if (!index->formula && index->i <= -MAX_ELEMENTS)
        return ivalue_int(t, 0);
    struct ivalue *place = number_with(t, NUM_MAX, from_start(t, index, length), 0);
    return !index->formula && index->i < 0 ? place : number_apply(t, NUM_MIN, place, length);
}

struct stretch stretch_within(struct trace *t, int axis, struct ivalue *length,
                              struct ivalue *start, struct ivalue *end, int64_t step)
{
    if (step <= 0)
        REFUSE(t, LKS_INVALID, "the step of a slice must be positive");
    start = start ? bound_within(t, start, length) : ivalue_int(t, 0);
    end = end ? bound_within(t, end, length) : length;
    if (!number_same(end, length))
        end = number_apply(t, NUM_MAX, end, start);
    return (struct stretch){axis, start, end, min64(step, MAX_ELEMENTS)};
}

static struct tensor *slice(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0);
    int axis = arg_axis(c, 1, x->sizes.rank);
    struct stretch s = stretch_within(c->t, axis, x->sizes.dims[axis], arg_optional_number(c, 2),
                                      arg_optional_number(c, 3), arg_int(c, 4));
    return view_slice(c->t, x, s);
}

static struct tensor *view_narrow(struct trace *t, struct tensor *x, int axis, struct ivalue *start,
                                  struct ivalue *length)
{
    struct ivalue *whole = x->sizes.dims[axis];
    start = from_start(t, start, whole);
    struct ivalue *end = number_apply(t, NUM_ADD, start, length);
    struct ivalue *outside = number_apply(t, NUM_OR, number_apply(t, NUM_LESS, whole, end),
                                          number_with(t, NUM_LESS, start, 0));
    number_assume(t, number_apply(t, NUM_NOT, outside, nullptr), "an index is out of range");
    struct tensor *y = view_slice(t, x, (struct stretch){axis, start, end, 1});
    y->sizes.dims[axis] = ivalue_expect(t, length, IV_INT);
    return y;
}

struct tensor *view_select(struct trace *t, struct tensor *x, int axis, struct ivalue *index)
{
    struct sizes sizes = sizes_without(&x->sizes, axis);
    return view_reshape(t, view_narrow(t, x, axis, index, ivalue_int(t, 1)), &sizes);
}

static struct tensor *select_one(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0);
    return view_select(c->t, x, arg_axis(c, 1, x->sizes.rank), arg_number(c, 2));
}

static struct tensor *narrow(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0);
    return view_narrow(c->t, x, arg_axis(c, 1, x->sizes.rank), arg_number(c, 2), arg_number(c, 3));
}

static struct ivalue *pieces_of(struct trace *t, struct tensor *x, int axis, struct ivalue *length)
{
    struct ivalue *list = ivalue_new(t, IV_LIST), *whole = x->sizes.dims[axis];
    struct ivalue *start = ivalue_int(t, 0);
    int64_t count = number_settle(t, number_ceil_div(t, whole, number_with(t, NUM_MAX, length, 1)));
    for (int64_t i = 0; i < max64(count, 1); i++) {
        struct ivalue *end = i + 1 < count ? number_apply(t, NUM_ADD, start, length) : whole;
        ivalue_append(t, list, &view_slice(t, x, (struct stretch){axis, start, end, 1})->value);
        start = end;
    }
    return list;
}

static struct ivalue *split(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *x = arg_tensor(c, 0);
    int axis = arg_axis(c, 2, x->sizes.rank);
    if (!ivalue_is_sequence(c->args[1]))
        return pieces_of(t, x, axis, ivalue_expect(t, c->args[1], IV_INT));
    struct ivalue *list = ivalue_new(t, IV_LIST), *start = ivalue_int(t, 0);
    for (int i = 0; i < c->args[1]->count; i++) {
        struct ivalue *length = ivalue_expect(t, c->args[1]->items[i], IV_INT);
        struct ivalue *end = number_apply(t, NUM_ADD, start, length);
        ivalue_append(t, list, &view_slice(t, x, (struct stretch){axis, start, end, 1})->value);
        start = end;
    }
    number_assume(t, number_apply(t, NUM_EQUAL, x->sizes.dims[axis], start),
                  "the pieces of a split do not add up");
    return list;
}

static struct ivalue *chunk(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0);
    int axis = arg_axis(c, 2, x->sizes.rank);
    return pieces_of(c->t, x, axis,
                     number_ceil_div(c->t, x->sizes.dims[axis], ivalue_int(c->t, arg_int(c, 1))));
}

static struct ivalue *unbind(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0);
    int axis = arg_axis(c, 1, x->sizes.rank);
    struct ivalue *list = ivalue_new(c->t, IV_LIST);
    for (int64_t i = 0, count = number_settle(c->t, x->sizes.dims[axis]); i < count; i++)
        ivalue_append(c->t, list, &view_select(c->t, x, axis, ivalue_int(c->t, i))->value);
    return list;
}

static struct ivalue *meshgrid(struct aten_call *c)
{
    struct trace *t = c->t;
    int count;
    struct tensor **vectors = arg_tensors(c, 0, &count);
    bool swapped = count > 1 && arg_is(c, 1, "xy");
    struct sizes sizes = {0};
    for (int d = 0; d < count; d++) {
        const struct sizes *own = &vectors[swapped && d < 2 ? 1 - d : d]->sizes;
        sizes_append(t, &sizes, sizes_product(t, own, 0, own->rank));
    }
    struct ivalue *list = ivalue_new(t, IV_LIST);
    for (int i = 0; i < count; i++) {
        struct sizes line = alg_along(t, vectors[i], swapped && i < 2 ? 1 - i : i, count)->sizes;
        ivalue_append(t, list, &view_expand(t, view_reshape(t, vectors[i], &line), &sizes)->value);
    }
    return list;
}

static struct ivalue *broadcast_all(struct aten_call *c)
{
    int count;
    struct tensor **tensors = arg_tensors(c, 0, &count);
    struct sizes sizes = {0};
    for (int i = 0; i < count; i++)
        sizes = sizes_broadcast(c->t, &sizes, &tensors[i]->sizes);
    struct ivalue *list = ivalue_new(c->t, IV_LIST);
    for (int i = 0; i < count; i++)
        ivalue_append(c->t, list, &view_expand(c->t, tensors[i], &sizes)->value);
    return list;
}

const struct aten aten_views[] = {
    {"alias detach cpu lift_fresh resolve_conj resolve_neg", "self", same},
    {"prim::data", "a", same},
    {"dropout feature_dropout alpha_dropout feature_alpha_dropout", "input p train", dropout},
    {"view _unsafe_view", "self size", reshape, nullptr, 1},
    {"view_as", "self other", reshape, nullptr, 1},
    {"reshape", "self shape", reshape},
    {"reshape_as", "self other", reshape},
    {"flatten.using_ints", "self start_dim=0 end_dim=-1", flatten},
    {"unflatten.int", "self dim sizes", unflatten},
    {"squeeze", "self", squeeze, .reshapes = true},
    {"squeeze.dim squeeze.dims", "self dim", squeeze, .reshapes = true},
    {"unsqueeze", "self dim", unsqueeze, .reshapes = true},
    {"expand", "self size implicit=False", expand},
    {"broadcast_to", "self size", expand},
    {"expand_as", "self other", expand},
    {"permute", "self dims", permute},
    {"transpose.int swapdims", "self dim0 dim1", transpose, .reshapes = true},
    {"swapaxes", "self axis0 axis1", transpose, .reshapes = true},
    {"t mT mT.a", "self", transpose, .reshapes = true},
    {"numpy_T numpy_T.a", "self", reverse_axes},
    {"movedim.int moveaxis.int", "self source destination", move_axis},
    {"slice.Tensor", "self dim=0 start=None end=None step=1", slice},
    {"select.int", "self dim index", select_one},
    {"narrow", "self dim start length", narrow},
    {"split.Tensor split.sizes unsafe_split.Tensor", "self split_size dim=0", .value = split},
    {"split split_with_sizes", "self split_sizes dim=0", .value = split},
    {"chunk unsafe_chunk", "self chunks dim=0", .value = chunk},
    {"unbind.int", "self dim=0", .value = unbind},
    {"meshgrid", "tensors", .value = meshgrid},
    {"meshgrid.indexing", "tensors indexing", .value = meshgrid},
    {"broadcast_tensors", "tensors", .value = broadcast_all},
    {0},
};
