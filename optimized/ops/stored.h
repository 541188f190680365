/* Products whose second operand is read where it lies, in its own type, with no packed copy. */
#ifndef OPTIMIZED_OPS_STORED_H
#define OPTIMIZED_OPS_STORED_H

#include "optimized/steps/builder.h"

/*
 * The second operand. Codes come with matrices [blocks, columns] of scales and perhaps of zeros,
 * which lie as they do. By row, those are aligned float32.
 */
struct stored_operand {
    struct stored matrix, scales, zeros;
    int64_t terms, block; /* a block of codes is a power of two; 0 for floats */
};

/* y = x w for `rows` rows, and `columns` columns from `first` on. `y` points at the first. */
struct stored_product {
    const float *x;
    float *y;
    int64_t x_pitch, y_pitch, rows, first, columns;
};

/* The scratch bytes for any product with `w` that has up to so many rows. */
size_t stored_scratch(const struct stored_operand *w, int64_t rows);
void stored_multiply(const struct kernels *kernels, const struct stored_operand *w,
                     const struct stored_product *p, void *scratch);

/* Whether one of the last two axes of a slot is contiguous. */
bool is_storable(const struct slot *matrices);
/* The matrix [terms, columns] that begins at `index`. */
struct stored stored_at(const struct slot *matrices, const int64_t *index);

/* As multiply_slots, with both of the result's rank. `right` is storable: FLOAT32 or HALVES. */
struct slot multiply_in_place(struct builder *b, const lks_tensor *shape, struct slot left,
                              struct slot right);

/* A matrix of weights that is (codes - zeros) * scales. All three are row-major. */
struct coding {
    struct slot in[3]; /* in that order; the last two are float32 [blocks, columns] */
    bool has_zeros;
    lks_dtype dtype; /* of the codes, whose slot holds their bytes */
    int64_t block;   /* as in struct stored_operand */
};

struct slot multiply_codes(struct builder *b, const lks_tensor *shape, struct slot left,
                           const struct coding *right);

#endif
