#include "optimized/steps/slot.h"

#include <stdlib.h>

void buffer_lay_out(struct buffer *buffer, const lks_tensor *shape, const int *order)
{
    int64_t stride = 1;
    for (int i = shape->rank - 1; i >= 0; i--) {
        int d = order ? order[i] : i;
        buffer->strides[d] = stride;
        stride *= shape->dims[d];
    }
    buffer->shape = tensor_like(shape, shape->dtype);
    buffer->element_size = (int64_t)dtype_size(shape->dtype);
    buffer->bytes = lks_tensor_bytes(&buffer->shape);
}

struct slot slot_of(struct buffer *buffer)
{
    struct slot s = {buffer, .rank = buffer->shape.rank};
    for (int d = 0; d < s.rank; d++) {
        s.dims[d] = buffer->shape.dims[d];
        s.strides[d] = buffer->strides[d];
    }
    return s;
}

struct box slot_box(const struct slot *s)
{
    struct box box = {s->rank};
    for (int d = 0; d < s->rank; d++)
        box.hi[d] = s->dims[d];
    return box;
}

int64_t box_count(const struct box *box)
{
    int64_t count = 1;
    for (int d = 0; d < box->rank; d++)
        count *= box->hi[d] - box->lo[d];
    return count;
}

int64_t slot_count(const struct slot *s)
{
    struct box box = slot_box(s);
    return box_count(&box);
}

bool box_next(const struct box *box, unsigned held, int64_t *index)
{
    for (int d = box->rank - 1; d >= 0; d--) {
        if (held >> d & 1)
            continue;
        if (++index[d] < box->hi[d])
            return true;
        index[d] = box->lo[d];
    }
    return false;
}

int64_t box_merge(const struct box *box, int axis, const struct slot *const *slots, int count,
                  unsigned *held)
{
    int64_t length = 1;
    for (int d = axis; d >= 0 && !(*held >> d & 1);) {
        *held |= 1U << d;
        length *= box->hi[d] - box->lo[d];
        for (d = box->rank - 1; d >= 0; d--) {
            bool continues = !(*held >> d & 1) && box->hi[d] - box->lo[d] > 1;
            for (int i = 0; continues && i < count; i++)
                continues = slots[i]->strides[d] == slots[i]->strides[axis] * length;
            if (continues)
                break;
        }
    }
    return length;
}

/* A repeated axis counts as outer, since stepping along it finds nothing new. */
static int64_t outerness(const struct slot *s, int d)
{
    return s->dims[d] == 1 ? INT64_MAX : s->strides[d] == 0 ? INT64_MAX - 1 : llabs(s->strides[d]);
}

void slot_order(const struct slot *s, int *order)
{
    for (int d = 0; d < s->rank; d++) {
        int at = d;
        for (; at > 0 && outerness(s, order[at - 1]) < outerness(s, d); at--)
            order[at] = order[at - 1];
        order[at] = d;
    }
}

bool slot_is_unit(const struct slot *s, int axis)
{
    return s->dims[axis] == 1 || s->strides[axis] == 1;
}

bool slot_is_row_major(const struct slot *s)
{
    int64_t stride = 1;
    for (int d = s->rank - 1; d >= 0; stride *= s->dims[d--])
        if (s->dims[d] != 1 && s->strides[d] != stride)
            return slot_count(s) == 0;
    return true;
}

bool slot_is_whole(const struct slot *s)
{
    int order[LKS_MAX_RANK];
    slot_order(s, order);
    struct slot sorted = slot_permute(*s, order);
    return s->offset == 0 && slot_count(s) == tensor_count(&s->buffer->shape) &&
           slot_is_row_major(&sorted);
}

bool slot_equal(const struct slot *a, const struct slot *b)
{
    if (a->buffer != b->buffer || a->offset != b->offset || a->rank != b->rank)
        return false;
    for (int d = 0; d < a->rank; d++)
        if (a->dims[d] != b->dims[d] || (a->dims[d] != 1 && a->strides[d] != b->strides[d]))
            return false;
    return true;
}

struct slot slot_permute(struct slot s, const int *perm)
{
    struct slot result = s;
    for (int d = 0; d < s.rank; d++) {
        result.dims[d] = s.dims[perm[d]];
        result.strides[d] = s.strides[perm[d]];
    }
    return result;
}

struct slot slot_swap_axes(struct slot s, int a, int b)
{
    int perm[LKS_MAX_RANK] = {0};
    for (int d = 0; d < s.rank; d++)
        perm[d] = d == a ? b : d == b ? a : d;
    return slot_permute(s, perm);
}

struct slot slot_slice(struct slot s, int axis, int64_t start, int64_t step, int64_t count)
{
    s.offset += start * s.strides[axis];
    s.strides[axis] *= count > 1 ? step : 1;
    s.dims[axis] = count;
    return s;
}

struct slot slot_within(struct slot s, const lks_tensor *shape)
{
    for (int d = 0; d < s.rank; d++)
        s.dims[d] = shape->dims[d];
    return s;
}

struct slot slot_insert_axis(struct slot s, int axis)
{
    for (int d = s.rank++; d > axis; d--) {
        s.dims[d] = s.dims[d - 1];
        s.strides[d] = s.strides[d - 1];
    }
    s.dims[axis] = 1;
    s.strides[axis] = 0;
    return s;
}

struct slot slot_pick(struct slot s, int axis, int64_t index)
{
    s.offset += index * s.strides[axis];
    s.rank--;
    for (int d = axis; d < s.rank; d++) {
        s.dims[d] = s.dims[d + 1];
        s.strides[d] = s.strides[d + 1];
    }
    return s;
}

struct slot slot_split_axis(struct slot s, int axis, int64_t inner)
{
    s = slot_insert_axis(s, axis);
    s.dims[axis] = s.dims[axis + 1] / inner;
    s.strides[axis] = s.strides[axis + 1] * inner;
    s.dims[axis + 1] = inner;
    return s;
}

struct slot slot_broadcast(struct slot s, int rank, const int64_t *dims)
{
    while (s.rank < rank)
        s = slot_insert_axis(s, 0);
    for (int d = 0; d < rank; d++) {
        if (s.dims[d] == 1)
            s.strides[d] = 0;
        s.dims[d] = dims[d];
    }
    return s;
}

/* From the last axis on, each new one takes a factor of a run of evenly spaced elements. */
bool slot_reshape(struct slot *s, int rank, const int64_t *dims)
{
    struct slot result = *s;
    int from = s->rank;
    int64_t run = 1, stride = 1;
    result.rank = rank;
    for (int d = rank - 1; d >= 0; d--) {
        while (run % dims[d] != 0) {
            from--;
            if (run == 1)
                stride = s->strides[from];
            else if (s->dims[from] != 1 && s->strides[from] != stride * run)
                return false;
            run *= s->dims[from];
        }
        result.dims[d] = dims[d];
        result.strides[d] = stride;
        stride *= dims[d];
        run /= dims[d];
    }
    *s = result;
    return true;
}

int buffer_axis(const struct buffer *buffer, enum direction direction)
{
    int last = buffer->shape.rank - 1;
    if (direction == COLUMNS)
        return last;
    if (last < 1)
        return -1;
    bool outer = buffer->strides[last - 1] > buffer->strides[last] || buffer->shape.dims[last] == 1;
    return outer ? last - 1 : -1;
}

/* The buffer's axis that a positive stride moves along, or -1 if it moves along several. */
static int axis_of_stride(const struct buffer *b, int64_t stride)
{
    for (int a = 0; a < b->shape.rank; a++)
        if (stride % b->strides[a] == 0 && stride / b->strides[a] < b->shape.dims[a])
            return a;
    return -1;
}

static int64_t coordinate(const struct slot *s, int buffer_axis)
{
    const struct buffer *b = s->buffer;
    return s->offset / b->strides[buffer_axis] % b->shape.dims[buffer_axis];
}

static bool moves(const struct slot *s, int d)
{
    return s->dims[d] > 1 && s->strides[d] != 0;
}

/* The slot's axis with the longest steps along the buffer's axis `a` is the track's. */
static bool find_track(const struct slot *s, int a, struct track *track)
{
    *track = (struct track){-1, coordinate(s, a), 0, 1};
    for (int d = 0; d < s->rank; d++) {
        if (!moves(s, d) || axis_of_stride(s->buffer, s->strides[d]) != a)
            continue;
        int64_t scale = s->strides[d] / s->buffer->strides[a];
        track->extent += (s->dims[d] - 1) * scale;
        if (scale > track->scale) {
            track->axis = d;
            track->scale = scale;
        }
    }
    if (track->start + track->extent > s->buffer->shape.dims[a])
        return false;
    if (track->scale == 0)
        return true;
    track->extent -= (s->dims[track->axis] - 1) * track->scale;
    return track->extent == 1 || track->start % track->scale + track->extent <= track->scale;
}

bool slot_find_tracks(struct slot *s)
{
    const struct buffer *b = s->buffer;
    s->tracks[ROWS] = s->tracks[COLUMNS] = (struct track){-1, 0, 0, 1};
    if (buffer_axis(b, COLUMNS) < 0 || b->bytes == 0)
        return false;
    for (int d = 0; d < s->rank; d++)
        if (moves(s, d) && (s->strides[d] < 0 || axis_of_stride(b, s->strides[d]) < 0))
            return false;
    for (int a = 0; a < b->shape.rank; a++) {
        struct track track;
        if (!find_track(s, a, &track))
            return false;
        for (enum direction direction = ROWS; direction < DIRECTIONS; direction++)
            if (a == buffer_axis(b, direction))
                s->tracks[direction] = track;
    }
    return true;
}

void slot_restride(struct slot *s, const int64_t *strides)
{
    const struct buffer *b = s->buffer;
    int64_t offset = 0;
    for (int a = 0; a < b->shape.rank; a++)
        offset += coordinate(s, a) * strides[a];
    for (int d = 0; d < s->rank; d++) {
        int a = moves(s, d) ? axis_of_stride(b, s->strides[d]) : -1;
        s->strides[d] = a < 0 ? 0 : s->strides[d] / b->strides[a] * strides[a];
    }
    s->offset = offset;
}

struct slot slot_for_box(struct buffer *buffer, const struct slot *like, const struct box *box)
{
    struct slot s = *like;
    int order[LKS_MAX_RANK] = {};
    slot_order(like, order);
    s.buffer = buffer;
    s.offset = 0;
    int64_t stride = 1;
    for (int i = s.rank - 1; i >= 0; i--) {
        int d = order[i];
        s.strides[d] = stride;
        s.offset -= box->lo[d] * stride;
        stride *= box->hi[d] - box->lo[d];
    }
    return s;
}
