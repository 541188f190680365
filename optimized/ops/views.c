/* Operators that only move elements. Most become views, and the rest plain copies. */
#include "optimized/ops/table.h"

#include "ref/rules/movement.h"

static bool reshape(struct builder *b)
{
    b->out[0] = reshaped(b, *b->in[0], b->call->out->rank, b->call->out->dims);
    return true;
}

static bool dropout(struct builder *b)
{
    const struct attr *is_test = attr_find(b->call, "is_test");
    double training = is_test && !is_test->i;
    if ((b->in[2] && !known_scalar(b->in[2], &training)) || training != 0 || b->call->out_count > 1)
        return false;
    b->out[0] = *b->in[0];
    return true;
}

static bool transpose(struct builder *b)
{
    int perm[LKS_MAX_RANK];
    must(b, transpose_perm(b->call, perm));
    b->out[0] = slot_permute(*b->in[0], perm);
    return true;
}

static bool slice(struct builder *b)
{
    struct slice_axis axes[LKS_MAX_RANK];
    must(b, slice_axes(b->call, axes));
    b->out[0] = *b->in[0];
    for (int d = 0; d < b->out[0].rank; d++)
        b->out[0] = slot_slice(b->out[0], d, axes[d].start, axes[d].step, axes[d].count);
    return true;
}

static bool expand(struct builder *b)
{
    b->out[0] = slot_broadcast(*b->in[0], b->call->out->rank, b->call->out->dims);
    return true;
}

static bool constant_of_shape(struct builder *b)
{
    const struct weight *value = attr_of(b->call, "value")->tensor;
    struct slot element = value ? weight_slot(b, value) : scalar(b, 0);
    element.rank = 0;
    b->out[0] = slot_broadcast(element, b->call->out->rank, b->call->out->dims);
    return true;
}

/* Each repeated axis is seen as [repeats, length]. */
static bool tile(struct builder *b)
{
    struct slot from = *b->in[0], to = b->out[0] = new_slot_like(b, b->call->out, &from);
    for (int d = from.rank - 1; d >= 0; d--) {
        if (from.dims[d] == to.dims[d] || from.dims[d] == 1)
            continue;
        if (to.rank == LKS_MAX_RANK)
            return false;
        to = slot_split_axis(to, d, from.dims[d]);
        from = slot_insert_axis(from, d);
    }
    copy_into(b, to, from);
    return true;
}

static bool split(struct builder *b)
{
    int axis;
    must(b, call_axis(b->call, &axis));
    int64_t start = 0;
    for (int i = 0; i < b->call->out_count; start += b->call->out[i++].dims[axis])
        b->out[i] = slot_slice(*b->in[0], axis, start, 1, b->call->out[i].dims[axis]);
    return true;
}

/* Fusion usually has each part's producer write straight to its place. */
static bool concat(struct builder *b)
{
    int axis;
    must(b, call_axis(b->call, &axis));
    const struct slot *largest = b->in[0];
    for (int i = 1; i < b->call->in_count; i++)
        if (b->in[i]->dims[axis] > largest->dims[axis])
            largest = b->in[i];
    b->out[0] = b->growing ? extended(b, 0, b->in[0], b->call->out, axis)
                           : new_slot_like(b, b->call->out, largest);
    int64_t start = b->growing ? b->in[0]->dims[axis] : 0;
    for (int i = b->growing != 0; i < b->call->in_count; start += b->in[i++]->dims[axis])
        copy_into(b, slot_slice(b->out[0], axis, start, 1, b->in[i]->dims[axis]), *b->in[i]);
    return true;
}

/* [n, c, h * size, w * size] as [n, c, h, i, w, j]. */
static struct slot as_blocks(struct slot map, int64_t size)
{
    return slot_split_axis(slot_split_axis(map, 3, size), 2, size);
}

/* A map whose channels hold blocks of pixels, as [n, c, h, i, w, j]. */
static struct slot as_depths(struct slot map, struct depth_blocks blocks)
{
    int64_t size = blocks.size, channel = map.strides[1];
    map = slot_insert_axis(slot_insert_axis(map, 4), 3);
    map.dims[1] /= size * size;
    map.strides[1] = channel * blocks.channel_stride;
    map.dims[3] = map.dims[5] = size;
    map.strides[5] = channel * blocks.pixel_stride;
    map.strides[3] = map.strides[5] * size;
    return map;
}

static bool depth_to_space(struct builder *b)
{
    struct depth_blocks blocks;
    must(b, depth_to_space_blocks(b->call, &blocks));
    b->out[0] = reshaped(b, as_depths(*b->in[0], blocks), 4, b->call->out->dims);
    return true;
}

static bool space_to_depth(struct builder *b)
{
    struct depth_blocks blocks;
    must(b, space_to_depth_blocks(b->call, &blocks));
    b->out[0] = new_slot_along(b, b->call->out, 1);
    copy_into(b, as_depths(b->out[0], blocks), as_blocks(*b->in[0], blocks.size));
    return true;
}

LOWERINGS(views) = {
    {"Identity", reshape, .types = ANY_TYPE},
    {"Reshape", reshape, .types = ANY_TYPE},
    {"Flatten", reshape, .types = ANY_TYPE},
    {"Squeeze", reshape, .types = ANY_TYPE},
    {"Unsqueeze", reshape, .types = ANY_TYPE},
    {"Dropout", dropout, .types = ANY_TYPE},
    {"Transpose", transpose, .types = ANY_TYPE},
    {"Slice", slice, .types = ANY_TYPE},
    {"Expand", expand, .types = ANY_TYPE},
    {"ConstantOfShape", constant_of_shape, .types = ANY_TYPE},
    {"Tile", tile, .types = ANY_TYPE},
    {"Split", split, .types = ANY_TYPE},
    {"Concat", concat, .types = ANY_TYPE, .takes_empty = true},
    {"DepthToSpace", depth_to_space, .types = ANY_TYPE},
    {"SpaceToDepth", space_to_depth, .types = ANY_TYPE},
    {0},
};
