/* The quantizers, and the QLinear operators that wrap a float operator in them. */
#include "optimized/ops/quantize.h"

#include "optimized/ops/lines.h"
#include "optimized/ops/stored.h"
#include "optimized/ops/table.h"
#include "ref/rules/granularity.h"
#include "ref/rules/lines.h"
#include "ref/rules/operands.h"
#include "ref/rules/qlinear.h"

#define CODES ((SHORT_INTEGERS & ~BOOLS) | TINY_INTEGERS)

struct slot quantized(struct builder *b, struct slot quotient, struct slot zero, lks_dtype dtype)
{
    return map3(b, MAP_clamp, map2(b, MAP_round_add, quotient, zero),
                scalar(b, (float)dtype_min(dtype)), scalar(b, (float)dtype_max(dtype)));
}

static bool is_zero(const struct slot *s)
{
    double value;
    return known_uniform(s, &value) && value == 0;
}

struct slot dequantized(struct builder *b, struct slot x, struct slot scale, struct slot zero)
{
    return map2(b, MAP_mul, is_zero(&zero) ? x : map2(b, MAP_sub, x, zero), scale);
}

struct slot single(struct builder *b, const struct slot *input)
{
    return input ? reshaped(b, *input, 0, nullptr) : scalar(b, 0);
}

/* The scale or the zero point, shaped to broadcast over input 0. */
static struct slot parameter(struct builder *b, int input)
{
    const struct slot *x = b->in[0];
    if (!b->in[input] || slot_count(b->in[input]) == 1)
        return single(b, b->in[input]);
    struct slot values = *b->in[input];
    int axis;
    must(b, call_axis(b->call, &axis));
    int64_t block = min64(attr_of(b->call, "block_size")->i, x->dims[axis]);
    if (block == 0) {
        while (values.rank < x->rank - axis)
            values = slot_insert_axis(values, 1);
        return values;
    }
    lks_tensor covered = slot_shape(&values);
    covered.dims[axis] *= block;
    values = slot_insert_axis(values, axis + 1);
    values.dims[axis + 1] = block;
    return slot_slice(reshaped(b, values, covered.rank, covered.dims), axis, 0, 1, x->dims[axis]);
}

static bool has_plain_scale(const struct builder *b)
{
    return dtype_in(slot_dtype(b->in[1]), NARROW_SCALES) && b->in[1]->rank < LKS_MAX_RANK;
}

static bool quantize(struct builder *b)
{
    lks_dtype precision, dtype = b->call->out->dtype;
    must(b, division_dtype(b->call, &precision));
    if (!has_plain_scale(b) || !dtype_in(dtype, CODES) || !dtype_in(precision, NARROW_SCALES))
        return false;
    struct slot quotient = map2(b, MAP_div, converted(b, *b->in[0], precision),
                                converted(b, parameter(b, 1), precision));
    b->out[0] = quantized(b, converted(b, quotient, precision), parameter(b, 2), dtype);
    return true;
}

/* Codes of 4 bits stay two to a byte, if they lie so in the file and each row begins one. */
static void find_codes(struct builder *b, struct coding *coding)
{
    const struct slot *x = b->in[0];
    const struct weight *weight =
        b->call->frame->program->model->values[b->node->inputs[0].value].weight;
    coding->dtype = slot_dtype(x);
    if (!dtype_in(coding->dtype, BYTES) && weight && !weight->is_seeded && x->dims[1] % 2 == 0) {
        lks_tensor bytes = {LKS_UINT8, 2, {x->dims[0], x->dims[1] / 2}, (void *)weight->bytes};
        coding->in[0] = fixed_slot(b, &bytes, FROM_WEIGHTS);
    } else {
        coding->dtype = dtype_min(coding->dtype) < 0 ? LKS_INT8 : LKS_UINT8;
        coding->in[0] = row_major(b, *x);
    }
}

/* How a product can read the result, a matrix of weights, from its codes. NULL if it cannot. */
static const struct coding *coding_of(struct builder *b)
{
    const struct slot *x = b->in[0];
    if (x->rank != 2 || !dtype_in(slot_dtype(x), BYTES | TYPE(LKS_INT4) | TYPE(LKS_UINT4)))
        return nullptr;
    int64_t block = INT64_C(1) << 62;
    if (slot_count(b->in[1]) > 1) {
        int axis;
        must(b, call_axis(b->call, &axis));
        int64_t size = attr_of(b->call, "block_size")->i;
        block = size > 0 && size < x->dims[0] ? size : block;
        if (axis != (size ? 0 : 1) || block < LEAST_ROW_BLOCK || block & (block - 1))
            return nullptr;
    }
    struct coding *coding = NEW(b, struct coding, 1);
    *coding = (struct coding){.has_zeros = b->in[2] && !is_zero(b->in[2]), .block = block};
    find_codes(b, coding);
    int64_t dims[] = {ceil_div(x->dims[0], block), x->dims[1]};
    for (int i = 1; i <= 1 + coding->has_zeros; i++) {
        struct slot values = slot_count(b->in[i]) == 1 ? single(b, b->in[i]) : *b->in[i];
        coding->in[i] = row_major(b, slot_broadcast(converted(b, values, LKS_FLOAT32), 2, dims));
    }
    return coding;
}

static bool dequantize(struct builder *b)
{
    bool wide = slot_dtype(b->in[0]) == LKS_INT32;
    if (!has_plain_scale(b) || b->call->out->dtype == LKS_FLOAT64 ||
        (wide && b->in[2] && !is_zero(b->in[2])))
        return false;
    struct slot zero = wide || !b->in[2] || is_zero(b->in[2]) ? scalar(b, 0) : parameter(b, 2);
    b->out[0] = dequantized(b, *b->in[0], parameter(b, 1), zero);
    if (!b->packs && b->out[0].buffer->origin == FROM_WEIGHTS && slot_is_row_major(b->out))
        b->out[0].buffer->coding = coding_of(b);
    return true;
}

static bool dynamic_quantize(struct builder *b)
{
    struct slot x = *b->in[0], none = scalar(b, 0);
    struct lined all =
        line_up(b, x.rank ? x : slot_insert_axis(x, 0), x.rank ? axes_from(0, x.rank) : 1);
    struct slot least = fold_lines(b, &all, FOLD_MIN, nullptr),
                most = fold_lines(b, &all, FOLD_MAX, nullptr);
    struct slot low = map2(b, MAP_min, single(b, &least), none);
    struct slot range = map2(b, MAP_sub, map2(b, MAP_max, single(b, &most), none), low);
    struct slot scale =
        map3(b, MAP_if_zero, range, scalar(b, 1), map2(b, MAP_div, range, scalar(b, 255)));
    struct slot zero =
        quantized(b, map2(b, MAP_div, map1(b, MAP_neg, low), scale), none, LKS_UINT8);
    b->out[0] = quantized(b, map2(b, MAP_div, x, scale), zero, LKS_UINT8);
    for (int i = 1; i < b->call->out_count; i++)
        b->out[i] = i == 1 ? scale : zero;
    return true;
}

static bool qlinear(struct builder *b)
{
    const struct call *outer = b->call;
    const struct slot **given = b->in;
    struct qlinear_layout at = qlinear_layout_of(outer);
    struct call inner;
    lks_tensor *shapes;
    must(b, qlinear_inner(outer, &inner, &shapes));
    const struct lowering *row = lowering_for(inner.op);
    for (int i = 0; i < outer->in_count; i++)
        if (given[i] && slot_dtype(given[i]) == LKS_FLOAT64)
            return false;
    if (!row)
        return false;

    struct slot *operands = NEW(b, struct slot, at.operands);
    b->in = (const struct slot **)NEW(b, struct slot *, max64(at.operands, MAX_OP_INPUTS));
    for (int i = 0, input = at.first; i < at.operands; i++, input += 3) {
        operands[i] =
            dequantized(b, *given[input], single(b, given[input + 1]), single(b, given[input + 2]));
        b->in[i] = &operands[i];
    }
    b->call = &inner;
    b->growing = 0;
    b->code = row->code;
    bool lowered = row->lower(b);
    b->call = outer;
    b->in = given;
    if (lowered)
        b->out[0] = quantized(b, map2(b, MAP_div, b->out[0], single(b, given[at.result])),
                              single(b, given[at.result + 1]), outer->out->dtype);
    return lowered;
}

#define QLINEAR qlinear, .types = BYTES | NARROW_SCALES, .domain = "com.microsoft"

LOWERINGS(quantize) = {
    {"QuantizeLinear", quantize, .types = FLOAT32 | HALVES},
    {"DequantizeLinear", dequantize, .types = CODES | TYPE(LKS_INT32)},
    {"DynamicQuantizeLinear", dynamic_quantize},
    {"QLinearAdd", QLINEAR},
    {"QLinearMul", QLINEAR},
    {"QLinearSigmoid", QLINEAR},
    {"QLinearLeakyRelu", QLINEAR},
    {"QLinearGlobalAveragePool", QLINEAR},
    {"QLinearAveragePool", QLINEAR},
    {"QLinearConcat", QLINEAR},
    {0},
};
