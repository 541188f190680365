#include "ref/rules/attention.h"

#include "model/limits.h"
#include "ref/rules/operands.h"

#include <inttypes.h>

static lks_status read_past(const struct call *c, struct attention *a)
{
    const lks_tensor *keys = c->in[a->past_input];
    TRY(heads_agree(c, &a->q, &a->k, &a->v));
    REQUIRE(c, !keys == !c->in[a->past_input + 1], "past_key and past_value go together");
    REQUIRE(c, !keys || keys->rank == 4, "past_key must have 4 axes");
    a->past = keys ? keys->dims[2] : 0;
    a->masked = a->keys = a->past + a->k.length;
    lks_tensor past_key = cache_shape(&a->k, a->past), past_value = cache_shape(&a->v, a->past);
    TRY(require_shape(c, a->past_input, 4, past_key.dims));
    return require_shape(c, a->past_input + 1, 4, past_value.dims);
}

static lks_tensor scores_shape(const struct attention *a)
{
    return (lks_tensor){a->q.tensor->dtype, 4, {a->q.batch, a->q.heads, a->q.length, a->keys}};
}

static lks_status check_mask(const struct call *c, int i, const lks_tensor *scores)
{
    REQUIRE(c, !c->in[i] || broadcasts_to(c->in[i], scores), "%s, %s, does not fit the scores, %s",
            c->op->inputs[i].name, tensor_text(c->in[i]).text, tensor_text(scores).text);
    return LKS_OK;
}

static lks_status read_window(const struct call *c, const char *name, int64_t *keys)
{
    int64_t size = attr_of(c, name)->i;
    REQUIRE(c, size >= -1, "%s is %" PRId64 ", but must be at least 0, or -1 for no bound", name,
            size);
    *keys = min64(size, MAX_ELEMENTS) + 1;
    return LKS_OK;
}

lks_status attention_of(const struct call *c, struct attention *a)
{
    const lks_tensor *mask = c->in[MASK];
    *a = (struct attention){.past_input = PAST_KEY,
                            .cap = attr_of(c, "softcap")->f,
                            .causal = attr_of(c, "is_causal")->i != 0,
                            .zeroes_blind = true,
                            .lengths = c->in[VALID_KEYS] ? LENGTHS_VALID : LENGTHS_NONE};
    TRY(read_window(c, "left_window_size", &a->behind));
    TRY(read_window(c, "right_window_size", &a->ahead));
    TRY(heads_of(c, c->in[QUERY], "q_num_heads", &a->q));
    TRY(heads_of(c, c->in[KEY], "kv_num_heads", &a->k));
    TRY(heads_of(c, c->in[VALUE], "kv_num_heads", &a->v));
    TRY(read_past(c, a));
    a->scale = attr_of(c, "scale")->given ? attr_of(c, "scale")->f : heads_default_scale(&a->q);
    lks_tensor covered = scores_shape(a);
    if (mask && mask->rank > 0 && mask->dims[mask->rank - 1] != 1)
        a->masked = covered.dims[3] = min64(a->keys, mask->dims[mask->rank - 1]);
    TRY(check_mask(c, MASK, &covered));
    return require_shape(c, VALID_KEYS, 1, &a->q.batch);
}

/* ONNX Runtime's operators take a scale of 0 for the default. */
static double scale_or_default(const struct call *c, const struct attention *a)
{
    return attr_of(c, "scale")->f != 0 ? attr_of(c, "scale")->f : heads_default_scale(&a->q);
}

static lks_status refuse(const struct call *c, bool used, const char *what)
{
    return used ? FAIL(c->err, LKS_UNSUPPORTED, "%s is not supported", what) : LKS_OK;
}

static bool wants_scores(const struct call *c)
{
    return c->out_count > 3 && c->node->outputs[3].value != NO_VALUE;
}

static lks_status check_padding(const struct call *c, const struct attention *a)
{
    const lks_tensor *padding = c->in[MHA_PADDING];
    if (!padding)
        return LKS_OK;
    TRY(refuse(c, padding->rank == 1 && padding->dims[0] == 3 * a->q.batch + 2,
               "a key_padding_mask with start positions"));
    if (padding->rank == 3)
        return require_shape(c, MHA_PADDING, 3, (int64_t[]){a->q.batch, a->q.length, a->keys});
    return require_shape(c, MHA_PADDING, padding->rank == 1 ? 1 : 2,
                         (int64_t[]){a->q.batch, a->keys});
}

lks_status multi_head_of(const struct call *c, struct attention *a)
{
    *a = (struct attention){.past_input = MHA_PAST_KEY,
                            .causal = attr_of(c, "unidirectional")->i != 0};
    TRY(refuse(c, !c->in[KEY] || !c->in[VALUE], "a packed query or key"));
    TRY(refuse(c, c->in[MHA_SHARED] || c->in[MHA_SHARED + 1], "a cache shared with beam search"));
    TRY(refuse(c, wants_scores(c), "the output qk"));
    REQUIRE(c, c->in[QUERY]->rank == 3 && c->in[KEY]->rank == c->in[VALUE]->rank,
            "the query must have 3 axes, and the key as many as the value");
    TRY(heads_of(c, c->in[QUERY], "num_heads", &a->q));
    TRY(heads_of(c, c->in[KEY], "num_heads", &a->k));
    TRY(heads_of(c, c->in[VALUE], "num_heads", &a->v));
    REQUIRE(c, a->k.heads == a->q.heads, "the key, %s, needs num_heads heads",
            tensor_text(c->in[KEY]).text);
    TRY(read_past(c, a));
    a->scale = scale_or_default(c, a);
    lks_tensor scores = scores_shape(a);
    TRY(require_shape(c, MHA_BIAS, 1, (int64_t[]){a->q.heads * (2 * a->q.size + a->v.size)}));
    TRY(check_padding(c, a));
    return check_mask(c, MHA_SCORE_BIAS, &scores);
}

static lks_status read_groups(const struct call *c, struct attention *a)
{
    const lks_tensor *q = c->in[QUERY];
    REQUIRE(c, !c->in[KEY] == !c->in[VALUE], "key and value go together");
    REQUIRE(c, q->rank == 3 && (a->packed || (c->in[KEY]->rank == 3 && c->in[VALUE]->rank == 3)),
            "the query, key and value must have 3 axes");
    if (!a->packed) {
        TRY(heads_of(c, q, "num_heads", &a->q));
        TRY(heads_of(c, c->in[KEY], "kv_num_heads", &a->k));
        return heads_of(c, c->in[VALUE], "kv_num_heads", &a->v);
    }
    int64_t heads = attr_of(c, "num_heads")->i, shared = attr_of(c, "kv_num_heads")->i;
    REQUIRE(c,
            heads > 0 && shared > 0 && max64(heads, shared) <= q->dims[2] &&
                q->dims[2] % (heads + 2 * shared) == 0,
            "%s does not hold %" PRId64 " heads of queries and %" PRId64 " each of keys and values",
            tensor_text(q).text, heads, shared);
    a->q = (struct heads){q, q->dims[0], heads, q->dims[1], q->dims[2] / (heads + 2 * shared)};
    a->k = a->q;
    a->k.heads = shared;
    a->v = a->k;
    return LKS_OK;
}

static lks_status refuse_group_options(const struct call *c)
{
    for (int i = GQA_SINKS + 1; i < c->in_count; i++)
        if (c->in[i])
            return FAIL(c->err, LKS_UNSUPPORTED, "the input %s is not supported",
                        c->op->inputs[i].name);
    TRY(refuse(c, attr_of(c, "sliding_window_cache")->i, "sliding_window_cache"));
    return refuse(c, wants_scores(c), "output_qk");
}

/* A first prompt is the whole sequence, and every sample's begins at position 0. */
lks_status group_query_of(const struct call *c, struct attention *a)
{
    *a = (struct attention){.packed = !c->in[KEY],
                            .past_input = GQA_PAST_KEY,
                            .cap = attr_of(c, "softcap")->f,
                            .causal = attr_of(c, "causal")->i != 0,
                            .has_sink = c->in[GQA_SINKS] || attr_of(c, "smooth_softmax")->i == 1};
    a->behind = a->causal ? max64(attr_of(c, "local_window_size")->i, 0) : 0;
    TRY(refuse_group_options(c));
    TRY(read_groups(c, a));
    TRY(read_past(c, a));
    TRY(require_scalar(c, GQA_TOTAL));
    int64_t total = tensor_int(c->in[GQA_TOTAL], 0);
    REQUIRE(c, a->k.length == a->q.length && total >= a->q.length && total <= a->keys,
            "total_sequence_length is %" PRId64 ", but there are %" PRId64 " queries, %" PRId64
            " keys and %" PRId64 " past ones",
            total, a->q.length, a->k.length, a->past);
    REQUIRE(c, tensor_count(c->in[GQA_LAST_KEYS]) == a->q.batch,
            "seqlens_k, %s, needs one number for each sample",
            tensor_text(c->in[GQA_LAST_KEYS]).text);
    a->lengths = total == a->q.length ? LENGTHS_PROMPT : LENGTHS_LAST;
    a->scale = scale_or_default(c, a);
    a->keys = a->masked = total;
    lks_tensor scores = scores_shape(a);
    a->keys = max64(total, a->past);
    TRY(require_shape(c, GQA_SINKS, 1, &a->q.heads));
    return check_mask(c, GQA_SCORE_BIAS, &scores);
}

lks_status attention_outputs(struct call *c, const struct attention *a)
{
    lks_tensor scores = scores_shape(a);
    for (int i = 1; i < c->out_count; i++)
        c->out[i] = i > VALUE ? scores : cache_shape(i == KEY ? &a->k : &a->v, a->keys);
    return heads_resized(c, &a->q, a->v.size, &c->out[0]);
}

lks_status check_last_key(const struct attention *a, int64_t length, lks_error *err)
{
    int64_t least = a->lengths == LENGTHS_LAST ? a->q.length - 1 : -1;
    if (length >= least && length < a->masked)
        return LKS_OK;
    return FAIL(err, LKS_INVALID,
                "seqlens_k holds %" PRId64 ", but must be from %" PRId64 " to %" PRId64, length,
                least, a->masked - 1);
}

struct range visible_keys(const struct attention *a, int64_t length, int64_t query)
{
    int64_t end = min64(a->masked, sample_keys(a, length)),
            next = first_position(a, length) + query + 1;
    /* With a cache that is kept outside, the last query is that of the last valid key. */
    if (a->lengths == LENGTHS_VALID && a->past == 0)
        next += clamp64(length, 0, a->keys) - a->q.length;
    if (a->causal)
        end = clamp64(next, 0, end);
    else if (a->lengths == LENGTHS_PROMPT)
        end = min64(end, length + 1);
    if (a->lengths == LENGTHS_VALID)
        end = clamp64(length, 0, end);
    if (a->ahead)
        end = clamp64(next - 1 + a->ahead, 0, end);
    return (struct range){a->behind ? clamp64(next - a->behind, 0, end) : 0, end};
}
