/* Pad. What it crops is a view, and what it adds is picked. */
#include "optimized/ops/picking.h"
#include "optimized/ops/table.h"
#include "ref/rules/movement.h"

static struct slot constant_of(struct builder *b)
{
    if (b->in[2] && slot_count(b->in[2]) > 0)
        return reshaped(b, *b->in[2], 0, nullptr);
    lks_tensor element = {b->call->out->dtype, .data = NEW(b, int64_t, 1)};
    pad_constant(b->call, element.data);
    return fixed_slot(b, &element, FROM_WEIGHTS);
}

static struct choice choice_of(struct builder *b, const struct padding *padding, int axis)
{
    const struct pad_axis *a = &padding->axes[axis];
    int64_t added = a->before + a->after;
    if (added == 0)
        return (struct choice){0};
    int64_t *sources = padding->mode == PAD_CONSTANT ? nullptr : NEW(b, int64_t, added);
    for (int64_t i = 0; sources && i < added; i++)
        sources[i] = pad_source(padding, axis, i < a->before ? i : i + a->length);
    return (struct choice){a->length + added, {a->before, a->before + a->length}, sources};
}

static bool pad(struct builder *b)
{
    struct padding padding;
    struct choice choices[LKS_MAX_RANK];
    must(b, padding_of(b->call, &padding));
    struct slot x = *b->in[0], constant = constant_of(b);
    for (int d = 0; d < x.rank; d++) {
        struct pad_axis *a = &padding.axes[d];
        int64_t kept = a->length + min64(a->before, 0) + min64(a->after, 0);
        if (kept <= 0) {
            b->out[0] = slot_broadcast(constant, x.rank, b->call->out->dims);
            return true;
        }
        x = slot_slice(x, d, max64(-a->before, 0), 1, kept);
        *a = (struct pad_axis){max64(a->before, 0), kept, max64(a->after, 0)};
        if (padding.mode != PAD_CONSTANT && a->before + a->after > MAX_TABLE)
            return false;
        choices[d] = choice_of(b, &padding, d);
    }
    b->out[0] = pick(b, x, choices, &constant);
    return true;
}

LOWERINGS(pad) = {
    {"Pad", pad, .types = ANY_TYPE, .takes_empty = true},
    {0},
};
