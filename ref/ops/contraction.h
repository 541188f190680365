/* The contractions that other operators are built from, in both precisions. */
#ifndef REF_OPS_CONTRACTION_H
#define REF_OPS_CONTRACTION_H

#include "ref/real.h"
#include "ref/rules/product.h"

/* y = a b. The result must not overlap an operand. */
#define multiply REAL_NAME(multiply)
lks_status multiply_f32(const struct call *c, struct matrix a, struct matrix b, struct matrix y);
lks_status multiply_f64(const struct call *c, struct matrix a, struct matrix b, struct matrix y);

/* MatMul into `y`, which has the operands' type: the function's own, or an integer type. */
#define multiply_stacks REAL_NAME(multiply_stacks)
lks_status multiply_stacks_f32(const struct call *c, const lks_tensor *a, const lks_tensor *b,
                               const lks_tensor *y);
lks_status multiply_stacks_f64(const struct call *c, const lks_tensor *a, const lks_tensor *b,
                               const lks_tensor *y);

/* The product of the operands that gemm_of gives, into `y`, which has the type of A. */
#define multiply_gemm REAL_NAME(multiply_gemm)
lks_status multiply_gemm_f32(const struct call *c, struct matrix a, struct matrix b,
                             const lks_tensor *y);
lks_status multiply_gemm_f64(const struct call *c, struct matrix a, struct matrix b,
                             const lks_tensor *y);

/* Conv. `bias` may be NULL. */
#define convolve REAL_NAME(convolve)
lks_status convolve_f32(const struct call *c, const struct convolution *conv, const float *x,
                        const float *weights, const float *bias, float *y);
lks_status convolve_f64(const struct call *c, const struct convolution *conv, const double *x,
                        const double *weights, const double *bias, double *y);

/* A copy of Conv's weights, [M][channel][tap], in the order of the chain: [M][tap][channel]. */
#define chain_ordered_weights REAL_NAME(chain_ordered_weights)
lks_status chain_ordered_weights(const struct call *c, const struct convolution *conv,
                                 const real *weights, real **ordered);

static inline real *matrix_row(struct matrix m, int64_t row)
{
    return (real *)m.data + row * m.row_step;
}

static inline struct matrix matrix_rows(struct matrix m, int64_t first, int64_t count)
{
    return (struct matrix){matrix_row(m, first), count, m.columns, m.row_step, m.column_step};
}

/* The data of input `i`, or NULL if it is absent. */
static inline const real *optional_reals(const struct call *c, int i)
{
    return c->in[i] ? c->in[i]->data : nullptr;
}

#endif
