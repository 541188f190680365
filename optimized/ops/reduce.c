/* Reductions, the global pools, the positions of extremes, and the softmaxes. */
#include "optimized/ops/lines.h"
#include "optimized/ops/table.h"
#include "ref/rules/lines.h"
#include "ref/rules/operands.h"

#include <math.h>

/* Positions pass through float32. */
#define MAX_POSITIONS (1 << 24)

/* A row's code is a fold, or one of these. */
enum { MEAN = FOLD_PRODUCT + 1, L2, LOG_SUM, LOG_SUM_EXP };

static struct slot log_of_exps(struct builder *b, const struct lined *l, struct slot max)
{
    return map1(b, MAP_log, fold_lines(b, l, FOLD_EXPS, &max));
}

static struct slot log_sum_exp(struct builder *b, const struct lined *l)
{
    struct slot max = fold_lines(b, l, FOLD_MAX, nullptr);
    struct slot finite = map2(b, MAP_less, map1(b, MAP_abs, max), scalar(b, INFINITY));
    return map3(b, MAP_if_zero, finite, max, map2(b, MAP_add, max, log_of_exps(b, l, max)));
}

static bool give(struct builder *b, struct slot result)
{
    b->out[0] = reshaped(b, result, b->call->out->rank, b->call->out->dims);
    return true;
}

static bool reduce_over(struct builder *b, uint32_t axes, int code)
{
    if (!axes)
        return false;
    struct lined l = line_up(b, converted(b, *b->in[0], LKS_FLOAT32), axes);
    return give(b, code == MEAN          ? average_lines(b, &l, FOLD_SUM, nullptr)
                   : code == L2          ? line_norms(b, &l, 2)
                   : code == LOG_SUM     ? map1(b, MAP_log, fold_lines(b, &l, FOLD_SUM, nullptr))
                   : code == LOG_SUM_EXP ? log_sum_exp(b, &l)
                                         : fold_lines(b, &l, code, nullptr));
}

static bool reduce(struct builder *b)
{
    uint32_t axes;
    must(b, reduced_axes(b->call, &axes));
    return reduce_over(b, axes, b->code);
}

static bool global_pool(struct builder *b)
{
    return reduce_over(b, axes_from(2, b->in[0]->rank), b->code);
}

static bool global_lp_pool(struct builder *b)
{
    int64_t p = attr_of(b->call, "p")->i;
    return p <= 2 && reduce_over(b, axes_from(2, b->in[0]->rank), p == 1 ? FOLD_MAGNITUDES : L2);
}

static bool position(struct builder *b)
{
    int axis;
    must(b, call_axis(b->call, &axis));
    if (b->in[0]->dims[axis] > MAX_POSITIONS)
        return false;
    struct lined l = line_up(b, converted(b, *b->in[0], LKS_FLOAT32), one_axis(axis));
    struct slot extremes = fold_lines(b, &l, b->code, nullptr);
    bool last = attr_of(b->call, "select_last_index")->i != 0;
    return give(b, fold_lines(b, &l, last ? FOLD_LAST : FOLD_FIRST, &extremes));
}

static struct lined softmax_input(struct builder *b)
{
    uint32_t axes;
    must(b, softmax_axes(b->call, &axes));
    return line_up(b, *b->in[0], axes);
}

static bool softmax(struct builder *b)
{
    struct lined l = softmax_input(b);
    return give(b, softmax_lines(b, &l));
}

static bool log_softmax(struct builder *b)
{
    struct lined l = softmax_input(b);
    struct slot max = fold_lines(b, &l, FOLD_MAX, nullptr), log_sum = log_of_exps(b, &l, max);
    return give(b, rescaled(b, l.x, max, scalar(b, 1), map1(b, MAP_neg, log_sum)));
}

LOWERINGS(reduce) = {
    {"ReduceSum", reduce, FOLD_SUM},
    {"ReduceMean", reduce, MEAN},
    {"ReduceProd", reduce, FOLD_PRODUCT},
    {"ReduceMax", reduce, FOLD_MAX, FLOAT32 | SHORT_INTEGERS},
    {"ReduceMin", reduce, FOLD_MIN, FLOAT32 | SHORT_INTEGERS},
    {"ReduceL1", reduce, FOLD_MAGNITUDES},
    {"ReduceL2", reduce, L2},
    {"ReduceSumSquare", reduce, FOLD_SQUARES},
    {"ReduceLogSum", reduce, LOG_SUM},
    {"ReduceLogSumExp", reduce, LOG_SUM_EXP},
    {"GlobalAveragePool", global_pool, MEAN},
    {"GlobalMaxPool", global_pool, FOLD_MAX},
    {"GlobalLpPool", global_lp_pool},
    {"ArgMax", position, FOLD_MAX, FLOAT32 | SHORT_INTEGERS},
    {"ArgMin", position, FOLD_MIN, FLOAT32 | SHORT_INTEGERS},
    {"Softmax", softmax},
    {"LogSoftmax", log_softmax},
    {0},
};
