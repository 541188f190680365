/* Reductions, the global pools, the positions of extremes, and running totals. */
#include "ref/rules/integer.h"
#include "ref/rules/integer_reductions.h"
#include "ref/rules/lines.h"
#include "ref/rules/operands.h"
#include "ref/softmax.h"
#include "ref/sums.h"

#include <inttypes.h>

struct reduction {
    real (*on_reals)(const real *x, int64_t count);
    integer_reduction *on_integers;
};

static real sum(const real *x, int64_t count)
{
    return (real)sum_of(x, count);
}

static real sum_square(const real *x, int64_t count)
{
    return (real)sum_of_squares(x, count, 0);
}

static real log_sum(const real *x, int64_t count)
{
    return real_log(sum(x, count));
}

/* max + log(sum of exp(x - max)), or the maximum itself if that is not finite. */
static real log_sum_exp(const real *x, int64_t count)
{
    real max = row_max(x, count);
    if (!isfinite(max))
        return max;
    struct long_sum total = {0};
    for (int64_t i = 0; i < count; i++)
        long_sum_add(&total, real_exp(x[i] - max));
    return max + real_log((real)long_sum_total(&total));
}

/* In order, in double, and rounded once. */
static real product(const real *x, int64_t count)
{
    double result = 1;
    for (int64_t i = 0; i < count; i++)
        result *= x[i];
    return (real)result;
}

static real row_min(const real *x, int64_t count)
{
    real min = INFINITY;
    for (int64_t i = 0; i < count; i++)
        min = real_min(min, x[i]);
    return min;
}

static lks_status reduce_over(struct call *c, uint32_t axes, struct reduction f)
{
    struct lines l;
    TRY(lines_open(c, &l, c->in[0], nullptr, axes));
    bool is_real = !f.on_integers || l.x.dtype == REAL_DTYPE;
    REQUIRE(c, is_real || l.length > 0 || f.on_integers != integers_mean,
            "integer division by zero, in the mean of no elements");
    while (lines_next(&l)) {
        if (is_real)
            ((real *)c->out[0].data)[l.number] = f.on_reals(l.x.data, l.length);
        else
            f.on_integers(&l.x, c->out, l.number);
    }
    return LKS_OK;
}

static lks_status reduce_shape(struct call *c)
{
    uint32_t axes;
    TRY(reduced_axes(c, &axes));
    c->out[0] = reduced_shape(c->in[0], axes, attr_of(c, "keepdims")->i != 0);
    return LKS_OK;
}

static lks_status reduce(struct call *c)
{
    uint32_t axes;
    TRY(reduced_axes(c, &axes));
    return reduce_over(c, axes, *(const struct reduction *)c->op->detail);
}

static uint32_t spatial_axes(const struct call *c)
{
    return axes_from(2, c->in[0]->rank);
}

static lks_status global_pool_shape(struct call *c)
{
    const struct attr *p = attr_find(c, "p");
    REQUIRE(c, c->in[0]->rank >= 2, "the input, %s, needs batch and channel axes",
            tensor_text(c->in[0]).text);
    REQUIRE(c, !p || p->i > 0, "p must be positive, not %" PRId64, p->i);
    c->out[0] = reduced_shape(c->in[0], spatial_axes(c), true);
    return LKS_OK;
}

static lks_status global_pool(struct call *c)
{
    return reduce_over(c, spatial_axes(c), *(const struct reduction *)c->op->detail);
}

/* (sum of |x|^p)^(1/p) */
static lks_status global_lp_pool(struct call *c)
{
    int64_t p = attr_of(c, "p")->i;
    if (p <= 2)
        return reduce_over(c, spatial_axes(c), (struct reduction){p == 1 ? l1_norm : l2_norm});
    struct lines l;
    TRY(lines_open(c, &l, c->in[0], nullptr, spatial_axes(c)));
    while (lines_next(&l)) {
        const real *x = l.x.data;
        struct long_sum total = {0};
        for (int64_t i = 0; i < l.length; i++)
            long_sum_add(&total, real_pow(real_abs(x[i]), (real)p));
        ((real *)c->out[0].data)[l.number] = real_pow((real)long_sum_total(&total), 1 / (real)p);
    }
    return LKS_OK;
}

static lks_status position_shape(struct call *c)
{
    uint32_t axes;
    TRY(axis_attribute(c, &axes));
    c->out[0] = reduced_shape(c->in[0], axes, attr_of(c, "keepdims")->i != 0);
    c->out[0].dtype = LKS_INT64;
    REQUIRE(c, tensor_count(c->in[0]) > 0 || tensor_count(c->out) == 0,
            "axis %" PRId64 " of %s is empty, so it has no extreme", attr_of(c, "axis")->i,
            tensor_text(c->in[0]).text);
    return LKS_OK;
}

/* Whether element i lies beyond element j, upward if `sign` is 1 and downward if it is -1. */
static bool beyond(const lks_tensor *line, int64_t i, int64_t j, int sign)
{
    if (line->dtype == REAL_DTYPE) {
        const real *x = line->data;
        return real_outranks((real)sign * x[i], (real)sign * x[j]);
    }
    integer a = tensor_integer(line, i), b = tensor_integer(line, j);
    return sign > 0 ? a > b : a < b;
}

/* The index of the first extreme, or of the last. A NaN is the extreme in both directions. */
static lks_status position(struct call *c)
{
    int sign = *(const int *)c->op->detail;
    bool last = attr_of(c, "select_last_index")->i != 0;
    uint32_t axes;
    struct lines l;
    TRY(axis_attribute(c, &axes));
    TRY(lines_open(c, &l, c->in[0], nullptr, axes));
    while (lines_next(&l)) {
        int64_t best = 0;
        for (int64_t i = 1; i < l.length; i++)
            if (last ? !beyond(&l.x, best, i, sign) : beyond(&l.x, i, best, sign))
                best = i;
        ((int64_t *)c->out[0].data)[l.number] = best;
    }
    return LKS_OK;
}

static lks_status running_shape(struct call *c)
{
    TRY(require_scalar(c, 1));
    return same_as_input(c);
}

/* y[i] is the sum or product of x up to i. Floats keep it in double, and round each output. */
static void running_line(const struct call *c, const struct lines *l, bool multiplies)
{
    bool exclusive = c->attrs[0].i != 0, reverse = c->attrs[1].i != 0;
    double total = multiplies;
    integer whole_total = multiplies;
    for (int64_t step = 0; step < l->length; step++) {
        int64_t i = reverse ? l->length - 1 - step : step;
        if (l->x.dtype == REAL_DTYPE) {
            double x = ((const real *)l->x.data)[i], before = total;
            total = multiplies ? total * x : total + x;
            ((real *)l->y.data)[i] = (real)(exclusive ? before : total);
        } else {
            integer x = tensor_integer(&l->x, i), before = whole_total;
            whole_total = multiplies ? integer_mul(whole_total, x) : whole_total + x;
            tensor_set_integer(&l->y, i, exclusive ? before : whole_total);
        }
    }
}

static lks_status running(struct call *c)
{
    int axis;
    struct lines l;
    TRY(resolve_axis(c, tensor_int(c->in[1], 0), c->in[0]->rank, &axis));
    TRY(lines_open(c, &l, c->in[0], c->out, one_axis(axis)));
    while (lines_next(&l))
        running_line(c, &l, *(const bool *)c->op->detail);
    return LKS_OK;
}

static lks_status along_axis_shape(struct call *c)
{
    uint32_t axes;
    TRY(axis_attribute(c, &axes));
    return same_as_input(c);
}

/*
 * y[i] = max + log(1 + rest), in double, where max is the largest x up to i and rest is the sum of
 * exp(x - max) over the others.
 */
static void running_log_sum_exp(const real *x, real *y, int64_t length)
{
    double max = -INFINITY, rest = 0;
    for (int64_t i = 0; i < length; i++) {
        if (x[i] > max) {
            rest = (rest + 1) * wide_exp(max - x[i]);
            max = x[i];
        } else if (!isinf(x[i])) {
            rest += wide_exp(x[i] - max);
        }
        y[i] = (real)(max + WIDE_SLEEF(log1p)(rest));
    }
}

static lks_status log_cum_sum_exp(struct call *c)
{
    uint32_t axes;
    struct lines l;
    TRY(axis_attribute(c, &axes));
    TRY(lines_open(c, &l, c->in[0], c->out, axes));
    while (lines_next(&l))
        running_log_sum_exp(l.x.data, l.y.data, l.length);
    return LKS_OK;
}

#define REDUCTION(...)                                                                             \
    .detail = &(const struct reduction)                                                            \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
/* clang-format off */
/* The axes were an attribute until opset `moved`, and have been an input since. */
#define REDUCE_ROWS(op_name, moved, types, ...)                                                    \
    {op_name, .since = 1, .inputs = {{"data", types}},                                             \
     .attrs = {{INT_ATTR("keepdims", 1)}, {ATTR("axes", ATTR_INTS)}},                              \
     .shape = reduce_shape, .run = reduce, REDUCTION(__VA_ARGS__)},                                \
    {op_name, .since = (moved),                                                                    \
     .inputs = {{"data", types}, {"axes", TYPE(LKS_INT64), OPTIONAL | SHAPING}},                   \
     .attrs = {{INT_ATTR("keepdims", 1)}, {INT_ATTR("noop_with_empty_axes", 0)}},                  \
     .shape = reduce_shape, .run = reduce, REDUCTION(__VA_ARGS__)}
/* clang-format on */
#define GLOBAL_POOL .inputs = {{"X", FLOATS}}, .shape = global_pool_shape
#define POSITION(sign)                                                                             \
    .inputs = {{"data", NUMBERS}},                                                                 \
    .attrs = {{INT_ATTR("axis", 0)},                                                               \
              {INT_ATTR("keepdims", 1)},                                                           \
              {INT_ATTR("select_last_index", 0)}},                                                 \
    .shape = position_shape, .run = position, .detail = &(const int)                               \
    {                                                                                              \
        sign                                                                                       \
    }
#define RUNNING(multiplies)                                                                        \
    .inputs = {{"x", NUMBERS}, {"axis", INDICES}},                                                 \
    .attrs = {{INT_ATTR("exclusive", 0)}, {INT_ATTR("reverse", 0)}}, .shape = running_shape,       \
    .run = running, .detail = &(const bool)                                                        \
    {                                                                                              \
        multiplies                                                                                 \
    }

OP_TABLE(reduce) = {
    REDUCE_ROWS("ReduceSum", 13, NUMBERS, sum, integers_sum),
    REDUCE_ROWS("ReduceMean", 18, NUMBERS, mean_of, integers_mean),
    REDUCE_ROWS("ReduceProd", 18, NUMBERS, product, integers_product),
    REDUCE_ROWS("ReduceMax", 18, NUMBERS | BOOLS, row_max, integers_max),
    REDUCE_ROWS("ReduceMin", 18, NUMBERS | BOOLS, row_min, integers_min),
    REDUCE_ROWS("ReduceL1", 18, NUMBERS, l1_norm, integers_l1),
    REDUCE_ROWS("ReduceL2", 18, NUMBERS, l2_norm, integers_l2),
    REDUCE_ROWS("ReduceSumSquare", 18, NUMBERS, sum_square, integers_sum_square),
    REDUCE_ROWS("ReduceLogSum", 18, NUMBERS, log_sum, integers_log_sum),
    REDUCE_ROWS("ReduceLogSumExp", 18, NUMBERS, log_sum_exp, integers_log_sum_exp),
    {"GlobalAveragePool", .since = 1, GLOBAL_POOL, .run = global_pool, REDUCTION(mean_of)},
    {"GlobalMaxPool", .since = 1, GLOBAL_POOL, .run = global_pool, REDUCTION(row_max)},
    {"GlobalLpPool", .since = 2, GLOBAL_POOL, .attrs = {{INT_ATTR("p", 2)}}, .run = global_lp_pool},
    {"ArgMax", .since = 1, POSITION(1)},
    {"ArgMin", .since = 1, POSITION(-1)},
    {"CumSum", .since = 11, RUNNING(false)},
    {"CumProd", .since = 26, RUNNING(true)},
    {"LogCumSumExp", .since = 29, .inputs = {{"X", FLOATS}}, .attrs = {{INT_ATTR("axis", 0)}},
     .shape = along_axis_shape, .run = log_cum_sum_exp},
    {0},
};
