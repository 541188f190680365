/* Softmax and its kin, and the losses that take its result. */
#include "ref/softmax.h"
#include "ref/rules/lines.h"
#include "ref/rules/operands.h"

#include <inttypes.h>

typedef void row_function(const real *x, real *y, int64_t count);

struct along_rows {
    row_function *apply;
};

/* 1 at the first maximum, and 0 elsewhere. */
static void hardmax_row(const real *x, real *y, int64_t count)
{
    int64_t best = 0;
    for (int64_t i = 1; i < count; i++)
        if (real_outranks(x[i], x[best]))
            best = i;
    for (int64_t i = 0; i < count; i++)
        y[i] = i == best;
}

static lks_status each_row(struct call *c, const lks_tensor *y, uint32_t axes, row_function *f)
{
    struct lines l;
    TRY(lines_open(c, &l, c->in[0], y, axes));
    while (lines_next(&l))
        f(l.x.data, l.y.data, l.length);
    return LKS_OK;
}

static lks_status softmax_shape(struct call *c)
{
    uint32_t axes;
    TRY(softmax_axes(c, &axes));
    return same_as_input(c);
}

static lks_status softmax(struct call *c)
{
    const struct along_rows *f = c->op->detail;
    uint32_t axes;
    TRY(softmax_axes(c, &axes));
    return each_row(c, c->out, axes, f->apply);
}

#define CLASS_AXIS one_axis(1)

enum loss_reduction { LOSS_NONE, LOSS_SUM, LOSS_MEAN };
static const char *const loss_reductions[] = {"none", "sum", "mean", nullptr};

/* Scores are [N, C, ...], labels [N, ...] and weights [C]. */
static lks_status loss_shape(struct call *c)
{
    const lks_tensor *scores = c->in[0], *labels = c->in[1], *weights = c->in[2];
    REQUIRE(c, scores->rank >= 2, "the input, %s, needs batch and class axes",
            tensor_text(scores).text);
    lks_tensor losses = reduced_shape(scores, CLASS_AXIS, false);
    REQUIRE(c, tensor_same_shape(labels, &losses), "the labels, %s, do not fit the input, %s",
            tensor_text(labels).text, tensor_text(scores).text);
    REQUIRE(c, !weights || (weights->rank == 1 && weights->dims[0] == scores->dims[1]),
            "the weights, %s, must have one value for each of %" PRId64 " classes",
            tensor_text(weights).text, scores->dims[1]);
    int reduction;
    TRY(attr_choice(c, "reduction", loss_reductions, &reduction));
    c->out[0] = reduction == LOSS_NONE ? losses : (lks_tensor){.dtype = scores->dtype};
    if (c->out_count > 1)
        c->out[1] = tensor_like(scores, scores->dtype);
    return LKS_OK;
}

/*
 * loss = -log_p[label] * weight[label], or 0 for the ignored label.
 * Their mean is the sum of the losses over the sum of the weights that were used.
 */
static lks_status weigh_losses(struct call *c, const real *log_p)
{
    const struct attr *ignored = attr_of(c, "ignore_index");
    const real *weights = c->in[2] ? c->in[2]->data : nullptr;
    int64_t classes = c->in[0]->dims[1], inner = tensor_span(c->in[0], 2, c->in[0]->rank);
    real *y = c->out[0].data;
    int reduction;
    TRY(attr_choice(c, "reduction", loss_reductions, &reduction));

    struct long_sum losses = {0}, used = {0};
    for (int64_t i = 0, count = tensor_count(c->in[1]); i < count; i++) {
        int64_t label = tensor_int(c->in[1], i);
        real weight = 0, loss = 0;
        if (!ignored->given || label != ignored->i) {
            REQUIRE(c, label >= 0 && label < classes,
                    "label %" PRId64 " is out of range for %" PRId64 " classes", label, classes);
            weight = weights ? weights[label] : 1;
            loss = -log_p[(i / inner * classes + label) * inner + i % inner] * weight;
        }
        if (reduction == LOSS_NONE)
            y[i] = loss;
        long_sum_add(&losses, loss);
        long_sum_add(&used, weight);
    }
    if (reduction != LOSS_NONE)
        *y = (real)(long_sum_total(&losses) / (reduction == LOSS_MEAN ? long_sum_total(&used) : 1));
    return LKS_OK;
}

static lks_status likelihood_loss(struct call *c)
{
    return weigh_losses(c, c->in[0]->data);
}

/* The same loss, of the LogSoftmax of the scores. */
static lks_status cross_entropy_loss(struct call *c)
{
    real *log_p = c->out_count > 1 ? c->out[1].data : nullptr;
    if (!log_p)
        TRY(SCRATCH(c, log_p, tensor_count(c->in[0])));
    lks_tensor y = tensor_like(c->in[0], REAL_DTYPE);
    y.data = log_p;
    if (tensor_count(&y) > 0)
        TRY(each_row(c, &y, CLASS_AXIS, log_softmax_row));
    return weigh_losses(c, log_p);
}

#define SOFTMAX(default_axis, f)                                                                   \
    .inputs = {{"input", FLOATS}}, .attrs = {{INT_ATTR("axis", default_axis)}},                    \
    .shape = softmax_shape, .run = softmax, .detail = &(const struct along_rows)                   \
    {                                                                                              \
        f                                                                                          \
    }
#define LOSS(scores, labels, weights)                                                              \
    .inputs = {{scores, FLOATS}, {labels, INDICES}, {weights, FLOATS, OPTIONAL | SAME_TYPE}},      \
    .attrs = {{ATTR("ignore_index", ATTR_INT)}, {STRING_ATTR("reduction", "mean")}},               \
    .shape = loss_shape

OP_TABLE(softmax) = {
    {"Softmax", .since = 1, SOFTMAX(1, softmax_row)},
    {"Softmax", .since = 13, SOFTMAX(-1, softmax_row)},
    {"LogSoftmax", .since = 1, SOFTMAX(1, log_softmax_row)},
    {"LogSoftmax", .since = 13, SOFTMAX(-1, log_softmax_row)},
    {"Hardmax", .since = 1, SOFTMAX(1, hardmax_row)},
    {"Hardmax", .since = 13, SOFTMAX(-1, hardmax_row)},
    {"NegativeLogLikelihoodLoss", .since = 12, LOSS("input", "target", "weight"),
     .run = likelihood_loss},
    {"SoftmaxCrossEntropyLoss", .since = 12, LOSS("scores", "labels", "weights"), .outputs = 2,
     .run = cross_entropy_loss},
    {0},
};
