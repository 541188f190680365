#include "ref/rules/integer_reductions.h"

#include "ref/rules/integer.h"
#include "ref/wide_math.h"

#include <math.h>

static integer fold(const lks_tensor *line, integer result, integer (*f)(integer, integer))
{
    for (int64_t k = 0; k < line->dims[0]; k++)
        result = f(result, tensor_integer(line, k));
    return result;
}

static integer add_magnitude(integer sum, integer x)
{
    return sum + integer_abs(x);
}

static integer add_square(integer sum, integer x)
{
    return sum + integer_mul(x, x);
}

static integer largest(const lks_tensor *line)
{
    return fold(line, dtype_min(line->dtype), integer_max);
}

void integers_sum(const lks_tensor *line, const lks_tensor *y, int64_t i)
{
    tensor_set_integer(y, i, fold(line, 0, integer_add));
}

void integers_l1(const lks_tensor *line, const lks_tensor *y, int64_t i)
{
    tensor_set_integer(y, i, fold(line, 0, add_magnitude));
}

void integers_sum_square(const lks_tensor *line, const lks_tensor *y, int64_t i)
{
    tensor_set_integer(y, i, fold(line, 0, add_square));
}

void integers_product(const lks_tensor *line, const lks_tensor *y, int64_t i)
{
    tensor_set_integer(y, i, fold(line, 1, integer_mul));
}

void integers_max(const lks_tensor *line, const lks_tensor *y, int64_t i)
{
    tensor_set_integer(y, i, largest(line));
}

void integers_min(const lks_tensor *line, const lks_tensor *y, int64_t i)
{
    integer most = line->dtype == LKS_UINT64 ? (integer)UINT64_MAX : dtype_max(line->dtype);
    tensor_set_integer(y, i, fold(line, most, integer_min));
}

void integers_mean(const lks_tensor *line, const lks_tensor *y, int64_t i)
{
    tensor_set_integer(y, i, fold(line, 0, integer_add) / line->dims[0]);
}

void integers_l2(const lks_tensor *line, const lks_tensor *y, int64_t i)
{
    double sum = 0;
    for (int64_t k = 0; k < line->dims[0]; k++)
        sum += tensor_double(line, k) * tensor_double(line, k);
    tensor_set_double(y, i, sqrt(sum));
}

void integers_log_sum(const lks_tensor *line, const lks_tensor *y, int64_t i)
{
    tensor_set_double(y, i, wide_log((double)fold(line, 0, integer_add)));
}

void integers_log_sum_exp(const lks_tensor *line, const lks_tensor *y, int64_t i)
{
    integer max = largest(line);
    double sum = 0;
    for (int64_t k = 0; k < line->dims[0]; k++)
        sum += wide_exp((double)(tensor_integer(line, k) - max));
    tensor_set_double(y, i, (double)max + wide_log(sum));
}
