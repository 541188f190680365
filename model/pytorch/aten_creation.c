/* Operators that make a tensor from sizes and numbers. */
#include "model/pytorch/aten.h"

#define OPTIONS "dtype=None layout=None device=None pin_memory=None"
#define LIKE_OPTIONS OPTIONS " memory_format=None"

/* The value of an empty tensor is open, and is taken as 0. */
enum { ZEROS, ONES, GIVEN };

/* `at` is the position of the value, or else of the options. */
static struct tensor *fill(struct aten_call *c, const struct sizes *sizes, int at, lks_dtype usual)
{
    bool given = c->row->variant == GIVEN;
    struct ivalue *value = given ? arg_number(c, at) : ivalue_int(c->t, c->row->variant);
    if (usual == LKS_UNDEFINED)
        usual = given ? promoted_dtype(c->t, 1, &value) : LKS_FLOAT32;
    return alg_fill(c->t, sizes, value, arg_dtype(c, at + given, usual));
}

static struct tensor *full(struct aten_call *c)
{
    struct sizes sizes = arg_sizes(c, 0);
    return fill(c, &sizes, 1, LKS_UNDEFINED);
}

static struct tensor *full_like(struct aten_call *c)
{
    return fill(c, &arg_tensor(c, 0)->sizes, 1, arg_tensor(c, 0)->dtype);
}

static struct tensor *new_full(struct aten_call *c)
{
    struct sizes sizes = arg_sizes(c, 1);
    return fill(c, &sizes, 2, arg_tensor(c, 0)->dtype);
}

static struct tensor *scalar_tensor(struct aten_call *c)
{
    return fill(c, &(struct sizes){0}, 0, LKS_FLOAT32);
}

/* The variant is how many of start, end and step are parameters. */
static struct tensor *arange(struct aten_call *c)
{
    struct trace *t = c->t;
    int count = c->row->variant;
    struct ivalue *bounds[] = {count > 1 ? arg_number(c, 0) : ivalue_int(t, 0),
                               arg_number(c, count > 1),
                               count > 2 ? arg_number(c, 2) : ivalue_int(t, 1)};
    return alg_range(t, bounds[0], bounds[1], bounds[2],
                     arg_dtype(c, count, promoted_dtype(t, 3, bounds)));
}

static struct tensor *positions(struct trace *t, struct ivalue *count, lks_dtype dtype)
{
    return alg_range(t, ivalue_int(t, 0), count, ivalue_int(t, 1), dtype);
}

static struct tensor *linspace(struct aten_call *c)
{
    struct trace *t = c->t;
    struct ivalue *start = arg_number(c, 0), *count = arg_number(c, 2);
    struct ivalue *gaps = number_with(t, NUM_MAX, number_with(t, NUM_SUB, count, 1), 1);
    struct ivalue *span = number_apply(t, NUM_SUB, arg_number(c, 1), start);
    struct tensor *x =
        alg_binary(t, "Mul", positions(t, count, LKS_FLOAT64), alg_scalar(t, span, LKS_FLOAT64));
    x = alg_binary(t, "Div", x, alg_scalar(t, gaps, LKS_FLOAT64));
    return alg_cast(t, alg_binary(t, "Add", x, alg_scalar(t, start, LKS_FLOAT64)),
                    arg_dtype(c, 3, LKS_FLOAT32));
}

/* The variant is the position of the column count. */
static struct tensor *eye(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *rows = alg_unsqueeze(t, positions(t, arg_number(c, 0), LKS_INT64), 1);
    struct tensor *columns = positions(t, arg_number(c, c->row->variant), LKS_INT64);
    return alg_cast(t, alg_compare(t, "Equal", rows, columns),
                    arg_dtype(c, c->row->variant + 1, LKS_FLOAT32));
}

static struct tensor *from_lists(struct trace *t, struct ivalue *data, lks_dtype dtype, int depth)
{
    if (!ivalue_is_sequence(data) || depth > LKS_MAX_RANK)
        return alg_cast(t, traced_of(t, data), dtype);
    if (data->count == 0)
        return alg_fill(t, &(struct sizes){1, {ivalue_int(t, 0)}}, ivalue_int(t, 0), dtype);
    struct tensor **rows = TRACE_NEW(t, struct tensor *, data->count);
    for (int i = 0; i < data->count; i++)
        rows[i] = alg_unsqueeze(t, from_lists(t, data->items[i], dtype, depth + 1), 0);
    return alg_concat(t, data->count, rows, 0);
}

static struct tensor *from_data(struct aten_call *c)
{
    struct ivalue *first = c->args[0];
    for (int d = 0; d < LKS_MAX_RANK && ivalue_is_sequence(first) && first->count; d++)
        first = first->items[0];
    lks_dtype dtype = arg_dtype(c, 1, promoted_dtype(c->t, !ivalue_is_sequence(first), &first));
    if (c->args[0]->kind == IV_TENSOR && arg_tensor(c, 0)->dtype == dtype)
        return arg_tensor(c, 0);
    return from_lists(c->t, c->args[0], dtype, 0);
}

static struct tensor *from_number(struct aten_call *c)
{
    return arg_tensor(c, 0);
}

const struct aten aten_creation[] = {
    {"zeros", "size " OPTIONS, full},
    {"empty.memory_format", "size " LIKE_OPTIONS, full},
    {"ones", "size " OPTIONS, full, nullptr, ONES},
    {"full", "size fill_value " OPTIONS, full, nullptr, GIVEN},
    {"zeros_like empty_like", "self " LIKE_OPTIONS, full_like},
    {"ones_like", "self " LIKE_OPTIONS, full_like, nullptr, ONES},
    {"full_like", "self fill_value " LIKE_OPTIONS, full_like, nullptr, GIVEN},
    {"new_zeros new_empty", "self size " OPTIONS, new_full},
    {"new_ones", "self size " OPTIONS, new_full, nullptr, ONES},
    {"new_full", "self size fill_value " OPTIONS, new_full, nullptr, GIVEN},
    {"scalar_tensor", "s " OPTIONS, scalar_tensor, nullptr, GIVEN},
    {"arange", "end " OPTIONS, arange, nullptr, 1},
    {"arange.start", "start end " OPTIONS, arange, nullptr, 2},
    {"arange.start_step", "start end step=1 " OPTIONS, arange, nullptr, 3},
    {"linspace", "start end steps " OPTIONS, linspace},
    {"eye", "n " OPTIONS, eye},
    {"eye.m", "n m " OPTIONS, eye, nullptr, 1},
    {"tensor", "data dtype=None device=None requires_grad=False", from_data},
    {"tensor.int tensor.float tensor.bool", "t dtype=None device=None requires_grad=False",
     from_data},
    {"as_tensor as_tensor.list", "data dtype=None device=None", from_data},
    {"as_tensor.int as_tensor.float as_tensor.bool", "t dtype=None device=None", from_data},
    {"prim::NumToTensor.Scalar prim::NumToTensor.bool", "a", from_number},
    {0},
};
