#include "ref/rules/movement.h"

#include "model/limits.h"
#include "ref/frame.h"
#include "ref/rules/copy.h"

#include <string.h>

static struct slice_axis slice_one(int64_t length, int64_t start, int64_t end, int64_t step)
{
    start += start < 0 ? length : 0;
    end += end < 0 ? length : 0;
    step = clamp64(step, -MAX_ELEMENTS, MAX_ELEMENTS);
    int64_t count;
    if (step > 0) {
        start = clamp64(start, 0, length);
        count = ceil_div(clamp64(end, 0, length) - start, step);
    } else {
        start = clamp64(start, 0, length - 1);
        count = ceil_div(start - clamp64(end, -1, length - 1), -step);
    }
    if (count <= 0)
        return (struct slice_axis){0, 1, 0};
    return (struct slice_axis){start, count > 1 ? step : 1, count};
}

lks_status slice_axes(const struct call *c, struct slice_axis axes[LKS_MAX_RANK])
{
    const lks_tensor *x = c->in[0];
    struct int_list starts, ends, steps;
    struct axis_list chosen;
    TRY(int_list_of(c, "starts", &starts));
    TRY(int_list_of(c, "ends", &ends));
    TRY(int_list_of(c, "steps", &steps));
    TRY(axis_list_of(c, "axes", x->rank, &chosen));
    int count = chosen.given ? chosen.count : (int)min64(starts.count, x->rank);
    TRY(int_list_expect(c, &starts, count));
    TRY(int_list_expect(c, &ends, count));
    if (steps.given)
        TRY(int_list_expect(c, &steps, count));

    for (int d = 0; d < x->rank; d++)
        axes[d] = (struct slice_axis){0, 1, x->dims[d]};
    for (int i = 0; i < count; i++) {
        int d = chosen.at[i];
        int64_t step = steps.given ? int_list_at(&steps, i) : 1;
        REQUIRE(c, step != 0, "the step of axis %d is 0", d);
        axes[d] = slice_one(x->dims[d], int_list_at(&starts, i), int_list_at(&ends, i), step);
    }
    return LKS_OK;
}

lks_status transpose_perm(const struct call *c, int perm[LKS_MAX_RANK])
{
    int rank = c->in[0]->rank;
    struct axis_list axes;
    TRY(axis_list_of(c, "perm", rank, &axes));
    REQUIRE(c, axes.count == rank, "perm has %d values, but the rank is %d", axes.count, rank);
    for (int d = 0; d < rank; d++)
        perm[d] = axes.given ? axes.at[d] : rank - 1 - d;
    return LKS_OK;
}

static const char *const depth_modes[] = {"DCR", "CRD", nullptr};

lks_status depth_to_space_blocks(const struct call *c, struct depth_blocks *blocks)
{
    const lks_tensor *x = c->in[0];
    int64_t size = attr_of(c, "blocksize")->i, area = size;
    int channel_first;
    TRY(attr_choice(c, "mode", depth_modes, &channel_first));
    REQUIRE(c, x->rank == 4, "the input must have 4 axes, but is %s", tensor_text(x).text);
    REQUIRE(c, size > 0, "blocksize must be positive, but is %lld", (long long)size);
    TRY(scale_dim(c, &area, size));
    REQUIRE(c, x->dims[1] % area == 0, "%lld channels do not fill blocks of %lld x %lld",
            (long long)x->dims[1], (long long)size, (long long)size);
    *blocks = channel_first ? (struct depth_blocks){size, area, 1}
                            : (struct depth_blocks){size, 1, x->dims[1] / area};
    return LKS_OK;
}

lks_status space_to_depth_blocks(const struct call *c, struct depth_blocks *blocks)
{
    const lks_tensor *x = c->in[0];
    int64_t size = attr_of(c, "blocksize")->i, area = size;
    int channel_first;
    TRY(attr_choice(c, "mode", depth_modes, &channel_first));
    REQUIRE(c, x->rank == 4 && size > 0 && x->dims[2] % size == 0 && x->dims[3] % size == 0,
            "%s is not an image made of blocks of %lld x %lld", tensor_text(x).text,
            (long long)size, (long long)size);
    TRY(scale_dim(c, &area, size));
    *blocks = channel_first ? (struct depth_blocks){size, area, 1}
                            : (struct depth_blocks){size, 1, x->dims[1]};
    return LKS_OK;
}

/* How many input elements survive cropping. May be negative. */
static int64_t pad_kept(const struct pad_axis *a)
{
    return a->length + min64(a->before, 0) + min64(a->after, 0);
}

static lks_status check_pad_axis(const struct call *c, const struct padding *padding, int axis)
{
    const struct pad_axis *a = &padding->axes[axis];
    if (min64(a->before, a->after) < -MAX_ELEMENTS || max64(a->before, a->after) > MAX_ELEMENTS)
        return FAIL(c->err, LKS_LIMIT, "pads of %lld and %lld are over the limit of %lld",
                    (long long)a->before, (long long)a->after, (long long)MAX_ELEMENTS);
    int64_t padded = a->before + a->length + a->after;
    REQUIRE(c, padded >= 0, "pads of %lld and %lld remove more than the %lld elements of axis %d",
            (long long)a->before, (long long)a->after, (long long)a->length, axis);
    REQUIRE(c, padding->mode == PAD_CONSTANT || padded == 0 || pad_kept(a) > 0,
            "axis %d has no elements to pad with in mode %s", axis, attr_of(c, "mode")->s);
    return LKS_OK;
}

lks_status padding_of(const struct call *c, struct padding *padding)
{
    static const char *const modes[] = {"constant", "reflect", "edge", "wrap", nullptr};
    const lks_tensor *x = c->in[0];
    struct int_list pads;
    struct axis_list axes;
    int mode;
    TRY(attr_choice(c, "mode", modes, &mode));
    TRY(int_list_of(c, "pads", &pads));
    TRY(axis_list_of(c, "axes", x->rank, &axes));
    TRY(int_list_expect(c, &pads, 2 * (int64_t)axes.count));
    if (c->in[2] && tensor_count(c->in[2]) > 0)
        TRY(require_scalar(c, 2));

    *padding = (struct padding){.mode = (enum pad_mode)mode};
    for (int d = 0; d < x->rank; d++)
        padding->axes[d].length = x->dims[d];
    for (int i = 0; i < axes.count; i++) {
        padding->axes[axes.at[i]].before = int_list_at(&pads, i);
        padding->axes[axes.at[i]].after = int_list_at(&pads, axes.count + i);
        TRY(check_pad_axis(c, padding, axes.at[i]));
    }
    return LKS_OK;
}

static int64_t floor_mod(int64_t a, int64_t b)
{
    return a - floor_div(a, b) * b;
}

/* Cropping comes first, so reflection, edges and wrapping see only what it keeps. */
int64_t pad_source(const struct padding *padding, int axis, int64_t index)
{
    const struct pad_axis *a = &padding->axes[axis];
    int64_t first = max64(-a->before, 0), kept = pad_kept(a), i = index - max64(a->before, 0);
    if (i >= 0 && i < kept)
        return first + i;
    if (padding->mode == PAD_CONSTANT)
        return -1;
    if (padding->mode == PAD_EDGE || kept == 1)
        return first + clamp64(i, 0, kept - 1);
    if (padding->mode == PAD_WRAP)
        return first + floor_mod(i, kept);
    int64_t period = 2 * (kept - 1), phase = floor_mod(i, period);
    return first + min64(phase, period - phase);
}

void pad_constant(const struct call *c, void *element)
{
    const struct attr *value = attr_find(c, "value");
    lks_dtype dtype = c->in[0]->dtype;
    if (c->in[2] && tensor_count(c->in[2]) > 0)
        memcpy(element, c->in[2]->data, dtype_size(dtype));
    else if (value)
        element_set_double(dtype, element, value->f);
    else
        memset(element, 0, dtype_size(dtype));
}

lks_status concat_extend(const struct call *c, lks_tensor *result, const lks_tensor *part, int axis)
{
    bool fits = part->dtype == result->dtype && part->rank == result->rank;
    for (int d = 0; fits && d < part->rank; d++)
        fits = d == axis || part->dims[d] == result->dims[d];
    REQUIRE(c, fits, "%s cannot join %s along axis %d", tensor_text(part).text,
            tensor_text(result).text, axis);
    result->dims[axis] += part->dims[axis];
    return tensor_validate(result, c->err);
}

lks_status split_check(const struct call *c, const struct int_list *lengths, int64_t total)
{
    int64_t left = total;
    for (int64_t i = 0; i < lengths->count && left >= 0; i++) {
        int64_t length = int_list_at(lengths, i);
        REQUIRE(c, length >= 0, "split has the negative length %lld", (long long)length);
        left -= length;
    }
    REQUIRE(c, left == 0, "the lengths in split do not add up to %lld", (long long)total);
    return LKS_OK;
}

lks_status cut_along(const struct call *c, const lks_tensor *t, int axis, int64_t start,
                     int64_t length, lks_tensor *part)
{
    *part = tensor_like(t, t->dtype);
    part->dims[axis] = length;
    TRY(tensor_allocate(part, c->frame->memory, c->err));
    copy_along(axis, part, 0, t, start, length);
    return LKS_OK;
}

lks_status insert_axis(const struct call *c, const lks_tensor *t, int axis, int64_t length,
                       lks_tensor *result)
{
    TRY(check_rank(c, t->rank + 1));
    lks_tensor wider = {.dtype = t->dtype, .rank = t->rank + 1, .data = t->data};
    for (int d = 0; d < wider.rank; d++)
        wider.dims[d] = d == axis ? length : t->dims[d - (d > axis)];
    *result = wider;
    return LKS_OK;
}

void remove_axis(lks_tensor *t, int axis)
{
    t->rank--;
    for (int d = axis; d < t->rank; d++)
        t->dims[d] = t->dims[d + 1];
    t->dims[t->rank] = 0;
}
