#include "model/weight.h"

#include <string.h>

size_t weight_size(const lks_tensor *shape)
{
    return ((size_t)tensor_count(shape) * (size_t)dtype_traits(shape->dtype)->bits + 7) / 8;
}

void weight_pack(const lks_tensor *t, void *bytes)
{
    int bits = dtype_traits(t->dtype)->bits;
    if (weight_size(t) == 0)
        return;
    if (bits >= 8) {
        memcpy(bytes, t->data, weight_size(t));
        return;
    }
    const uint8_t *elements = t->data;
    uint8_t *packed = memset(bytes, 0, weight_size(t));
    for (int64_t i = 0, count = tensor_count(t); i < count; i++)
        packed[i * bits / 8] |= (uint8_t)((elements[i] & ((1 << bits) - 1)) << (i * bits % 8));
}

static void unpack(const uint8_t *packed, const lks_tensor *t)
{
    int bits = dtype_traits(t->dtype)->bits;
    for (int64_t i = 0, count = tensor_count(t); i < count; i++) {
        int code = packed[i * bits / 8] >> (i * bits % 8) & ((1 << bits) - 1);
        if (dtype_is_float(t->dtype))
            ((uint8_t *)t->data)[i] = (uint8_t)code;
        else
            tensor_set_int(t, i, code);
    }
}

/* A file's bool may be any byte, and in memory it is 0 or 1. */
static bool needs_unpacking(lks_dtype dtype)
{
    return dtype_traits(dtype)->bits < 8 || dtype == LKS_BOOL;
}

bool weight_is_direct(const struct weight *weight)
{
    lks_dtype dtype = weight->shape.dtype;
    return !weight->is_seeded && weight->bytes && dtype_in(dtype, ANY_TYPE) &&
           !needs_unpacking(dtype) && (uintptr_t)weight->bytes % dtype_size(dtype) == 0;
}

lks_status weight_load(const struct weight *weight, struct memory *memory, lks_tensor *tensor,
                       lks_error *err)
{
    *tensor = weight->shape;
    if (weight_is_direct(weight)) {
        tensor->data = (void *)weight->bytes;
        return LKS_OK;
    }
    TRY(tensor_allocate(tensor, memory, err));
    if (weight->is_seeded)
        seeded_fill(&weight->seeded, tensor);
    else if (needs_unpacking(tensor->dtype))
        unpack(weight->bytes, tensor);
    else if (weight_size(tensor))
        memcpy(tensor->data, weight->bytes, weight_size(tensor));
    return LKS_OK;
}
