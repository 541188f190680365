/* Operators that give a copy of a tensor with some elements updated. */
#include "ref/real.h"
#include "ref/rules/copy.h"
#include "ref/rules/indexing.h"
#include "ref/rules/integer.h"

enum reduction { NONE, ADD, MUL, MAX, MIN, MEAN };

static lks_status reduction_of(const struct call *c, int *reduction)
{
    static const char *const names[] = {"none", "add", "mul", "max", "min", "mean", nullptr};
    *reduction = NONE;
    return attr_find(c, "reduction") ? attr_choice(c, "reduction", names, reduction) : LKS_OK;
}

static real combine_reals(int reduction, real a, real b)
{
    return reduction == ADD   ? a + b
           : reduction == MUL ? a * b
           : reduction == MAX ? real_max(a, b)
                              : real_min(a, b);
}

/* Sums and products wrap. For bools they are "or" and "and". */
static int64_t combine_integers(int reduction, lks_dtype dtype, int64_t a, int64_t b)
{
    if (reduction == ADD)
        return (int64_t)((uint64_t)a + (uint64_t)b);
    if (reduction == MUL)
        return (int64_t)((uint64_t)a * (uint64_t)b);
    bool less = dtype == LKS_UINT64 ? (uint64_t)a < (uint64_t)b : a < b;
    return less == (reduction == MIN) ? a : b;
}

static void update_run(int reduction, const lks_tensor *y, int64_t to, const lks_tensor *updates,
                       int64_t from, int64_t count)
{
    if (reduction == NONE) {
        copy_run(y, to, updates, from, count);
    } else if (y->dtype == REAL_DTYPE) {
        real *target = (real *)y->data + to;
        const real *update = (const real *)updates->data + from;
        for (int64_t i = 0; i < count; i++)
            target[i] = combine_reals(reduction, target[i], update[i]);
    } else {
        for (int64_t i = 0; i < count; i++) {
            int64_t a = tensor_int(y, to + i), b = tensor_int(updates, from + i);
            tensor_set_int(y, to + i, combine_integers(reduction, y->dtype, a, b));
        }
    }
}

/* Terms scaled by this cannot overflow their sum. */
#define SHRINK 0x1p-64

/* The terms of one mean. Floats add in order, in double. */
struct terms {
    union {
        integer whole;
        struct {
            double sum, shrunk;
        };
    };
    int64_t count;
};

static void add_term(struct terms *terms, const lks_tensor *t, int64_t i)
{
    if (t->dtype == REAL_DTYPE) {
        double x = ((const real *)t->data)[i];
        terms->sum = terms->count ? terms->sum + x : x;
        terms->shrunk += x * SHRINK;
    } else {
        terms->whole += tensor_integer(t, i);
    }
    terms->count++;
}

/* Integers round down. */
static void store_mean(const struct terms *terms, const lks_tensor *y, int64_t i)
{
    double count = (double)terms->count;
    if (y->dtype == REAL_DTYPE)
        ((real *)y->data)[i] =
            (real)(isfinite(terms->sum) ? terms->sum / count : terms->shrunk / count / SHRINK);
    else
        tensor_set_integer(y, i, terms->whole / terms->count - (terms->whole % terms->count < 0));
}

/* Each element of y is the mean of that of the data and of all its updates. */
static lks_status scatter_mean(struct call *c, const struct indexing *indexing)
{
    int64_t count = tensor_count(c->out);
    struct terms *terms;
    TRY(SCRATCH(c, terms, count));
    for (int64_t i = 0; i < count; i++)
        add_term(&terms[i], c->in[0], i);
    for (int64_t i = 0; i < indexing->count; i++) {
        int64_t offset;
        TRY(indexing->locate(c, indexing, i, &offset));
        for (int64_t j = 0; j < indexing->run; j++)
            add_term(&terms[offset + j], c->in[2], i * indexing->run + j);
    }
    for (int64_t i = 0; i < count; i++)
        store_mean(&terms[i], c->out, i);
    return LKS_OK;
}

static lks_status scatter_shape(struct call *c)
{
    struct indexing indexing;
    int reduction;
    TRY(reduction_of(c, &reduction));
    TRY(indexing_of(c, &indexing));
    REQUIRE(c, reduction != MEAN || c->in[0]->dtype != LKS_BOOL, "bools have no mean");
    REQUIRE(c, tensor_same_shape(c->in[2], &indexing.picked),
            "updates is %s, but the indices pick %s", tensor_text(c->in[2]).text,
            tensor_text(&indexing.picked).text);
    return same_as_input(c);
}

/*
 * y = data; then, in the order of the indices, all that an index picks in y is replaced by its
 * update, or combined with it.
 */
static lks_status scatter(struct call *c)
{
    const lks_tensor *y = &c->out[0];
    struct indexing indexing;
    int reduction;
    TRY(reduction_of(c, &reduction));
    TRY(indexing_of(c, &indexing));
    if (reduction == MEAN)
        return scatter_mean(c, &indexing);
    copy_run(y, 0, c->in[0], 0, tensor_count(y));
    for (int64_t i = 0; i < indexing.count; i++) {
        int64_t offset;
        TRY(indexing.locate(c, &indexing, i, &offset));
        update_run(reduction, y, offset, c->in[2], i * indexing.run, indexing.run);
    }
    return LKS_OK;
}

static lks_status cache_settings(const struct call *c, int *axis, int *circular)
{
    static const char *const modes[] = {"linear", "circular", nullptr};
    TRY(attr_choice(c, "mode", modes, circular));
    TRY(call_axis(c, axis));
    REQUIRE(c, *axis > 0, "axis 0 is the batch, and cannot be the sequence axis");
    return LKS_OK;
}

static lks_status tensor_scatter_shape(struct call *c)
{
    const lks_tensor *cache = c->in[0], *update = c->in[1], *starts = c->in[2];
    int axis, circular;
    TRY(cache_settings(c, &axis, &circular));
    bool fits = update->rank == cache->rank;
    for (int d = 0; fits && d < cache->rank; d++)
        fits = d == axis ? update->dims[d] <= cache->dims[d] : update->dims[d] == cache->dims[d];
    REQUIRE(c, fits, "an update of %s does not fit a cache of %s along axis %d",
            tensor_text(update).text, tensor_text(cache).text, axis);
    REQUIRE(c, !starts || (starts->rank == 1 && starts->dims[0] == cache->dims[0]),
            "write_indices of %s does not give one index per sample", tensor_text(starts).text);
    return same_as_input(c);
}

/* y = cache; y[b, .., start[b] + s, ..] = update[b, .., s, ..], wrapping around if circular. */
static lks_status tensor_scatter(struct call *c)
{
    const lks_tensor *update = c->in[1], *y = &c->out[0];
    int axis, circular;
    TRY(cache_settings(c, &axis, &circular));
    int64_t outer = tensor_span(y, 0, axis), inner = tensor_span(y, axis + 1, y->rank);
    int64_t capacity = y->dims[axis], length = update->dims[axis];
    copy_run(y, 0, c->in[0], 0, tensor_count(y));
    for (int64_t o = 0; o < outer; o++) {
        int64_t start = c->in[2] ? tensor_int(c->in[2], o / tensor_span(y, 1, axis)) : 0;
        REQUIRE(c, circular || (start >= 0 && start <= capacity - length),
                "index %lld is out of range for writing %lld entries to a cache of %lld",
                (long long)start, (long long)length, (long long)capacity);
        for (int64_t s = 0; s < length; s++) {
            int64_t slot = (start % capacity + capacity + s) % capacity;
            copy_run(y, (o * capacity + slot) * inner, update, (o * length + s) * inner, inner);
        }
    }
    return LKS_OK;
}

#define SCATTER(describe)                                                                          \
    .inputs = {{"data", NUMBERS | BOOLS},                                                          \
               {"indices", INDICES},                                                               \
               {"updates", NUMBERS | BOOLS, SAME_TYPE}},                                           \
    .shape = scatter_shape, .run = scatter, .detail = &(const struct indexer)                      \
    {                                                                                              \
        describe                                                                                   \
    }

OP_TABLE(scatter) = {
    {"Scatter", .since = 9, .attrs = {{INT_ATTR("axis", 0)}}, SCATTER(index_elements)},
    {"ScatterElements", .since = 11,
     .attrs = {{INT_ATTR("axis", 0)}, {STRING_ATTR("reduction", "none")}}, SCATTER(index_elements)},
    {"ScatterND", .since = 11, .attrs = {{STRING_ATTR("reduction", "none")}},
     SCATTER(index_slices)},
    {"TensorScatter", .since = 24,
     .inputs = {{"past_cache", ANY_TYPE},
                {"update", ANY_TYPE, SAME_TYPE},
                {"write_indices", INDICES, OPTIONAL}},
     .attrs = {{INT_ATTR("axis", -2)}, {STRING_ATTR("mode", "linear")}},
     .shape = tensor_scatter_shape, .run = tensor_scatter, .opaque = true},
    {0},
};
