/* Shapes, elements and ownership of tensors. */
#ifndef MODEL_TENSOR_H
#define MODEL_TENSOR_H

#include "model/dtype.h"
#include "model/memory.h"

/* The product of dims[from] to dims[to - 1]. */
static inline int64_t tensor_span(const lks_tensor *t, int from, int to)
{
    int64_t count = 1;
    for (int d = from; d < to; d++)
        count *= t->dims[d];
    return count;
}

static inline int64_t tensor_count(const lks_tensor *t)
{
    return tensor_span(t, 0, t->rank);
}

/* A tensor with no data. `rank` must be at most LKS_MAX_RANK. */
lks_tensor tensor_of(lks_dtype dtype, int rank, const int64_t *dims);
/* The shape of `t` in another type, with no data. */
lks_tensor tensor_like(const lks_tensor *t, lks_dtype dtype);

/* Refuses a type outside ANY_TYPE, a negative dimension, and a shape over the limits. */
lks_status tensor_validate(const lks_tensor *t, lks_error *err);
bool tensor_same_shape(const lks_tensor *a, const lks_tensor *b);
/* Row-major strides, in elements. */
void tensor_strides(const lks_tensor *t, int64_t *strides);
/* Steps `index` to the next position within `dims` in row-major order; false after the last. */
bool index_next(int64_t *index, const int64_t *dims, int rank);

/* Validates, then allocates `data`, never NULL: uninitialized, or zeroed items for a sequence. */
lks_status tensor_allocate(lks_tensor *t, struct memory *memory, lks_error *err);
/* A new reference to the same data. Borrowed data stays borrowed. */
lks_tensor tensor_share(const lks_tensor *t);
/* The same data with no reference held. An empty tensor's `data` is never NULL here. */
lks_tensor tensor_borrow(const lks_tensor *t);
/* A deep copy that shares nothing. After a failure `copy` is zeroed. */
lks_status tensor_copy(const lks_tensor *t, struct memory *memory, lks_tensor *copy,
                       lks_error *err);
/* Takes the data off its memory account, to hand it to a caller. */
void tensor_detach(lks_tensor *t);
/* lks_tensor_free on each of `count` tensors. Accepts NULL. */
void tensors_free(lks_tensor *tensors, int count);

static inline void *tensor_at(const lks_tensor *t, int64_t i)
{
    return (char *)t->data + (size_t)i * dtype_size(t->dtype);
}

/* Element i, by the rules of element_int and its kin. */
int64_t tensor_int(const lks_tensor *t, int64_t i);
double tensor_double(const lks_tensor *t, int64_t i);
void tensor_set_int(const lks_tensor *t, int64_t i, int64_t value);
void tensor_set_double(const lks_tensor *t, int64_t i, double value);
/* Fills `to` with the elements of `from`: by element_set_int between integers, else as doubles. */
void tensor_convert(const lks_tensor *from, const lks_tensor *to);

/* Such as "float32[1,3,224,224]". Use `.text` within one expression. */
struct shape_text {
    char text[320];
};
struct shape_text tensor_text(const lks_tensor *t);
/* Such as "float32[batch,3,?,?]". */
struct shape_text type_text(const lks_type *type);

#endif
