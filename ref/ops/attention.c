/* Attention, and ONNX Runtime's forms of it. */
#include "ref/ops/rotary.h"
#include "ref/rules/copy.h"
#include "ref/rules/elementwise.h"
#include "ref/rules/operands.h"
#include "ref/softmax.h"

#include <inttypes.h>
#include <string.h>

/* Queries are scored so many at a time, so that memory does not grow with the square of length. */
#define QUERY_BLOCK 64

/* The values of qk_matmul_output_mode. */
enum stage { SCALED, CAPPED, MASKED, WEIGHTS };

/* One node's work. Its pointers may be NULL. */
struct attending {
    const struct call *c;
    struct attention a;
    struct heads heads[3]; /* the queries, and then the caches of keys and values */
    lks_tensor tensors[3];
    const lks_tensor *mask, *lengths, *sinks, *shown;
};

static int64_t length_of(const struct attending *w, int64_t sample)
{
    return w->lengths ? tensor_int(w->lengths, sample) : 0;
}

/* Makes heads[which] a copy of the node's own queries, keys or values, plus their part of `bias`.
 */
static lks_status take_heads(struct attending *w, int which, const real *bias)
{
    const struct attention *a = &w->a;
    struct heads own = which == QUERY ? a->q : which == KEY ? a->k : a->v, from = own;
    int64_t first = which == QUERY ? 0 : a->q.heads + (which - KEY) * a->k.heads;
    if (a->packed)
        from.heads = a->q.heads + 2 * a->k.heads;
    lks_tensor shape = cache_shape(&own, own.length);
    TRY(scratch_like(w->c, &shape, REAL_DTYPE, &w->tensors[which]));
    own.tensor = &w->tensors[which];
    w->heads[which] = own;
    for (int64_t n = 0; n < own.batch * own.heads * own.length; n++) {
        int64_t token = n % own.length, head = n / own.length % own.heads;
        const real *x = matrix_row(
            head_matrix(&from, n / own.length / own.heads, a->packed ? first + head : head), token);
        real *y = tensor_at(own.tensor, n * own.size);
        for (int64_t i = 0; i < own.size; i++)
            y[i] = bias ? x[i] + bias[first * a->q.size + head * own.size + i] : x[i];
    }
    return LKS_OK;
}

/* Rounds new keys or values to the cache's type, so that this run sees what later ones will. */
static lks_status round_to_cache(const struct attending *w, int which)
{
    lks_tensor rounded;
    TRY(as_dtype(w->c, &w->tensors[which],
                 w->c->declared->in[which == VALUE && !w->a.packed ? VALUE : QUERY]->dtype,
                 &rounded));
    if (rounded.data != w->tensors[which].data)
        tensor_convert(&rounded, &w->tensors[which]);
    return LKS_OK;
}

/* The cache is the past, then zeros, with each sample's own tokens laid at their positions. */
static lks_status extend_cache(struct attending *w, int which)
{
    const struct call *c = w->c;
    struct heads *h = &w->heads[which];
    lks_tensor cache = cache_shape(h, w->a.keys);
    real *room;
    TRY(round_to_cache(w, which));
    if (which < c->out_count)
        room = memset(c->out[which].data, 0, lks_tensor_bytes(&cache));
    else
        TRY(SCRATCH(c, room, tensor_count(&cache)));
    cache.data = room;
    if (w->a.past > 0)
        copy_along(2, &cache, 0, c->in[w->a.past_input + which - KEY], 0, w->a.past);
    for (int64_t n = 0; h->length > 0 && n < h->batch * h->heads; n++) {
        int64_t position = first_position(&w->a, length_of(w, n / h->heads));
        memcpy(tensor_at(&cache, (n * w->a.keys + position) * h->size),
               tensor_at(h->tensor, n * h->length * h->size),
               (size_t)(h->length * h->size) * sizeof(real));
    }
    w->tensors[which] = cache;
    h->length = w->a.keys;
    return LKS_OK;
}

/* Adds the mask to the scores of `query`, which is a sample, a head and a position. */
static void mask_scores(const struct attending *w, const int64_t query[3], real *scores,
                        int64_t count)
{
    struct range visible = visible_keys(&w->a, length_of(w, query[0]), query[2]);
    int64_t strides[4] = {0};
    if (w->mask)
        broadcast_strides(w->mask, 4, strides);
    for (int64_t j = 0, start = index_offset(query, strides, 3); j < count; j++) {
        bool seen = j >= visible.begin && j < visible.end;
        real bias = w->mask && seen ? (real)tensor_double(w->mask, start + j * strides[3]) : 0;
        if (w->mask && w->mask->dtype == LKS_BOOL)
            bias = bias != 0 ? 0 : -INFINITY;
        scores[j] += seen ? bias : -INFINITY;
    }
}

static void show_scores(const struct attending *w, enum stage stage, const int64_t query[3],
                        const real *scores)
{
    if (!w->shown || attr_of(w->c, "qk_matmul_output_mode")->i != stage)
        return;
    int64_t strides[4];
    tensor_strides(w->shown, strides);
    memcpy(tensor_at(w->shown, index_offset(query, strides, 3)), scores,
           (size_t)w->shown->dims[3] * sizeof *scores);
}

/* Turns one query's products with the keys into weights. A sink's score goes just before them. */
static void weigh(const struct attending *w, const int64_t query[3], real *scores, int64_t count)
{
    real scale = (real)w->a.scale, cap = w->a.cap;
    for (int64_t j = 0; j < count; j++)
        scores[j] *= scale;
    show_scores(w, SCALED, query, scores);
    for (int64_t j = 0; cap > 0 && j < count; j++)
        scores[j] = cap * real_tanh(scores[j] / cap);
    show_scores(w, CAPPED, query, scores);
    mask_scores(w, query, scores, count);
    show_scores(w, MASKED, query, scores);
    if (w->a.has_sink)
        scores[-1] = w->sinks ? (real)tensor_double(w->sinks, query[1]) : 0;
    if (is_blind(&w->a, scores, count))
        memset(scores, 0, (size_t)count * sizeof *scores);
    else
        softmax_row(scores - w->a.has_sink, scores - w->a.has_sink, count + w->a.has_sink);
    show_scores(w, WEIGHTS, query, scores);
}

/* Y = softmax(softcap * tanh(scale * (Q K') / softcap) + mask) V, head by head. */
static lks_status attend(struct attending *w)
{
    const struct call *c = w->c;
    const struct heads *q = &w->heads[QUERY], *k = &w->heads[KEY], *v = &w->heads[VALUE];
    struct heads y = {&c->out[0], q->batch, q->heads, q->length, v->size};
    real *scores;
    TRY(extend_cache(w, KEY));
    TRY(extend_cache(w, VALUE));
    TRY(SCRATCH(c, scores, 1 + min64(QUERY_BLOCK, q->length) * (k->length + 1)));
    for (int64_t n = 0; q->length > 0 && n < q->batch * q->heads; n++) {
        int64_t sample = n / q->heads, head = n % q->heads, shared = head / (q->heads / k->heads);
        int64_t keys = sample_keys(&w->a, length_of(w, sample));
        for (int64_t first = 0; first < q->length; first += QUERY_BLOCK) {
            int64_t rows = min64(QUERY_BLOCK, q->length - first);
            struct matrix s = {scores + 1, rows, keys, keys + 1, 1};
            TRY(multiply(c, matrix_rows(head_matrix(q, sample, head), first, rows),
                         matrix_transposed(matrix_rows(head_matrix(k, sample, shared), 0, keys)),
                         s));
            for (int64_t i = 0; i < rows; i++)
                weigh(w, (int64_t[]){sample, head, first + i}, matrix_row(s, i), keys);
            TRY(multiply(c, s, matrix_rows(head_matrix(v, sample, shared), 0, keys),
                         matrix_rows(head_matrix(&y, sample, head), first, rows)));
        }
    }
    return LKS_OK;
}

static lks_status attention_shape(struct call *c)
{
    struct attention a;
    int64_t stage = attr_of(c, "qk_matmul_output_mode")->i;
    REQUIRE(c, stage >= SCALED && stage <= WEIGHTS,
            "qk_matmul_output_mode is %" PRId64 ", but must be from 0 to 3", stage);
    TRY(attention_of(c, &a));
    return attention_outputs(c, &a);
}

static lks_status attention(struct call *c)
{
    struct attending w = {c, .mask = c->in[MASK], .lengths = c->in[VALID_KEYS],
                          .shown = c->out_count > 3 ? &c->out[3] : nullptr};
    TRY(attention_of(c, &w.a));
    for (int which = QUERY; which <= VALUE; which++)
        TRY(take_heads(&w, which, nullptr));
    return attend(&w);
}

static lks_status multi_head_shape(struct call *c)
{
    struct attention a;
    TRY(multi_head_of(c, &a));
    return attention_outputs(c, &a);
}

/* mask = attention_bias + (0 for a key that counts, or else mask_filter_value). */
static lks_status mask_padding(struct attending *w, lks_tensor *mask)
{
    const lks_tensor *padding = w->c->in[MHA_PADDING], *bias = w->mask;
    const struct attention *a = &w->a;
    lks_tensor kept = {
        padding->dtype, 4, {a->q.batch, 1, padding->rank == 3 ? a->q.length : 1, a->keys}};
    lks_tensor shape = kept;
    real filter = attr_of(w->c, "mask_filter_value")->f;
    if (bias)
        TRY(broadcast_shape(w->c, &shape, bias));
    TRY(scratch_like(w->c, &shape, REAL_DTYPE, mask));
    for (struct rows r = rows_of(mask, &kept, bias, nullptr); rows_next(&r);)
        for (int64_t i = 0; i < r.length; i++) {
            int64_t at = row_at(&r, 0, i);
            bool counts = padding->rank == 1 ? at % a->keys < tensor_int(padding, at / a->keys)
                                             : tensor_int(padding, at) > 0;
            real term = counts ? 0 : filter;
            ((real *)mask->data)[r.start + i] =
                bias ? ((const real *)bias->data)[row_at(&r, 1, i)] + term : term;
        }
    w->mask = mask;
    return LKS_OK;
}

/* Keys and values that come with their heads apart have had their bias already. */
static lks_status multi_head(struct call *c)
{
    struct attending w = {c, .mask = c->in[MHA_SCORE_BIAS]};
    lks_tensor mask;
    TRY(multi_head_of(c, &w.a));
    for (int which = QUERY; which <= VALUE; which++)
        TRY(take_heads(&w, which, c->in[which]->rank == 3 ? optional_reals(c, MHA_BIAS) : nullptr));
    if (c->in[MHA_PADDING])
        TRY(mask_padding(&w, &mask));
    return attend(&w);
}

static lks_status group_query_shape(struct call *c)
{
    struct attention a;
    struct rotation r;
    TRY(group_query_of(c, &a));
    TRY(group_rotation_of(c, &a, &r));
    return attention_outputs(c, &a);
}

static lks_status group_query(struct call *c)
{
    struct attending w = {c, .mask = c->in[GQA_SCORE_BIAS], .lengths = c->in[GQA_LAST_KEYS],
                          .sinks = c->in[GQA_SINKS]};
    struct rotation r;
    TRY(group_query_of(c, &w.a));
    TRY(group_rotation_of(c, &w.a, &r));
    for (int64_t sample = 0; sample < w.a.q.batch; sample++)
        TRY(check_last_key(&w.a, length_of(&w, sample), c->err));
    for (int which = QUERY; which <= VALUE; which++) {
        TRY(take_heads(&w, which, nullptr));
        if (r.pairs && which != VALUE)
            TRY(rotate(c, &r, &w.heads[which]));
    }
    return attend(&w);
}

#define INT32S TYPE(LKS_INT32)
#define ALIKE FLOATS, OPTIONAL | SAME_TYPE

OP_TABLE(attention) = {
    {"Attention", .since = 23,
     .inputs = {{"Q", FLOATS},
                {"K", FLOATS, SAME_TYPE},
                {"V", FLOATS},
                {"attn_mask", NUMBERS | BOOLS, OPTIONAL},
                {"past_key", FLOATS, OPTIONAL | SAME_TYPE},
                {"past_value", FLOATS, OPTIONAL},
                {"nonpad_kv_seqlen", TYPE(LKS_INT64), OPTIONAL}},
     .outputs = 4,
     .attrs = {{INT_ATTR("is_causal", 0)},
               {INT_ATTR("q_num_heads", 0)},
               {INT_ATTR("kv_num_heads", 0)},
               {INT_ATTR("qk_matmul_output_mode", SCALED)},
               {ATTR("scale", ATTR_FLOAT)},
               {FLOAT_ATTR("softcap", 0)},
               {ATTR("softmax_precision", ATTR_INT)},
               {INT_ATTR("left_window_size", -1)},
               {INT_ATTR("right_window_size", -1)}},
     .shape = attention_shape, .run = attention},
    {"MultiHeadAttention", "com.microsoft", .since = 1,
     .inputs = {{"query", FLOATS},
                {"key", ALIKE},
                {"value", ALIKE},
                {"bias", ALIKE},
                {"key_padding_mask", INT32S, OPTIONAL},
                {"attention_bias", ALIKE},
                {"past_key", ALIKE},
                {"past_value", ALIKE},
                {"past_sequence_length", INT32S, OPTIONAL},
                {"cache_indirection", INT32S, OPTIONAL}},
     .outputs = 4,
     .attrs = {{INT_ATTR("num_heads", 0), .required = true},
               {INT_ATTR("unidirectional", 0)},
               {FLOAT_ATTR("scale", 0)},
               {FLOAT_ATTR("mask_filter_value", -10000)}},
     .shape = multi_head_shape, .run = multi_head},
    {"GroupQueryAttention", "com.microsoft", .since = 1,
     .inputs = {{"query", FLOATS},
                {"key", ALIKE},
                {"value", ALIKE},
                {"past_key", ALIKE},
                {"past_value", ALIKE},
                {"seqlens_k", INT32S},
                {"total_sequence_length", INT32S, SHAPING},
                {"cos_cache", ALIKE | AS_STORED},
                {"sin_cache", ALIKE | AS_STORED},
                {"position_ids", TYPE(LKS_INT64), OPTIONAL},
                {"attention_bias", ALIKE},
                {"head_sink", ALIKE},
                {"k_scale", FLOATS, OPTIONAL},
                {"v_scale", FLOATS, OPTIONAL},
                {"q_norm_weight", ALIKE},
                {"k_norm_weight", ALIKE},
                {"query_seqlens", INT32S, OPTIONAL}},
     .outputs = 4,
     .attrs = {{INT_ATTR("num_heads", 0), .required = true},
               {INT_ATTR("kv_num_heads", 0), .required = true},
               {INT_ATTR("causal", 1)},
               {INT_ATTR("do_rotary", 0)},
               {INT_ATTR("rotary_interleaved", 0)},
               {INT_ATTR("local_window_size", -1)},
               {INT_ATTR("smooth_softmax", -1)},
               {INT_ATTR("qk_output", 0)},
               {INT_ATTR("sliding_window_cache", 0)},
               {FLOAT_ATTR("scale", 0)},
               {FLOAT_ATTR("softcap", 0)},
               {FLOAT_ATTR("qk_norm_epsilon", 1e-6f)},
               {STRING_ATTR("k_quant_type", "NONE")},
               {STRING_ATTR("v_quant_type", "NONE")},
               {INT_ATTR("kv_cache_bit_width", 0)}},
     .shape = group_query_shape, .run = group_query},
    {0},
};
