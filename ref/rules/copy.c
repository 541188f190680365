#include "ref/rules/copy.h"

#include "model/integers.h"

#include <string.h>

/* The same elements in the same order, over as few axes as possible, and at least one. */
static struct view merge_axes(const struct view *view)
{
    struct view merged = {.rank = 1, .offset = view->offset, .dims = {1}, .strides = {1}};
    for (int d = 0; d < view->rank; d++) {
        if (view->dims[d] == 1)
            continue;
        int last = merged.rank - 1;
        if (merged.dims[last] > 1 && merged.strides[last] != view->strides[d] * view->dims[d])
            merged.dims[last = merged.rank++] = 1;
        merged.dims[last] *= view->dims[d];
        merged.strides[last] = view->strides[d];
    }
    return merged;
}

static inline void copy_spaced(char *to, const char *from, int64_t stride, int64_t count,
                               int64_t size)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * size, from + i * stride * size, (size_t)size);
}

/* to[i] = from[i * stride]. Each size is spelled out so that its memcpy is one instruction. */
static void copy_row(char *to, const char *from, int64_t stride, int64_t count, size_t size)
{
    if (stride == 1)
        memcpy(to, from, (size_t)count * size);
    else if (size == 1)
        copy_spaced(to, from, stride, count, 1);
    else if (size == 2)
        copy_spaced(to, from, stride, count, 2);
    else if (size == 4)
        copy_spaced(to, from, stride, count, 4);
    else
        copy_spaced(to, from, stride, count, 8);
}

void copy_view(const lks_tensor *to, const lks_tensor *from, const struct view *view)
{
    if (tensor_count(to) == 0)
        return;
    struct view v = merge_axes(view);
    int last = v.rank - 1;
    size_t size = dtype_size(to->dtype);
    char *row = to->data;
    int64_t index[MAX_VIEW_RANK] = {0};
    do {
        int64_t start = v.offset;
        for (int d = 0; d < last; d++)
            start += index[d] * v.strides[d];
        copy_row(row, tensor_at(from, start), v.strides[last], v.dims[last], size);
        row += (size_t)v.dims[last] * size;
    } while (index_next(index, v.dims, last));
}

void copy_run(const lks_tensor *to, int64_t to_start, const lks_tensor *from, int64_t from_start,
              int64_t count)
{
    size_t size = dtype_size(to->dtype);
    if (count > 0)
        memcpy((char *)to->data + (size_t)to_start * size,
               (const char *)from->data + (size_t)from_start * size, (size_t)count * size);
}

void copy_along(int axis, const lks_tensor *to, int64_t to_start, const lks_tensor *from,
                int64_t from_start, int64_t count)
{
    int64_t outer = tensor_span(to, 0, axis), inner = tensor_span(to, axis + 1, to->rank);
    if (count * inner == 0)
        return;
    for (int64_t o = 0; o < outer; o++)
        copy_run(to, (o * to->dims[axis] + to_start) * inner, from,
                 (o * from->dims[axis] + from_start) * inner, count * inner);
}

void fill_run(const lks_tensor *to, int64_t start, int64_t count, const void *element)
{
    static const uint64_t zero = 0;
    if (count > 0)
        copy_row(tensor_at(to, start), element ? element : &zero, 0, count, dtype_size(to->dtype));
}
