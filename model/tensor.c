#include "model/tensor.h"

#include "model/fpmode.h"
#include "model/limits.h"

#include <inttypes.h>
#include <stdckdint.h>
#include <stdio.h>
#include <string.h>

lks_tensor tensor_of(lks_dtype dtype, int rank, const int64_t *dims)
{
    lks_tensor t = {.dtype = dtype, .rank = rank};
    for (int d = 0; d < rank; d++)
        t.dims[d] = dims[d];
    return t;
}

lks_tensor tensor_like(const lks_tensor *t, lks_dtype dtype)
{
    return tensor_of(dtype, t->rank, t->dims);
}

lks_status tensor_validate(const lks_tensor *t, lks_error *err)
{
    if (t->kind == LKS_NONE)
        return LKS_OK;
    if (t->rank < 0 || (t->kind == LKS_SEQUENCE && t->rank != 1))
        return FAIL(err, LKS_INVALID, "the rank cannot be %d", t->rank);
    if (t->rank > LKS_MAX_RANK)
        return FAIL(err, LKS_LIMIT, "rank %d is over the limit of %d", t->rank, LKS_MAX_RANK);
    if (t->kind == LKS_TENSOR && !dtype_in(t->dtype, ANY_TYPE))
        return FAIL(err, LKS_UNSUPPORTED, "the type %s is not supported", lks_dtype_name(t->dtype));
    int64_t count = 1;
    for (int d = 0; d < t->rank; d++) {
        if (t->dims[d] < 0)
            return FAIL(err, LKS_INVALID, "%s has a negative dimension", tensor_text(t).text);
        if (t->dims[d] && (ckd_mul(&count, count, t->dims[d]) || count > MAX_ELEMENTS))
            return FAIL(err, LKS_LIMIT, "%s is over the limit of 2^48 elements",
                        tensor_text(t).text);
    }
    return LKS_OK;
}

bool tensor_same_shape(const lks_tensor *a, const lks_tensor *b)
{
    if (a->rank != b->rank)
        return false;
    for (int d = 0; d < a->rank; d++)
        if (a->dims[d] != b->dims[d])
            return false;
    return true;
}

void tensor_strides(const lks_tensor *t, int64_t *strides)
{
    int64_t stride = 1;
    for (int d = t->rank - 1; d >= 0; d--) {
        strides[d] = stride;
        stride *= t->dims[d];
    }
}

bool index_next(int64_t *index, const int64_t *dims, int rank)
{
    for (int d = rank - 1; d >= 0; d--) {
        if (++index[d] < dims[d])
            return true;
        index[d] = 0;
    }
    return false;
}

size_t lks_tensor_bytes(const lks_tensor *tensor)
{
    if (tensor->kind == LKS_NONE || tensor->rank < 0)
        return 0;
    size_t size = tensor->kind == LKS_SEQUENCE ? sizeof(lks_tensor) : dtype_size(tensor->dtype);
    return (size_t)tensor_count(tensor) * size;
}

lks_status tensor_allocate(lks_tensor *t, struct memory *memory, lks_error *err)
{
    TRY(tensor_validate(t, err));
    t->data = t->owner = memory_alloc(memory, lks_tensor_bytes(t), 1, err);
    if (!t->data)
        return error_status(err);
    if (t->kind == LKS_SEQUENCE)
        memset(t->data, 0, lks_tensor_bytes(t));
    return LKS_OK;
}

lks_status lks_tensor_allocate(lks_tensor *tensor, lks_error *err)
{
    return tensor_allocate(tensor, nullptr, err);
}

static void free_items(void *items, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(lks_tensor); i++)
        lks_tensor_free((lks_tensor *)items + i);
}

void lks_tensor_free(lks_tensor *tensor)
{
    if (!tensor)
        return;
    memory_release(tensor->owner, tensor->kind == LKS_SEQUENCE ? free_items : nullptr);
    *tensor = (lks_tensor){0};
}

void tensors_free(lks_tensor *tensors, int count)
{
    for (int i = 0; tensors && i < count; i++)
        lks_tensor_free(&tensors[i]);
}

lks_tensor tensor_share(const lks_tensor *t)
{
    if (t->owner)
        memory_retain(t->owner);
    return *t;
}

lks_tensor tensor_borrow(const lks_tensor *t)
{
    static const lks_tensor nothing;
    lks_tensor borrowed = *t;
    borrowed.owner = nullptr;
    if (!t->data && lks_tensor_bytes(t) == 0)
        borrowed.data = (void *)&nothing;
    return borrowed;
}

static lks_status copy_data(const lks_tensor *t, struct memory *memory, lks_tensor *copy,
                            lks_error *err)
{
    TRY(tensor_allocate(copy, memory, err));
    if (t->kind == LKS_SEQUENCE) {
        for (int64_t i = 0; i < t->dims[0]; i++)
            TRY(tensor_copy((lks_tensor *)t->data + i, memory, (lks_tensor *)copy->data + i, err));
    } else if (lks_tensor_bytes(t)) {
        memcpy(copy->data, t->data, lks_tensor_bytes(t));
    }
    return LKS_OK;
}

lks_status tensor_copy(const lks_tensor *t, struct memory *memory, lks_tensor *copy, lks_error *err)
{
    lks_tensor result = tensor_like(t, t->dtype);
    result.kind = t->kind;
    lks_status status = t->kind == LKS_NONE ? LKS_OK : copy_data(t, memory, &result, err);
    if (status != LKS_OK)
        lks_tensor_free(&result);
    *copy = result;
    return status;
}

void tensor_detach(lks_tensor *t)
{
    if (t->owner)
        memory_detach(t->owner);
    for (int64_t i = 0; t->kind == LKS_SEQUENCE && i < t->dims[0]; i++)
        tensor_detach((lks_tensor *)t->data + i);
}

int64_t tensor_int(const lks_tensor *t, int64_t i)
{
    return element_int(t->dtype, tensor_at(t, i));
}

double tensor_double(const lks_tensor *t, int64_t i)
{
    return element_double(t->dtype, tensor_at(t, i));
}

void tensor_set_int(const lks_tensor *t, int64_t i, int64_t value)
{
    element_set_int(t->dtype, tensor_at(t, i), value);
}

void tensor_set_double(const lks_tensor *t, int64_t i, double value)
{
    element_set_double(t->dtype, tensor_at(t, i), value);
}

void tensor_convert(const lks_tensor *from, const lks_tensor *to)
{
    bool integers = !dtype_is_float(from->dtype) && !dtype_is_float(to->dtype);
    fenv_t mode = fpmode_enter();
    for (int64_t i = 0, count = tensor_count(from); i < count; i++) {
        if (integers)
            tensor_set_int(to, i, tensor_int(from, i));
        else
            tensor_set_double(to, i, tensor_double(from, i));
    }
    fpmode_leave(&mode);
}

static void append(struct shape_text *s, const char *text)
{
    size_t used = strlen(s->text);
    snprintf(s->text + used, sizeof s->text - used, "%s", text);
}

static void append_dims(struct shape_text *s, int rank, const int64_t *dims,
                        const char *const *symbols)
{
    append(s, "[");
    for (int d = 0; d < rank && d < LKS_MAX_RANK; d++) {
        char number[24];
        snprintf(number, sizeof number, "%" PRId64, dims[d]);
        append(s, d ? "," : "");
        append(s, !symbols || dims[d] >= 0 ? number : symbols[d] ? symbols[d] : "?");
    }
    append(s, rank < 0 ? "...]" : "]");
}

struct shape_text tensor_text(const lks_tensor *t)
{
    struct shape_text s = {""};
    if (t->kind == LKS_NONE) {
        append(&s, "an empty optional");
    } else if (t->kind == LKS_SEQUENCE) {
        snprintf(s.text, sizeof s.text, "sequence of %" PRId64 " %s", t->dims[0],
                 lks_dtype_name(t->dtype));
    } else {
        append(&s, lks_dtype_name(t->dtype));
        append_dims(&s, t->rank, t->dims, nullptr);
    }
    return s;
}

struct shape_text type_text(const lks_type *type)
{
    struct shape_text s = {""};
    append(&s, type->optional ? "optional " : "");
    append(&s, type->sequence ? "sequence of " : "");
    append(&s, lks_dtype_name(type->dtype));
    append_dims(&s, type->rank, type->dims, type->symbols);
    return s;
}
