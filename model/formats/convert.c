#include "model/formats/convert.h"

#include "model/formats/npy.h"
#include "model/formats/number.h"
#include "model/fpmode.h"

#include <inttypes.h>

static bool is_negative(const lks_tensor *t, int64_t i)
{
    return t->dtype != LKS_UINT64 && tensor_int(t, i) < 0;
}

static bool convert_element(const lks_tensor *from, const lks_tensor *to, int64_t i)
{
    if (dtype_is_float(from->dtype))
        return element_set_within_range(to->dtype, tensor_at(to, i), tensor_double(from, i));
    if (!dtype_is_float(to->dtype)) {
        tensor_set_int(to, i, tensor_int(from, i));
        return tensor_int(to, i) == tensor_int(from, i) &&
               is_negative(to, i) == is_negative(from, i);
    }
    uint64_t back;
    tensor_set_double(to, i, tensor_double(from, i));
    return element_set_within_range(from->dtype, &back, tensor_double(to, i)) &&
           element_int(from->dtype, &back) == tensor_int(from, i);
}

static lks_status convert_elements(const lks_tensor *from, const lks_tensor *to, lks_error *err)
{
    int64_t i = 0, count = tensor_count(from);
    fenv_t mode = fpmode_enter();
    while (i < count && convert_element(from, to, i))
        i++;
    fpmode_leave(&mode);
    if (i < count)
        return FAIL(err, LKS_INVALID,
                    "the model takes %s, which cannot hold element %" PRId64 " of this %s, %s",
                    lks_dtype_name(to->dtype), i, tensor_text(from).text,
                    element_text(from->dtype, tensor_at(from, i)).text);
    return LKS_OK;
}

/* People store a type that NumPy lacks as the unsigned integers with its bits. */
static bool may_be_bits(lks_dtype from, lks_dtype to)
{
    return dtype_in(from, UNSIGNED) && dtype_is_float(to) && npy_dtype(to) != to &&
           dtype_size(from) == dtype_size(to);
}

lks_status convert_value(lks_tensor *value, lks_dtype dtype, lks_error *err)
{
    if (value->dtype == dtype || !dtype_in(dtype, ANY_TYPE))
        return LKS_OK;
    if (value->kind != LKS_TENSOR) {
        for (int64_t i = 0; value->kind == LKS_SEQUENCE && i < value->dims[0]; i++)
            TRY(convert_value((lks_tensor *)value->data + i, dtype, err));
        value->dtype = dtype;
        return LKS_OK;
    }
    if (may_be_bits(value->dtype, dtype))
        return FAIL(err, LKS_INVALID,
                    "%s could be the values or the bits of %s; save it as float32",
                    tensor_text(value).text, lks_dtype_name(dtype));
    lks_tensor original = *value, converted = tensor_like(value, dtype);
    TRY(tensor_allocate(&converted, nullptr, err));
    *value = converted;
    lks_status status = convert_elements(&original, value, err);
    lks_tensor_free(&original);
    return status;
}
