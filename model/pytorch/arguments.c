/* Reads the arguments of an ATen operator by PyTorch's conventions. */
#include "model/pytorch/aten.h"

#include "model/pytorch/storage.h"

#include <inttypes.h>
#include <string.h>

struct tensor *arg_tensor(struct aten_call *c, int i)
{
    return traced_of(c->t, c->args[i]);
}

struct tensor *arg_optional(struct aten_call *c, int i)
{
    return arg_given(c, i) ? arg_tensor(c, i) : nullptr;
}

struct ivalue *arg_number(struct aten_call *c, int i)
{
    struct ivalue *v = c->args[i];
    if (v->kind == IV_TENSOR)
        return traced_item(c->t, arg_tensor(c, i));
    return ivalue_is_number(v) ? v : ivalue_expect(c->t, v, IV_INT);
}

struct ivalue *arg_optional_number(struct aten_call *c, int i)
{
    return arg_given(c, i) ? arg_number(c, i) : nullptr;
}

int64_t arg_int(struct aten_call *c, int i)
{
    return number_settle(c->t, c->args[i]);
}

double arg_float(struct aten_call *c, int i)
{
    return number_settle_float(c->t, c->args[i]);
}

bool arg_bool(struct aten_call *c, int i)
{
    return arg_given(c, i) && number_decide(c->t, c->args[i]);
}

bool arg_is(struct aten_call *c, int i, const char *text)
{
    return c->args[i]->kind == IV_STRING && strcmp(c->args[i]->s, text) == 0;
}

void arg_ints(struct aten_call *c, int i, int count, int64_t *values)
{
    struct ivalue *v = c->args[i];
    if (ivalue_is_sequence(v) && v->count != 1 && v->count != count)
        REFUSE(c->t, LKS_INVALID, "expected %d integers, not %d", count, v->count);
    for (int d = 0; d < count; d++)
        values[d] = number_settle(c->t, ivalue_is_sequence(v) ? v->items[d % v->count] : v);
}

struct sizes arg_sizes(struct aten_call *c, int i)
{
    return c->args[i]->kind == IV_INT ? (struct sizes){1, {c->args[i]}}
                                      : sizes_of_list(c->t, c->args[i]);
}

lks_dtype arg_dtype(struct aten_call *c, int i, lks_dtype otherwise)
{
    return arg_given(c, i) ? dtype_of_scalar_type(c->t, arg_int(c, i)) : otherwise;
}

int axis_within(struct trace *t, int64_t axis, int rank)
{
    if (axis < -rank || axis >= rank)
        REFUSE(t, LKS_INVALID, "there is no axis %" PRId64 " among %d", axis, rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

int arg_axis(struct aten_call *c, int i, int rank)
{
    return axis_within(c->t, arg_int(c, i), rank);
}

unsigned arg_axes(struct aten_call *c, int i, int rank)
{
    struct sizes list = arg_given(c, i) && rank > 0 ? arg_sizes(c, i) : (struct sizes){0};
    unsigned axes = 0;
    for (int d = 0; d < list.rank; d++)
        axes |= 1U << axis_within(c->t, number_settle(c->t, list.dims[d]), rank);
    return axes ? axes : (1U << rank) - 1;
}

struct tensor **arg_tensors(struct aten_call *c, int i, int *count)
{
    const struct ivalue *list = ivalue_expect(c->t, c->args[i], IV_LIST);
    if (list->count == 0)
        REFUSE(c->t, LKS_INVALID, "its list of tensors is empty");
    struct tensor **tensors = TRACE_NEW(c->t, struct tensor *, list->count);
    for (*count = 0; *count < list->count; ++*count)
        tensors[*count] = traced_of(c->t, list->items[*count]);
    return tensors;
}

static int category_of(lks_dtype dtype)
{
    return dtype == LKS_UNDEFINED ? 0 : dtype == LKS_BOOL ? 1 : dtype_is_float(dtype) ? 3 : 2;
}

static lks_dtype wider(lks_dtype a, lks_dtype b)
{
    if (a == b || category_of(a) != category_of(b))
        return category_of(a) > category_of(b) ? a : b;
    if (dtype_size(a) != dtype_size(b))
        return dtype_size(a) > dtype_size(b) ? a : b;
    return dtype_is_float(a) ? LKS_FLOAT32 : dtype_size(a) == 1 ? LKS_INT16 : LKS_INT64;
}

/* Numbers yield to scalar tensors, and those to other tensors, unless their category is higher. */
lks_dtype promoted_dtype(struct trace *t, int count, struct ivalue *const *operands)
{
    lks_dtype by_priority[3] = {LKS_UNDEFINED}, dtype = LKS_UNDEFINED;
    for (int i = 0; i < count; i++) {
        if (operands[i]->kind == IV_NONE)
            continue;
        const struct tensor *x = traced_of(t, operands[i]);
        bool is_number = ivalue_is_number(operands[i]);
        int priority = is_number ? 2 : x->sizes.rank == 0;
        by_priority[priority] = wider(
            by_priority[priority], is_number && x->dtype == LKS_FLOAT64 ? LKS_FLOAT32 : x->dtype);
    }
    for (int p = 0; p < 3; p++)
        if (category_of(by_priority[p]) > category_of(dtype))
            dtype = by_priority[p];
    return dtype == LKS_UNDEFINED ? LKS_FLOAT32 : dtype;
}

struct tensor *as_float(struct trace *t, struct tensor *x)
{
    return dtype_is_float(x->dtype) ? x : alg_cast(t, x, LKS_FLOAT32);
}

struct tensor *with_batch(struct trace *t, struct tensor *x, int rank)
{
    if (x->sizes.rank != rank && x->sizes.rank != rank - 1)
        REFUSE(t, LKS_INVALID, "it takes a tensor of rank %d, not %d", rank, x->sizes.rank);
    t->doubts += t->ranks_guessed && x->sizes.rank != rank;
    return x->sizes.rank == rank ? x : alg_unsqueeze(t, x, 0);
}

struct tensor *without_batch(struct trace *t, struct tensor *y, const struct tensor *x)
{
    struct sizes sizes = sizes_without(&y->sizes, 0);
    return y->sizes.rank == x->sizes.rank ? y : alg_reshape(t, y, &sizes);
}

void unpack_context(struct aten_call *c, int count)
{
    struct ivalue *state = ivalue_expect(c->t, c->args[1], IV_OBJECT)->state;
    if (state && state->kind == IV_TUPLE && state->count == 1)
        state = state->items[0];
    if (!state || state->kind != IV_TUPLE || state->count != count)
        REFUSE(c->t, LKS_UNSUPPORTED, "its packed weights are in a form that is not known");
    for (int i = 0; i < count; i++)
        c->args[1 + i] = state->items[i];
}

struct ivalue *tuple_of(struct trace *t, int count, struct tensor *const *items)
{
    struct ivalue *tuple = ivalue_new(t, IV_TUPLE);
    struct ivalue *absent = ivalue_new(t, IV_OBJECT);
    absent->s = "further result of an operator, which is not supported";
    for (int i = 0; i < count; i++)
        ivalue_append(t, tuple, items[i] ? &items[i]->value : absent);
    return tuple;
}

void refuse_training(struct trace *t)
{
    REFUSE(t, LKS_UNSUPPORTED, "the model is in training mode; call eval() before exporting it");
}
