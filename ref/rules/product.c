#include "ref/rules/product.h"

#include "model/limits.h"

#include <inttypes.h>

/* The axes before the last two. */
static lks_tensor leading_axes(const lks_tensor *t)
{
    return tensor_of(t->dtype, t->rank > 2 ? t->rank - 2 : 0, t->dims);
}

lks_status matmul_of(const struct call *c, const lks_tensor *a, const lks_tensor *b,
                     struct matmul *m)
{
    REQUIRE(c, a->rank > 0 && b->rank > 0, "cannot multiply %s by %s: a scalar is not a matrix",
            tensor_text(a).text, tensor_text(b).text);
    *m = (struct matmul){.rows = a->rank > 1 ? a->dims[a->rank - 2] : 1,
                         .terms = a->dims[a->rank - 1],
                         .columns = b->rank > 1 ? b->dims[b->rank - 1] : 1};
    REQUIRE(c, m->terms == b->dims[b->rank > 1 ? b->rank - 2 : 0],
            "cannot multiply %s by %s: the inner dimensions differ", tensor_text(a).text,
            tensor_text(b).text);

    lks_tensor a_batch = leading_axes(a), b_batch = leading_axes(b);
    m->batch = a_batch;
    TRY(broadcast_shape(c, &m->batch, &b_batch));
    broadcast_strides(&a_batch, m->batch.rank, m->a_strides);
    broadcast_strides(&b_batch, m->batch.rank, m->b_strides);

    m->y = m->batch;
    if (a->rank > 1)
        m->y.dims[m->y.rank++] = m->rows;
    if (b->rank > 1)
        m->y.dims[m->y.rank++] = m->columns;
    return LKS_OK;
}

static struct matrix gemm_operand(const lks_tensor *t, bool transposed)
{
    struct matrix m =
        matrix_dense(t->data, t->rank > 1 ? t->dims[t->rank - 2] : 1, t->dims[t->rank - 1]);
    return transposed && t->rank > 1 ? matrix_transposed(m) : m;
}

lks_status gemm_of(const struct call *c, const lks_tensor *a, const lks_tensor *b,
                   const lks_tensor *addend, struct matrix operands[2], lks_tensor *y)
{
    REQUIRE(c, a->rank > 0 && b->rank == 2,
            "A must have an axis and B must be a matrix, but they are %s and %s",
            tensor_text(a).text, tensor_text(b).text);
    operands[0] = gemm_operand(a, attr_of(c, "transA")->i != 0);
    operands[1] = gemm_operand(b, attr_of(c, "transB")->i != 0);
    REQUIRE(c, operands[0].columns == operands[1].rows,
            "cannot multiply %s by %s: after transA and transB the inner dimensions differ",
            tensor_text(a).text, tensor_text(b).text);
    *y = tensor_like(a, a->dtype);
    if (y->rank > 1)
        y->dims[y->rank - 2] = operands[0].rows;
    y->dims[y->rank - 1] = operands[1].columns;
    REQUIRE(c, !addend || broadcasts_to(addend, y), "C, %s, does not broadcast to the product, %s",
            tensor_text(addend).text, tensor_text(y).text);
    return LKS_OK;
}

static lks_status split_groups(const struct call *c, const lks_tensor *x, const lks_tensor *weights,
                               struct convolution *conv)
{
    conv->batch = x->dims[0];
    conv->groups = attr_of(c, "group")->i;
    REQUIRE(c, conv->groups >= 1 && conv->groups <= MAX_ELEMENTS,
            "group is %" PRId64 ", but must be from 1 to the number of channels", conv->groups);
    REQUIRE(c, x->dims[1] % conv->groups == 0 && weights->dims[0] % conv->groups == 0,
            "the input %s and the weights %s do not divide into %" PRId64 " groups",
            tensor_text(x).text, tensor_text(weights).text, conv->groups);
    conv->inputs = x->dims[1] / conv->groups;
    return LKS_OK;
}

static lks_status check_channels(const struct call *c, const lks_tensor *x,
                                 const lks_tensor *weights, int64_t expected,
                                 const lks_tensor *bias, const struct convolution *conv)
{
    REQUIRE(c, conv->inputs == expected,
            "the input %s has the wrong number of channels for the weights %s with group %" PRId64,
            tensor_text(x).text, tensor_text(weights).text, conv->groups);
    if (conv->outputs > MAX_ELEMENTS / conv->groups)
        return FAIL(c->err, LKS_LIMIT, "the output would have over 2^48 channels");
    REQUIRE(c, !bias || (bias->rank == 1 && bias->dims[0] == conv->groups * conv->outputs),
            "the bias %s must have one value for each of %" PRId64 " output channels",
            tensor_text(bias).text, conv->groups * conv->outputs);
    return LKS_OK;
}

lks_status convolution_of(const struct call *c, const lks_tensor *x, const lks_tensor *weights,
                          const lks_tensor *bias, struct convolution *conv)
{
    TRY(window_of(c, x, weights, &conv->window));
    TRY(split_groups(c, x, weights, conv));
    conv->outputs = weights->dims[0] / conv->groups;
    return check_channels(c, x, weights, weights->dims[1], bias, conv);
}

lks_status convolution_transposed(const struct call *c, const lks_tensor *x,
                                  const lks_tensor *weights, const lks_tensor *bias,
                                  struct convolution *conv)
{
    TRY(window_transposed(c, x, weights, &conv->window));
    TRY(split_groups(c, x, weights, conv));
    conv->outputs = weights->dims[1];
    return check_channels(c, x, weights, weights->dims[0] / conv->groups, bias, conv);
}
