/* Einsum, as the reference's sequence of matrix products, on views of the operands. */
#include "optimized/ops/matmul.h"
#include "optimized/ops/table.h"
#include "ref/rules/equation.h"

#include <stdckdint.h>

/* A slot with one axis for each label of the equation, of length 1 for those that it lacks. */
struct term {
    struct slot values;
    uint32_t labels;
};

static struct term term_of(const struct equation *e, const struct slot *s,
                           const struct subscript *subscript)
{
    struct term term = {{s->buffer, e->label_count, .offset = s->offset}, subscript->set};
    for (int label = 0; label < e->label_count; label++)
        term.values.dims[label] = term.labels >> label & 1 ? e->sizes[label] : 1;
    for (int d = 0; d < s->rank; d++)
        term.values.strides[subscript->labels[d]] += s->dims[d] > 1 ? s->strides[d] : 0;
    return term;
}

/* Lists the labels of three sets in turn, and gives the length that each set spans. */
static struct subscript arrange(const struct equation *e, const uint32_t sets[3], int64_t spans[3])
{
    struct subscript order = {.set = sets[0] | sets[1] | sets[2]};
    for (int d = 0; d < 3; d++) {
        spans[d] = 1;
        for (int label = 0; label < e->label_count; label++)
            if (sets[d] >> label & 1) {
                order.labels[order.rank++] = label;
                spans[d] *= e->sizes[label];
            }
    }
    return order;
}

static struct slot in_order(const struct equation *e, const struct term *t,
                            const struct subscript *order)
{
    struct slot s = {t->values.buffer, order->rank, .offset = t->values.offset};
    for (int d = 0; d < s.rank; d++) {
        s.dims[d] = e->sizes[order->labels[d]];
        s.strides[d] = t->values.strides[order->labels[d]];
    }
    return s;
}

static struct slot as_stack(struct builder *b, const struct equation *e, const struct term *t,
                            const uint32_t sets[3])
{
    int64_t spans[3];
    struct subscript order = arrange(e, sets, spans);
    return reshaped(b, in_order(e, t, &order), 3, spans);
}

/* The sum of x * y over all labels but those to `keep`. */
static struct term product(struct builder *b, const struct equation *e, const struct term *x,
                           const struct term *y, uint32_t keep)
{
    uint32_t both = x->labels & y->labels & keep, summed = (x->labels | y->labels) & ~keep;
    uint32_t rows = x->labels & keep & ~both, columns = y->labels & keep & ~both;
    struct slot left = as_stack(b, e, x, (uint32_t[]){both, rows, summed});
    struct slot right = as_stack(b, e, y, (uint32_t[]){both, summed, columns});
    int64_t spans[3], dims[LKS_MAX_RANK];
    struct subscript order = arrange(e, (uint32_t[]){both, rows, columns}, spans);
    for (int d = 0; d < order.rank; d++)
        dims[d] = e->sizes[order.labels[d]];
    struct slot result = reshaped(b, multiply_slots(b, left, right), order.rank, dims);
    return term_of(e, &result, &order);
}

/* The reference refuses intermediate results that are too large to count. */
static bool is_countable(const struct equation *e)
{
    int64_t count = 1;
    for (int label = 0; label < e->label_count; label++)
        if (ckd_mul(&count, count, e->sizes[label]))
            return false;
    return true;
}

static bool einsum(struct builder *b)
{
    struct equation e;
    must(b, equation_of(b->call, &e));
    if (e.label_count > LKS_MAX_RANK || !is_countable(&e))
        return false;
    int count = b->call->in_count;
    uint32_t *later = NEW(b, uint32_t, count);
    later[count - 1] = e.output.set;
    for (int i = count - 1; i > 0; i--)
        later[i - 1] = later[i] | e.inputs[i].set;
    struct slot unit = scalar(b, 1);
    struct term one = term_of(&e, &unit, &(struct subscript){0}), result = one;
    for (int i = 0; i < count; i++) {
        struct term operand = term_of(&e, b->in[i], &e.inputs[i]);
        if (operand.labels & ~(result.labels | later[i]))
            operand = product(b, &e, &operand, &one, result.labels | later[i]);
        result = i == 0 ? operand : product(b, &e, &result, &operand, later[i]);
    }
    b->out[0] = in_order(&e, &result, &e.output);
    return true;
}

LOWERINGS(einsum) = {
    {"Einsum", einsum},
    {0},
};
