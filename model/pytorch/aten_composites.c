/* Operators that are made of other rows of the table, and torchvision's. */
#include "model/pytorch/aten.h"

#include <math.h>

static struct ivalue *invoke(struct trace *t, const char *name, int count,
                             struct ivalue *const *args)
{
    const char *outer = t->op;
    struct ivalue *result =
        aten_invoke(t, aten_lookup(t, name, args[0]), &(struct invocation){name, count, args});
    t->op = outer;
    return result;
}

#define ATEN(name, ...)                                                                            \
    invoke(c->t, "aten::" name,                                                                    \
           (int)(sizeof((struct ivalue *[]){__VA_ARGS__}) / sizeof(struct ivalue *)),              \
           (struct ivalue *[]){__VA_ARGS__})

enum {
    WIDTH = 1,
    HEADS,
    ATTENTION_WEIGHTS,
    USE_GELU = 7,
    NORM_FIRST,
    EPSILON,
    NORM_WEIGHTS,
    FEED_WEIGHTS = 14,
    MASK = 18,
    MASK_TYPE
};

static struct ivalue *self_attention(struct aten_call *c, struct ivalue *x)
{
    struct ivalue **w = c->args + ATTENTION_WEIGHTS, *no = ivalue_bool(c->t, false);
    return ATEN("_native_multi_head_attention", x, x, x, c->args[WIDTH], c->args[HEADS], w[0], w[1],
                w[2], w[3], c->args[MASK], no, no, c->args[MASK_TYPE])
        ->items[0];
}

static struct ivalue *feed_forward(struct aten_call *c, struct ivalue *x)
{
    struct ivalue **w = c->args + FEED_WEIGHTS;
    x = ATEN("linear", x, w[0], w[1]);
    return ATEN("linear", arg_bool(c, USE_GELU) ? ATEN("gelu", x) : ATEN("relu", x), w[2], w[3]);
}

static struct ivalue *norm_of_half(struct aten_call *c, int half, struct ivalue *x)
{
    struct ivalue **w = c->args + NORM_WEIGHTS + 2 * half;
    return ATEN("layer_norm", x, c->args[WIDTH], w[0], w[1], c->args[EPSILON]);
}

static struct ivalue *encoder_layer(struct aten_call *c)
{
    struct ivalue *x = c->args[0];
    bool before = arg_bool(c, NORM_FIRST);
    for (int half = 0; half < 2; half++) {
        struct ivalue *input = before ? norm_of_half(c, half, x) : x;
        x = ATEN("add.Tensor", x, half ? feed_forward(c, input) : self_attention(c, input));
        x = before ? x : norm_of_half(c, half, x);
    }
    return x;
}

/* v g / |v|, with the norm over all axes but one, or over all if that is -1. */
static struct tensor *weight_norm(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *v = arg_tensor(c, 0);
    unsigned kept = arg_int(c, 2) == -1 ? 0 : 1U << arg_axis(c, 2, v->sizes.rank);
    struct tensor *length = v->sizes.rank == 1 && kept ? alg_map(t, "Abs", v)
                                                       : alg_reduce(t, "ReduceL2", v, ~kept, true);
    return alg_binary(t, "Mul", v, alg_binary(t, "Div", arg_tensor(c, 1), length));
}

static struct ivalue *cosine_similarity(struct aten_call *c)
{
    struct ivalue **both = ATEN("broadcast_tensors", ivalue_of(c->t, IV_LIST, 2, c->args))->items;
    for (int i = 0; i < 2; i++) {
        struct ivalue *length = ATEN("linalg_vector_norm", both[i], ivalue_int(c->t, 2), c->args[2],
                                     ivalue_bool(c->t, true));
        both[i] = ATEN("div.Tensor", both[i], ATEN("clamp_min", length, c->args[3]));
    }
    return ATEN("sum.dim_IntList", ATEN("mul.Tensor", both[0], both[1]), c->args[2]);
}

static struct tensor *nan_to_num(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *x = arg_tensor(c, 0), *y = alg_cast(t, x, x->dtype);
    double largest = dtype_traits(x->dtype)->max, usual[] = {0, largest, -largest};
    for (int i = 0; i < 3 && dtype_is_float(x->dtype); i++) {
        struct ivalue *found =
            i == 0 ? ATEN("isnan", &x->value)
                   : ATEN("eq.Scalar", &x->value, ivalue_float(t, i == 1 ? INFINITY : -INFINITY));
        struct ivalue *value =
            arg_given(c, 1 + i) ? arg_number(c, 1 + i) : ivalue_float(t, usual[i]);
        y = alg_where(t, traced_of(t, found), alg_scalar(t, value, x->dtype), y);
    }
    return y;
}

static struct tensor *one_hot(struct aten_call *c)
{
    struct ivalue *count = arg_number(c, 1);
    if (number_is(count, -1))
        count = number_with(c->t, NUM_ADD, ATEN("item", ATEN("max", c->args[0])), 1);
    struct ivalue *hot = ATEN("eq.Tensor", ATEN("unsqueeze", c->args[0], ivalue_int(c->t, -1)),
                              ATEN("arange", count));
    return alg_cast(c->t, traced_of(c->t, hot), LKS_INT64);
}

static struct ivalue *nested_lists(struct aten_call *c, struct ivalue *x)
{
    if (traced_of(c->t, x)->sizes.rank == 0)
        return ATEN("item", x);
    struct ivalue *rows = ATEN("unbind.int", x);
    for (int i = 0; i < rows->count; i++)
        rows->items[i] = nested_lists(c, rows->items[i]);
    return rows;
}

static struct ivalue *to_list(struct aten_call *c)
{
    return nested_lists(c, c->args[0]);
}

/* The boxes that stay, by falling score. Overlap does not depend on which coordinate is first. */
static struct tensor *suppress_boxes(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *boxes = alg_unsqueeze(t, alg_cast(t, arg_tensor(c, 0), LKS_FLOAT32), 0);
    struct tensor *scores = alg_along(t, alg_cast(t, arg_tensor(c, 1), LKS_FLOAT32), 2, 3);
    struct wire *w = NODE(t, "NonMaxSuppression", boxes->wire, scores->wire,
                          number_wire(t, scores->sizes.dims[2], LKS_INT64, 1),
                          number_wire(t, arg_number(c, 2), LKS_FLOAT32, 1));
    struct sizes sizes = {2, {number_of_axis(t, w, 0, nullptr), ivalue_int(t, 3)}};
    return alg_gather(t, traced(t, w, LKS_INT64, &sizes), 1, traced_of(t, ivalue_int(t, 2)));
}

const struct aten aten_composites[] = {
    {"_transformer_encoder_layer_fwd",
     "src embed_dim num_heads qkv_weight qkv_bias proj_weight proj_bias use_gelu norm_first eps "
     "norm_weight_1 norm_bias_1 norm_weight_2 norm_bias_2 ffn_weight_1 ffn_bias_1 ffn_weight_2 "
     "ffn_bias_2 mask=None mask_type=None",
     .value = encoder_layer},
    {"_weight_norm", "v g dim=0", weight_norm},
    {"cosine_similarity", "x1 x2 dim=1 eps=1e-08", .value = cosine_similarity},
    {"nan_to_num", "self nan=None posinf=None neginf=None", nan_to_num},
    {"one_hot", "self num_classes=-1", one_hot},
    {"prim::tolist", "self dim type", .value = to_list},
    {"torchvision::nms", "dets scores iou_threshold", suppress_boxes},
    {0},
};
