#include "conformance/generator/data.h"

#include "model/integers.h"

#include <math.h>
#include <string.h>

#define SPECIAL_PERIOD 17

int data_kind_named(const char *name)
{
    static const char *const names[DATA_KIND_COUNT] = {
        "ordinary", "range", "small",  "positive", "negative", "offset",
        "wide",     "bits",  "halves", "extreme",  "ramp",     "zeros",
        "denormal", "nan",   "inf",    "special",  "one_nan",  "one_inf"};
    for (int kind = 0; kind < DATA_KIND_COUNT; kind++)
        if (strcmp(name, names[kind]) == 0)
            return kind;
    return -1;
}

static double uniform(uint64_t r, double low, double high)
{
    return low + (high - low) * ((double)(r >> 11) * 0x1p-53);
}

/* From `low` to `high`, each held to the type's range. */
static int64_t whole(uint64_t r, lks_dtype dtype, int64_t low, int64_t high)
{
    low = clamp64(low, dtype_min(dtype), dtype_max(dtype));
    high = clamp64(high, low, dtype_max(dtype));
    return low + (int64_t)(r % ((uint64_t)high - (uint64_t)low + 1));
}

static int64_t integer_value(const struct data *data, lks_dtype dtype, uint64_t r, int64_t i)
{
    switch (data->kind) {
    case DATA_RANGE:
        return whole(r, dtype, (int64_t)data->low, (int64_t)data->high);
    case DATA_SMALL:
    case DATA_HALVES:
        return whole(r, dtype, -3, 3);
    case DATA_POSITIVE:
        return whole(r, dtype, 1, 100);
    case DATA_NEGATIVE:
        return dtype_min(dtype) < 0 ? whole(r, dtype, -100, -1) : whole(r, dtype, 1, 100);
    case DATA_OFFSET:
        return whole(r, dtype, dtype_max(dtype) - 7, dtype_max(dtype));
    case DATA_WIDE:
    case DATA_BITS:
        return dtype == LKS_BOOL ? (int64_t)(r & 1) : (int64_t)r;
    case DATA_EXTREME:
        return r & 1 ? dtype_min(dtype) + (r % 14 == 1) : dtype_max(dtype) - (r % 14 == 0);
    case DATA_RAMP:
        return i;
    case DATA_ZEROS:
        return r % 8 ? 0 : whole(r >> 3, dtype, -100, 100);
    default:
        return dtype_size(dtype) == 1 ? whole(r, dtype, -128, 255) : whole(r, dtype, -100, 100);
    }
}

static double float_value(const struct data *data, const struct dtype_traits *type, uint64_t r,
                          int64_t i)
{
    double sign = r & 1 ? -1 : 1;
    int small = (int)(r >> 1 & 0xffff);
    switch (data->kind) {
    case DATA_RANGE:
        return uniform(r, data->low, data->high);
    case DATA_SMALL:
        return small % 7 - 3;
    case DATA_POSITIVE:
        return uniform(r, 0.125, 4);
    case DATA_NEGATIVE:
        return uniform(r, -4, -0.125);
    case DATA_OFFSET:
        return uniform(r, -1, 1) + (type->mantissa_bits > 10 ? 1000 : 30);
    case DATA_WIDE: {
        int reach = type->bias / 3 + 1;
        return ldexp(sign * uniform(r, 1, 2), small % (2 * reach + 1) - reach);
    }
    case DATA_HALVES:
        return (small % 33 - 16) * 0.5;
    case DATA_EXTREME:
        return sign * type->max * (small % 4 ? 1 : 0.5);
    case DATA_RAMP:
        return (double)i;
    case DATA_ZEROS:
        return small % 8 ? sign * 0.0 : uniform(r, -1, 1);
    case DATA_DENORMAL:
        return ldexp(sign * uniform(r, 0, 1.5), 1 - type->bias);
    default:
        return uniform(r, -1, 1);
    }
}

static double special_value(enum data_kind kind, const struct dtype_traits *type, uint64_t turn)
{
    double tiny = ldexp(1, 1 - type->bias - type->mantissa_bits);
    const double values[] = {NAN,  INFINITY, -INFINITY, -0.0,      0.0,
                             tiny, -tiny,    type->max, -type->max};
    if (kind == DATA_SPECIAL)
        return values[turn % COUNT_OF(values)];
    if (kind == DATA_NAN || kind == DATA_ONE_NAN)
        return NAN;
    /* Three does not divide a vector's length, so each lane sees both signs. */
    return turn % 3 ? -INFINITY : INFINITY;
}

static void place_specials(const struct data *data, uint64_t seed, const lks_tensor *t)
{
    int64_t count = tensor_count(t);
    int64_t step = data->kind >= DATA_ONE_NAN || data->placed ? count : SPECIAL_PERIOD;
    uint64_t turn = random_at(~seed, 0) >> 8;
    uint64_t first = data->placed ? (uint64_t)data->place : random_at(~seed, 1);
    for (int64_t i = (int64_t)(first % (uint64_t)min64(step, count)); i < count; i += step)
        tensor_set_double(t, i, special_value(data->kind, dtype_traits(t->dtype), turn++));
}

static void set_bits(const lks_tensor *t, int64_t i, uint64_t r)
{
    const struct dtype_traits *type = dtype_traits(t->dtype);
    r >>= 64 - type->bits;
    memcpy(tensor_at(t, i), &r, (size_t)type->size);
}

void data_fill(const struct data *data, uint64_t seed, const lks_tensor *t)
{
    const struct dtype_traits *type = dtype_traits(t->dtype);
    bool is_float = dtype_is_float(t->dtype);
    int64_t count = tensor_count(t);
    for (int64_t i = 0; i < count; i++) {
        uint64_t r = random_at(seed, (uint64_t)i);
        if (!is_float)
            tensor_set_int(t, i, integer_value(data, t->dtype, r, i));
        else if (data->kind == DATA_BITS)
            set_bits(t, i, r);
        else if (t->dtype == LKS_FLOAT32)
            ((float *)t->data)[i] = (float)float_value(data, type, r, i);
        else
            tensor_set_double(t, i, float_value(data, type, r, i));
    }
    if (is_float && data->kind >= DATA_NAN && count > 0)
        place_specials(data, seed, t);
}
