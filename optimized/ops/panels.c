/* Lays out the second operand of a contraction in panels, by ordinary copies. */
#include "optimized/ops/contraction.h"

/* Whole vectors, and as even as can be, since a narrow last panel would run slowly. */
static int64_t panel_width(const struct kernels *kernels, int64_t outputs)
{
    return round_up(ceil_div(outputs, ceil_div(outputs, kernels->panel)), kernels->lanes);
}

/* [..., terms..., count * width] as [..., count, terms..., width]. */
static struct slot by_panel(struct slot weights, int term_axes, int64_t width)
{
    int last = weights.rank - 1, first_term = last - term_axes, perm[LKS_MAX_RANK];
    for (int d = 0; d <= weights.rank; d++)
        perm[d] = d == first_term ? last : d > first_term && d <= last ? d - 1 : d;
    return slot_permute(slot_split_axis(weights, last, width), perm);
}

bool view_panels(const struct builder *b, struct slot *weights)
{
    int last = weights->rank - 1;
    int64_t width = panel_width(b->kernels, weights->dims[last]);
    if (weights->strides[last] != 1 || weights->dims[last] % width != 0)
        return false;
    *weights = by_panel(*weights, 1, width);
    return true;
}

struct slot pack_panels(struct builder *b, struct slot weights, int term_axes)
{
    int last = weights.rank - 1, axis = last - term_axes;
    int64_t outputs = weights.dims[last], width = panel_width(b->kernels, outputs);
    int64_t full = outputs / width, rest = outputs % width;
    struct slot from = by_panel(slot_slice(weights, last, 0, 1, full * width), term_axes, width);
    lks_tensor shape = slot_shape(&from);
    shape.dims[axis] = ceil_div(outputs, width);
    struct slot panels = new_slot(b, &shape, nullptr);
    copy_into(b, slot_slice(panels, axis, 0, 1, full), from);
    if (rest) {
        struct slot end = slot_pick(panels, axis, full);
        copy_into(b, slot_slice(end, last, 0, 1, rest),
                  slot_slice(weights, last, full * width, 1, rest));
        copy_into(b, slot_slice(end, last, rest, 1, width - rest), scalar(b, 0));
    }
    shape.dims[axis + 1] = tensor_span(&shape, axis + 1, last + 1);
    shape.dims[axis + 2] = width;
    slot_reshape(&panels, axis + 3, shape.dims);
    return panels;
}

struct slot pack_groups(struct builder *b, struct slot weights)
{
    int perm[LKS_MAX_RANK] = {0}, rank = weights.rank;
    for (int d = 1; d < rank; d++)
        perm[d] = d < rank - 2 ? d + 2 : rank - d;
    struct slot panels = pack_panels(b, slot_permute(weights, perm), rank - 2);
    return reshaped(b, panels, 3,
                    (int64_t[]){panels.dims[0] * panels.dims[1], panels.dims[2], panels.dims[3]});
}

struct slot pack_kernel(struct builder *b, struct slot weights, int64_t outputs)
{
    return pack_groups(b, slot_split_axis(weights, 0, outputs));
}
