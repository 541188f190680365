#include "ref/qdq/reading.h"

#include "model/attrs.h"
#include "model/integers.h"
#include "ref/rules/convert.h"

#include <math.h>
#include <string.h>

/* No product or quotient of three such scales overflows, or becomes denormal. */
#define LEAST_SCALE 0x1p-42f
#define GREATEST_SCALE 0x1p42f
#define MOST_IDENTITIES 8
#define MOST_WEIGHTS_READ (1 << 26)
#define CHUNK 4096

const struct node *made_by(const lks_model *model, int value, const char *op)
{
    const struct node *node = value == NO_VALUE ? nullptr : model->values[value].producer;
    return node && !node->domain[0] && strcmp(node->op, op) == 0 ? node : nullptr;
}

int input_value(const struct node *node, int i)
{
    return i < node->input_count ? node->inputs[i].value : NO_VALUE;
}

const struct weight *constant_of(const lks_model *model, int value)
{
    const struct node *node;
    for (int i = 0; i < MOST_IDENTITIES && (node = made_by(model, value, "Identity")); i++)
        value = input_value(node, 0);
    if ((node = made_by(model, value, "Constant"))) {
        const struct attr *attr = node_attr(node, "value");
        return attr && attr->kind == ATTR_TENSOR ? attr->tensor : nullptr;
    }
    return value == NO_VALUE ? nullptr : model->values[value].weight;
}

static void *allocate(struct reader *r, int64_t count, size_t size)
{
    void *block =
        r->status == LKS_OK ? arena_alloc(r->arena, (size_t)count, size, r->err) : nullptr;
    if (!block)
        r->status = error_status(r->err);
    return block;
}

double *constant_values(struct reader *r, const struct weight *weight)
{
    if (!weight || !dtype_in(weight->shape.dtype, BYTES | TYPE(LKS_INT32) | TYPE(LKS_FLOAT32)))
        return nullptr;
    lks_tensor t = weight->shape;
    int64_t count = tensor_count(&t);
    if (count < 1 || count > MOST_CHANNELS)
        return nullptr;
    double *values = allocate(r, count, sizeof *values);
    if (!(t.data = allocate(r, count, dtype_size(t.dtype))) || !values)
        return nullptr;
    weight_read(weight, 0, count, t.data);
    for (int64_t i = 0; i < count; i++)
        values[i] = tensor_double(&t, i);
    return values;
}

/* Blocks, and types chosen by attribute, are left to the float operators. */
static bool has_plain_attrs(const struct node *node)
{
    for (const struct attr *a = node->attrs; a < node->attrs + node->attr_count; a++)
        if (a->kind != ATTR_INT ||
            (strcmp(a->name, "axis") != 0 && strcmp(a->name, "saturate") != 0 &&
             (strcmp(a->name, "block_size") != 0 || a->i)))
            return false;
    return true;
}

/* Without a zero point, QuantizeLinear gives uint8, and DequantizeLinear takes what it gets. */
static lks_dtype integer_type(const lks_model *model, const struct node *node)
{
    const struct weight *zero = constant_of(model, input_value(node, 2));
    if (input_value(node, 2) != NO_VALUE)
        return zero ? zero->shape.dtype : LKS_UNDEFINED;
    if (strcmp(node->op, "QuantizeLinear") == 0)
        return has_plain_attrs(node) ? LKS_UINT8 : LKS_UNDEFINED;
    int value = input_value(node, 0);
    const struct node *quantizer = made_by(model, value, "QuantizeLinear");
    const struct weight *constant = constant_of(model, value);
    return quantizer  ? integer_type(model, quantizer)
           : constant ? constant->shape.dtype
                      : LKS_UNDEFINED;
}

bool encoding_of(struct reader *r, const struct node *node, struct encoding *e)
{
    if (!node || node->input_count > 3 || node->output_count != 1 || !has_plain_attrs(node) ||
        input_value(node, 0) == NO_VALUE || node->outputs[0].value == NO_VALUE)
        return false;
    const struct weight *scale = constant_of(r->model, input_value(node, 1));
    const struct weight *zero = constant_of(r->model, input_value(node, 2));
    const struct attr *axis = node_attr(node, "axis");
    lks_dtype dtype = integer_type(r->model, node);
    if (!dtype_in(dtype, BYTES | TYPE(LKS_INT32)) || !scale || scale->shape.dtype != LKS_FLOAT32 ||
        scale->shape.rank > 1)
        return false;
    int64_t count = tensor_count(&scale->shape);
    const double *scales = constant_values(r, scale);
    if (!scales || (zero && (zero->shape.rank > 1 || tensor_count(&zero->shape) != count)))
        return false;
    *e = (struct encoding){node, dtype, count, axis ? axis->i : 1};
    e->scales = allocate(r, count, sizeof *e->scales);
    e->zeros = zero ? constant_values(r, zero) : allocate(r, count, sizeof *e->zeros);
    if (!e->scales || !e->zeros)
        return false;
    for (int64_t i = 0; i < count; i++) {
        e->scales[i] = (float)scales[i];
        if (dtype != LKS_INT32 && !(scales[i] >= LEAST_SCALE && scales[i] <= GREATEST_SCALE))
            return false;
    }
    return true;
}

bool activation_encoding(struct reader *r, const struct node *node, struct encoding *e)
{
    return encoding_of(r, node, e) && e->count == 1 && e->dtype != LKS_INT32;
}

bool encoding_fits(const struct encoding *e, const lks_tensor *shape, int axis)
{
    return e->count == 1 ||
           (e->count == shape->dims[axis] && (e->axis == axis || e->axis == axis - shape->rank));
}

double *absolute_totals(struct reader *r, const struct weight *weight, const struct encoding *e,
                        int axis)
{
    const lks_tensor *shape = &weight->shape;
    int64_t count = tensor_count(shape), inner = tensor_span(shape, axis + 1, shape->rank);
    if (shape->dtype != e->dtype || count > MOST_WEIGHTS_READ)
        return nullptr;
    uint8_t bytes[CHUNK];
    lks_tensor chunk = {.dtype = e->dtype, .data = bytes};
    double *totals = allocate(r, shape->dims[axis], sizeof *totals);
    for (int64_t i = 0; totals && i < count; i++) {
        if (i % CHUNK == 0)
            weight_read(weight, i, min64(CHUNK, count - i), bytes);
        int64_t at = i / inner % shape->dims[axis];
        totals[at] += fabs(tensor_double(&chunk, i % CHUNK) - e->zeros[at % e->count]);
    }
    return totals;
}

double encode(const struct encoding *e, float x)
{
    uint8_t byte;
    lks_tensor t = {.dtype = e->dtype, .data = &byte};
    store_quantized(&t, 0, x / e->scales[0], e->zeros[0]);
    return tensor_double(&t, 0);
}
