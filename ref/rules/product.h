/* The shapes of matrix products and convolutions, whatever their element type. */
#ifndef REF_RULES_PRODUCT_H
#define REF_RULES_PRODUCT_H

#include "ref/rules/window.h"

/* A view in which element (i, j) is number i * row_step + j * column_step from `data`. */
struct matrix {
    void *data;
    int64_t rows, columns, row_step, column_step;
    lks_dtype stored; /* if set, its elements have this type, and lie at any address */
};

static inline struct matrix matrix_dense(void *data, int64_t rows, int64_t columns)
{
    return (struct matrix){data, rows, columns, columns, 1};
}

static inline struct matrix matrix_transposed(struct matrix m)
{
    return (struct matrix){m.data, m.columns, m.rows, m.column_step, m.row_step, m.stored};
}

/* A stack of products [rows, terms] x [terms, columns], by the rules of NumPy's matmul. */
struct matmul {
    int64_t rows, terms, columns;
    lks_tensor batch; /* the broadcast shape of the leading axes */
    /* Along each axis of `batch`, in whole matrices. */
    int64_t a_strides[LKS_MAX_RANK], b_strides[LKS_MAX_RANK];
    lks_tensor y; /* the result's shape, in the type of a */
};

lks_status matmul_of(const struct call *c, const lks_tensor *a, const lks_tensor *b,
                     struct matmul *m);

/*
 * The operands of a Gemm after transA and transB, and the shape of y. `addend` may be NULL. If A is
 * a stack of matrices, operands[0] is the first.
 */
lks_status gemm_of(const struct call *c, const lks_tensor *a, const lks_tensor *b,
                   const lks_tensor *addend, struct matrix operands[2], lks_tensor *y);

/* A convolution of `batch` samples, each of `groups` groups of channels. */
struct convolution {
    struct window window;
    int64_t batch, groups;
    int64_t inputs, outputs; /* channels in each group */
};

/* For x [N, C, ...], weights [M, C / group, ...] and bias [M], which may be NULL. */
lks_status convolution_of(const struct call *c, const lks_tensor *x, const lks_tensor *weights,
                          const lks_tensor *bias, struct convolution *conv);
/* The same for ConvTranspose, whose weights are [C, M / group, ...]. */
lks_status convolution_transposed(const struct call *c, const lks_tensor *x,
                                  const lks_tensor *weights, const lks_tensor *bias,
                                  struct convolution *conv);

static inline lks_tensor convolution_output(const struct convolution *conv, lks_dtype dtype)
{
    return window_output(&conv->window, dtype, conv->batch, conv->groups * conv->outputs);
}

#endif
