/* Linear attention, whose state is one matrix for each head. */
#include "ref/elementary.h"
#include "ref/ops/contraction.h"
#include "ref/rules/attention.h"
#include "ref/rules/operands.h"

#include <string.h>

/* Each head of values has a state. Neighbouring queries may share one, or it may share its key. */
static lks_status read_heads(const struct call *c, struct heads *q, struct heads *k,
                             struct heads *v)
{
    TRY(heads_of(c, c->in[QUERY], "q_num_heads", q));
    TRY(heads_of(c, c->in[KEY], "kv_num_heads", k));
    int64_t count = attr_of(c, "v_num_heads")->i;
    REQUIRE(
        c,
        count == 0 ||
            (count > 0 && count % k->heads == 0 && q->heads == k->heads && c->in[VALUE]->rank == 3),
        "v_num_heads is %lld, but must be 0, or a multiple of kv_num_heads with as many heads of "
        "queries as of keys and a value of 3 axes",
        (long long)count);
    TRY(heads_of(c, c->in[VALUE], count ? "v_num_heads" : "kv_num_heads", v));
    struct heads grouped = *v;
    grouped.heads = count ? k->heads : v->heads;
    return heads_agree(c, q, k, &grouped);
}

enum { PAST_STATE = 3, DECAY, BETA };

/* Refuses a gate that the rule lacks or needs, or whose last axis is neither size. */
static lks_status check_gate(const struct call *c, int i, bool needed, int64_t size, int64_t other)
{
    const lks_tensor *gate = c->in[i], *q = c->in[QUERY];
    REQUIRE(c, needed == (gate != nullptr), "the update_rule '%s' %s the input %s",
            attr_of(c, "update_rule")->s, needed ? "needs" : "does not take",
            c->op->inputs[i].name);
    if (gate && gate->rank == 3 && gate->dims[2] == other)
        size = other;
    return require_shape(c, i, 3, (int64_t[]){q->dims[0], q->dims[1], size});
}

static lks_status linear_attention_shape(struct call *c)
{
    static const char *const rules[] = {"linear", "gated", "delta", "gated_delta", nullptr};
    struct heads q, k, v;
    int rule;
    TRY(attr_choice(c, "update_rule", rules, &rule));
    TRY(read_heads(c, &q, &k, &v));
    REQUIRE(c, q.tensor->rank == 3 && k.length == q.length,
            "the query %s must have 3 axes, and the length of the key %s",
            tensor_text(q.tensor).text, tensor_text(k.tensor).text);
    lks_tensor state = {c->in[c->in[PAST_STATE] ? PAST_STATE : QUERY]->dtype,
                        4,
                        {k.batch, v.heads, k.size, v.size}};
    TRY(tensor_validate(&state, c->err));
    TRY(require_shape(c, PAST_STATE, 4, state.dims));
    TRY(check_gate(c, DECAY, rule & 1, v.heads, v.heads * k.size));
    TRY(check_gate(c, BETA, rule & 2, v.heads, 1));
    if (c->out_count > 1)
        c->out[1] = state;
    if (c->out_count > 2)
        c->out[2] = (lks_tensor){state.dtype, 5, {k.batch, k.length, v.heads, k.size, v.size}};
    q.heads = max64(q.heads, v.heads);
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
    struct matrix key = matrix_rows(head_matrix(k, sample, head / (v->heads / k->heads)), t, 1);
    const real *value = matrix_row(head_matrix(v, sample, head), t);
    for (int64_t i = 0; c->in[DECAY] && i < k->size; i++) {
        real factor =
            real_exp(gate_at(c->in[DECAY], token, head * k->size + i, v->heads * k->size));
        for (int64_t j = 0; j < v->size; j++)
            matrix_row(state, i)[j] *= factor;
    }
    if (c->in[BETA]) {
        real beta = gate_at(c->in[BETA], token, head, v->heads);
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
    real *states = c->out_count > 1 ? c->out[1].data : nullptr, *update, *out = c->out[0].data;
    TRY(read_heads(c, &q, &k, &v));
    struct heads y = {&c->out[0], q.batch, max64(q.heads, v.heads), q.length, v.size};
    int64_t area = k.size * v.size, state_count = v.batch * v.heads * area,
            group = y.heads / v.heads;
    TRY(SCRATCH(c, update, v.size));
    if (!states)
        TRY(SCRATCH(c, states, state_count));
    for (int64_t i = 0; i < state_count; i++)
        states[i] = c->in[PAST_STATE] ? optional_reals(c, PAST_STATE)[i] : 0;

    for (int64_t n = 0; n < v.batch * v.heads; n++) {
        int64_t sample = n / v.heads, head = n % v.heads;
        struct matrix state = matrix_dense(states + n * area, k.size, v.size);
        for (int64_t t = 0; t < k.length; t++) {
            TRY(update_state(c, &k, &v, (int64_t[]){sample, head, t}, state, update));
            if (c->out_count > 2)
                memcpy(tensor_at(&c->out[2], ((sample * k.length + t) * v.heads + head) * area),
                       state.data, (size_t)area * sizeof(real));
            for (int64_t h = head * group; h < (head + 1) * group; h++)
                TRY(multiply(c, matrix_rows(head_matrix(&q, sample, h / (y.heads / q.heads)), t, 1),
                             state, matrix_rows(head_matrix(&y, sample, h), t, 1)));
        }
    }
    real scale =
        attr_of(c, "scale")->f != 0 ? attr_of(c, "scale")->f : (real)heads_default_scale(&q);
    for (int64_t i = 0, count = tensor_count(y.tensor); i < count; i++)
        out[i] *= scale;
    return LKS_OK;
}

OP_TABLE(linear_attention) = {
    {"LinearAttention", .since = 27,
     .inputs = {{"query", FLOATS},
                {"key", FLOATS, SAME_TYPE},
                {"value", FLOATS, SAME_TYPE},
                {"past_state", FLOATS, OPTIONAL},
                {"decay", FLOATS, OPTIONAL | SAME_TYPE},
                {"beta", FLOATS, OPTIONAL | SAME_TYPE}},
     .outputs = 3,
     .attrs = {{INT_ATTR("q_num_heads", 0), .required = true},
               {INT_ATTR("kv_num_heads", 0), .required = true},
               {STRING_ATTR("update_rule", "gated_delta")},
               {FLOAT_ATTR("scale", 0)},
               {INT_ATTR("chunk_size", 64)},
               {INT_ATTR("v_num_heads", 0)}},
     .shape = linear_attention_shape, .run = linear_attention},
    {0},
};
