#include "ref/rules/rotation.h"

#include "ref/rules/operands.h"

#include <inttypes.h>

static lks_status read_tables(const struct call *c, const struct heads *x, struct rotation *r)
{
    const lks_tensor *cosines = c->in[r->cosines];
    REQUIRE(c, cosines && c->in[r->sines] && cosines->rank > 1,
            "cos_cache and sin_cache must be tables");
    r->length = x->length;
    r->rows = tensor_span(cosines, 0, cosines->rank - 1);
    r->pairs = r->pairs ? r->pairs : cosines->dims[cosines->rank - 1];
    REQUIRE(c, r->pairs > 0 && r->pairs <= x->size / 2,
            "cannot rotate %" PRId64 " pairs of a head of %" PRId64, r->pairs, x->size);
    if (r->source == ROWS_IN_ORDER)
        TRY(require_shape(c, r->cosines, 3, (int64_t[]){r->samples, x->length, r->pairs}));
    else
        TRY(require_shape(c, r->cosines, 2, (int64_t[]){cosines->dims[0], r->pairs}));
    if (r->source == ROWS_LISTED)
        TRY(require_shape(c, r->positions, 2, (int64_t[]){r->samples, x->length}));
    return require_shape(c, r->sines, cosines->rank, cosines->dims);
}

/* One sample's positions may serve the whole batch. */
static int64_t samples_of(const lks_tensor *tokens, const struct heads *x)
{
    return tokens->rank > 0 && tokens->dims[0] == 1 ? 1 : x->batch;
}

/* With no num_heads, ONNX Runtime's operator takes heads as wide as the tables rotate. */
static lks_status heads_by_tables(const struct call *c, const lks_tensor *table, struct heads *x)
{
    const lks_tensor *t = c->in[0];
    int64_t size = table->rank == 2 ? 2 * table->dims[1] : 0;
    REQUIRE(c, size > 0 && t->dims[2] > 0 && t->dims[2] % size == 0,
            "%s does not hold whole heads for the table %s", tensor_text(t).text,
            tensor_text(table).text);
    *x = (struct heads){t, t->dims[0], t->dims[2] / size, t->dims[1], size};
    return LKS_OK;
}

lks_status rotary_of(const struct call *c, struct heads *x, struct rotation *r)
{
    bool standard = !c->op->domain;
    *r = standard ? (struct rotation){1, 2, c->in[3] ? 3 : -1} : (struct rotation){2, 3, 1};
    if (!standard && attr_of(c, "is_packed_batching")->i)
        return FAIL(c->err, LKS_UNSUPPORTED, "is_packed_batching is not supported");
    if (!standard && c->in[0]->rank == 3 && attr_of(c, "num_heads")->i == 0)
        TRY(heads_by_tables(c, c->in[r->cosines], x));
    else
        TRY(heads_of(c, c->in[0], "num_heads", x));
    int64_t rotated = attr_of(c, "rotary_embedding_dim")->i;
    rotated = rotated == 0 ? x->size : rotated;
    REQUIRE(c, rotated > 0 && rotated <= x->size && rotated % 2 == 0,
            "cannot rotate %" PRId64 " elements, in pairs, of a head of %" PRId64, rotated,
            x->size);
    const lks_tensor *tokens = c->in[r->positions < 0 ? r->cosines : r->positions];
    bool offset = !standard && tokens->rank < 2 && tensor_count(tokens) == 1;
    r->source = r->positions < 0 ? ROWS_IN_ORDER : offset ? ROWS_FROM_FIRST : ROWS_LISTED;
    r->samples = samples_of(tokens, x);
    r->pairs = rotated / 2;
    r->interleaved = attr_of(c, "interleaved")->i != 0;
    return read_tables(c, x, r);
}

lks_status group_rotation_of(const struct call *c, const struct attention *a, struct rotation *r)
{
    const lks_tensor *positions = c->in[GQA_POSITIONS];
    *r = (struct rotation){GQA_COSINES,   GQA_SINES,
                           GQA_LAST_KEYS, ROWS_TO_LAST,
                           a->q.batch,    .interleaved = attr_of(c, "rotary_interleaved")->i != 0};
    if (!attr_of(c, "do_rotary")->i)
        return LKS_OK;
    if (positions) {
        r->positions = GQA_POSITIONS;
        r->source = ROWS_LISTED;
        r->samples = samples_of(positions, &a->q);
    } else if (a->lengths == LENGTHS_PROMPT) {
        r->positions = -1;
        r->source = ROWS_FROM_ZERO;
    }
    return read_tables(c, &a->q, r);
}

int64_t rotation_row(const struct rotation *r, const void *positions, int64_t sample, int64_t token)
{
    int64_t at = sample % r->samples * r->length + token;
    const int64_t *listed = positions;
    switch (r->source) {
    case ROWS_IN_ORDER:
        return at;
    case ROWS_LISTED:
        return listed[at] < 0 && listed[at] >= -r->rows ? listed[at] + r->rows : listed[at];
    case ROWS_FROM_FIRST:
        return listed[0] + token;
    case ROWS_FROM_ZERO:
        return token;
    default:
        return (int64_t)((const int32_t *)positions)[sample] + 1 - r->length + token;
    }
}

lks_status check_rotation(const struct rotation *r, const void *positions, lks_error *err)
{
    for (int64_t i = 0; i < r->samples * r->length; i++) {
        int64_t row = rotation_row(r, positions, i / r->length, i % r->length);
        if (row < 0 || row >= r->rows)
            return FAIL(err, LKS_INVALID,
                        "index %" PRId64 " is out of range for a length of %" PRId64, row, r->rows);
    }
    return LKS_OK;
}
