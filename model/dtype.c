#include "model/dtype.h"

#include "model/integers.h"

#include <float.h>
#include <math.h>
#include <string.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are used as they lie");

static const struct dtype_traits traits[DTYPE_COUNT] = {
    [LKS_UNDEFINED] = {"undefined"},
    [LKS_STRING] = {"string"},
    [LKS_COMPLEX64] = {"complex64", 0, 64},
    [LKS_COMPLEX128] = {"complex128", 0, 128},
    [LKS_BOOL] = {"bool", 1, 8},
    [LKS_UINT2] = {"uint2", 1, 2},
    [LKS_UINT4] = {"uint4", 1, 4},
    [LKS_UINT8] = {"uint8", 1, 8},
    [LKS_UINT16] = {"uint16", 2, 16},
    [LKS_UINT32] = {"uint32", 4, 32},
    [LKS_UINT64] = {"uint64", 8, 64},
    [LKS_INT2] = {"int2", 1, 2, true},
    [LKS_INT4] = {"int4", 1, 4, true},
    [LKS_INT8] = {"int8", 1, 8, true},
    [LKS_INT16] = {"int16", 2, 16, true},
    [LKS_INT32] = {"int32", 4, 32, true},
    [LKS_INT64] = {"int64", 8, 64, true},
    [LKS_FLOAT64] = {"float64", 8, 64, true, 52, 1023, DBL_MAX, true, true},
    [LKS_FLOAT32] = {"float32", 4, 32, true, 23, 127, FLT_MAX, true, true},
    [LKS_BFLOAT16] = {"bfloat16", 2, 16, true, 7, 127, 0x1.fep127, true, true},
    [LKS_FLOAT16] = {"float16", 2, 16, true, 10, 15, 65504, true, true},
    [LKS_FLOAT8E5M2] = {"float8e5m2", 1, 8, true, 2, 15, 57344, true, true},
    [LKS_FLOAT8E5M2FNUZ] = {"float8e5m2fnuz", 1, 8, true, 2, 16, 57344, false, true, true},
    [LKS_FLOAT8E4M3FN] = {"float8e4m3fn", 1, 8, true, 3, 7, 448, false, true},
    [LKS_FLOAT8E4M3FNUZ] = {"float8e4m3fnuz", 1, 8, true, 3, 8, 240, false, true, true},
    [LKS_FLOAT8E8M0] = {"float8e8m0", 1, 8, false, 0, 127, 0x1p127, false, true},
    [LKS_FLOAT4E2M1] = {"float4e2m1", 1, 4, true, 1, 1, 6},
};

const struct dtype_traits *dtype_traits(lks_dtype dtype)
{
    return &traits[(unsigned)dtype < DTYPE_COUNT ? dtype : LKS_UNDEFINED];
}

const char *lks_dtype_name(lks_dtype dtype)
{
    return dtype_traits(dtype)->name;
}

lks_dtype dtype_named(const char *name)
{
    for (int dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (strcmp(traits[dtype].name, name) == 0)
            return (lks_dtype)dtype;
    return LKS_UNDEFINED;
}

const char *dtype_lacked(int64_t number)
{
    static const char *const names[] = {"float6e2m3", "float6e3m2"};
    static_assert(DTYPE_COUNT == 27, "these are ONNX's types 27 and 28");
    return number >= DTYPE_COUNT && number - DTYPE_COUNT < COUNT_OF(names)
               ? names[number - DTYPE_COUNT]
               : nullptr;
}

int64_t dtype_max(lks_dtype dtype)
{
    const struct dtype_traits *t = dtype_traits(dtype);
    if (dtype == LKS_BOOL)
        return 1;
    return t->bits >= 64 ? INT64_MAX : (INT64_C(1) << (t->bits - t->is_signed)) - 1;
}

int64_t dtype_min(lks_dtype dtype)
{
    return dtype_traits(dtype)->is_signed ? -dtype_max(dtype) - 1 : 0;
}

static uint64_t load_bits(const void *element, int size)
{
    uint64_t bits = 0;
    /* Constant sizes, so that each is one load. */
    if (size == 8)
        memcpy(&bits, element, 8);
    else if (size == 4)
        memcpy(&bits, element, 4);
    else if (size == 2)
        memcpy(&bits, element, 2);
    else
        memcpy(&bits, element, 1);
    return bits;
}

static void store_bits(void *element, int size, uint64_t bits)
{
    if (size == 8)
        memcpy(element, &bits, 8);
    else if (size == 4)
        memcpy(element, &bits, 4);
    else if (size == 2)
        memcpy(element, &bits, 2);
    else
        memcpy(element, &bits, 1);
}

static int64_t wrap(const struct dtype_traits *t, uint64_t bits)
{
    int spare = (64 - t->bits) & 63;
    return t->is_signed ? (int64_t)(bits << spare) >> spare : (int64_t)(bits << spare >> spare);
}

int64_t element_int(lks_dtype dtype, const void *element)
{
    const struct dtype_traits *t = dtype_traits(dtype);
    uint64_t bits = load_bits(element, t->size);
    return dtype == LKS_BOOL ? bits != 0 : wrap(t, bits);
}

void element_set_int(lks_dtype dtype, void *element, int64_t value)
{
    const struct dtype_traits *t = dtype_traits(dtype);
    int64_t wrapped = dtype == LKS_BOOL ? value != 0 : wrap(t, (uint64_t)value);
    store_bits(element, t->size, (uint64_t)wrapped);
}

/* For an exponent within double's normal range. */
static double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The floats narrower than 32 bits. The one without a sign has no zero and no denormals either. */
static double decode_narrow(const struct dtype_traits *t, uint64_t bits)
{
    uint64_t sign_bit = UINT64_C(1) << (t->bits - t->is_signed);
    uint64_t one = UINT64_C(1) << t->mantissa_bits, mantissa = bits & (one - 1);
    int exponent = (int)((bits & (sign_bit - 1)) >> t->mantissa_bits);
    if (t->unsigned_zero && bits == sign_bit)
        return NAN;
    bool denormal = exponent == 0 && t->is_signed;
    double value = (double)(denormal ? 2 * mantissa : one + mantissa) *
                   power_of_two(exponent - t->bias - t->mantissa_bits);
    if (value > t->max)
        value = t->has_infinity && mantissa == 0 ? INFINITY : NAN;
    return bits & sign_bit ? -value : value;
}

static uint64_t narrow_nan(const struct dtype_traits *t)
{
    uint64_t sign_bit = UINT64_C(1) << (t->bits - t->is_signed);
    if (t->has_infinity) /* the quiet bit alone */
        return sign_bit - (UINT64_C(1) << t->mantissa_bits >> 1);
    return t->unsigned_zero || !t->has_nan ? sign_bit : sign_bit - 1;
}

static uint64_t encode_narrow(const struct dtype_traits *t, double value)
{
    if (isnan(value) || (!t->is_signed && value < 0))
        return narrow_nan(t);
    uint64_t sign_bit = UINT64_C(1) << (t->bits - t->is_signed);
    uint64_t one = UINT64_C(1) << t->mantissa_bits;
    uint64_t sign = t->is_signed && signbit(value) ? sign_bit : 0;
    double magnitude = fabs(value) < 2 * t->max ? fabs(value) : 2 * t->max;

    int lowest = t->is_signed - t->bias;
    int exponent = (int)(load_bits(&magnitude, 8) >> 52) - 1023;
    if (exponent < lowest)
        exponent = lowest;
    double steps = rint(magnitude * power_of_two(t->mantissa_bits - exponent));
    if (steps * power_of_two(exponent - t->mantissa_bits) > t->max) {
        if (t->has_infinity)
            return sign | (sign_bit - one);
        return sign | (t->has_nan ? narrow_nan(t) : sign_bit - 1);
    }
    /* `steps` includes the leading one, whose carry completes the exponent field. */
    uint64_t bits = (uint64_t)(exponent - lowest) * one + (uint64_t)steps;
    if (!t->is_signed)
        return bits ? bits - 1 : 0;
    return bits == 0 && t->unsigned_zero ? 0 : sign | bits;
}

double element_double(lks_dtype dtype, const void *element)
{
    if (dtype == LKS_FLOAT32) {
        float value;
        memcpy(&value, element, sizeof value);
        return value;
    }
    if (dtype == LKS_FLOAT64) {
        double value;
        memcpy(&value, element, sizeof value);
        return value;
    }
    const struct dtype_traits *t = dtype_traits(dtype);
    if (dtype_is_float(dtype))
        return decode_narrow(t, load_bits(element, t->size));
    int64_t value = element_int(dtype, element);
    return dtype == LKS_UINT64 ? (double)(uint64_t)value : (double)value;
}

static int64_t saturate(lks_dtype dtype, double value)
{
    if (dtype == LKS_BOOL)
        return value != 0;
    if (isnan(value))
        return 0;
    if (value <= (double)dtype_min(dtype))
        return dtype_min(dtype);
    if (dtype == LKS_UINT64)
        return (int64_t)(value >= 0x1p64 ? UINT64_MAX : (uint64_t)value);
    return value >= (double)dtype_max(dtype) ? dtype_max(dtype) : (int64_t)value;
}

void element_set_double(lks_dtype dtype, void *element, double value)
{
    const struct dtype_traits *t = dtype_traits(dtype);
    if (dtype == LKS_FLOAT32) {
        float rounded = (float)value;
        memcpy(element, &rounded, sizeof rounded);
    } else if (dtype == LKS_FLOAT64) {
        memcpy(element, &value, sizeof value);
    } else if (dtype_is_float(dtype)) {
        store_bits(element, t->size, encode_narrow(t, value));
    } else {
        element_set_int(dtype, element, saturate(dtype, value));
    }
}
