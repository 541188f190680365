#include "ref/rules/quantized.h"

#include "ref/rules/operands.h"

/* A position at which no row has an input. */
#define NONE (MAX_OP_INPUTS - 1)

struct quantized_inputs {
    int a, a_scale, a_zero, b, b_scale, b_zero, bias, y_scale, y_zero;
};

const struct quantized_inputs integer_inputs = {0, NONE, 2, 1, NONE, 3, NONE, NONE, NONE};
const struct quantized_inputs qlinear_inputs = {0, 1, 2, 3, 4, 5, 8, 6, 7};
const struct quantized_inputs qgemm_inputs = {0, 1, 2, 3, 4, 5, 6, 7, 8};

static lks_status operand_of(const struct call *c, int values, int scale, int zero,
                             struct quantized *q)
{
    *q = (struct quantized){c->in[values], c->in[scale], c->in[zero], PER_TENSOR};
    REQUIRE(c, !q->zero || q->zero->dtype == q->values->dtype, "%s is %s, but %s is %s",
            c->op->inputs[zero].name, lks_dtype_name(q->zero->dtype), c->op->inputs[values].name,
            lks_dtype_name(q->values->dtype));
    return LKS_OK;
}

lks_status quantized_product_of(const struct call *c, struct quantized_product *p)
{
    const struct quantized_inputs *at = c->op->detail;
    *p = (struct quantized_product){
        .bias = c->in[at->bias], .y_scale = c->in[at->y_scale], .y_zero = c->in[at->y_zero]};
    TRY(operand_of(c, at->a, at->a_scale, at->a_zero, &p->a));
    TRY(operand_of(c, at->b, at->b_scale, at->b_zero, &p->b));
    TRY(require_scalar(c, at->y_scale));
    TRY(require_scalar(c, at->y_zero));
    REQUIRE(c, !p->y_scale == !p->y_zero, "y_scale and y_zero_point must be given together");
    p->dtype = p->y_zero ? p->y_zero->dtype : p->a.scale ? p->a.scale->dtype : LKS_INT32;
    return LKS_OK;
}

static bool parameter_fits(const struct quantized *q, const lks_tensor *parameter)
{
    if (!parameter || tensor_count(parameter) == 1)
        return true;
    if (q->axis == PER_TENSOR)
        return false;
    if (parameter->rank == 1)
        return parameter->dims[0] == q->values->dims[q->axis];
    lks_tensor full = *q->values;
    for (int d = q->stack_axes; d < full.rank; d++)
        full.dims[d] = d == q->axis ? full.dims[d] : 1;
    int64_t count = tensor_count(parameter);
    return broadcasts_to(parameter, &full) &&
           (count == tensor_count(&full) ||
            (count == full.dims[q->axis] &&
             count == tensor_span(parameter, parameter->rank - 2, parameter->rank)));
}

lks_status quantized_along(const struct call *c, struct quantized *q, int axis, int stack_axes)
{
    q->axis = axis;
    q->stack_axes = stack_axes > 0 ? stack_axes : 0;
    const lks_tensor *misfit = parameter_fits(q, q->scale) ? q->zero : q->scale;
    REQUIRE(c, parameter_fits(q, misfit), "the %s %s does not fit its operand %s",
            misfit == q->scale ? "scale" : "zero point", tensor_text(misfit).text,
            tensor_text(q->values).text);
    return LKS_OK;
}

int64_t quantized_span(const struct quantized *q, const lks_tensor *parameter)
{
    return tensor_span(q->values, tensor_count(parameter) == 1 ? 0 : q->axis + 1, q->values->rank);
}

int64_t quantized_parameter(const struct quantized *q, const lks_tensor *parameter, int64_t i)
{
    if (tensor_count(parameter) == 1)
        return 0;
    int64_t length = q->values->dims[q->axis];
    int64_t matrix = i / tensor_span(q->values, q->stack_axes, q->values->rank);
    return (matrix * length + i / quantized_span(q, parameter) % length) % tensor_count(parameter);
}

static float scale_at(const lks_tensor *scale, int64_t i)
{
    return scale ? (float)tensor_double(scale, i % tensor_count(scale)) : 1;
}

float quantized_scale(const struct quantized_product *p, float alpha, int64_t row, int64_t column)
{
    return alpha * scale_at(p->a.scale, row) * scale_at(p->b.scale, column) /
           scale_at(p->y_scale, 0);
}
