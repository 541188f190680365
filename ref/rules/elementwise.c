#include "ref/rules/elementwise.h"

#include <inttypes.h>

lks_tensor aligned_at(const lks_tensor *t, int axis, int rank)
{
    lks_tensor aligned = *t;
    while (aligned.rank < rank - axis)
        aligned.dims[aligned.rank++] = 1;
    return aligned;
}

lks_tensor second_operand(const struct call *c)
{
    const struct attr *axis = attr_find(c, "axis");
    int rank = c->in[0]->rank;
    if (!axis || !axis->given || !attr_of(c, "broadcast")->i)
        return *c->in[1];
    return aligned_at(c->in[1], (int)(axis->i < 0 ? axis->i + rank : axis->i), rank);
}

static lks_status check_old_broadcast(struct call *c)
{
    const lks_tensor *a = c->in[0];
    if (!attr_of(c, "broadcast")->i) {
        REQUIRE(c, tensor_same_shape(a, c->in[1]),
                "%s and %s differ in shape, which before opset 7 needs broadcast=1",
                tensor_text(a).text, tensor_text(c->in[1]).text);
        return LKS_OK;
    }
    int64_t axis = attr_of(c, "axis")->i;
    REQUIRE(c, axis >= -a->rank && axis <= a->rank - c->in[1]->rank,
            "%s does not fit in %s from axis %" PRId64, tensor_text(c->in[1]).text,
            tensor_text(a).text, axis);
    lks_tensor b = second_operand(c);
    REQUIRE(c, broadcasts_to(&b, a), "%s does not broadcast to %s", tensor_text(&b).text,
            tensor_text(a).text);
    return LKS_OK;
}

lks_status broadcast_inputs(struct call *c)
{
    c->out[0] = tensor_like(c->in[0], c->in[0]->dtype);
    if (attr_find(c, "broadcast"))
        return check_old_broadcast(c);
    for (int i = 1; i < c->in_count; i++)
        TRY(broadcast_shape(c, &c->out[0], c->in[i]));
    return LKS_OK;
}

lks_status broadcast_to_bool(struct call *c)
{
    TRY(broadcast_inputs(c));
    c->out[0].dtype = LKS_BOOL;
    return LKS_OK;
}

/* Takes the innermost outer axis into the row, if every operand keeps its step across it. */
static bool lengthen_row(struct rows *r)
{
    int d = r->rank - 1;
    for (int k = 0; k < ROW_OPERANDS && r->dims[d] != 1; k++) {
        if (r->length == 1)
            r->steps[k] = r->strides[k][d];
        else if (r->strides[k][d] != r->steps[k] * r->length)
            return false;
    }
    r->length *= r->dims[d];
    r->rank--;
    return true;
}

struct rows rows_of(const lks_tensor *y, const lks_tensor *a, const lks_tensor *b,
                    const lks_tensor *c)
{
    const lks_tensor *operands[ROW_OPERANDS] = {a, b, c};
    struct rows r = {.length = 1, .total = tensor_count(y), .rank = y->rank};
    for (int d = 0; d < y->rank; d++)
        r.dims[d] = y->dims[d];
    for (int k = 0; k < ROW_OPERANDS; k++)
        if (operands[k])
            broadcast_strides(operands[k], y->rank, r.strides[k]);
    while (r.rank > 0 && lengthen_row(&r))
        continue;
    r.start = -r.length;
    return r;
}

bool rows_next(struct rows *r)
{
    r->start += r->length;
    if (r->start >= r->total)
        return false;
    if (r->start > 0)
        index_next(r->index, r->dims, r->rank);
    for (int k = 0; k < ROW_OPERANDS; k++)
        r->offsets[k] = index_offset(r->index, r->strides[k], r->rank);
    return true;
}

void combine_integers(const lks_tensor *y, const lks_tensor *a, const lks_tensor *b,
                      integer (*f)(integer, integer))
{
    for (struct rows r = rows_of(y, a, b, nullptr); rows_next(&r);)
        for (int64_t i = 0; i < r.length; i++)
            tensor_set_integer(
                y, r.start + i,
                f(tensor_integer(a, row_at(&r, 0, i)), tensor_integer(b, row_at(&r, 1, i))));
}
