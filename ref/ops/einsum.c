/*
 * Einsum and Det.
 *
 * Einsum takes its operands from left to right. Each first sums away the labels that nothing else
 * has, and is then multiplied into the result so far. Every step is a stack of matrix products,
 * whose chains run over the summed labels in the order in which the equation first names them.
 */
#include "ref/ops/contraction.h"
#include "ref/rules/equation.h"
#include "ref/rules/operands.h"

#include <string.h>

/* A tensor whose axes are labels. A label that it repeats has the sum of those axes' strides. */
struct term {
    lks_tensor values;
    uint32_t labels;
    int64_t strides[MAX_LABELS];
};

static struct term term_of(const lks_tensor *t, const struct subscript *subscript)
{
    struct term term = {*t, subscript->set};
    int64_t strides[LKS_MAX_RANK];
    broadcast_strides(t, t->rank, strides);
    for (int d = 0; d < t->rank; d++)
        term.strides[subscript->labels[d]] += strides[d];
    return term;
}

/* Room for a stack of matrices whose three axes run over those sets of labels. */
static lks_status new_stack(const struct call *c, const struct equation *e, const uint32_t sets[3],
                            struct term *stack)
{
    int64_t count = 1;
    *stack = (struct term){{c->out[0].dtype, 3, {1, 1, 1}}, sets[0] | sets[1] | sets[2]};
    for (int d = 2; d >= 0; d--)
        for (int label = e->label_count; label-- > 0;)
            if (sets[d] >> label & 1) {
                stack->strides[label] = count;
                TRY(scale_dim(c, &count, e->sizes[label]));
                stack->values.dims[d] *= e->sizes[label];
            }
    stack->values.data =
        arena_alloc(c->scratch, (size_t)count, dtype_size(c->out[0].dtype), c->err);
    return stack->values.data ? LKS_OK : error_status(c->err);
}

static void view_label(struct view *view, const struct equation *e, const struct term *t, int label)
{
    view->dims[view->rank] = e->sizes[label];
    view->strides[view->rank++] = t->strides[label];
}

static lks_status as_stack(const struct call *c, const struct equation *e, const struct term *t,
                           const uint32_t sets[3], struct term *stack)
{
    struct view view = {0};
    TRY(new_stack(c, e, sets, stack));
    for (int d = 0; d < 3; d++)
        for (int label = 0; label < e->label_count; label++)
            if (sets[d] >> label & 1)
                view_label(&view, e, t, label);
    copy_view(&stack->values, &t->values, &view);
    return LKS_OK;
}

/* a = the sum of a * b over all labels but those to `keep`. */
static lks_status contract(const struct call *c, const struct equation *e, struct term *a,
                           const struct term *b, uint32_t keep)
{
    uint32_t both = a->labels & b->labels & keep, summed = (a->labels | b->labels) & ~keep;
    uint32_t rows = a->labels & keep & ~both, columns = b->labels & keep & ~both;
    struct term left, right;
    TRY(as_stack(c, e, a, (uint32_t[]){both, rows, summed}, &left));
    TRY(as_stack(c, e, b, (uint32_t[]){both, summed, columns}, &right));
    TRY(new_stack(c, e, (uint32_t[]){both, rows, columns}, a));
    return multiply_stacks(c, &left.values, &right.values, &a->values);
}

static lks_status einsum(struct call *c)
{
    struct equation e;
    struct term result = {0}, one;
    uint32_t *later; /* for each operand, the labels of those after it and of the output */
    TRY(equation_of(c, &e));
    for (int label = 0; label < e.label_count; label++)
        if (e.sizes[label] == 0) {
            memset(c->out[0].data, 0, lks_tensor_bytes(&c->out[0]));
            return LKS_OK;
        }
    TRY(new_stack(c, &e, (uint32_t[3]){0}, &one));
    tensor_set_double(&one.values, 0, 1);
    TRY(SCRATCH(c, later, c->in_count));
    later[c->in_count - 1] = e.output.set;
    for (int i = c->in_count - 1; i > 0; i--)
        later[i - 1] = later[i] | e.inputs[i].set;

    for (int i = 0; i < c->in_count; i++) {
        struct term operand = term_of(c->in[i], &e.inputs[i]);
        if (operand.labels & ~(result.labels | later[i]))
            TRY(contract(c, &e, &operand, &one, result.labels | later[i]));
        if (i == 0)
            result = operand;
        else
            TRY(contract(c, &e, &result, &operand, later[i]));
    }
    struct view view = {0};
    for (int d = 0; d < e.output.rank; d++)
        view_label(&view, &e, &result, e.output.labels[d]);
    copy_view(&c->out[0], &result.values, &view);
    return LKS_OK;
}

static lks_status einsum_shape(struct call *c)
{
    struct equation e;
    TRY(equation_of(c, &e));
    c->out[0] = (lks_tensor){c->in[0]->dtype, e.output.rank};
    for (int d = 0; d < e.output.rank; d++)
        c->out[0].dims[d] = e.sizes[e.output.labels[d]];
    return LKS_OK;
}

static lks_status det_shape(struct call *c)
{
    const lks_tensor *x = c->in[0];
    REQUIRE(c, x->rank >= 2 && x->dims[x->rank - 1] == x->dims[x->rank - 2],
            "the input %s must hold square matrices", tensor_text(x).text);
    c->out[0] = tensor_of(x->dtype, x->rank - 2, x->dims);
    return LKS_OK;
}

/* Clears column k below the diagonal, and gives the pivot, negated if that took a swap of rows. */
static real eliminate(real *m, int64_t n, int64_t k)
{
    int64_t best = k;
    for (int64_t i = k + 1; i < n; i++)
        if (real_abs(m[i * n + k]) > real_abs(m[best * n + k]) || isnan(m[i * n + k]))
            best = i;
    for (int64_t j = k; j < n; j++) {
        real other = m[k * n + j];
        m[k * n + j] = m[best * n + j];
        m[best * n + j] = other;
    }
    real pivot = m[k * n + k];
    for (int64_t i = k + 1; i < n; i++) {
        real factor = pivot == 0 ? 0 : m[i * n + k] / pivot;
        for (int64_t j = k + 1; j < n; j++)
            m[i * n + j] = real_fma(-factor, m[k * n + j], m[i * n + j]);
    }
    return best == k ? pivot : -pivot;
}

/* The product, in double, of the pivots of Gaussian elimination with partial pivoting. */
static lks_status det(struct call *c)
{
    const real *x = c->in[0]->data;
    int64_t n = c->in[0]->dims[c->in[0]->rank - 1];
    real *m, *y = c->out[0].data;
    TRY(SCRATCH(c, m, n * n));
    for (int64_t i = 0; i < tensor_count(&c->out[0]); i++) {
        double product = 1;
        memcpy(m, x + i * n * n, (size_t)(n * n) * sizeof *m);
        for (int64_t k = 0; k < n; k++) {
            TRY(call_poll(c));
            product *= eliminate(m, n, k);
        }
        y[i] = (real)product;
    }
    return LKS_OK;
}

OP_TABLE(einsum) = {
    {"Einsum", .since = 12, .inputs = {{"Inputs", NUMBERS, VARIADIC | SAME_TYPE}},
     .attrs = {{STRING_ATTR("equation", ""), .required = true}}, .shape = einsum_shape,
     .run = einsum},
    {"Det", .since = 11, .inputs = {{"X", FLOATS}}, .shape = det_shape, .run = det},
    {0},
};
