/* Maximum and average pools, with fixed or adaptive windows. A row's variant is its rank. */
#include "model/pytorch/aten.h"

#include "model/pytorch/window.h"

/* `dilation` is an argument's position, or 0. */
static struct tensor *pool(struct aten_call *c, const char *op, int dilation, int ceil_mode)
{
    struct trace *t = c->t;
    struct sliding s = {c->row->variant, .dilations = {1, 1, 1},
                        .ceil_mode = arg_bool(c, ceil_mode)};
    struct tensor *x = with_batch(t, arg_tensor(c, 0), s.rank + 2);
    arg_ints(c, 1, s.rank, s.kernel);
    arg_ints(c, arg_sizes(c, 2).rank ? 2 : 1, s.rank, s.strides);
    arg_ints(c, 3, s.rank, s.pads);
    sliding_mirror_pads(&s);
    if (dilation)
        arg_ints(c, dilation, s.rank, s.dilations);
    struct wire *w = sliding_attrs(t, &s, NODE(t, op, wire_of(t, x)));
    struct sizes sizes = sliding_sizes(t, &s, &x->sizes);
    return traced(t, wire_int(t, w, "ceil_mode", s.ceil_mode), x->dtype, &sizes);
}

static struct tensor *max_pool(struct aten_call *c)
{
    return without_batch(c->t, pool(c, "MaxPool", 4, 5), arg_tensor(c, 0));
}

/* The indices get a node of their own, which is dropped if nothing reads them. */
static struct ivalue *max_pool_with_indices(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *x = arg_tensor(c, 0), *y = pool(c, "MaxPool", 4, 5);
    struct tensor *indices = traced(t, wire_sibling(t, y->wire), LKS_INT64, &y->sizes);
    int rank = x->sizes.rank;
    indices = alg_binary(t, "Mod", indices,
                         traced_of(t, sizes_product(t, &x->sizes, rank - c->row->variant, rank)));
    return tuple_of(t, 2, (struct tensor *[]){max_pool(c), without_batch(t, indices, x)});
}

static struct tensor *average_pool(struct aten_call *c)
{
    if (arg_given(c, 6))
        REFUSE(c->t, LKS_UNSUPPORTED, "divisor_override is not supported");
    struct tensor *y = pool(c, "AveragePool", 0, 4);
    wire_int(c->t, y->wire, "count_include_pad", arg_bool(c, 5));
    return without_batch(c->t, y, arg_tensor(c, 0));
}

/* Window i of m covers floor(i n / m) up to ceil((i + 1) n / m), and is padded to the longest. */
static struct tensor *adapted_axis(struct trace *t, struct tensor *x, int axis, struct ivalue *m,
                                   bool maximum)
{
    struct ivalue *n = x->sizes.dims[axis], *zero = ivalue_int(t, 0), *one = ivalue_int(t, 1);
    struct ivalue *longest = number_with(t, NUM_ADD, number_ceil_div(t, n, m), 1);
    struct tensor *length = traced_of(t, n), *count = traced_of(t, m);
    struct tensor *scaled =
        alg_binary(t, "Mul", alg_unsqueeze(t, alg_range(t, zero, m, one, LKS_INT64), 1), length);
    struct tensor *first = alg_binary(t, "Div", scaled, count);
    struct tensor *last = alg_binary(
        t, "Div", alg_binary_with(t, "Sub", alg_binary(t, "Add", scaled, length), 1), count);
    struct tensor *taps = alg_binary(t, "Add", first, alg_range(t, zero, longest, one, LKS_INT64));
    struct tensor *y = alg_gather(t, x, axis, alg_binary(t, "Min", taps, last));
    if (maximum)
        return alg_reduce(t, "ReduceMax", y, 2U << axis, false);
    struct tensor *inside = alg_compare(t, "LessOrEqual", taps, last);
    while (inside->sizes.rank < y->sizes.rank - axis)
        inside = alg_unsqueeze(t, inside, 2);
    y = alg_reduce(t, "ReduceSum", alg_where(t, inside, y, alg_scalar(t, zero, y->dtype)),
                   2U << axis, false);
    struct tensor *widths = alg_binary_with(t, "Add", alg_binary(t, "Sub", last, first), 1);
    return alg_binary(t, "Div", y,
                      alg_along(t, alg_cast(t, widths, y->dtype), 0, y->sizes.rank - axis));
}

static struct tensor *adaptive_pool(struct aten_call *c, bool maximum)
{
    struct trace *t = c->t;
    struct sliding s = {c->row->variant, .dilations = {1, 1, 1}};
    struct tensor *x = with_batch(t, arg_tensor(c, 0), s.rank + 2), *y = x;
    struct sizes wanted = arg_sizes(c, 1), sizes = x->sizes;
    if (wanted.rank != 1 && wanted.rank != s.rank)
        REFUSE(t, LKS_INVALID, "it has %d sizes for %d axes", wanted.rank, s.rank);
    bool global = true, even = true;
    for (int d = 0; d < s.rank; d++) {
        struct ivalue *n = x->sizes.dims[2 + d], *m = wanted.dims[d % wanted.rank];
        sizes.dims[2 + d] = m;
        global &= number_is(m, 1);
        even &= !n->formula && !m->formula && m->i > 0 && n->i > 0 && n->i % m->i == 0;
        s.kernel[d] = s.strides[d] = even ? n->i / m->i : 0;
    }
    if (global || even) {
        const char *op =
            trace_text(t, "%s%sPool", global ? "Global" : "", maximum ? "Max" : "Average");
        struct wire *w = NODE(t, op, wire_of(t, x));
        y = traced(t, global ? w : sliding_attrs(t, &s, w), x->dtype, &sizes);
    }
    for (int d = 2; !global && !even && d < sizes.rank; d++)
        y = adapted_axis(t, y, d, sizes.dims[d], maximum);
    return without_batch(t, y, arg_tensor(c, 0));
}

static struct tensor *adaptive_average(struct aten_call *c)
{
    return adaptive_pool(c, false);
}

static struct ivalue *adaptive_maximum(struct aten_call *c)
{
    return tuple_of(c->t, 2, (struct tensor *[]){adaptive_pool(c, true), nullptr});
}

#define MAXIMUM "self kernel_size stride=[] padding=0 dilation=1 ceil_mode=False"
#define AVERAGE "self kernel_size stride=[] padding=0 ceil_mode=False count_include_pad=True"

const struct aten aten_pooling[] = {
    {"max_pool1d", MAXIMUM, max_pool, nullptr, 1},
    {"max_pool2d", MAXIMUM, max_pool, nullptr, 2},
    {"max_pool3d", MAXIMUM, max_pool, nullptr, 3},
    {"max_pool1d_with_indices", MAXIMUM, nullptr, nullptr, 1, max_pool_with_indices, 2},
    {"max_pool2d_with_indices", MAXIMUM, nullptr, nullptr, 2, max_pool_with_indices, 2},
    {"max_pool3d_with_indices", MAXIMUM, nullptr, nullptr, 3, max_pool_with_indices, 2},
    {"avg_pool1d", AVERAGE, average_pool, nullptr, 1},
    {"avg_pool2d", AVERAGE " divisor_override=None", average_pool, nullptr, 2},
    {"avg_pool3d", AVERAGE " divisor_override=None", average_pool, nullptr, 3},
    {"adaptive_avg_pool1d", "self output_size", adaptive_average, nullptr, 1},
    {"adaptive_avg_pool2d _adaptive_avg_pool2d", "self output_size", adaptive_average, nullptr, 2},
    {"adaptive_avg_pool3d _adaptive_avg_pool3d", "self output_size", adaptive_average, nullptr, 3},
    {"adaptive_max_pool1d", "self output_size", nullptr, nullptr, 1, adaptive_maximum, 2},
    {"adaptive_max_pool2d", "self output_size", nullptr, nullptr, 2, adaptive_maximum, 2},
    {"adaptive_max_pool3d", "self output_size", nullptr, nullptr, 3, adaptive_maximum, 2},
    {0},
};
