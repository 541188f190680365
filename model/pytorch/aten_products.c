/* Matrix products and attention. */
#include "model/pytorch/aten.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

struct tensor *linear_layer(struct trace *t, struct tensor *x, struct tensor *weight,
                            struct tensor *bias)
{
    int last = weight->sizes.rank - 1;
    struct tensor *y = alg_matmul(t, x, alg_swap(t, weight, 0, (int)max64(last, 0)));
    if (x->sizes.rank != 2 || last != 1 || !dtype_is_float(x->dtype))
        return bias ? alg_binary(t, "Add", y, bias) : y;
    struct wire *w = NODE(t, "Gemm", wire_of(t, x), wire_of(t, weight), wire_of(t, bias));
    return traced_like(t, wire_int(t, w, "transB", 1), y);
}

static struct tensor *linear(struct aten_call *c)
{
    return linear_layer(c->t, arg_tensor(c, 0), arg_tensor(c, 1), arg_optional(c, 2));
}

static struct tensor *packed_linear(struct aten_call *c)
{
    unpack_context(c, 4);
    return clamped_by(c, linear(c), 3);
}

static struct tensor *matmul(struct aten_call *c)
{
    return alg_matmul(c->t, arg_tensor(c, 0), arg_tensor(c, 1));
}

static struct tensor *outer(struct aten_call *c)
{
    lks_dtype dtype = promoted_dtype(c->t, 2, c->args);
    return alg_binary(c->t, "Mul", alg_along(c->t, alg_cast(c->t, arg_tensor(c, 0), dtype), 0, 2),
                      alg_cast(c->t, arg_tensor(c, 1), dtype));
}

static struct tensor *scaled(struct trace *t, struct tensor *x, struct ivalue *factor)
{
    return number_is(factor, 1) ? x : alg_binary(t, "Mul", x, alg_scalar(t, factor, x->dtype));
}

/* beta * self + alpha * (a @ b), where a beta of 0 keeps even NaN out. */
static struct tensor *add_product(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *y =
        scaled(t, alg_matmul(t, arg_tensor(c, 1), arg_tensor(c, 2)), arg_number(c, 4));
    if (number_is(arg_number(c, 3), 0))
        return y;
    return alg_binary(t, "Add", y, scaled(t, arg_tensor(c, 0), arg_number(c, 3)));
}

/* What an equation's letters, and its ellipsis, stand for. */
struct letters {
    struct ivalue *sizes[128];
    int uses[128];
    struct sizes ellipsis;
};

static void note_letters(struct trace *t, const char *term, int length, const struct sizes *sizes,
                         struct letters *letters)
{
    int spanned = memmem(term, (size_t)length, "...", 3) ? sizes->rank - (length - 3) : -1;
    if (spanned < 0 && length != sizes->rank)
        REFUSE(t, LKS_INVALID, "the equation does not fit an operand of rank %d", sizes->rank);
    for (int i = 0, d = 0; i < length; i++) {
        struct sizes own = {0};
        unsigned char letter = (unsigned char)term[i];
        if (spanned >= 0 && strncmp(term + i, "...", 3) == 0) {
            while (own.rank < spanned)
                sizes_append(t, &own, sizes->dims[axis_within(t, d++, sizes->rank)]);
            letters->ellipsis = sizes_broadcast(t, &letters->ellipsis, &own);
            i += 2;
            continue;
        }
        if (letter >= 128 || !isalpha(letter))
            REFUSE(t, LKS_INVALID, "the equation is not valid");
        own = (struct sizes){1, {sizes->dims[axis_within(t, d++, sizes->rank)]}};
        if (letters->uses[letter]++)
            own = sizes_broadcast(t, &own, &(struct sizes){1, {letters->sizes[letter]}});
        letters->sizes[letter] = own.dims[0];
    }
}

static struct sizes sizes_of_term(struct trace *t, const char *term, const struct letters *letters)
{
    struct sizes sizes = {0};
    for (; *term; term++) {
        if (strncmp(term, "...", 3) == 0) {
            for (int d = 0; d < letters->ellipsis.rank; d++)
                sizes_append(t, &sizes, letters->ellipsis.dims[d]);
            term += 2;
        } else if ((unsigned char)*term < 128 && letters->uses[(int)*term]) {
            sizes_append(t, &sizes, letters->sizes[(int)*term]);
        } else {
            REFUSE(t, LKS_INVALID, "the equation's result has a letter that no operand has");
        }
    }
    return sizes;
}

static struct tensor *einsum(struct aten_call *c)
{
    struct trace *t = c->t;
    const char *given = ivalue_expect(t, c->args[0], IV_STRING)->s;
    char *equation = TRACE_NEW(t, char, (int64_t)strlen(given) + 1), implied[128] = "...";
    for (char *to = equation; *given; given++)
        if (*given != ' ')
            *to++ = *given;
    int count;
    struct tensor **operands = arg_tensors(c, 1, &count);
    struct wire **wires = TRACE_NEW(t, struct wire *, count);
    struct letters letters = {0};
    const char *term = equation;
    for (int i = 0; i < count; i++) {
        int length = (int)strcspn(term, ",-");
        note_letters(t, term, length, &operands[i]->sizes, &letters);
        term += length + (term[length] == ',');
        wires[i] = wire_of(t, operands[i]);
    }
    for (int letter = 'A', length = 3; letter <= 'z'; letter++)
        if (letters.uses[letter] == 1)
            implied[length++] = (char)letter;
    const char *result = strncmp(term, "->", 2) == 0 ? term + 2 : implied;
    struct sizes sizes = sizes_of_term(t, result, &letters);
    struct wire *w = wire_text(t, wire_node(t, "Einsum", count, wires), "equation", equation);
    if (count > 1 || strspn(equation, result) < strcspn(equation, "-"))
        return traced(t, w, operands[0]->dtype, &sizes);
    /* With nothing to multiply or sum, PyTorch gives a view. */
    struct tensor *y = view_or_copy(t, operands[0]);
    y->wire = w;
    y->sizes = sizes;
    return y;
}

/* Repeats each of the heads of `x` until it has as many as the query. */
static struct tensor *for_each_head(struct trace *t, struct tensor *x, const struct tensor *query)
{
    int axis = axis_within(t, -3, x->sizes.rank);
    struct sizes sizes = x->sizes;
    sizes.dims[axis] = query->sizes.dims[axis_within(t, -3, query->sizes.rank)];
    struct sizes apart =
        sizes_with(t, &x->sizes, axis + 1,
                   number_apply(t, NUM_FLOOR_DIV, sizes.dims[axis], x->sizes.dims[axis]));
    return alg_reshape(t, alg_expand(t, alg_unsqueeze(t, x, axis + 1), &apart), &sizes);
}

/* What is added to the scores: 0 where `allowed`, and minus infinity elsewhere. */
static struct tensor *bias_of(struct trace *t, struct tensor *allowed, lks_dtype dtype)
{
    return alg_where(t, allowed, alg_scalar(t, ivalue_int(t, 0), dtype),
                     alg_scalar(t, ivalue_float(t, -INFINITY), dtype));
}

/* The softmax of the scaled scores. A row that the mask shuts out whole gives zeros. */
static struct tensor *attention_weights(struct trace *t, struct tensor *query, struct tensor *key,
                                        struct tensor *mask, bool causal, struct ivalue *scale)
{
    int rank = key->sizes.rank, row = axis_within(t, -2, rank);
    struct ivalue *zero = ivalue_int(t, 0), *one = ivalue_int(t, 1);
    if (!scale)
        scale = number_apply(t, NUM_DIV, one,
                             number_apply(t, NUM_SQRT, key->sizes.dims[rank - 1], nullptr));
    struct tensor *y = scaled(t, alg_matmul(t, query, alg_swap(t, key, row, rank - 1)), scale);
    rank = y->sizes.rank;
    if (causal) {
        struct tensor *rows =
            alg_range(t, zero, y->sizes.dims[axis_within(t, -2, rank)], one, LKS_INT64);
        struct tensor *columns = alg_range(t, zero, y->sizes.dims[rank - 1], one, LKS_INT64);
        struct tensor *earlier = alg_compare(t, "LessOrEqual", columns, alg_unsqueeze(t, rows, 1));
        y = alg_binary(t, "Add", y, bias_of(t, earlier, y->dtype));
    }
    if (!mask)
        return alg_map(t, "Softmax", y);
    mask = mask->dtype == LKS_BOOL ? bias_of(t, mask, y->dtype) : alg_cast(t, mask, y->dtype);
    struct tensor *best =
        alg_reduce(t, "ReduceMax", mask, 1U << axis_within(t, -1, mask->sizes.rank), true);
    struct tensor *shut =
        alg_compare(t, "Equal", best, alg_scalar(t, ivalue_float(t, -INFINITY), y->dtype));
    return alg_where(t, shut, alg_scalar(t, zero, y->dtype),
                     alg_map(t, "Softmax", alg_binary(t, "Add", y, mask)));
}

static struct tensor *attention(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *query = arg_tensor(c, 0), *key = arg_tensor(c, 1), *value = arg_tensor(c, 2);
    if (arg_float(c, 4) != 0)
        refuse_training(t);
    if (arg_bool(c, 7)) {
        key = for_each_head(t, key, query);
        value = for_each_head(t, value, query);
    }
    t->dense_operands = false;
    return alg_matmul(t,
                      attention_weights(t, query, key, arg_optional(c, 3), arg_bool(c, 5),
                                        arg_optional_number(c, 6)),
                      value);
}

/* Projects argument i by its third of the weights, as [batch, heads, length, depth]. */
static struct tensor *projected_heads(struct aten_call *c, int i)
{
    struct trace *t = c->t;
    struct tensor *weight = arg_tensor(c, 5), *bias = arg_tensor(c, 6);
    struct ivalue *width = arg_number(c, 3), *heads = arg_number(c, 4);
    if (arg_tensor(c, i)->sizes.rank != 3 || weight->sizes.rank != 2 || bias->sizes.rank != 1)
        REFUSE(t, LKS_INVALID, "it takes tensors of rank 3, a matrix and a vector");
    struct stretch third = {0, number_with(t, NUM_MUL, width, i),
                            number_with(t, NUM_MUL, width, i + 1), 1};
    struct tensor *y =
        linear_layer(t, arg_tensor(c, i), alg_slice(t, weight, third), alg_slice(t, bias, third));
    struct sizes sizes = sizes_with(t, &y->sizes, 2, heads);
    sizes.dims[3] = number_apply(t, NUM_FLOOR_DIV, width, heads);
    return alg_swap(t, alg_reshape(t, y, &sizes), 1, 2);
}

/* A mask is true where attention is barred. Its type 1 has a row for each batch item. */
static struct ivalue *multi_head_attention(struct aten_call *c)
{
    struct trace *t = c->t;
    struct tensor *mask = arg_optional(c, 9);
    if (mask)
        mask = alg_map(t, "Not", alg_cast(t, mask, LKS_BOOL));
    if (mask && mask->sizes.rank == 2 && arg_given(c, 12) && arg_int(c, 12) == 1)
        mask = alg_unsqueeze(t, alg_unsqueeze(t, mask, 1), 1);
    struct tensor *weights =
        attention_weights(t, projected_heads(c, 0), projected_heads(c, 1), mask, false, nullptr);
    struct tensor *y = alg_swap(t, alg_matmul(t, weights, projected_heads(c, 2)), 1, 2);
    y = alg_reshape(t, y,
                    &(struct sizes){3, {y->sizes.dims[0], y->sizes.dims[1], arg_number(c, 3)}});
    y = linear_layer(t, y, arg_tensor(c, 7), arg_tensor(c, 8));
    if (arg_bool(c, 11))
        weights = alg_reduce(t, "ReduceMean", weights, 1U << 1, false);
    struct ivalue *results = tuple_of(t, 2, (struct tensor *[]){y, weights});
    if (!arg_bool(c, 10))
        results->items[1] = ivalue_new(t, IV_NONE);
    return results;
}

const struct aten aten_products[] = {
    {"linear", "input weight bias=None", linear},
    {"prepacked::linear_clamp_run", "X W_prepack", packed_linear},
    {"matmul", "self other", matmul},
    {"mm bmm", "self mat2", matmul},
    {"mv", "self vec", matmul},
    {"dot", "self tensor", matmul},
    {"outer", "self vec2", outer},
    {"addmm", "self mat1 mat2 beta=1 alpha=1", add_product},
    {"baddbmm", "self batch1 batch2 beta=1 alpha=1", add_product},
    {"einsum", "equation tensors path=None", einsum},
    {"scaled_dot_product_attention",
     "query key value attn_mask=None dropout_p=0.0 is_causal=False scale=None enable_gqa=False",
     attention},
    {"_native_multi_head_attention",
     "query key value embed_dim num_head qkv_weight qkv_bias proj_weight proj_bias mask=None "
     "need_weights=True average_attn_weights=True mask_type=None",
     .value = multi_head_attention, .results = 2},
    {0},
};
