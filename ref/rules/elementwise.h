/* The shapes of elementwise operators, and the walk over their broadcast operands. */
#ifndef REF_RULES_ELEMENTWISE_H
#define REF_RULES_ELEMENTWISE_H

#include "ref/op.h"
#include "ref/rules/integer.h"

/* Shape rules. The output has the broadcast shape of all the inputs, and input 0's type or bool. */
lks_status broadcast_inputs(struct call *c);
lks_status broadcast_to_bool(struct call *c);

/*
 * Before opset 7, B stretches to A only under `broadcast`, and `axis` says where in A it starts.
 * These are that time's attributes, and the two rows of an operator that lived through the change.
 */
#define OLD_BROADCAST_ATTRS .attrs = {{INT_ATTR("broadcast", 0)}, {ATTR("axis", ATTR_INT)}}
/* clang-format off */
#define OLD_AND_NEW_ROWS(op_name, first, ...)                                                      \
    {op_name, .since = (first), OLD_BROADCAST_ATTRS, __VA_ARGS__},                                 \
    {op_name, .since = 7, __VA_ARGS__}
/* clang-format on */

/* `t` with axes of size 1 appended, so that broadcasting to `rank` puts its first at `axis`. */
lks_tensor aligned_at(const lks_tensor *t, int axis, int rank);
/* Input 1 as NumPy's rule should see it, whatever the opset. */
lks_tensor second_operand(const struct call *c);

#define ROW_OPERANDS 3

/*
 * A walk over an output, in the longest rows along which each operand advances or stands still:
 *
 *     for (struct rows r = rows_of(y, a, b, NULL); rows_next(&r);)
 *         for (int64_t i = 0; i < r.length; i++)
 *             y[r.start + i] = a[row_at(&r, 0, i)] + b[row_at(&r, 1, i)];
 */
struct rows {
    int64_t start, length, total;
    int64_t offsets[ROW_OPERANDS], steps[ROW_OPERANDS];
    int rank; /* of the axes outside a row */
    int64_t dims[LKS_MAX_RANK], index[LKS_MAX_RANK], strides[ROW_OPERANDS][LKS_MAX_RANK];
};

/* The operands, any of which may be NULL, must broadcast to `y`. */
struct rows rows_of(const lks_tensor *y, const lks_tensor *a, const lks_tensor *b,
                    const lks_tensor *c);
/* Moves to the first row, then to each other; false after the last. */
bool rows_next(struct rows *r);

/* Where an operand keeps element i of the row. */
static inline int64_t row_at(const struct rows *r, int operand, int64_t i)
{
    return r->offsets[operand] + i * r->steps[operand];
}

/* y = f(a, b), broadcast, on integers or bools. `a` may be `y`. */
void combine_integers(const lks_tensor *y, const lks_tensor *a, const lks_tensor *b,
                      integer (*f)(integer, integer));

#endif
