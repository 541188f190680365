/*
 * The graph's operators on traced tensors, with their rules for sizes. Lowerings are made of these.
 * Each gives a new tensor that owns its memory, and adds no node where none is needed.
 */
#ifndef MODEL_PYTORCH_ALGEBRA_H
#define MODEL_PYTORCH_ALGEBRA_H

#include "model/pytorch/tensors.h"

struct tensor *alg_cast(struct trace *t, struct tensor *x, lks_dtype dtype);
struct tensor *alg_scalar(struct trace *t, struct ivalue *number, lks_dtype dtype);
struct tensor *alg_fill(struct trace *t, const struct sizes *sizes, struct ivalue *value,
                        lks_dtype dtype);
/* start, start + step and so on, before end. */
struct tensor *alg_range(struct trace *t, struct ivalue *start, struct ivalue *end,
                         struct ivalue *step, lks_dtype dtype);

/* An elementwise operator that keeps the type. Operands have one type, and broadcast. */
struct tensor *alg_map(struct trace *t, const char *op, struct tensor *x);
struct tensor *alg_binary(struct trace *t, const char *op, struct tensor *a, struct tensor *b);
struct tensor *alg_binary_with(struct trace *t, const char *op, struct tensor *a, double b);
/* The same for one that gives bools. */
struct tensor *alg_compare(struct trace *t, const char *op, struct tensor *a, struct tensor *b);
struct tensor *alg_where(struct trace *t, struct tensor *condition, struct tensor *yes,
                         struct tensor *no);
struct tensor *alg_clip(struct trace *t, struct tensor *x, struct ivalue *low, struct ivalue *high);

struct tensor *alg_reshape(struct trace *t, struct tensor *x, const struct sizes *sizes);
struct tensor *alg_unsqueeze(struct trace *t, struct tensor *x, int axis);
/* A vector as a tensor of that rank, whose other dimensions are 1. */
struct tensor *alg_along(struct trace *t, struct tensor *vector, int axis, int rank);
struct tensor *alg_expand(struct trace *t, struct tensor *x, const struct sizes *sizes);
struct tensor *alg_permute(struct trace *t, struct tensor *x, const int64_t *order);
/* Undoes alg_permute. */
struct tensor *alg_unpermute(struct trace *t, struct tensor *x, const int64_t *order);
struct tensor *alg_swap(struct trace *t, struct tensor *x, int a, int b);
struct tensor *alg_slice(struct trace *t, struct tensor *x, struct stretch stretch);
struct tensor *alg_concat(struct trace *t, int count, struct tensor *const *parts, int axis);
/* Replaces an axis by the dimensions of `indices`. */
struct tensor *alg_gather(struct trace *t, struct tensor *x, int axis, struct tensor *indices);

/* Such as ReduceSum. Bit d of `axes` stands for axis d. */
struct tensor *alg_reduce(struct trace *t, const char *op, struct tensor *x, unsigned axes,
                          bool keep);
/* The matrix product, by NumPy's rules. */
struct tensor *alg_matmul(struct trace *t, struct tensor *a, struct tensor *b);

#endif
