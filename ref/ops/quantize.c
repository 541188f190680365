/* Between real values and quantized ones, where real = (quantized - zero point) * scale. */
#include "ref/real.h"
#include "ref/rules/convert.h"
#include "ref/rules/granularity.h"
#include "ref/rules/operands.h"

#define NARROW_FLOATS (FLOAT8S | TYPE(LKS_FLOAT4E2M1))
#define QUANTIZED (BYTES | TYPE(LKS_INT16) | TYPE(LKS_UINT16) | TINY_INTEGERS | NARROW_FLOATS)
#define SCALES (FLOATS | TYPE(LKS_FLOAT8E8M0))

static lks_status quantize_shape(struct call *c)
{
    struct granularity g;
    lks_dtype precision, dtype;
    const lks_tensor *zero = c->in[2];
    TRY(granularity_of(c, &g));
    TRY(division_dtype(c, &precision));
    TRY(chosen_dtype(c, "output_dtype", QUANTIZED, zero ? zero->dtype : LKS_UINT8, &dtype));
    REQUIRE(c, !zero || zero->dtype == dtype, "output_dtype is %s, but the zero point is %s",
            lks_dtype_name(dtype), lks_dtype_name(zero->dtype));
    c->out[0] = tensor_like(c->in[0], dtype);
    return LKS_OK;
}

static double rounded_to(lks_dtype dtype, double value)
{
    if (dtype == LKS_FLOAT32)
        return (float)value;
    double element;
    element_set_double(dtype, &element, value);
    return element_double(dtype, &element);
}

/*
 * y = saturate(round(x / scale) + zero point). Double holds over twice the digits of the narrower
 * floats, so dividing in it and then rounding is exactly their own division.
 */
static lks_status quantize(struct call *c)
{
    const lks_tensor *x = c->in[0], *scale = c->in[1], *zero = c->in[2], *y = c->out;
    struct narrowing how = {.saturate = attr_of(c, "saturate")->i != 0};
    struct granularity g;
    lks_dtype precision;
    TRY(granularity_of(c, &g));
    TRY(division_dtype(c, &precision));
    int64_t count = tensor_count(y), length = granule_length(&g);
    for (int64_t first = 0; first < count; first += length) {
        int64_t p = granule_parameter(&g, first);
        double divisor = rounded_to(precision, tensor_double(scale, p));
        double offset = zero ? tensor_double(zero, p) : -0.0; /* adding -0 changes nothing */
        for (int64_t i = first; i < first + length; i++) {
            double quotient =
                rounded_to(precision, rounded_to(precision, tensor_double(x, i)) / divisor);
            if (dtype_is_float(y->dtype))
                store_narrowed(y, i, quotient + offset, how);
            else
                store_quantized(y, i, quotient, offset);
        }
    }
    return LKS_OK;
}

static lks_status dequantize_shape(struct call *c)
{
    struct granularity g;
    TRY(granularity_of(c, &g));
    lks_dtype dtype, scale = c->in[1]->dtype;
    TRY(chosen_dtype(c, "output_dtype", FLOATS, dtype_in(scale, FLOATS) ? scale : LKS_FLOAT32,
                     &dtype));
    c->out[0] = tensor_like(c->in[0], dtype);
    return LKS_OK;
}

/* y = (x - zero point) * scale. The difference is exact until it is rounded to `real`. */
static lks_status dequantize(struct call *c)
{
    const lks_tensor *x = c->in[0], *scale = c->in[1], *zero = c->in[2];
    real *y = c->out[0].data;
    struct granularity g;
    TRY(granularity_of(c, &g));
    int64_t count = tensor_count(x), length = granule_length(&g);
    for (int64_t first = 0; first < count; first += length) {
        int64_t p = granule_parameter(&g, first);
        real factor = (real)tensor_double(scale, p);
        double offset = zero ? tensor_double(zero, p) : 0;
        for (int64_t i = first; i < first + length; i++)
            y[i] = (real)(tensor_double(x, i) - offset) * factor;
    }
    return LKS_OK;
}

static lks_status dynamic_shape(struct call *c)
{
    c->out[0] = tensor_like(c->in[0], LKS_UINT8);
    for (int i = 1; i < c->out_count; i++)
        c->out[i] = (lks_tensor){.dtype = i == 1 ? LKS_FLOAT32 : LKS_UINT8};
    return LKS_OK;
}

/*
 * The range of x, widened to hold 0, is spread over 0 to 255: scale = (high - low) / 255, and the
 * zero point is -low / scale, quantized. A range of nothing has the scale 1.
 */
static lks_status dynamic_quantize(struct call *c)
{
    const real *x = c->in[0]->data;
    int64_t count = tensor_count(c->in[0]);
    real low = 0, high = 0;
    for (int64_t i = 0; i < count; i++) {
        low = real_min(low, x[i]);
        high = real_max(high, x[i]);
    }
    real scale = high == low ? 1 : (high - low) / 255;
    uint8_t zero;
    store_quantized(&(lks_tensor){.dtype = LKS_UINT8, .data = &zero}, 0, -low / scale, 0);
    for (int64_t i = 0; i < count; i++)
        store_quantized(c->out, i, x[i] / scale, zero);
    for (int i = 1; i < c->out_count; i++)
        tensor_set_double(&c->out[i], 0, i == 1 ? scale : (real)zero);
    return LKS_OK;
}

OP_TABLE(quantize) = {
    {"QuantizeLinear", .since = 10,
     .inputs = {{"x", FLOATS | TYPE(LKS_INT32)},
                {"y_scale", SCALES | TYPE(LKS_INT32)},
                {"y_zero_point", QUANTIZED, OPTIONAL}},
     .attrs = {{INT_ATTR("axis", 1)},
               {INT_ATTR("block_size", 0)},
               {INT_ATTR("output_dtype", 0)},
               {INT_ATTR("precision", 0)},
               {INT_ATTR("saturate", 1)}},
     .shape = quantize_shape, .run = quantize, .opaque = true},
    {"DequantizeLinear", .since = 10,
     .inputs = {{"x", QUANTIZED | TYPE(LKS_INT32)},
                {"x_scale", SCALES},
                {"x_zero_point", QUANTIZED | TYPE(LKS_INT32), OPTIONAL | SAME_TYPE}},
     .attrs = {{INT_ATTR("axis", 1)}, {INT_ATTR("block_size", 0)}, {INT_ATTR("output_dtype", 0)}},
     .shape = dequantize_shape, .run = dequantize},
    {"DynamicQuantizeLinear", .since = 11, .inputs = {{"x", TYPE(LKS_FLOAT32)}}, .outputs = 3,
     .shape = dynamic_shape, .run = dynamic_quantize},
    {0},
};
