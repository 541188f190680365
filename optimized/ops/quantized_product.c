/*
 * Convolutions and matrix products of 8-bit tensors. A term is a pair of int16 with the zero points
 * taken off, so padding is 0, nothing saturates, and the sums are exact in int32 that wraps.
 */
#include "optimized/ops/contraction.h"
#include "optimized/ops/matmul.h"
#include "optimized/ops/quantize.h"
#include "optimized/ops/table.h"
#include "optimized/ops/winograd.h"
#include "optimized/ops/words.h"
#include "ref/rules/product.h"
#include "ref/rules/quantized.h"

/* So many products of centred bytes sum exactly in float32. */
#define EXACT_FLOAT_TERMS ((1 << 24) / (255 * 255))

/* Its parameters broadcast both over its values and over the result, unless noted. */
struct operand {
    struct slot values, scale, zero;
};

struct integer_product {
    struct quantized_product shapes;
    struct operand x, w;
};

static const struct slot *slot_for(const struct builder *b, const lks_tensor *input)
{
    for (int i = 0; input && i < b->call->in_count; i++)
        if (b->call->in[i] == input)
            return b->in[i];
    return nullptr;
}

static struct slot parameter(struct builder *b, const lks_tensor *input, float absent)
{
    const struct slot *s = slot_for(b, input);
    return !s ? scalar(b, absent) : slot_count(s) == 1 ? single(b, s) : *s;
}

static struct operand operand_of(struct builder *b, const struct quantized *q)
{
    return (struct operand){*slot_for(b, q->values), parameter(b, q->scale, 1),
                            parameter(b, q->zero, 0)};
}

static bool open_product(struct builder *b, struct integer_product *p)
{
    must(b, quantized_product_of(b->call, &p->shapes));
    for (int i = 0; i < b->call->in_count; i++)
        if (b->in[i] && !dtype_in(slot_dtype(b->in[i]), BYTES | NARROW_SCALES | TYPE(LKS_INT32)))
            return false;
    p->x = operand_of(b, &p->shapes.a);
    p->w = operand_of(b, &p->shapes.b);
    return true;
}

static struct slot pairs_of(struct builder *b, const struct operand *o, int axis, int64_t groups)
{
    return to_pairs(b, o->values, o->zero, axis, groups);
}

/* A list, as the parameter of an axis that has `following` axes after it. A scalar stays one. */
static struct slot before_axes(struct slot parameter, int following)
{
    return parameter.rank == 1 ? per_channel(parameter, following + 2) : parameter;
}

/* A list of biases lies along an axis that has `following` axes after it. */
static struct slot finish(struct builder *b, const struct integer_product *p, struct slot sums,
                          int following)
{
    const struct quantized_product *shapes = &p->shapes;
    if (shapes->bias) {
        struct slot bias = reinterpreted(b, *slot_for(b, shapes->bias), LKS_FLOAT32);
        sums = map2(b, MAP_add_int32, sums, before_axes(bias, following));
    }
    if (shapes->dtype == LKS_INT32)
        return reinterpreted(b, sums, LKS_INT32);
    const struct attr *alpha = attr_find(b->call, "alpha");
    struct slot scale = alpha ? map2(b, MAP_mul, scalar(b, alpha->f), p->x.scale) : p->x.scale;
    scale = map2(b, MAP_div, map2(b, MAP_mul, scale, p->w.scale), parameter(b, shapes->y_scale, 1));
    struct slot y = map2(b, MAP_scale_int32, sums, scale);
    return shapes->y_zero ? quantized(b, y, parameter(b, shapes->y_zero, 0), shapes->dtype) : y;
}

static struct slot depthwise_sums(struct builder *b, const struct integer_product *p,
                                  const struct convolution *conv, const lks_tensor *shape)
{
    struct contraction c = {"depthwise", TILE_DEPTHWISE, 1, conv->window, 1, 1, conv->groups};
    struct slot panels = pack_kernel(b, map2(b, MAP_sub, p->w.values, p->w.zero), c.outputs);
    struct slot x = map2(b, MAP_sub, p->x.values, p->x.zero);
    return map1(b, MAP_to_int32, contract(b, &c, shape, x, &panels));
}

static struct slot window_sums(struct builder *b, const struct integer_product *p,
                               const struct convolution *conv, const lks_tensor *shape)
{
    struct slot weights = pairs_of(b, &p->w, 1, 1), panels = pack_kernel(b, weights, conv->outputs);
    struct contraction c = {"integer convolution", TILE_PAIRS,   1, conv->window, conv->groups,
                            weights.dims[1],       conv->outputs};
    struct slot x = pairs_of(b, &p->x, 1, conv->groups);
    /* Its filters are a larger copy that only saves time. */
    return b->packs && winograd_suits_pairs(conv) ? winograd_pairs(b, conv, x, panels)
                                                  : contract(b, &c, shape, x, &panels);
}

static struct slot as_list(struct builder *b, struct slot parameter)
{
    return parameter.rank > 1 ? reshaped(b, parameter, 1, (int64_t[]){slot_count(&parameter)})
                              : parameter;
}

static bool conv(struct builder *b)
{
    struct integer_product p;
    struct convolution conv;
    if (!open_product(b, &p))
        return false;
    must(b, convolution_of(b->call, p.shapes.a.values, p.shapes.b.values, p.shapes.bias, &conv));
    if (!window_fits(&conv.window))
        return false;
    lks_tensor shape = tensor_like(b->call->out, LKS_FLOAT32);
    p.w.zero = before_axes(as_list(b, p.w.zero), shape.rank - 1); /* over the values alone */
    p.w.scale = before_axes(as_list(b, p.w.scale), shape.rank - 2);
    bool depthwise = conv.groups > 1 && conv.inputs == 1 && conv.outputs == 1 &&
                     conv.window.taps <= EXACT_FLOAT_TERMS;
    struct slot sums = (depthwise ? depthwise_sums : window_sums)(b, &p, &conv, &shape);
    b->out[0] = finish(b, &p, sums, shape.rank - 2);
    return true;
}

static bool multiply(struct builder *b, struct integer_product *p)
{
    struct slot left = pairs_of(b, &p->x, p->x.values.rank - 1, 1);
    struct slot right = pairs_of(b, &p->w, p->w.values.rank - 2, 1);
    struct slot y = finish(b, p, multiply_as(b, TILE_PAIRS, left, right), 0);
    b->out[0] = reshaped(b, y, b->call->out->rank, b->call->out->dims);
    return true;
}

static bool matmul(struct builder *b)
{
    struct integer_product p;
    if (!open_product(b, &p) || max64(p.x.values.rank, p.w.values.rank) > MAX_PRODUCT_RANK)
        return false;
    if (p.x.values.rank == 1)
        p.x.values = slot_insert_axis(p.x.values, 0);
    if (p.w.values.rank == 1)
        p.w.values = slot_insert_axis(p.w.values, 1);
    p.x.zero = before_axes(p.x.zero, 1);
    p.x.scale = before_axes(p.x.scale, 1);
    return multiply(b, &p);
}

static bool gemm(struct builder *b)
{
    struct integer_product p;
    if (!open_product(b, &p) || p.x.values.rank > MAX_PRODUCT_RANK)
        return false;
    p.x.values = gemm_left(b, p.x.values);
    if (attr_of(b->call, "transB")->i)
        p.w.values = transposed(p.w.values);
    p.w.zero = as_list(b, p.w.zero);
    p.w.scale = as_list(b, p.w.scale);
    return multiply(b, &p);
}

LOWERINGS(quantized_product) = {
    {"ConvInteger", conv, .types = BYTES},
    {"QLinearConv", conv, .types = BYTES},
    {"MatMulInteger", matmul, .types = BYTES},
    {"QLinearMatMul", matmul, .types = BYTES},
    {"QGemm", gemm, .types = BYTES, .domain = "com.microsoft"},
    {0},
};
