/* Reductions, scans and sorting. Each takes the axes as argument 1, unless it says otherwise. */
#include "model/pytorch/aten.h"

#include <math.h>

/* As the type in argument i, or as the one that PyTorch sums in. */
static struct tensor *widened(struct aten_call *c, int i)
{
    struct tensor *x = arg_tensor(c, 0);
    return alg_cast(c->t, x, arg_dtype(c, i, dtype_is_float(x->dtype) ? x->dtype : LKS_INT64));
}

static struct tensor *over_axes(struct aten_call *c, const char *op, struct tensor *x)
{
    return alg_reduce(c->t, op, x, arg_axes(c, 1, x->sizes.rank), arg_bool(c, 2));
}

static struct tensor *total(struct aten_call *c)
{
    return over_axes(c, c->row->op, widened(c, 3));
}

static struct tensor *total_of_all(struct aten_call *c)
{
    return alg_reduce(c->t, c->row->op, widened(c, 1), ~0U, false);
}

static struct tensor *extreme(struct aten_call *c)
{
    return over_axes(c, c->row->op, arg_tensor(c, 0));
}

static struct tensor *any_or_all(struct aten_call *c)
{
    struct tensor *flags = alg_cast(c->t, alg_cast(c->t, arg_tensor(c, 0), LKS_BOOL), LKS_UINT8);
    struct tensor *y = alg_binary_with(c->t, "Min", over_axes(c, c->row->op, flags), 1);
    return alg_cast(c->t, y, arg_tensor(c, 0)->dtype == LKS_UINT8 ? LKS_UINT8 : LKS_BOOL);
}

static struct tensor *position_of(struct aten_call *c, const char *op)
{
    struct trace *t = c->t;
    struct tensor *x = arg_tensor(c, 0);
    struct sizes sizes = over_axes(c, "ReduceMax", x)->sizes;
    if (!arg_given(c, 1) || x->sizes.rank == 0)
        x = alg_along(t, x, 0, 1);
    int axis = arg_given(c, 1) ? arg_axis(c, 1, x->sizes.rank) : 0;
    struct sizes kept = x->sizes;
    kept.dims[axis] = ivalue_int(t, 1);
    struct wire *w = wire_int(t, NODE(t, op, wire_of(t, x)), "axis", axis);
    return alg_reshape(t, traced(t, w, LKS_INT64, &kept), &sizes);
}

static struct tensor *position(struct aten_call *c)
{
    return position_of(c, c->row->op);
}

static struct ivalue *extreme_and_position(struct aten_call *c)
{
    struct tensor *places = position_of(c, c->row->variant ? "ArgMax" : "ArgMin");
    return tuple_of(c->t, 2, (struct tensor *[]){extreme(c), places});
}

static struct tensor *variance_over(struct aten_call *c, int axes_at, struct tensor **mean)
{
    struct trace *t = c->t;
    struct tensor *x = arg_tensor(c, 0);
    int at = axes_at + 1;
    unsigned axes = axes_at ? arg_axes(c, axes_at, x->sizes.rank) : ~0U;
    struct ivalue *count = ivalue_int(t, 1);
    for (int d = 0; d < x->sizes.rank; d++)
        if (axes >> d & 1)
            count = number_apply(t, NUM_MUL, count, x->sizes.dims[d]);
    count =
        number_apply(t, NUM_SUB, count, arg_given(c, at) ? arg_number(c, at) : ivalue_int(t, 1));
    *mean = alg_reduce(t, "ReduceMean", x, axes, true);
    struct tensor *y =
        alg_reduce(t, "ReduceSumSquare", alg_binary(t, "Sub", x, *mean), axes, arg_bool(c, at + 1));
    *mean = alg_reshape(t, *mean, &y->sizes);
    y = alg_binary(t, "Div", y, alg_scalar(t, number_with(t, NUM_MAX, count, 0), y->dtype));
    return c->row->op ? alg_map(t, c->row->op, y) : y;
}

/* The variant is the position of the axes, or 0. */
static struct tensor *variance(struct aten_call *c)
{
    struct tensor *mean;
    return variance_over(c, c->row->variant, &mean);
}

static struct ivalue *variance_and_mean(struct aten_call *c)
{
    struct tensor *mean, *y = variance_over(c, c->row->variant, &mean);
    return tuple_of(c->t, 2, (struct tensor *[]){y, mean});
}

/* The order is argument 1, and the axes follow it. */
static struct tensor *norm(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *x = widened(c, 4), *size = alg_map(t, "Abs", x);
    double order = arg_given(c, 1) ? arg_float(c, 1) : 2;
    unsigned axes = arg_axes(c, 2, x->sizes.rank);
    bool keep = arg_bool(c, 3);
    if (order == 1 || order == 2)
        return alg_reduce(t, order == 1 ? "ReduceL1" : "ReduceL2", x, axes, keep);
    if (isinf(order))
        return alg_reduce(t, order > 0 ? "ReduceMax" : "ReduceMin", size, axes, keep);
    if (order == 0)
        return alg_reduce(t, "ReduceSum", alg_map(t, "Sign", size), axes, keep);
    struct tensor *sum =
        alg_reduce(t, "ReduceSum", alg_binary_with(t, "Pow", size, order), axes, keep);
    return alg_binary_with(t, "Pow", sum, 1 / order);
}

static struct tensor *frobenius_norm(struct aten_call *c)
{
    return over_axes(c, "ReduceL2", arg_tensor(c, 0));
}

/* Without an order, this is the root of the sum of squares for vectors and matrices alike. */
static struct tensor *matrix_or_vector_norm(struct aten_call *c)
{
    int axis_count = arg_given(c, 2) ? arg_sizes(c, 2).rank : arg_tensor(c, 0)->sizes.rank;
    if (arg_given(c, 1) && axis_count != 1)
        REFUSE(c->t, LKS_UNSUPPORTED, "of the matrix norms, only Frobenius's is supported");
    return norm(c);
}

static struct tensor *cumulative_sum(struct aten_call *c)
{
    struct tensor *x = widened(c, 2);
    struct ivalue *axis = ivalue_int(c->t, arg_axis(c, 1, x->sizes.rank));
    return traced_like(c->t, NODE(c->t, "CumSum", x->wire, number_wire(c->t, axis, LKS_INT64, 0)),
                       x);
}

/* `count` is NULL for the whole axis. */
static struct ivalue *ranked(struct aten_call *c, int axis_at, struct ivalue *count, bool largest)
{
    struct trace *t = c->t;
    struct tensor *x = arg_tensor(c, 0);
    int axis = arg_axis(c, axis_at, x->sizes.rank);
    struct sizes sizes = x->sizes;
    sizes.dims[axis] = count ? count : sizes.dims[axis];
    struct wire *w = NODE(t, "TopK", wire_of(t, x), numbers_wire(t, 1, &sizes.dims[axis]));
    wire_int(t, wire_int(t, w, "axis", axis), "largest", largest);
    return tuple_of(t, 2,
                    (struct tensor *[]){traced(t, w, x->dtype, &sizes),
                                        traced(t, wire_sibling(t, w), LKS_INT64, &sizes)});
}

static struct ivalue *top(struct aten_call *c)
{
    return ranked(c, 2, arg_number(c, 1), arg_bool(c, 3));
}

/* The variant is the position of the axis. */
static struct ivalue *sort(struct aten_call *c)
{
    struct ivalue *both = ranked(c, c->row->variant, nullptr, arg_bool(c, c->row->variant + 1));
    return c->row->results == 2 ? both : both->items[1];
}

const struct aten aten_reductions[] = {
    {"sum", "self dtype=None", total_of_all, "ReduceSum"},
    {"mean", "self dtype=None", total_of_all, "ReduceMean"},
    {"prod", "self dtype=None", total_of_all, "ReduceProd"},
    {"sum.dim_IntList", "self dim keepdim=False dtype=None", total, "ReduceSum"},
    {"mean.dim", "self dim keepdim=False dtype=None", total, "ReduceMean"},
    {"prod.dim_int", "self dim keepdim=False dtype=None", total, "ReduceProd"},
    {"logsumexp", "self dim keepdim=False", extreme, "ReduceLogSumExp"},
    {"max", "self", extreme, "ReduceMax"},
    {"min", "self", extreme, "ReduceMin"},
    {"amax", "self dim=[] keepdim=False", extreme, "ReduceMax"},
    {"amin", "self dim=[] keepdim=False", extreme, "ReduceMin"},
    {"max.dim", "self dim keepdim=False", nullptr, "ReduceMax", 1, extreme_and_position, 2},
    {"min.dim", "self dim keepdim=False", nullptr, "ReduceMin", 0, extreme_and_position, 2},
    {"argmax", "self dim=None keepdim=False", position, "ArgMax"},
    {"argmin", "self dim=None keepdim=False", position, "ArgMin"},
    {"any", "self", any_or_all, "ReduceMax"},
    {"all", "self", any_or_all, "ReduceMin"},
    {"any.dim any.dims", "self dim=None keepdim=False", any_or_all, "ReduceMax"},
    {"all.dim all.dims", "self dim=None keepdim=False", any_or_all, "ReduceMin"},
    {"var", "self unbiased=True", variance},
    {"std", "self unbiased=True", variance, "Sqrt"},
    {"var.dim", "self dim unbiased=True keepdim=False", variance, nullptr, 1},
    {"std.dim", "self dim unbiased=True keepdim=False", variance, "Sqrt", 1},
    {"var.correction", "self dim=None correction=None keepdim=False", variance, nullptr, 1},
    {"std.correction", "self dim=None correction=None keepdim=False", variance, "Sqrt", 1},
    {"var_mean.dim", "self dim unbiased=True keepdim=False", nullptr, nullptr, 1, variance_and_mean,
     2},
    {"var_mean.correction", "self dim=None correction=None keepdim=False", nullptr, nullptr, 1,
     variance_and_mean, 2},
    {"std_mean.dim", "self dim unbiased=True keepdim=False", nullptr, "Sqrt", 1, variance_and_mean,
     2},
    {"std_mean.correction", "self dim=None correction=None keepdim=False", nullptr, "Sqrt", 1,
     variance_and_mean, 2},
    {"var_mean", "self unbiased=True", nullptr, nullptr, 0, variance_and_mean, 2},
    {"std_mean", "self unbiased=True", nullptr, "Sqrt", 0, variance_and_mean, 2},
    {"norm.Scalar", "self p=2", norm},
    {"norm.ScalarOpt_dim", "self p dim keepdim=False", norm},
    {"norm.ScalarOpt_dim_dtype", "self p dim keepdim dtype", norm},
    {"linalg_vector_norm", "self ord=2 dim=None keepdim=False dtype=None", norm},
    {"linalg_norm", "self ord=None dim=None keepdim=False dtype=None", matrix_or_vector_norm},
    {"frobenius_norm.dim", "self dim keepdim=False", frobenius_norm},
    {"cumsum", "self dim dtype=None", cumulative_sum},
    {"topk", "self k dim=-1 largest=True sorted=True", .value = top, .results = 2},
    {"sort", "self dim=-1 descending=False", nullptr, nullptr, 1, sort, 2},
    {"sort.stable", "self stable dim=-1 descending=False", nullptr, nullptr, 2, sort, 2},
    {"argsort", "self dim=-1 descending=False", nullptr, nullptr, 1, sort},
    {0},
};
