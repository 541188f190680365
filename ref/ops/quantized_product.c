/*
 * Convolutions and matrix products of quantized tensors.
 *
 * With its zero point taken off, an 8-bit value is a small whole number, and padding is 0. Sums of
 * products of those are exact in double, so the double-precision contractions give the integer
 * sums.
 */
#include "ref/ops/contraction.h"
#include "ref/rules/convert.h"
#include "ref/rules/elementwise.h"
#include "ref/rules/operands.h"
#include "ref/rules/quantized.h"

/* values - zero point */
static lks_status center(const struct call *c, const struct quantized *q, lks_tensor *centered)
{
    TRY(as_dtype(c, q->values, LKS_FLOAT64, centered));
    double *x = centered->data;
    int64_t count = tensor_count(centered);
    for (int64_t i = 0; q->zero && i < count;) {
        double zero = tensor_double(q->zero, quantized_parameter(q, q->zero, i));
        for (int64_t end = i + quantized_span(q, q->zero); i < end; i++)
            x[i] -= zero;
    }
    return LKS_OK;
}

/* The sum as an accumulator of 32 bits would hold it. */
static int32_t wrap(double sum, int64_t bias)
{
    return (int32_t)(uint32_t)((int64_t)sum + bias);
}

/*
 * Finishes output `i` from its sum. An output of int32 is sum + bias. Otherwise, with that rounded
 * to float and multiplied by `scale`, a float output is the product, and an 8-bit one is
 * saturate(round to even(product) + zero point).
 */
static void finish(const struct quantized_product *p, const lks_tensor *y, int64_t i, double sum,
                   int64_t bias, float scale)
{
    if (y->dtype == LKS_INT32) {
        ((int32_t *)y->data)[i] = wrap(sum, bias);
        return;
    }
    bool whole = dtype_in(p->a.values->dtype, BYTES) && dtype_in(p->b.values->dtype, BYTES);
    float value = (whole ? (float)wrap(sum, bias) : (float)sum) * scale;
    double zero = p->y_zero ? tensor_double(p->y_zero, 0) : -0.0;
    if (dtype_is_float(y->dtype))
        store_narrowed(y, i, value + zero, (struct narrowing){.saturate = p->y_zero != nullptr});
    else
        store_quantized(y, i, value, zero);
}

static lks_status conv_operands(const struct call *c, struct quantized_product *p,
                                struct convolution *conv)
{
    TRY(quantized_product_of(c, p));
    TRY(convolution_of(c, p->a.values, p->b.values, p->bias, conv));
    TRY(quantized_along(c, &p->a, PER_TENSOR, 0));
    return quantized_along(c, &p->b, 0, 0);
}

static lks_status conv_shape(struct call *c)
{
    struct quantized_product p;
    struct convolution conv;
    TRY(conv_operands(c, &p, &conv));
    c->out[0] = convolution_output(&conv, p.dtype);
    return LKS_OK;
}

/* Conv(x - x_zero_point, w - w_zero_point), then `finish`. */
static lks_status conv_run(struct call *c)
{
    struct quantized_product p;
    struct convolution conv;
    lks_tensor x, w, sums;
    TRY(conv_operands(c, &p, &conv));
    TRY(center(c, &p.a, &x));
    TRY(center(c, &p.b, &w));
    TRY(scratch_like(c, &c->out[0], LKS_FLOAT64, &sums));
    TRY(convolve_f64(c, &conv, x.data, w.data, nullptr, sums.data));

    for (int64_t plane = 0, i = 0; plane < tensor_span(&sums, 0, 2); plane++) {
        int64_t m = plane % sums.dims[1], bias = p.bias ? tensor_int(p.bias, m) : 0;
        float scale = quantized_scale(&p, 1, 0, m);
        for (int64_t o = 0; o < conv.window.out_count; o++, i++)
            finish(&p, &c->out[0], i, ((double *)sums.data)[i], bias, scale);
    }
    return LKS_OK;
}

/* Parameters may vary by row of a and by column of b, and between the matrices of a stack. */
static lks_status matmul_operands(const struct call *c, struct quantized_product *p,
                                  struct matmul *m)
{
    TRY(quantized_product_of(c, p));
    TRY(matmul_of(c, p->a.values, p->b.values, m));
    int a_rank = p->a.values->rank, b_rank = p->b.values->rank;
    TRY(quantized_along(c, &p->a, a_rank > 1 ? a_rank - 2 : PER_TENSOR, a_rank - 2));
    return quantized_along(c, &p->b, b_rank > 1 ? b_rank - 1 : PER_TENSOR, b_rank - 2);
}

static lks_status matmul_shape(struct call *c)
{
    struct quantized_product p;
    struct matmul m;
    TRY(matmul_operands(c, &p, &m));
    c->out[0] = tensor_like(&m.y, p.dtype);
    return LKS_OK;
}

/* MatMul(a - a_zero_point, b - b_zero_point), then `finish`. */
static lks_status matmul_run(struct call *c)
{
    struct quantized_product p;
    struct matmul m;
    lks_tensor a, b, sums;
    TRY(matmul_operands(c, &p, &m));
    TRY(center(c, &p.a, &a));
    TRY(center(c, &p.b, &b));
    TRY(scratch_like(c, &c->out[0], LKS_FLOAT64, &sums));
    TRY(multiply_stacks_f64(c, &a, &b, &sums));

    int64_t index[LKS_MAX_RANK] = {0}, n = 0;
    do {
        int64_t a_matrix = index_offset(index, m.a_strides, m.batch.rank);
        int64_t b_matrix = index_offset(index, m.b_strides, m.batch.rank);
        for (int64_t i = 0; i < m.rows; i++)
            for (int64_t j = 0; j < m.columns; j++, n++)
                finish(&p, &c->out[0], n, ((double *)sums.data)[n], 0,
                       quantized_scale(&p, 1, a_matrix * m.rows + i, b_matrix * m.columns + j));
    } while (index_next(index, m.batch.dims, m.batch.rank));
    return LKS_OK;
}

static lks_status gemm_operands(const struct call *c, struct quantized_product *p, lks_tensor *y)
{
    struct matrix operands[2];
    TRY(quantized_product_of(c, p));
    TRY(gemm_of(c, p->a.values, p->b.values, p->bias, operands, y));
    y->dtype = p->dtype;
    TRY(quantized_along(c, &p->a, PER_TENSOR, 0));
    return quantized_along(c, &p->b, attr_of(c, "transB")->i ? 0 : 1, 0);
}

static lks_status gemm_shape(struct call *c)
{
    struct quantized_product p;
    return gemm_operands(c, &p, &c->out[0]);
}

/* (A - a_zero_point) (B - b_zero_point), then `finish`, with C as the bias. */
static lks_status gemm_run(struct call *c)
{
    struct quantized_product p;
    struct matrix operands[2];
    lks_tensor a, b, y, sums;
    float alpha = attr_of(c, "alpha")->f;
    TRY(gemm_operands(c, &p, &y));
    TRY(center(c, &p.a, &a));
    TRY(center(c, &p.b, &b));
    TRY(scratch_like(c, &y, LKS_FLOAT64, &sums));
    TRY(gemm_of(c, &a, &b, nullptr, operands, &y));
    TRY(multiply_gemm_f64(c, operands[0], operands[1], &sums));

    for (struct rows r = rows_of(&y, p.bias, nullptr, nullptr); rows_next(&r);)
        for (int64_t i = 0, n = r.start; i < r.length; i++, n++)
            finish(&p, &c->out[0], n, ((double *)sums.data)[n],
                   p.bias ? tensor_int(p.bias, row_at(&r, 0, i)) : 0,
                   quantized_scale(&p, alpha, 0, n % operands[1].columns));
    return LKS_OK;
}

#define INT32S TYPE(LKS_INT32)
#define EIGHT_BITS (BYTES | FLOAT8S)

OP_TABLE(quantized_product) = {
    {"ConvInteger", .since = 10,
     .inputs = {{"x", BYTES},
                {"w", BYTES},
                {"x_zero_point", BYTES, OPTIONAL},
                {"w_zero_point", BYTES, OPTIONAL}},
     .attrs = {WINDOW_ATTRS, {INT_ATTR("group", 1)}}, .shape = conv_shape, .run = conv_run,
     .opaque = true, .detail = &integer_inputs},
    {"QLinearConv", .since = 10,
     .inputs = {{"x", BYTES},
                {"x_scale", FLOATS},
                {"x_zero_point", BYTES},
                {"w", BYTES},
                {"w_scale", FLOATS},
                {"w_zero_point", BYTES},
                {"y_scale", FLOATS},
                {"y_zero_point", BYTES},
                {"B", INT32S, OPTIONAL}},
     .attrs = {WINDOW_ATTRS, {INT_ATTR("group", 1)}}, .shape = conv_shape, .run = conv_run,
     .opaque = true, .detail = &qlinear_inputs},
    {"MatMulInteger", .since = 10,
     .inputs = {{"A", BYTES},
                {"B", BYTES},
                {"a_zero_point", BYTES, OPTIONAL},
                {"b_zero_point", BYTES, OPTIONAL}},
     .shape = matmul_shape, .run = matmul_run, .opaque = true, .detail = &integer_inputs},
    {"QLinearMatMul", .since = 10,
     .inputs = {{"a", EIGHT_BITS},
                {"a_scale", FLOATS},
                {"a_zero_point", EIGHT_BITS},
                {"b", EIGHT_BITS},
                {"b_scale", FLOATS},
                {"b_zero_point", EIGHT_BITS},
                {"y_scale", FLOATS},
                {"y_zero_point", EIGHT_BITS}},
     .shape = matmul_shape, .run = matmul_run, .opaque = true, .detail = &qlinear_inputs},
    {"QGemm", "com.microsoft", .since = 1,
     .inputs = {{"A", BYTES},
                {"a_scale", FLOATS},
                {"a_zero_point", BYTES},
                {"B", BYTES},
                {"b_scale", FLOATS},
                {"b_zero_point", BYTES},
                {"C", INT32S, OPTIONAL},
                {"y_scale", FLOATS, OPTIONAL},
                {"y_zero_point", BYTES, OPTIONAL}},
     .attrs = {{FLOAT_ATTR("alpha", 1)}, {INT_ATTR("transA", 0)}, {INT_ATTR("transB", 0)}},
     .shape = gemm_shape, .run = gemm_run, .opaque = true, .detail = &qgemm_inputs},
    {0},
};
