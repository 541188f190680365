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

bool weight_is_verbatim(const struct weight *weight)
{
    lks_dtype dtype = weight->shape.dtype;
    return !weight->is_seeded && weight->bytes && dtype_in(dtype, ANY_TYPE) &&
           !needs_unpacking(dtype);
}

bool weight_is_direct(const struct weight *weight)
{
    return weight_is_verbatim(weight) &&
           (uintptr_t)weight->bytes % dtype_size(weight->shape.dtype) == 0;
}

void weight_read(const struct weight *weight, int64_t first, int64_t count, void *elements)
{
    lks_tensor skipped = tensor_of(weight->shape.dtype, 1, &first);
    lks_tensor part = tensor_of(weight->shape.dtype, 1, &count);
    part.data = elements;
    if (count == 0)
        return;
    if (weight->is_seeded) {
        struct seeded rest = weight->seeded;
        rest.seed += (uint64_t)first * RANDOM_STEP;
        seeded_fill(&rest, &part);
        return;
    }
    const uint8_t *bytes = (const uint8_t *)weight->bytes + weight_size(&skipped);
    if (needs_unpacking(part.dtype))
        unpack(bytes, &part);
    else
        memcpy(elements, bytes, weight_size(&part));
}

lks_status weight_copy(const struct weight *weight, struct memory *memory, lks_tensor *tensor,
                       lks_error *err)
{
    *tensor = weight->shape;
    TRY(tensor_allocate(tensor, memory, err));
    weight_read(weight, 0, tensor_count(tensor), tensor->data);
    return LKS_OK;
}

lks_status weight_load(const struct weight *weight, struct memory *memory, lks_tensor *tensor,
                       lks_error *err)
{
    if (!weight_is_direct(weight))
        return weight_copy(weight, memory, tensor, err);
    *tensor = weight->shape;
    tensor->data = (void *)weight->bytes;
    return LKS_OK;
}

lks_status weight_from_tensor(const lks_tensor *t, struct arena *arena, struct weight *weight,
                              lks_error *err)
{
    TRY(tensor_validate(t, err));
    weight->shape = tensor_like(t, t->dtype);
    weight->is_seeded = false;
    weight->bytes = t->data;
    if (dtype_traits(t->dtype)->bits >= 8)
        return LKS_OK;
    uint8_t *packed;
    TRY(ARENA_NEW(arena, packed, weight_size(t), err));
    weight_pack(t, packed);
    weight->bytes = packed;
    return LKS_OK;
}
