/* Attention, its linear form, and rotary position embedding. */
#include "ref/ops/contraction.h"
#include "ref/rules/copy.h"
#include "ref/rules/heads.h"
#include "ref/rules/operands.h"
#include "ref/softmax.h"

#include <inttypes.h>
#include <string.h>

/* Queries are scored so many at a time, so that memory does not grow with the square of length. */
#define QUERY_BLOCK 64

enum { QUERY, KEY, VALUE };
enum { MASK = 3, PAST_KEY, PAST_VALUE, VALID_KEYS };
/* The values of qk_matmul_output_mode. */
enum stage { SCALED, CAPPED, MASKED, WEIGHTS };

static lks_status read_heads(const struct call *c, struct heads *q, struct heads *k,
                             struct heads *v)
{
    TRY(heads_of(c, c->in[QUERY], "q_num_heads", q));
    TRY(heads_of(c, c->in[KEY], "kv_num_heads", k));
    TRY(heads_of(c, c->in[VALUE], "kv_num_heads", v));
    return heads_agree(c, q, k, v);
}

static int64_t past_length(const struct call *c)
{
    return c->in[PAST_KEY] ? c->in[PAST_KEY]->dims[2] : 0;
}

static lks_tensor cache_shape(const struct heads *h, int64_t length)
{
    return (lks_tensor){h->tensor->dtype, 4, {h->batch, h->heads, length, h->size}};
}

static lks_status check_mask(const struct call *c, const lks_tensor *scores)
{
    const lks_tensor *mask = c->in[MASK];
    lks_tensor covered = *scores;
    if (mask && mask->rank > 0)
        covered.dims[3] = min64(covered.dims[3], mask->dims[mask->rank - 1]);
    REQUIRE(c, !mask || broadcasts_to(mask, &covered), "attn_mask, %s, does not fit the scores, %s",
            tensor_text(mask).text, tensor_text(scores).text);
    return require_shape(c, VALID_KEYS, 1, scores->dims);
}

static lks_status attention_shape(struct call *c)
{
    struct heads q, k, v;
    int64_t stage = attr_of(c, "qk_matmul_output_mode")->i;
    TRY(read_heads(c, &q, &k, &v));
    REQUIRE(c, stage >= SCALED && stage <= WEIGHTS,
            "qk_matmul_output_mode is %" PRId64 ", but must be from 0 to 3", stage);
    REQUIRE(c, !c->in[PAST_KEY] == !c->in[PAST_VALUE], "past_key and past_value go together");
    REQUIRE(c, !c->in[PAST_KEY] || c->in[PAST_KEY]->rank == 4, "past_key must have 4 axes");
    int64_t past = past_length(c), total = past + k.length;
    lks_tensor past_key = cache_shape(&k, past), past_value = cache_shape(&v, past);
    TRY(require_shape(c, PAST_KEY, 4, past_key.dims));
    TRY(require_shape(c, PAST_VALUE, 4, past_value.dims));

    lks_tensor outputs[4] = {{0},
                             cache_shape(&k, total),
                             cache_shape(&v, total),
                             {q.tensor->dtype, 4, {q.batch, q.heads, q.length, total}}};
    TRY(check_mask(c, &outputs[3]));
    TRY(heads_resized(c, &q, v.size, &outputs[0]));
    memcpy(c->out, outputs, (size_t)c->out_count * sizeof *outputs);
    return LKS_OK;
}

/* Puts the past before keys or values, in `cache`, and makes `h` refer to that. */
static lks_status extend_cache(const struct call *c, int which, struct heads *h, lks_tensor *cache)
{
    int64_t past = past_length(c);
    real *data = which < c->out_count ? c->out[which].data : NULL;
    *cache = cache_shape(h, past + h->length);
    if (!data)
        TRY(SCRATCH(c, data, tensor_count(cache)));
    cache->data = data;
    if (past > 0)
        copy_along(2, cache, 0, c->in[PAST_KEY + which - KEY], 0, past);

    struct heads whole = {cache, h->batch, h->heads, past + h->length, h->size};
    for (int64_t n = 0; n < h->batch * h->heads; n++)
        for (int64_t i = 0; i < h->length; i++)
            memcpy(matrix_row(head_matrix(&whole, n / h->heads, n % h->heads), past + i),
                   matrix_row(head_matrix(h, n / h->heads, n % h->heads), i),
                   (size_t)h->size * sizeof(real));
    *h = whole;
    return LKS_OK;
}

/* Adds the mask to the scores of `query`, which is a sample, a head and a position. */
static void mask_scores(const struct call *c, const int64_t query[3], real *scores, int64_t count)
{
    const lks_tensor *mask = c->in[MASK];
    int64_t strides[4] = {0}, visible = count;
    if (mask) {
        broadcast_strides(mask, 4, strides);
        if (strides[3] != 0)
            visible = mask->dims[mask->rank - 1];
    }
    if (attr_of(c, "is_causal")->i)
        visible = min64(visible, past_length(c) + query[2] + 1);
    if (c->in[VALID_KEYS])
        visible = min64(visible, tensor_int(c->in[VALID_KEYS], query[0]));

    for (int64_t j = 0, start = index_offset(query, strides, 3); j < count; j++) {
        real bias = mask && j < visible ? (real)tensor_double(mask, start + j * strides[3]) : 0;
        if (mask && mask->dtype == LKS_BOOL)
            bias = bias != 0 ? 0 : -INFINITY;
        scores[j] += j < visible ? bias : -INFINITY;
    }
}

static void show_scores(const struct call *c, enum stage stage, const int64_t query[3],
                        const real *scores)
{
    if (c->out_count < 4 || attr_of(c, "qk_matmul_output_mode")->i != stage)
        return;
    const lks_tensor *shown = &c->out[3];
    int64_t strides[4];
    tensor_strides(shown, strides);
    memcpy(tensor_at(shown, index_offset(query, strides, 3)), scores,
           (size_t)shown->dims[3] * sizeof *scores);
}

/* Turns one query's products with the keys into weights. */
static void weigh(const struct call *c, real scale, const int64_t query[3], real *scores,
                  int64_t count)
{
    real cap = attr_of(c, "softcap")->f;
    for (int64_t j = 0; j < count; j++)
        scores[j] *= scale;
    show_scores(c, SCALED, query, scores);
    for (int64_t j = 0; cap > 0 && j < count; j++)
        scores[j] = cap * real_tanh(scores[j] / cap);
    show_scores(c, CAPPED, query, scores);
    mask_scores(c, query, scores, count);
    show_scores(c, MASKED, query, scores);
    softmax_row(scores, scores, count);
    show_scores(c, WEIGHTS, query, scores);
}

/* Y = softmax(softcap * tanh(scale * (Q K') / softcap) + mask) V, head by head. */
static lks_status attention(struct call *c)
{
    struct heads q, k, v;
    lks_tensor keys, values;
    real *scores;
    TRY(read_heads(c, &q, &k, &v));
    TRY(extend_cache(c, KEY, &k, &keys));
    TRY(extend_cache(c, VALUE, &v, &values));
    TRY(SCRATCH(c, scores, min64(QUERY_BLOCK, q.length) * k.length));
    struct heads y = {&c->out[0], q.batch, q.heads, q.length, v.size};
    real scale =
        attr_of(c, "scale")->given ? attr_of(c, "scale")->f : (real)heads_default_scale(&q);

    for (int64_t n = 0; q.length > 0 && n < q.batch * q.heads; n++) {
        int64_t sample = n / q.heads, head = n % q.heads, shared = head / (q.heads / k.heads);
        for (int64_t first = 0; first < q.length; first += QUERY_BLOCK) {
            int64_t rows = min64(QUERY_BLOCK, q.length - first);
            struct matrix s = matrix_dense(scores, rows, k.length);
            TRY(multiply(c, matrix_rows(head_matrix(&q, sample, head), first, rows),
                         matrix_transposed(head_matrix(&k, sample, shared)), s));
            for (int64_t i = 0; i < rows; i++)
                weigh(c, scale, (int64_t[]){sample, head, first + i}, matrix_row(s, i), k.length);
            TRY(multiply(c, s, head_matrix(&v, sample, shared),
                         matrix_rows(head_matrix(&y, sample, head), first, rows)));
        }
    }
    return LKS_OK;
}

enum { PAST_STATE = 3, DECAY, BETA };

/* Refuses a gate that the rule lacks or needs, or whose last axis is neither size. */
static lks_status check_gate(const struct call *c, int i, bool needed, int64_t size, int64_t other)
{
    const lks_tensor *gate = c->in[i], *q = c->in[QUERY];
    REQUIRE(c, needed == (gate != NULL), "the update_rule '%s' %s the input %s",
            attr_of(c, "update_rule")->s, needed ? "needs" : "does not take",
            c->op->inputs[i].name);
    if (gate && gate->rank == 3 && gate->dims[2] == other)
        size = other;
    return require_shape(c, i, 3, (int64_t[]){q->dims[0], q->dims[1], size});
}

static lks_status linear_attention_shape(struct call *c)
{
    static const char *const rules[] = {"linear", "gated", "delta", "gated_delta", NULL};
    struct heads q, k, v;
    int rule;
    TRY(attr_choice(c, "update_rule", rules, &rule));
    TRY(read_heads(c, &q, &k, &v));
    REQUIRE(c, q.tensor->rank == 3 && k.length == q.length,
            "the query %s must have 3 axes, and the length of the key %s",
            tensor_text(q.tensor).text, tensor_text(k.tensor).text);
    lks_tensor state = {c->in[c->in[PAST_STATE] ? PAST_STATE : QUERY]->dtype,
                        4,
                        {k.batch, k.heads, k.size, v.size}};
    TRY(tensor_validate(&state, c->err));
    TRY(require_shape(c, PAST_STATE, 4, state.dims));
    TRY(check_gate(c, DECAY, rule & 1, k.heads, k.heads * k.size));
    TRY(check_gate(c, BETA, rule & 2, k.heads, 1));
    if (c->out_count > 1)
        c->out[1] = state;
    return heads_resized(c, &q, v.size, &c->out[0]);
}

/* Element `i` of the `count` that a gate has for one token. A narrower gate repeats its values. */
static real gate_at(const lks_tensor *gate, int64_t token, int64_t i, int64_t count)
{
    return ((const real *)gate->data)[token * gate->dims[2] + i / (count / gate->dims[2])];
}

/* S = exp(decay) * S, u = beta * (v - k S) or just v, and then S = fma(k', u, S). */
static lks_status update_state(const struct call *c, const struct heads *k, const struct heads *v,
                               const int64_t at[3], struct matrix state, real *update)
{
    int64_t sample = at[0], head = at[1], t = at[2], token = sample * k->length + t;
    struct matrix key = matrix_rows(head_matrix(k, sample, head), t, 1);
    const real *value = matrix_row(head_matrix(v, sample, head), t);
    for (int64_t i = 0; c->in[DECAY] && i < k->size; i++) {
        real factor =
            real_exp(gate_at(c->in[DECAY], token, head * k->size + i, k->heads * k->size));
        for (int64_t j = 0; j < v->size; j++)
            matrix_row(state, i)[j] *= factor;
    }
    if (c->in[BETA]) {
        real beta = gate_at(c->in[BETA], token, head, k->heads);
        TRY(multiply(c, key, state, matrix_dense(update, 1, v->size)));
        for (int64_t j = 0; j < v->size; j++)
            update[j] = beta * (value[j] - update[j]);
        value = update;
    }
    for (int64_t i = 0; i < k->size; i++)
        for (int64_t j = 0; j < v->size; j++)
            matrix_row(state, i)[j] =
                real_fma(matrix_row(key, 0)[i], value[j], matrix_row(state, i)[j]);
    return LKS_OK;
}

/* Each token updates its head's state S, and its queries then read y = scale * (q S). */
static lks_status linear_attention(struct call *c)
{
    struct heads q, k, v;
    real *states = c->out_count > 1 ? c->out[1].data : NULL, *update, *out = c->out[0].data;
    TRY(read_heads(c, &q, &k, &v));
    struct heads y = {&c->out[0], q.batch, q.heads, q.length, v.size};
    int64_t state_count = k.batch * k.heads * k.size * v.size, group = q.heads / k.heads;
    TRY(SCRATCH(c, update, v.size));
    if (!states)
        TRY(SCRATCH(c, states, state_count));
    for (int64_t i = 0; i < state_count; i++)
        states[i] = c->in[PAST_STATE] ? optional_reals(c, PAST_STATE)[i] : 0;

    for (int64_t n = 0; n < k.batch * k.heads; n++) {
        int64_t sample = n / k.heads, head = n % k.heads;
        struct matrix state = matrix_dense(states + n * k.size * v.size, k.size, v.size);
        for (int64_t t = 0; t < k.length; t++) {
            TRY(update_state(c, &k, &v, (int64_t[]){sample, head, t}, state, update));
            for (int64_t h = head * group; h < (head + 1) * group; h++)
                TRY(multiply(c, matrix_rows(head_matrix(&q, sample, h), t, 1), state,
                             matrix_rows(head_matrix(&y, sample, h), t, 1)));
        }
    }
    real scale =
        attr_of(c, "scale")->f != 0 ? attr_of(c, "scale")->f : (real)heads_default_scale(&q);
    for (int64_t i = 0, count = tensor_count(y.tensor); i < count; i++)
        out[i] *= scale;
    return LKS_OK;
}

enum { COSINES = 1, SINES, POSITIONS };

static lks_status rotary_shape(struct call *c)
{
    const lks_tensor *cosines = c->in[COSINES], *positions = c->in[POSITIONS];
    struct heads x;
    TRY(heads_of(c, c->in[0], "num_heads", &x));
    int64_t rotated = attr_of(c, "rotary_embedding_dim")->i;
    rotated = rotated == 0 ? x.size : rotated;
    REQUIRE(c, rotated > 0 && rotated <= x.size && rotated % 2 == 0,
            "cannot rotate %" PRId64 " elements, in pairs, of a head of %" PRId64, rotated, x.size);

    /* One sample's positions may serve the whole batch. */
    const lks_tensor *tokens = positions ? positions : cosines;
    int64_t batch = tokens->rank > 0 && tokens->dims[0] == 1 ? 1 : x.batch;
    TRY(require_shape(c, POSITIONS, 2, (int64_t[]){batch, x.length}));
    if (positions)
        TRY(require_shape(c, COSINES, 2, (int64_t[]){cosines->dims[0], rotated / 2}));
    else
        TRY(require_shape(c, COSINES, 3, (int64_t[]){batch, x.length, rotated / 2}));
    TRY(require_shape(c, SINES, cosines->rank, cosines->dims));
    return same_as_input(c);
}

/* Each pair (a, b) becomes (cos * a - sin * b, sin * a + cos * b), with no fused step. */
static lks_status rotary_embedding(struct call *c)
{
    const lks_tensor *cosines = c->in[COSINES], *positions = c->in[POSITIONS];
    struct heads x, y;
    TRY(heads_of(c, c->in[0], "num_heads", &x));
    TRY(heads_of(c, &c->out[0], "num_heads", &y));
    int64_t pairs = cosines->dims[cosines->rank - 1];
    int64_t step = attr_of(c, "interleaved")->i ? 2 : 1, gap = step == 2 ? 1 : pairs;
    int64_t tokens = tensor_span(positions ? positions : cosines, 0, 2);

    memcpy(c->out[0].data, c->in[0]->data, lks_tensor_bytes(c->in[0]));
    for (int64_t token = 0; token < x.batch * x.length; token++) {
        int64_t row = token % tokens;
        if (positions)
            TRY(resolve_index(c, tensor_int(positions, row), cosines->dims[0], &row));
        const real *cosine = optional_reals(c, COSINES) + row * pairs;
        const real *sine = optional_reals(c, SINES) + row * pairs;
        for (int64_t head = 0; head < x.heads; head++) {
            real *pair = matrix_row(head_matrix(&y, token / x.length, head), token % x.length);
            for (int64_t i = 0; i < pairs; i++) {
                real a = pair[i * step], b = pair[i * step + gap];
                pair[i * step] = cosine[i] * a - sine[i] * b;
                pair[i * step + gap] = sine[i] * a + cosine[i] * b;
            }
        }
    }
    return LKS_OK;
}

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
               {ATTR("softmax_precision", ATTR_INT)}},
     .shape = attention_shape, .run = attention},
    {"LinearAttention", .since = 27,
     .inputs = {{"query", FLOATS},
                {"key", FLOATS, SAME_TYPE},
                {"value", FLOATS, SAME_TYPE},
                {"past_state", FLOATS, OPTIONAL},
                {"decay", FLOATS, OPTIONAL | SAME_TYPE},
                {"beta", FLOATS, OPTIONAL | SAME_TYPE}},
     .outputs = 2,
     .attrs = {{INT_ATTR("q_num_heads", 0), .required = true},
               {INT_ATTR("kv_num_heads", 0), .required = true},
               {STRING_ATTR("update_rule", "gated_delta")},
               {FLOAT_ATTR("scale", 0)},
               {INT_ATTR("chunk_size", 64)}},
     .shape = linear_attention_shape, .run = linear_attention},
    {"RotaryEmbedding", .since = 23,
     .inputs = {{"X", FLOATS},
                {"cos_cache", FLOATS, SAME_TYPE},
                {"sin_cache", FLOATS, SAME_TYPE},
                {"position_ids", TYPE(LKS_INT64), OPTIONAL}},
     .attrs = {{INT_ATTR("interleaved", 0)},
               {INT_ATTR("num_heads", 0)},
               {INT_ATTR("rotary_embedding_dim", 0)}},
     .shape = rotary_shape, .run = rotary_embedding},
    {0},
};
