/* Matrix products. */
#include "ref/ops/chain.h"
#include "ref/ops/contraction.h"
#include "ref/rules/elementwise.h"
#include "ref/rules/operands.h"

/* `count` columns of b and y, from `first` on. */
struct columns {
    struct matrix b, y;
    int64_t first, count;
};

static void gather_columns(const void *context, int64_t term, real *restrict strip)
{
    const struct columns *s = context;
    int64_t at = term * s->b.row_step + s->first * s->b.column_step;
    if (!s->b.stored) {
        copy_strided(strip, 1, (real *)s->b.data + at, s->b.column_step, s->count);
        return;
    }
    lks_tensor b = {s->b.stored, .data = s->b.data};
    if (b.dtype == REAL_DTYPE)
        for (int64_t j = 0; j < s->count; j++)
            memcpy(&strip[j], (char *)b.data + (at + j * s->b.column_step) * (int64_t)sizeof(real),
                   sizeof(real));
    else
        for (int64_t j = 0; j < s->count; j++)
            strip[j] = (real)tensor_double(&b, at + j * s->b.column_step);
}

static void store_columns(const void *context, int64_t row, const real *restrict strip)
{
    const struct columns *s = context;
    real *y = (real *)s->y.data + row * s->y.row_step + s->first * s->y.column_step;
    copy_strided(y, s->y.column_step, strip, 1, s->count);
}

/* y[i][j] = sum over k of a[i][k] * b[k][j] */
lks_status multiply(const struct call *c, struct matrix a, struct matrix b, struct matrix y)
{
    /* The transposed product has the same chains, and fills its strips better if y is narrow. */
    bool narrow = !b.stored && y.columns < STRIP / 4 && y.columns < y.rows;
    struct matrix left = narrow ? matrix_transposed(b) : a;
    struct columns s = {narrow ? matrix_transposed(a) : b, narrow ? matrix_transposed(y) : y};
    struct product product = {.rows = left.rows,
                              .terms = left.columns,
                              .a = left.data,
                              .row_step = left.row_step,
                              .term_step = left.column_step,
                              .gather = gather_columns,
                              .store = store_columns,
                              .context = &s};
    for (; s.first < s.y.columns; s.first += STRIP) {
        TRY(call_poll(c));
        s.count = min64(STRIP, s.y.columns - s.first);
        product_strip(&product);
    }
    return LKS_OK;
}

static uint64_t integer_at(lks_dtype dtype, struct matrix m, int64_t i, int64_t j)
{
    lks_tensor t = {.dtype = dtype, .data = m.data};
    return (uint64_t)tensor_int(&t, i * m.row_step + j * m.column_step);
}

/* A matrix within `t`, which may be a weight as it lies in its file. */
static struct matrix within(const lks_tensor *t, struct matrix m)
{
    if (t->dtype != REAL_DTYPE || (uintptr_t)t->data % sizeof(real) != 0)
        m.stored = t->dtype;
    return m;
}

/* A product into the dense matrix `y`, of `real` or of integers, which wrap. */
static lks_status multiply_as(const struct call *c, lks_dtype dtype, struct matrix a,
                              struct matrix b, void *y)
{
    if (dtype == REAL_DTYPE)
        return multiply(c, a, b, matrix_dense(y, a.rows, b.columns));
    lks_tensor result = {.dtype = dtype, .data = y};
    for (int64_t i = 0; i < a.rows; i++) {
        TRY(call_poll(c));
        for (int64_t j = 0; j < b.columns; j++) {
            uint64_t sum = 0;
            for (int64_t k = 0; k < a.columns; k++)
                sum += integer_at(dtype, a, i, k) * integer_at(dtype, b, k, j);
            tensor_set_int(&result, i * b.columns + j, (int64_t)sum);
        }
    }
    return LKS_OK;
}

lks_status multiply_stacks(const struct call *c, const lks_tensor *a, const lks_tensor *b,
                           const lks_tensor *y)
{
    struct matmul m;
    TRY(matmul_of(c, a, b, &m));
    int64_t index[LKS_MAX_RANK] = {0};
    for (int64_t at = 0; at < tensor_count(y); at += m.rows * m.columns) {
        void *left =
            tensor_at(a, index_offset(index, m.a_strides, m.batch.rank) * m.rows * m.terms);
        void *right =
            tensor_at(b, index_offset(index, m.b_strides, m.batch.rank) * m.terms * m.columns);
        TRY(multiply_as(c, y->dtype, matrix_dense(left, m.rows, m.terms),
                        within(b, matrix_dense(right, m.terms, m.columns)), tensor_at(y, at)));
        index_next(index, m.batch.dims, m.batch.rank);
    }
    return LKS_OK;
}

static lks_status matmul_shape(struct call *c)
{
    struct matmul m;
    TRY(matmul_of(c, c->in[0], c->in[1], &m));
    c->out[0] = m.y;
    return LKS_OK;
}

static lks_status matmul(struct call *c)
{
    return multiply_stacks(c, c->in[0], c->in[1], &c->out[0]);
}

lks_status multiply_gemm(const struct call *c, struct matrix a, struct matrix b,
                         const lks_tensor *y)
{
    lks_tensor stack = {.dtype = y->dtype, .data = a.data};
    for (int64_t row = 0; row * b.columns < tensor_count(y); row += a.rows) {
        a.data = tensor_at(&stack, row * a.columns);
        TRY(multiply_as(c, y->dtype, a, b, tensor_at(y, row * b.columns)));
    }
    return LKS_OK;
}

static lks_status gemm_shape(struct call *c)
{
    struct matrix operands[2];
    REQUIRE(c, c->op->since >= 29 || c->in[0]->rank == 2,
            "before opset 29, A must be a matrix, not %s", tensor_text(c->in[0]).text);
    return gemm_of(c, c->in[0], c->in[1], c->in[2], operands, &c->out[0]);
}

static bool is_whole(float factor)
{
    return factor == floorf(factor) && fabsf(factor) < 0x1p63f;
}

/* Element i of y becomes alpha * y + beta * addend: exact for whole factors, else as Cast would. */
static void scale_integer(const lks_tensor *y, int64_t i, float alpha, float beta,
                          const lks_tensor *addend, int64_t at)
{
    if (is_whole(alpha) && is_whole(beta)) {
        uint64_t term = addend ? (uint64_t)(int64_t)beta * (uint64_t)tensor_int(addend, at) : 0;
        tensor_set_int(y, i,
                       (int64_t)((uint64_t)(int64_t)alpha * (uint64_t)tensor_int(y, i) + term));
    } else {
        double term = addend ? beta * tensor_double(addend, at) : 0;
        tensor_set_double(y, i, alpha * tensor_double(y, i) + term);
    }
}

/* y = fma(beta, C, alpha * (A B)). As in BLAS, C is not read if beta is 0. */
static lks_status gemm(struct call *c)
{
    float alpha = attr_of(c, "alpha")->f, beta = attr_of(c, "beta")->f;
    const lks_tensor *addend = beta != 0 ? c->in[2] : nullptr, *out = &c->out[0];
    struct matrix operands[2];
    lks_tensor shape;
    TRY(gemm_of(c, c->in[0], c->in[1], addend, operands, &shape));
    TRY(multiply_gemm(c, operands[0], within(c->in[1], operands[1]), out));

    real *y = out->data;
    for (struct rows r = rows_of(out, addend, nullptr, nullptr); rows_next(&r);)
        for (int64_t i = 0; i < r.length; i++) {
            int64_t n = r.start + i, at = row_at(&r, 0, i);
            if (out->dtype != REAL_DTYPE)
                scale_integer(out, n, alpha, beta, addend, at);
            else if (addend)
                y[n] = real_fma(beta, ((real *)addend->data)[at], alpha * y[n]);
            else
                y[n] = alpha * y[n];
        }
    return LKS_OK;
}

enum { TOKENS, EXPERTS, CHOICES, EXPERT_BIAS };

static lks_status grouped_shape(struct call *c)
{
    const lks_tensor *x = c->in[TOKENS], *w = c->in[EXPERTS], *choices = c->in[CHOICES];
    bool transposed = attr_of(c, "transB")->i != 0;
    REQUIRE(c, x->rank == 2 && w->rank == 3 && w->dims[transposed ? 2 : 1] == x->dims[1],
            "cannot multiply the rows of %s by the matrices of %s with transB=%d",
            tensor_text(x).text, tensor_text(w).text, transposed);
    REQUIRE(c, choices->rank == 2 && choices->dims[0] == x->dims[0],
            "group_indices, %s, needs a row for each of %s", tensor_text(choices).text,
            tensor_text(x).text);
    int64_t columns = w->dims[transposed ? 1 : 2];
    c->out[0] = (lks_tensor){x->dtype, 3, {x->dims[0], choices->dims[1], columns}};
    return require_shape(c, EXPERT_BIAS, 2, (int64_t[]){w->dims[0], columns});
}

/* y[m][s] = x[m] weights[g] + bias[g], where g = group_indices[m][s]. */
static lks_status grouped_matmul(struct call *c)
{
    const lks_tensor *x = c->in[TOKENS], *w = c->in[EXPERTS], *choices = c->in[CHOICES];
    const real *bias = optional_reals(c, EXPERT_BIAS);
    int64_t terms = x->dims[1], columns = c->out[0].dims[2];
    for (int64_t n = 0; n < tensor_count(choices); n++) {
        int64_t g = tensor_int(choices, n);
        REQUIRE(c, g >= 0 && g < w->dims[0], "index %lld is out of range for %lld groups",
                (long long)g, (long long)w->dims[0]);
        struct matrix expert =
            matrix_dense(tensor_at(w, g * terms * columns), w->dims[1], w->dims[2]);
        real *y = tensor_at(c->out, n * columns);
        TRY(multiply(c, matrix_dense(tensor_at(x, n / choices->dims[1] * terms), 1, terms),
                     within(w, attr_of(c, "transB")->i ? matrix_transposed(expert) : expert),
                     matrix_dense(y, 1, columns)));
        for (int64_t j = 0; bias && j < columns; j++)
            y[j] += bias[g * columns + j];
    }
    return LKS_OK;
}

#define PRODUCT_TYPES (FLOATS | INDICES | TYPE(LKS_UINT32) | TYPE(LKS_UINT64))
#define GEMM                                                                                       \
    .inputs = {{"A", PRODUCT_TYPES},                                                               \
               {"B", PRODUCT_TYPES, SAME_TYPE | AS_STORED},                                        \
               {"C", PRODUCT_TYPES, SAME_TYPE | OPTIONAL}},                                        \
    .attrs = {{FLOAT_ATTR("alpha", 1)},                                                            \
              {FLOAT_ATTR("beta", 1)},                                                             \
              {INT_ATTR("transA", 0)},                                                             \
              {INT_ATTR("transB", 0)},                                                             \
              {INT_ATTR("broadcast", 0)}},                                                         \
    .shape = gemm_shape, .run = gemm

OP_TABLE(matmul) = {
    {"MatMul", .since = 1,
     .inputs = {{"A", PRODUCT_TYPES}, {"B", PRODUCT_TYPES, SAME_TYPE | AS_STORED}},
     .shape = matmul_shape, .run = matmul},
    {"Gemm", .since = 6, GEMM},
    {"Gemm", .since = 29, GEMM},
    {"GroupedMatMul", .since = 29,
     .inputs = {{"input", FLOATS},
                {"weights", FLOATS, SAME_TYPE | AS_STORED},
                {"group_indices", INDICES},
                {"bias", FLOATS, SAME_TYPE | OPTIONAL}},
     .attrs = {{INT_ATTR("transB", 0)}}, .shape = grouped_shape, .run = grouped_matmul},
    {0},
};
