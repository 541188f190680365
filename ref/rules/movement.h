/*
 * Where the output elements of Slice, Transpose, Pad and their kin come from. Each function checks
 * the call as its shape rule does, and reads only SHAPING inputs.
 */
#ifndef REF_RULES_MOVEMENT_H
#define REF_RULES_MOVEMENT_H

#include "ref/rules/operands.h"

/* Output index i < count reads input index start + i * step. With count <= 1, step is 1. */
struct slice_axis {
    int64_t start, step, count;
};

/* Slice, for every axis of the input. */
lks_status slice_axes(const struct call *c, struct slice_axis axes[LKS_MAX_RANK]);

/* Transpose: output axis d is input axis perm[d]. */
lks_status transpose_perm(const struct call *c, int perm[LKS_MAX_RANK]);

/*
 * DepthToSpace: pixel (h * size + i, w * size + j) of output channel k is pixel
 * (h, w) of input channel k * channel_stride + (i * size + j) * pixel_stride.
 */
struct depth_blocks {
    int64_t size, channel_stride, pixel_stride;
};

lks_status depth_to_space_blocks(const struct call *c, struct depth_blocks *blocks);
/* The same relation for SpaceToDepth, with input and output exchanged. */
lks_status space_to_depth_blocks(const struct call *c, struct depth_blocks *blocks);

enum pad_mode { PAD_CONSTANT, PAD_REFLECT, PAD_EDGE, PAD_WRAP };

/* The output has before + length + after elements. A negative amount crops. */
struct pad_axis {
    int64_t before, length, after;
};

struct padding {
    enum pad_mode mode;
    struct pad_axis axes[LKS_MAX_RANK];
};

/* Pad, for every axis of the input. */
lks_status padding_of(const struct call *c, struct padding *padding);
/* The input index that an output index reads along an axis, or -1 for the constant. */
int64_t pad_source(const struct padding *padding, int axis, int64_t index);
/* Writes Pad's constant as one element of the input's type. Input 2, if any, must have data. */
void pad_constant(const struct call *c, void *element);

/* Widens `result`, which starts as the first part's shape, to take `part` too along `axis`. */
lks_status concat_extend(const struct call *c, lks_tensor *result, const lks_tensor *part,
                         int axis);
/* Refuses lengths of parts that are negative or do not add up to `total`. */
lks_status split_check(const struct call *c, const struct int_list *lengths, int64_t total);

/* Allocates `part`: `length` slices of `t` along an axis, from `start` on. */
lks_status cut_along(const struct call *c, const lks_tensor *t, int axis, int64_t start,
                     int64_t length, lks_tensor *part);

/* The shape of `t` with a new axis of that length, sharing its data but not owning it. */
lks_status insert_axis(const struct call *c, const lks_tensor *t, int axis, int64_t length,
                       lks_tensor *result);
/* Takes an axis out of the shape of `t`. */
void remove_axis(lks_tensor *t, int axis);

#endif
