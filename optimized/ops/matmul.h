/* Matrix products of slots, for the operators that are built from them. */
#ifndef OPTIMIZED_OPS_MATMUL_H
#define OPTIMIZED_OPS_MATMUL_H

#include "optimized/steps/builder.h"

/* Panels take two more axes than the product. */
#define MAX_PRODUCT_RANK (LKS_MAX_RANK - 2)

/* [..., rows, terms] x [..., terms, columns] in float32, with the leading axes broadcast. */
struct slot multiply_slots(struct builder *b, struct slot left, struct slot right);
/* The same for terms of any kind, which may be words. */
struct slot multiply_as(struct builder *b, enum tile_kind kind, struct slot left,
                        struct slot right);
/* Swaps the last two axes. */
struct slot transposed(struct slot matrices);
/* A Gemm's A after transA, with at least two axes. */
struct slot gemm_left(const struct builder *b, struct slot a);

#endif
