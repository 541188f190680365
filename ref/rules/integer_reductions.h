/*
 * Reductions of a line of integers. Each stores its result in element `i` of `y`.
 *
 * Sums and products wrap. A mean is exact, then truncated. Roots and logarithms are taken in
 * double, then truncated and saturated.
 */
#ifndef REF_RULES_INTEGER_REDUCTIONS_H
#define REF_RULES_INTEGER_REDUCTIONS_H

#include "model/tensor.h"

typedef void integer_reduction(const lks_tensor *line, const lks_tensor *y, int64_t i);

integer_reduction integers_sum, integers_l1, integers_sum_square, integers_product;
integer_reduction integers_max, integers_min;
integer_reduction integers_l2, integers_log_sum, integers_log_sum_exp;
/* The line must not be empty. */
integer_reduction integers_mean;

#endif
