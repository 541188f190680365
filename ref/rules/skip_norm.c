#include "ref/rules/skip_norm.h"

#include "ref/rules/operands.h"
#include "ref/table.h"

lks_status skip_norm_inner(const struct call *c, struct call *inner)
{
    const lks_tensor *x = c->in[0];
    REQUIRE(c, x->rank > 0 && broadcasts_to(c->in[1], x),
            "the skip, %s, does not fit the input, %s", tensor_text(c->in[1]).text,
            tensor_text(x).text);
    for (int i = 2; i < c->in_count; i++)
        TRY(require_shape(c, i, 1, &x->dims[x->rank - 1]));
    TRY(call_within(c, "LayerNormalization", 3, (int)min64(c->out_count, SKIP_SUM), inner));
    inner->in[0] = x;
    inner->in[1] = c->in[2];
    inner->in[2] = skip_norm_centres(c) ? c->in[3] : nullptr;
    return inner->op->shape(inner);
}
