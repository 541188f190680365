#include "conformance/judge/granting.h"

#include <math.h>

lks_status grant(const struct granting *g, int port, int64_t i, double slack, bool open)
{
    return standard_allow(&g->standards[port], i, slack, open, g->o->arena, g->o->err);
}

void grant_all(const struct granting *g)
{
    for (int port = 0; port < g->o->node->output_count; port++)
        g->standards[port].form = FORM_OPEN;
}

lks_status grant_like(const struct granting *g, const struct operands *other, int first,
                      enum slack slack)
{
    lks_tensor *outputs;
    TRY(operands_try(other, &outputs));
    for (int port = first; outputs && port < g->o->node->output_count; port++) {
        struct standard *s = &g->standards[port];
        if (s->reference.kind != LKS_TENSOR || !s->reference.data)
            continue;
        if (!tensor_same_shape(&outputs[port], &s->reference)) {
            s->form = slack == AS_FAR_UNDECIDABLE ? FORM_UNDECIDABLE : FORM_OPEN;
            continue;
        }
        for (int64_t i = tensor_count(&s->reference); i-- > 0;) {
            double own = number_at(&s->reference, i);
            double distance = distance_between(own, number_at(&outputs[port], i));
            if (distance > 0 && (slack != ANY_OPEN_IF_NOT_FINITE || !isfinite(own)))
                TRY(grant(g, port, i, slack >= ANY_UNDECIDABLE ? INFINITY : distance,
                          slack != AS_FAR_UNDECIDABLE && slack != ANY_UNDECIDABLE));
        }
    }
    return LKS_OK;
}

lks_status grant_changed(const struct granting *g, struct change change, enum slack slack)
{
    struct operands other;
    TRY(operands_changed(g->o, &change, &other));
    return grant_like(g, &other, 0, slack);
}

lks_status grant_one_changed(const struct granting *g, int input, struct change change,
                             enum slack slack)
{
    struct operands other;
    TRY(operands_copy(g->o, &other));
    TRY(operands_change(&other, input, other.in[input].dtype, &change));
    return grant_like(g, &other, 0, slack);
}

lks_status grant_where_nan(const struct granting *g, const struct operands *other)
{
    lks_tensor *y;
    TRY(operands_try(other, &y));
    for (int64_t i = y ? tensor_count(y) : 0; i-- > 0;)
        if (isnan(number_at(y, i)) && !isnan(number_at(&g->standards[0].reference, i)))
            TRY(grant(g, 0, i, INFINITY, true));
    return LKS_OK;
}
