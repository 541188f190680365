/* Moving opaque elements, in whole runs wherever they are contiguous. */
#ifndef REF_RULES_COPY_H
#define REF_RULES_COPY_H

#include "model/tensor.h"

/* Tile views each axis as two. */
#define MAX_VIEW_RANK (2 * LKS_MAX_RANK)

/* Element `index` of a view is element offset + sum of index[d] * strides[d] of its tensor. */
struct view {
    int rank;
    int64_t offset;
    int64_t dims[MAX_VIEW_RANK], strides[MAX_VIEW_RANK];
};

/* Writes the elements of a view of `from` to `to`, in row-major order. */
void copy_view(const lks_tensor *to, const lks_tensor *from, const struct view *view);

/* to[to_start + i] = from[from_start + i] for i < count, by flat index. */
void copy_run(const lks_tensor *to, int64_t to_start, const lks_tensor *from, int64_t from_start,
              int64_t count);

/* The same along one axis, of tensors whose other axes agree. */
void copy_along(int axis, const lks_tensor *to, int64_t to_start, const lks_tensor *from,
                int64_t from_start, int64_t count);

/* to[start + i] = *element for i < count. NULL stands for zero. */
void fill_run(const lks_tensor *to, int64_t start, int64_t count, const void *element);

#endif
