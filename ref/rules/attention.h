/* What the attention operators have in common: their sizes, and the keys that each query sees. */
#ifndef REF_RULES_ATTENTION_H
#define REF_RULES_ATTENTION_H

#include "ref/real.h"
#include "ref/rules/heads.h"

enum { QUERY, KEY, VALUE };
/* The further inputs of Attention, MultiHeadAttention and GroupQueryAttention. */
enum { MASK = 3, PAST_KEY, PAST_VALUE, VALID_KEYS };
enum { MHA_BIAS = 3, MHA_PADDING, MHA_SCORE_BIAS, MHA_PAST_KEY, MHA_PAST_VALUE, MHA_SHARED };
enum {
    GQA_PAST_KEY = 3,
    GQA_PAST_VALUE,
    GQA_LAST_KEYS,
    GQA_TOTAL,
    GQA_COSINES,
    GQA_SINES,
    GQA_POSITIONS,
    GQA_SCORE_BIAS,
    GQA_SINKS
};

/* What a list with one number for each sample says. */
enum sample_lengths {
    LENGTHS_NONE,
    LENGTHS_VALID, /* int64: how many keys are visible */
    LENGTHS_LAST,  /* int32: the position of the last query. Keys after it take no part. */
    LENGTHS_PROMPT /* int32: that of the last one before padding. The first is at 0. */
};

struct attention {
    /* The node's own tokens. If all three are in one tensor, these are their heads in turn. */
    struct heads q, k, v;
    bool packed;
    int past_input;     /* of the keys; the values' follows it */
    int64_t past, keys; /* the lengths of the cache before and after */
    double scale;
    float cap; /* 0 for none */
    bool causal;
    /* A query sees at most so many keys on each side, its own position included; 0 for any. */
    int64_t behind, ahead;
    int64_t masked;    /* keys from this one on are hidden, as the mask ends there */
    bool has_sink;     /* a further score, before the keys', joins the softmax */
    bool zeroes_blind; /* a query whose scores are all minus infinity gets weights of 0, not NaN */
    enum sample_lengths lengths;
};

/* Each checks all shapes and attributes of its operator. */
lks_status attention_of(const struct call *c, struct attention *a);
lks_status multi_head_of(const struct call *c, struct attention *a);
lks_status group_query_of(const struct call *c, struct attention *a);

/* Sets the shapes of the result and of the two caches, as far as the node has them. */
lks_status attention_outputs(struct call *c, const struct attention *a);

static inline lks_tensor cache_shape(const struct heads *h, int64_t length)
{
    return (lks_tensor){h->tensor->dtype, 4, {h->batch, h->heads, length, h->size}};
}

/* Refuses a sample's int32 entry that does not fit the cache. */
lks_status check_last_key(const struct attention *a, int64_t length, lks_error *err);

/* The position of a sample's first query. `length` is its entry in the list, if there is one. */
static inline int64_t first_position(const struct attention *a, int64_t length)
{
    return a->lengths == LENGTHS_LAST     ? length + 1 - a->q.length
           : a->lengths == LENGTHS_PROMPT ? 0
                                          : a->past;
}

/* How many keys take part in a sample's sums. */
static inline int64_t sample_keys(const struct attention *a, int64_t length)
{
    return a->lengths == LENGTHS_LAST     ? length + 1
           : a->lengths == LENGTHS_PROMPT ? a->q.length
                                          : a->keys;
}

/* Those of them that a query sees. */
struct range visible_keys(const struct attention *a, int64_t length, int64_t query);

/* Whether a query's masked scores leave it no key, so that its weights are 0. */
static inline bool is_blind(const struct attention *a, const real *scores, int64_t count)
{
    bool blind = a->zeroes_blind;
    for (int64_t j = 0; blind && j < count; j++)
        blind = scores[j] == -INFINITY;
    return blind;
}

#endif
