#include "model/pytorch/storage.h"

#include "model/pytorch/algebra.h"

#include <inttypes.h>
#include <stdckdint.h>
#include <string.h>

static const struct {
    lks_dtype dtype;
    int scalar_type, exported;
    const char *storage;
} types[] = {
    {LKS_UINT8, 0, 1, "torch.ByteStorage"},
    {LKS_INT8, 1, 2, "torch.CharStorage"},
    {LKS_INT16, 2, 3, "torch.ShortStorage"},
    {LKS_INT32, 3, 4, "torch.IntStorage"},
    {LKS_INT64, 4, 5, "torch.LongStorage"},
    {LKS_FLOAT16, 5, 6, "torch.HalfStorage"},
    {LKS_FLOAT32, 6, 7, "torch.FloatStorage"},
    {LKS_FLOAT64, 7, 8, "torch.DoubleStorage"},
    {LKS_BOOL, 11, 12, "torch.BoolStorage"},
    {LKS_BFLOAT16, 15, 13, "torch.BFloat16Storage"},
    {LKS_FLOAT8E5M2, 23, 30, "torch.Float8_e5m2Storage"},
    {LKS_FLOAT8E4M3FN, 24, 29, "torch.Float8_e4m3fnStorage"},
    {LKS_FLOAT8E5M2FNUZ, 25, 32, "torch.Float8_e5m2fnuzStorage"},
    {LKS_FLOAT8E4M3FNUZ, 26, 31, "torch.Float8_e4m3fnuzStorage"},
    {LKS_UINT16, 27, 28, "torch.UInt16Storage"},
    {LKS_UINT32, 28, 34, "torch.UInt32Storage"},
    {LKS_UINT64, 29, 35, "torch.UInt64Storage"},
};

[[noreturn]] static void refuse_type(struct trace *t, const char *name)
{
    REFUSE(t, LKS_UNSUPPORTED,
           "PyTorch's type %.100s is not supported; complex and quantized types are not", name);
}

lks_dtype dtype_of_scalar_type(struct trace *t, int64_t number)
{
    for (int i = 0; i < COUNT_OF(types); i++)
        if (types[i].scalar_type == number)
            return types[i].dtype;
    refuse_type(t, trace_text(t, "%" PRId64, number));
}

lks_dtype dtype_of_exported(struct trace *t, int64_t number)
{
    for (int i = 0; i < COUNT_OF(types); i++)
        if (types[i].exported == number)
            return types[i].dtype;
    refuse_type(t, trace_text(t, "%" PRId64, number));
}

lks_dtype dtype_of_storage(struct trace *t, const char *name)
{
    for (int i = 0; i < COUNT_OF(types); i++)
        if (strcmp(types[i].storage, name) == 0)
            return types[i].dtype;
    refuse_type(t, name);
}

int64_t scalar_type_of(lks_dtype dtype)
{
    for (int i = 0; i < COUNT_OF(types); i++)
        if (types[i].dtype == dtype)
            return types[i].scalar_type;
    return -1;
}

/* The first element, once every element is known to lie inside the member. */
static const char *locate(struct trace *t, const struct placement *place, const lks_tensor *shape,
                          const int64_t *strides)
{
    if (tensor_count(shape) == 0)
        return "";
    struct mapped_file storage = trace_member(t, place->member);
    int64_t last = place->offset, reach;
    bool fits = last >= 0;
    for (int d = 0; fits && d < shape->rank; d++)
        fits = strides[d] >= 0 && !ckd_mul(&reach, strides[d], shape->dims[d] - 1) &&
               !ckd_add(&last, last, reach);
    if (!fits || (uint64_t)last >= storage.size / dtype_size(shape->dtype))
        REFUSE(t, LKS_INVALID, "a tensor %s does not fit in '%.200s', which has %zu bytes",
               tensor_text(shape).text, place->member, storage.size);
    return (const char *)storage.bytes + (size_t)place->offset * dtype_size(shape->dtype);
}

/* Sorts the axes by falling stride. True if the elements then follow each other. */
static bool order_axes(const lks_tensor *shape, const int64_t *strides, int64_t *order)
{
    int long_axes[LKS_MAX_RANK], count = 0;
    for (int d = 0; d < shape->rank; d++) {
        order[d] = d;
        if (shape->dims[d] > 1)
            long_axes[count++] = d;
    }
    int64_t expected = 1;
    for (int place = count - 1; place >= 0 && tensor_count(shape) > 0; place--) {
        int i = 0;
        while (i < count && strides[long_axes[i]] != expected)
            i++;
        if (i == count)
            return false;
        order[long_axes[place]] = long_axes[i];
        expected *= shape->dims[long_axes[i]];
    }
    return true;
}

static const char *packed_copy(struct trace *t, const char *first, const lks_tensor *shape,
                               const int64_t *strides)
{
    size_t size = dtype_size(shape->dtype);
    trace_spend(t, tensor_count(shape) / 16);
    char *copy = trace_have(t, archive_expand(t->archive, weight_size(shape), t->err)), *to = copy;
    int64_t index[LKS_MAX_RANK] = {0};
    do {
        int64_t offset = 0;
        for (int d = 0; d < shape->rank; d++)
            offset += index[d] * strides[d];
        memcpy(to, first + (size_t)offset * size, size);
        to += size;
    } while (index_next(index, shape->dims, shape->rank));
    return copy;
}

struct tensor *stored_tensor(struct trace *t, const struct placement *place)
{
    lks_tensor shape = {place->dtype, place->sizes.rank};
    int64_t strides[LKS_MAX_RANK] = {0}, order[LKS_MAX_RANK];
    if (place->strides.rank != shape.rank)
        REFUSE(t, LKS_INVALID, "a tensor has %d sizes but %d strides", shape.rank,
               place->strides.rank);
    for (int d = 0; d < shape.rank; d++) {
        shape.dims[d] = place->sizes.dims[d]->i;
        strides[d] = place->strides.dims[d]->i;
    }
    trace_try(t, tensor_validate(&shape, t->err));
    const char *bytes = locate(t, place, &shape, strides);
    bool in_place = order_axes(&shape, strides, order);
    struct wire *w = TRACE_NEW(t, struct wire, 1);
    w->weight = TRACE_NEW(t, struct weight, 1);
    *w->weight = (struct weight){
        .shape = shape, .bytes = in_place ? bytes : packed_copy(t, bytes, &shape, strides)};
    struct sizes lying = place->sizes;
    for (int d = 0; d < shape.rank; d++) {
        order[d] = in_place ? order[d] : d;
        lying.dims[d] = place->sizes.dims[order[d]];
        w->weight->shape.dims[d] = shape.dims[order[d]];
    }
    struct tensor *x = alg_unpermute(t, traced(t, w, shape.dtype, &lying), order);
    x->value.stored = true;
    x->dense = in_place && x->wire == w;
    if (shape.rank == 0 && dtype_in(shape.dtype, SIGNED | FLOATS))
        x->number = dtype_is_float(shape.dtype)
                        ? ivalue_float(t, element_double(shape.dtype, bytes))
                        : ivalue_int(t, element_int(shape.dtype, bytes));
    return x;
}

void stored_name(struct ivalue *v, const char *path)
{
    if (v->path || !v->stored)
        return;
    v->path = path;
    if (v->kind != IV_TENSOR)
        return;
    const struct wire *w = ((struct tensor *)v)->wire;
    if (w->producer && strcmp(w->producer->op, "Transpose") == 0)
        w = w->producer->inputs[0];
    if (w->weight)
        w->weight->name = path;
}
