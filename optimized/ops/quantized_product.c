/*
 * Convolutions and matrix products of 8-bit tensors, exact in int32 that wraps.
 *
 * A term is usually a pair of int16 with the zero points taken off. Where the processor multiplies
 * four bytes at once and the weights are symmetric, it is four bytes as they are, and the input's
 * zero point times the sum of the weights comes off at the end.
 */
#include "optimized/ops/contraction.h"
#include "optimized/ops/matmul.h"
#include "optimized/ops/quantize.h"
#include "optimized/ops/table.h"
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
    enum tile_kind kind;
};

static const struct slot *slot_for(const struct builder *b, const lks_tensor *input)
{
    for (int i = 0; input && i < b->call->in_count; i++)
        if (b->call->in[i] == input)
            return b->in[i];
    return NULL;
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
    double zero;
    bool symmetric = known_uniform(&p->w.zero, &zero) &&
                     zero == (slot_dtype(&p->w.values) == LKS_UINT8 ? 128 : 0);
    p->kind = symmetric && b->kernels->has_quads() ? TILE_QUADS : TILE_PAIRS;
    return true;
}

static struct slot words_of(struct builder *b, const struct integer_product *p,
                            const struct operand *o, int axis, int64_t groups)
{
    enum word_form quad = o == &p->x ? WORD_UNSIGNED_QUAD : WORD_SIGNED_QUAD;
    return to_words(b, o->values, o->zero, axis, groups, p->kind == TILE_PAIRS ? WORD_PAIR : quad);
}

/* What x's values gain as they become unsigned. */
static int unsigned_shift(const struct integer_product *p)
{
    return slot_dtype(&p->x.values) == LKS_INT8 ? 128 : 0;
}

/* A row of quads of ones, whose product with the weights gives their sums. */
static struct slot ones(struct builder *b, int64_t words)
{
    return slot_broadcast(scalar(b, repeated_byte(1)), 2, (int64_t[]){1, words});
}

/* -(x's zero point) * (the sums of the weights) */
static struct slot correction(struct builder *b, const struct integer_product *p, struct slot sums)
{
    struct slot negated = map2(b, MAP_sub, scalar(b, (float)-unsigned_shift(p)), p->x.zero);
    return map2(b, MAP_mul_int32, map1(b, MAP_to_int32, negated), sums);
}

/* `offsets` are added to the sums. They are added to each other first, as most are constant. */
static struct slot finish(struct builder *b, const struct integer_product *p, struct slot sums,
                          const struct slot *offsets, int count)
{
    const struct quantized_product *shapes = &p->shapes;
    if (count > 0)
        sums = map2(b, MAP_add_int32, sums,
                    count > 1 ? map2(b, MAP_add_int32, offsets[0], offsets[1]) : offsets[0]);
    if (shapes->dtype == LKS_INT32)
        return reinterpreted(b, sums, LKS_INT32);
    const struct attr *alpha = attr_find(b->call, "alpha");
    struct slot scale = alpha ? map2(b, MAP_mul, scalar(b, alpha->f), p->x.scale) : p->x.scale;
    scale = map2(b, MAP_div, map2(b, MAP_mul, scale, p->w.scale), parameter(b, shapes->y_scale, 1));
    struct slot y = map2(b, MAP_scale_int32, sums, scale);
    return shapes->y_zero ? quantized(b, y, parameter(b, shapes->y_zero, 0), shapes->dtype) : y;
}

static struct slot bias_words(struct builder *b, const struct integer_product *p)
{
    return reinterpreted(b, *slot_for(b, p->shapes.bias), LKS_FLOAT32);
}

/* A list, as the parameter of an axis that has `following` axes after it. A scalar stays one. */
static struct slot before_axes(struct slot parameter, int following)
{
    return parameter.rank == 1 ? per_channel(parameter, following + 2) : parameter;
}

static struct slot depthwise_sums(struct builder *b, const struct integer_product *p,
                                  const struct convolution *conv, const lks_tensor *shape)
{
    struct contraction c = {"depthwise", TILE_DEPTHWISE, 1, conv->window, 1, 1, conv->groups};
    struct slot panels = pack_kernel(b, map2(b, MAP_sub, p->w.values, p->w.zero), c.outputs);
    struct slot x = map2(b, MAP_sub, p->x.values, p->x.zero);
    return map1(b, MAP_to_int32, contract(b, &c, shape, x, &panels));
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
    struct slot offsets[2], sums;
    int count = 0;
    double zero = 0;
    if (!open_product(b, &p))
        return false;
    must(b, convolution_of(b->call, p.shapes.a.values, p.shapes.b.values, p.shapes.bias, &conv));
    if (!window_fits(&conv.window))
        return false;
    lks_tensor shape = tensor_like(b->call->out, LKS_FLOAT32);
    p.w.zero = before_axes(as_list(b, p.w.zero), shape.rank - 1); /* over the values alone */
    p.w.scale = before_axes(as_list(b, p.w.scale), shape.rank - 2);
    if (!known_scalar(&p.x.zero, &zero))
        p.kind = TILE_PAIRS;
    if (p.shapes.bias)
        offsets[count++] = per_channel(bias_words(b, &p), shape.rank);
    if (conv.groups > 1 && conv.inputs == 1 && conv.outputs == 1 &&
        conv.window.taps <= EXACT_FLOAT_TERMS) {
        b->out[0] = finish(b, &p, depthwise_sums(b, &p, &conv, &shape), offsets, count);
        return true;
    }
    struct slot weights = words_of(b, &p, &p.w, 1, 1);
    struct slot panels = pack_kernel(b, weights, conv.outputs);
    struct contraction c = {"integer convolution", p.kind,          1,           conv.window,
                            conv.groups,           weights.dims[1], conv.outputs};
    if (p.kind == TILE_QUADS && zero + unsigned_shift(&p) != 0) {
        struct contraction total = c;
        total.window = (struct window){.taps = 1};
        total.inputs *= conv.window.taps;
        lks_tensor row = tensor_of(LKS_FLOAT32, 2, (int64_t[]){1, shape.dims[1]});
        sums = contract(b, &total, &row, ones(b, total.groups * total.inputs), &panels);
        offsets[count++] = per_channel(correction(b, &p, slot_pick(sums, 0, 0)), shape.rank);
        c.padding = repeated_byte((int)zero + unsigned_shift(&p));
    }
    sums = contract(b, &c, &shape, words_of(b, &p, &p.x, 1, conv.groups), &panels);
    b->out[0] = finish(b, &p, sums, offsets, count);
    return true;
}

static bool multiply(struct builder *b, struct integer_product *p)
{
    struct slot offsets[2];
    int count = 0;
    struct slot left = words_of(b, p, &p->x, p->x.values.rank - 1, 1);
    struct slot right = words_of(b, p, &p->w, p->w.values.rank - 2, 1);
    if (p->shapes.bias)
        offsets[count++] = bias_words(b, p);
    if (p->kind == TILE_QUADS)
        offsets[count++] =
            correction(b, p, multiply_as(b, p->kind, ones(b, left.dims[left.rank - 1]), right));
    struct slot y = finish(b, p, multiply_as(b, p->kind, left, right), offsets, count);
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
    if (!open_product(b, &p))
        return false;
    if (attr_of(b->call, "transA")->i)
        p.x.values = transposed(p.x.values);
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
