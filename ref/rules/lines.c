#include "ref/rules/lines.h"

#include "ref/rules/operands.h"

#include <string.h>

lks_status axis_attribute(const struct call *c, uint32_t *axes)
{
    int axis;
    TRY(call_axis(c, &axis));
    *axes = one_axis(axis);
    return LKS_OK;
}

lks_status reduced_axes(const struct call *c, uint32_t *axes)
{
    const struct attr *noop = attr_find(c, "noop_with_empty_axes");
    struct axis_list list;
    TRY(axis_list_of(c, "axes", c->in[0]->rank, &list));
    *axes = 0;
    if (list.given && list.count > 0)
        for (int i = 0; i < list.count; i++)
            *axes |= one_axis(list.at[i]);
    else if (!noop || !noop->i)
        *axes = axes_from(0, c->in[0]->rank);
    return LKS_OK;
}

lks_status layer_axes(const struct call *c, uint32_t *axes)
{
    int axis;
    TRY(call_axis(c, &axis));
    *axes = axes_from(axis, c->in[0]->rank);
    return LKS_OK;
}

lks_status softmax_axes(const struct call *c, uint32_t *axes)
{
    return c->op->since < 13 ? layer_axes(c, axes) : axis_attribute(c, axes);
}

lks_status mean_variance_axes(const struct call *c, uint32_t *axes)
{
    if (attr_of(c, "axes")->given)
        return reduced_axes(c, axes);
    REQUIRE(c, c->in[0]->rank >= 4, "the default axes, 0, 2 and 3, do not fit %s",
            tensor_text(c->in[0]).text);
    *axes = one_axis(0) | axes_from(2, 4);
    return LKS_OK;
}

lks_tensor reduced_shape(const lks_tensor *t, uint32_t axes, bool keep)
{
    lks_tensor reduced = {.dtype = t->dtype};
    for (int d = 0; d < t->rank; d++) {
        if (!(axes >> d & 1))
            reduced.dims[reduced.rank++] = t->dims[d];
        else if (keep)
            reduced.dims[reduced.rank++] = 1;
    }
    return reduced;
}

/* Appends an inner axis, as part of the last one if it continues that. */
static void strided_append(struct strided *s, int64_t size, int64_t stride)
{
    if (size == 1)
        return;
    if (s->rank == 0 || s->strides[s->rank - 1] != size * stride)
        s->dims[s->rank++] = 1;
    s->dims[s->rank - 1] *= size;
    s->strides[s->rank - 1] = stride;
}

/* The offset of the element that comes `position` places after the first. */
static int64_t strided_offset(const struct strided *s, int64_t position)
{
    int64_t offset = 0;
    for (int d = s->rank - 1; d > 0; d--) {
        offset += position % s->dims[d] * s->strides[d];
        position /= s->dims[d];
    }
    return offset + position * s->strides[0];
}

lks_status lines_open(const struct call *c, struct lines *l, const lks_tensor *x,
                      const lks_tensor *y, uint32_t axes)
{
    *l = (struct lines){.number = -1, .length = 1, .count = 1, .source = x, .target = y};
    int64_t strides[LKS_MAX_RANK];
    tensor_strides(x, strides);
    for (int d = 0; d < x->rank; d++) {
        bool chosen = axes >> d & 1;
        strided_append(chosen ? &l->along : &l->across, x->dims[d], strides[d]);
        *(chosen ? &l->length : &l->count) *= x->dims[d];
    }
    l->x = l->y = tensor_of(x->dtype, 1, &l->length);

    bool dense = l->along.rank == 0 || (l->along.rank == 1 && l->along.strides[0] == 1);
    if (dense && l->length > 0)
        return LKS_OK;
    /* An odd multiple of 16 keeps the lines of a bundle out of each other's cache sets. */
    l->pitch = (round_up(l->length, 16) | 16) * (int64_t)dtype_size(x->dtype);
    int64_t bytes = min64(l->count, LINE_BUNDLE) * l->pitch;
    TRY(SCRATCH(c, l->x_bundle, bytes));
    return y ? SCRATCH(c, l->y_bundle, bytes) : LKS_OK;
}

/* Copies the bundle that holds line `number` out of the source, or back into the target. */
static void copy_bundle(const struct lines *l, int64_t number, bool back)
{
    int64_t first = number - number % LINE_BUNDLE;
    int64_t width = min64(LINE_BUNDLE, l->count - first);
    int64_t size = (int64_t)dtype_size(l->x.dtype);
    int64_t starts[LINE_BUNDLE];
    for (int64_t k = 0; k < width; k++)
        starts[k] = strided_offset(&l->across, first + k);

    char *tensor = back ? l->target->data : l->source->data;
    char *bundle = back ? l->y_bundle : l->x_bundle;
    for (int64_t i = 0; i < l->length; i++) {
        int64_t offset = strided_offset(&l->along, i);
        for (int64_t k = 0; k < width; k++) {
            char *spread = tensor + (starts[k] + offset) * size;
            char *packed = bundle + k * l->pitch + i * size;
            char *to = back ? spread : packed;
            const char *from = back ? packed : spread;
            if (size == sizeof(float)) /* a constant size needs no call */
                memcpy(to, from, sizeof(float));
            else
                memcpy(to, from, (size_t)size);
        }
    }
}

bool lines_next(struct lines *l)
{
    int64_t number = ++l->number;
    int64_t place = number % LINE_BUNDLE;
    if (l->y_bundle && number > 0 && (place == 0 || number == l->count))
        copy_bundle(l, number - 1, true);
    if (number == l->count)
        return false;
    if (!l->x_bundle) {
        l->x.data = tensor_at(l->source, number * l->length);
        l->y.data = l->target ? tensor_at(l->target, number * l->length) : nullptr;
        return true;
    }
    if (place == 0)
        copy_bundle(l, number, false);
    l->x.data = l->x_bundle + place * l->pitch;
    l->y.data = l->y_bundle ? l->y_bundle + place * l->pitch : nullptr;
    return true;
}
