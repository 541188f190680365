/*
 * Attention. A task scores a few queries against all their keys at a time, so no whole matrix of
 * scores exists. Keys and values are read where they lie in the cache, in its own type.
 */
#include "optimized/ops/matmul.h"
#include "optimized/ops/rotary.h"
#include "optimized/ops/stored.h"
#include "optimized/ops/table.h"

#include <assert.h>
#include <string.h>

/* A block of queries has about this many scores, within these numbers of rows. */
#define BLOCK_SCORES 49152
#define LEAST_ROWS 12
#define MOST_ROWS 96

/* The first four have the output's axes: batch, shared head, head within its group, token, size. */
enum { QUERIES, KEYS, VALUES, BIAS, SINKS, LENGTHS, INPUT_COUNT };
enum { SAMPLE, SHARED, MEMBER, TOKEN, ELEMENT, AXES };

struct params {
    struct attention a;
    bool has_bias;
    int along; /* the axis of a block's rows: the tokens or, with one token, the members */
    int64_t rows, pitch; /* of a block of scores */
};

static int64_t length_in(const struct attention *a, const struct slot *lengths, int64_t sample)
{
    return a->lengths == LENGTHS_NONE ? 0
                                      : element_int(slot_dtype(lengths), slot_at(lengths, &sample));
}

static void fill(float *row, int64_t count, float value)
{
    for (int64_t i = 0; i < count; i++)
        row[i] = value;
}

/* Rows of scratch space, each as long as a row of scores. */
struct rows {
    float *scale, *cap, *hidden, *first, *second;
};

/* Scales, caps and masks one query's products. */
static void finish_scores(const struct task *task, const struct rows *r, const int64_t *index,
                          float *scores, int64_t length)
{
    const struct params *p = task->step->params;
    map_function *const *map = task->kernels->map;
    int64_t keys = sample_keys(&p->a, length);
    struct range seen = visible_keys(&p->a, length, index[TOKEN]);
    float *x = r->first;
    map[MAP_mul](x, scores, r->scale, r->scale, keys);
    if (p->a.cap > 0) {
        map[MAP_div](r->second, x, r->cap, r->cap, keys);
        map[MAP_tanh](x, r->second, r->cap, r->cap, keys);
        map[MAP_mul](r->second, x, r->cap, r->cap, keys);
        x = r->second;
    }
    map[MAP_add](scores, x, r->hidden, r->hidden, seen.begin);
    map[MAP_add](scores + seen.end, x + seen.end, r->hidden, r->hidden, keys - seen.end);
    if (p->has_bias) {
        const float *bias = (const float *)slot_at(&task->step->in[BIAS], index) + seen.begin;
        map[MAP_add](scores + seen.begin, x + seen.begin, bias, bias, seen.end - seen.begin);
    } else {
        memcpy(scores + seen.begin, x + seen.begin, (size_t)(seen.end - seen.begin) * sizeof *x);
    }
    if (p->a.has_sink)
        scores[-1] = *(const float *)slot_at(&task->step->in[SINKS], index + SHARED);
}

static void attend(const struct task *task, const struct rows *r, const int64_t *first,
                   int64_t count)
{
    const struct params *p = task->step->params;
    const struct slot *in = task->step->in;
    int64_t length = length_in(&p->a, &in[LENGTHS], first[SAMPLE]),
            keys = sample_keys(&p->a, length);
    int64_t head[AXES] = {first[SAMPLE], first[SHARED]}, index[AXES];
    float *block = r->second + p->pitch, *scores = block + p->a.has_sink;
    float *room = block + p->rows * p->pitch;
    struct stored_operand k = {stored_at(&in[KEYS], head), .terms = p->a.k.size};
    struct stored_operand v = {stored_at(&in[VALUES], head), .terms = keys};
    struct stored_product scoring = {slot_at(&in[QUERIES], first),
                                     scores,
                                     in[QUERIES].strides[p->along],
                                     p->pitch,
                                     count,
                                     0,
                                     keys};
    stored_multiply(task->kernels, &k, &scoring, room);
    memcpy(index, first, sizeof index);
    bool blind[MOST_ROWS];
    for (int64_t i = 0; i < count; i++, index[p->along]++) {
        finish_scores(task, r, index, scores + i * p->pitch, length);
        blind[i] = is_blind(&p->a, scores + i * p->pitch, keys);
    }
    task->kernels->softmax(block, p->pitch,
                           &(struct bundle){block, count, keys + p->a.has_sink, p->pitch}, room);
    for (int64_t i = 0; i < count; i++)
        if (blind[i])
            fill(scores + i * p->pitch, keys, 0);
    struct stored_product mixing = {
        scores,     slot_at(task->out, first), p->pitch, task->out->strides[p->along], count, 0,
        p->a.v.size};
    stored_multiply(task->kernels, &v, &mixing, room);
}

static void run(const struct task *task)
{
    const struct params *p = task->step->params;
    float *room = task->scratch;
    struct rows r = {room, room + p->pitch, room + 2 * p->pitch, room + 3 * p->pitch,
                     room + 4 * p->pitch};
    fill(r.scale, p->a.keys, (float)p->a.scale);
    fill(r.cap, p->a.keys, p->a.cap);
    fill(r.hidden, p->a.keys, -INFINITY);
    struct box at = task->box;
    int64_t end = task->box.hi[p->along], *row = &at.lo[p->along];
    do
        for (*row = task->box.lo[p->along]; *row < end; *row += p->rows)
            attend(task, &r, at.lo, min64(p->rows, end - *row));
    while (box_next(&task->box, 1U << p->along | 1U << ELEMENT, at.lo));
}

static const struct kernel attention_kernel = {"attention", .run = run};

/* The node's operands, as [batch, heads, length, size]. The pointers may be NULL. */
struct operands {
    struct slot heads[3];
    const struct slot *bias, *sinks, *lengths;
};

static struct slot storable(struct builder *b, struct slot matrices)
{
    return slot_insert_axis(is_storable(&matrices) ? matrices : row_major(b, matrices), MEMBER);
}

/* A mask that is the same for all keys is written out, since a row of it is added as one. */
static struct slot bias_rows(struct builder *b, const struct attention *a, struct slot bias)
{
    while (bias.rank < 4)
        bias = slot_insert_axis(bias, 0);
    bias =
        slot_broadcast(bias, 4, (int64_t[]){bias.dims[0], bias.dims[1], bias.dims[2], a->masked});
    bias = with_unit_axis(b, converted(b, bias, LKS_FLOAT32), 3);
    bias = slot_broadcast(bias, 4, (int64_t[]){a->q.batch, a->q.heads, a->q.length, a->masked});
    return slot_split_axis(bias, 1, a->q.heads / a->k.heads);
}

static void size_tasks(struct builder *b, struct step *step, struct params *p)
{
    const struct attention *a = &p->a;
    int64_t height = b->kernels->tile_rows(TILE_PRODUCT, b->kernels->panel);
    p->along = a->q.length > 1 ? TOKEN : MEMBER;
    p->pitch = round_up(a->keys + 1, 16);
    p->rows = min64(clamp64(BLOCK_SCORES / p->pitch / height * height, LEAST_ROWS, MOST_ROWS),
                    step->out->dims[p->along]);
    for (int d = 0; d < AXES; d++)
        step->order[d] = d;
    step->unit_axis = ELEMENT;
    step->grain[ELEMENT] = a->v.size;
    step->grain[TOKEN] = height;
    step->least = p->rows * a->v.size;
    step->cost =
        (double)a->keys * (2.0 + 0.04 * (double)(a->k.size + a->v.size)) / (double)a->v.size;
    size_t products =
        stored_scratch(&(struct stored_operand){.terms = max64(a->k.size, a->keys)}, p->rows);
    step->scratch = (size_t)((5 + 2 * p->rows) * p->pitch) * sizeof(float) + products;
}

static bool add_attention(struct builder *b, const struct attention *a, const struct operands *o)
{
    struct params *p = NEW(b, struct params, 1);
    *p = (struct params){*a, o->bias};
    int64_t members = a->q.heads / a->k.heads;
    struct slot none = scalar(b, 0), sinks = o->sinks ? converted(b, *o->sinks, LKS_FLOAT32) : none;
    struct slot queries = with_unit_axis(b, converted(b, o->heads[QUERY], LKS_FLOAT32), 3);
    struct slot in[INPUT_COUNT] = {
        slot_split_axis(queries, 1, members),
        storable(b, transposed(o->heads[KEY])),
        storable(b, o->heads[VALUE]),
        o->bias ? bias_rows(b, a, *o->bias) : none,
        slot_split_axis(slot_broadcast(sinks, 1, &a->q.heads), 0, members),
        o->lengths ? *o->lengths : none};
    struct slot y = new_heads(b, (int64_t[]){a->q.batch, a->q.heads, a->q.length, a->v.size});
    struct slot out = slot_split_axis(y, 1, members);
    size_tasks(b, add_step(b, &attention_kernel, p, 1, &out, INPUT_COUNT, in), p);
    b->out[0] = join_heads(b, y);
    for (int i = KEY; i <= VALUE && i < b->call->out_count; i++)
        b->out[i] = o->heads[i];
    return true;
}

/* False if the reference must run the node. */
static bool take_heads(struct builder *b, const struct attention *a, struct operands *o)
{
    if (a->k.length == 0 || a->masked == 0 ||
        (b->call->out_count > 3 && b->node->outputs[3].value != NO_VALUE))
        return false;
    for (int i = 0; i < b->call->in_count; i++)
        if (b->in[i] &&
            !dtype_in(slot_dtype(b->in[i]), FLOAT32 | HALVES | SHORT_INTEGERS | INDICES))
            return false;
    assert(a->packed || (b->in[QUERY] && b->in[KEY] && b->in[VALUE]));
    for (int i = QUERY; i <= VALUE && !a->packed; i++)
        o->heads[i] = split_heads(*b->in[i], i == VALUE ? a->v.size : a->k.size);
    const struct slot *past_values = b->in[a->past_input + 1];
    return a->packed || !past_values || slot_dtype(past_values) == slot_dtype(b->in[VALUE]);
}

static lks_dtype cache_dtype(const struct attention *a, int which)
{
    return (which == KEY ? a->k : a->v).tensor->dtype;
}

static struct slot open_cache(struct builder *b, const struct attention *a, int which)
{
    lks_tensor shape = cache_shape(which == KEY ? &a->k : &a->v, a->keys);
    return extended(b, which, b->in[a->past_input + which - KEY], &shape, 2);
}

static void append_to_caches(struct builder *b, const struct attention *a, struct operands *o)
{
    for (int which = KEY; which <= VALUE; which++) {
        struct slot fresh = converted(b, o->heads[which], cache_dtype(a, which));
        o->heads[which] = b->in[a->past_input] ? open_cache(b, a, which) : fresh;
        if (b->in[a->past_input])
            copy_into(b, slot_slice(o->heads[which], 2, a->past, 1, a->k.length), fresh);
    }
}

static bool attention(struct builder *b)
{
    struct attention a;
    struct operands o = {.bias = b->in[MASK], .lengths = b->in[VALID_KEYS]};
    struct slot mask;
    must(b, attention_of(b->call, &a));
    if (!take_heads(b, &a, &o))
        return false;
    if (o.bias && slot_dtype(o.bias) == LKS_BOOL) {
        mask = map3(b, MAP_if_zero, *o.bias, scalar(b, -INFINITY), scalar(b, 0));
        o.bias = &mask;
    }
    append_to_caches(b, &a, &o);
    return add_attention(b, &a, &o);
}

/* 0 for the keys that count, and mask_filter_value for the others. */
static struct slot padding_bias(struct builder *b, const struct attention *a)
{
    struct slot padding = *b->in[MHA_PADDING], below = scalar(b, 0);
    if (padding.rank == 1) {
        float *numbers = NEW(b, float, a->keys);
        for (int64_t j = 0; j < a->keys; j++)
            numbers[j] = (float)j;
        below = fixed_slot(b, &(lks_tensor){LKS_FLOAT32, 1, {a->keys}, numbers}, FROM_SHAPES);
    }
    while (padding.rank < 4)
        padding = slot_insert_axis(padding, 1);
    return map3(b, MAP_if_zero, map2(b, MAP_less, below, padding),
                scalar(b, attr_of(b->call, "mask_filter_value")->f), scalar(b, 0));
}

static bool multi_head(struct builder *b)
{
    struct attention a;
    struct operands o = {.bias = b->in[MHA_SCORE_BIAS]};
    struct slot mask;
    must(b, multi_head_of(b->call, &a));
    if (!take_heads(b, &a, &o) || a.keys > 1 << 24)
        return false;
    for (int i = QUERY; i <= VALUE && b->in[MHA_BIAS] && b->in[i]->rank == 3; i++) {
        struct slot bias =
            slot_slice(*b->in[MHA_BIAS], 0, i * a.q.heads * a.q.size, 1, b->in[i]->dims[2]);
        o.heads[i] = split_heads(map2(b, MAP_add, *b->in[i], bias), o.heads[i].dims[3]);
    }
    if (b->in[MHA_PADDING]) {
        mask = o.bias ? map2(b, MAP_add, *o.bias, padding_bias(b, &a)) : padding_bias(b, &a);
        o.bias = &mask;
    }
    append_to_caches(b, &a, &o);
    return add_attention(b, &a, &o);
}

/* Lays each sample's new keys and values at their positions in the caches, whose ends are new. */
static lks_status place_tokens(const struct step *step, struct frame *, lks_error *err)
{
    const struct attention *a = step->params;
    for (int64_t sample = 0; sample < a->q.batch; sample++) {
        int64_t length = length_in(a, &step->in[2], sample), position = first_position(a, length);
        if (check_last_key(a, length, err) != LKS_OK) {
            node_blame(step->node, err);
            return error_status(err);
        }
        for (int64_t n = 0; n < 2 * a->k.heads; n++) {
            const struct slot *cache = &step->out[n % 2], *fresh = &step->in[n % 2];
            size_t bytes = (size_t)(cache->dims[3] * cache->buffer->element_size);
            for (int64_t t = a->past; t < a->keys; t++)
                memset(slot_at(cache, (int64_t[]){sample, n / 2, t, 0}), 0, bytes);
            for (int64_t t = 0; t < a->k.length; t++)
                memcpy(slot_at(cache, (int64_t[]){sample, n / 2, position + t, 0}),
                       slot_at(fresh, (int64_t[]){sample, n / 2, t, 0}), bytes);
        }
    }
    return LKS_OK;
}

static const struct kernel placing_kernel = {"attention", .serial = place_tokens};

static bool group_query(struct builder *b)
{
    struct attention *a = NEW(b, struct attention, 1);
    struct rotation r;
    must(b, group_query_of(b->call, a));
    must(b, group_rotation_of(b->call, a, &r));
    struct slot lengths = reshaped(b, *b->in[GQA_LAST_KEYS], 1, &a->q.batch), caches[2];
    struct slot in[3] = {[2] = lengths};
    struct operands o = {.bias = b->in[GQA_SCORE_BIAS], b->in[GQA_SINKS], &lengths};
    if (!take_heads(b, a, &o))
        return false;
    for (int64_t i = QUERY, first = 0; i <= VALUE; first += o.heads[i++].dims[1]) {
        if (a->packed)
            o.heads[i] = slot_slice(split_heads(*b->in[QUERY], a->q.size), 1, first, 1,
                                    i == QUERY ? a->q.heads : a->k.heads);
        if (r.pairs && i != VALUE)
            o.heads[i] = rotated(b, &r, o.heads[i]);
    }
    for (int i = KEY; i <= VALUE; i++) {
        in[i - KEY] = with_unit_axis(b, converted(b, o.heads[i], cache_dtype(a, i)), 3);
        o.heads[i] = caches[i - KEY] = open_cache(b, a, i);
    }
    add_step(b, &placing_kernel, a, 2, caches, 3, in);
    return add_attention(b, a, &o);
}

#define ANY_PAST .takes_empty = true, .takes_halves = true

LOWERINGS(attention) = {
    {"Attention", attention, ANY_PAST},
    {"MultiHeadAttention", multi_head, .domain = "com.microsoft", ANY_PAST},
    {"GroupQueryAttention", group_query, .domain = "com.microsoft", ANY_PAST},
    {0},
};
