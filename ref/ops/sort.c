/* Operators that put elements in order. NaN ranks highest, and -0 ties with +0. */
#include "ref/real.h"
#include "ref/rules/copy.h"
#include "ref/rules/movement.h"

#include <stdlib.h>
#include <string.h>

#define TOP_BIT (UINT64_C(1) << 63)

/* A number that orders as element i does. */
static uint64_t sort_key(const lks_tensor *t, int64_t i)
{
    if (!dtype_is_float(t->dtype))
        return (uint64_t)tensor_int(t, i) ^ (t->dtype == LKS_UINT64 ? 0 : TOP_BIT);
    double value = tensor_double(t, i), magnitude = fabs(value);
    if (isnan(value))
        return UINT64_MAX;
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    return value < 0 ? TOP_BIT - bits : TOP_BIT + bits;
}

struct candidate {
    uint64_t key;
    int64_t index;
};

static int by_key_then_index(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static lks_status top_k_shape(struct call *c)
{
    const lks_tensor *x = c->in[0];
    struct int_list list;
    int axis;
    TRY(call_axis(c, &axis));
    TRY(int_list_of(c, c->in[1] ? "K" : "k", &list));
    TRY(int_list_expect(c, &list, 1));
    int64_t k = int_list_at(&list, 0);
    REQUIRE(c, k >= 0 && k <= x->dims[axis], "k is %lld, but axis %d has %lld elements",
            (long long)k, axis, (long long)x->dims[axis]);
    for (int i = 0; i < c->out_count; i++) {
        c->out[i] = tensor_like(x, i == 0 ? x->dtype : LKS_INT64);
        c->out[i].dims[axis] = k;
    }
    return LKS_OK;
}

/* `length` elements of a tensor, `stride` apart. */
struct line {
    int64_t start, stride, length;
};

/*
 * Leaves the k first elements of a line, in order, at the front of `best`, which has room for 2k.
 * Whenever it fills, the worse half is dropped, and sets the bar for the rest.
 */
static void select_best(const lks_tensor *x, struct line line, bool largest, int64_t k,
                        struct candidate *best)
{
    int64_t count = 0;
    bool has_bar = false;
    for (int64_t i = 0; i < line.length; i++) {
        uint64_t key = sort_key(x, line.start + i * line.stride);
        key = largest ? ~key : key;
        if (!has_bar || key < best[k - 1].key)
            best[count++] = (struct candidate){key, i};
        if (count == 2 * k || i == line.length - 1) {
            qsort(best, (size_t)count, sizeof *best, by_key_then_index);
            count = k;
            has_bar = true;
        }
    }
}

/* The k largest or smallest along the axis, in order; of equal ones, the lowest index first. */
static lks_status top_k(struct call *c)
{
    const lks_tensor *x = c->in[0];
    const struct attr *largest = attr_find(c, "largest");
    int axis;
    TRY(call_axis(c, &axis));
    int64_t outer = tensor_span(x, 0, axis), inner = tensor_span(x, axis + 1, x->rank);
    int64_t length = x->dims[axis], k = c->out[0].dims[axis];
    struct candidate *best;
    TRY(SCRATCH(c, best, 2 * k));
    for (int64_t o = 0; o < outer; o++) {
        TRY(call_poll(c));
        for (int64_t i = 0; i < inner; i++) {
            struct line line = {o * length * inner + i, inner, length};
            select_best(x, line, !largest || largest->i, k, best);
            for (int64_t n = 0; n < k; n++) {
                int64_t to = (o * k + n) * inner + i;
                copy_run(&c->out[0], to, x, line.start + best[n].index * inner, 1);
                if (c->out_count > 1)
                    tensor_set_int(&c->out[1], to, best[n].index);
            }
        }
    }
    return LKS_OK;
}

/* One slice along Unique's axis. */
struct slice {
    const uint64_t *keys;
    int64_t size, index;
};

static int by_keys(const struct slice *a, const struct slice *b)
{
    for (int64_t i = 0; i < a->size; i++)
        if (a->keys[i] != b->keys[i])
            return a->keys[i] < b->keys[i] ? -1 : 1;
    return 0;
}

static int by_keys_then_index(const void *left, const void *right)
{
    const struct slice *a = left, *b = right;
    int order = by_keys(a, b);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

/* Equal slices: `count` of them from `start` in sorted order, the earliest at index `first`. */
struct group {
    int64_t start, count, first;
};

static int by_first(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

struct grouping {
    lks_tensor x;
    int axis;
    struct slice *sorted;
    struct group *groups; /* in the order of the output */
    int64_t count;
};

static lks_status sort_slices(const struct call *c, struct grouping *g)
{
    const lks_tensor *x = &g->x;
    int64_t length = x->dims[g->axis], inner = tensor_span(x, g->axis + 1, x->rank);
    int64_t size = tensor_span(x, 0, g->axis) * inner;
    uint64_t *keys;
    TRY(SCRATCH(c, keys, length * size));
    TRY(SCRATCH(c, g->sorted, length));
    for (int64_t i = 0; i < length; i++) {
        for (int64_t e = 0; e < size; e++)
            keys[i * size + e] = sort_key(x, (e / inner * length + i) * inner + e % inner);
        g->sorted[i] = (struct slice){keys + i * size, size, i};
    }
    qsort(g->sorted, (size_t)length, sizeof *g->sorted, by_keys_then_index);
    return call_poll(c);
}

static lks_status group_slices(const struct call *c, struct grouping *g)
{
    TRY(call_axis_or_flat(c, &g->x, &g->axis));
    TRY(sort_slices(c, g));
    int64_t length = g->x.dims[g->axis];
    TRY(SCRATCH(c, g->groups, length));
    g->count = 0;
    for (int64_t i = 0; i < length; i++) {
        if (i == 0 || by_keys(&g->sorted[i - 1], &g->sorted[i]) != 0)
            g->groups[g->count++] = (struct group){.start = i, .first = g->sorted[i].index};
        g->groups[g->count - 1].count++;
    }
    if (!attr_of(c, "sorted")->i)
        qsort(g->groups, (size_t)g->count, sizeof *g->groups, by_first);
    return LKS_OK;
}

enum { UNIQUE_VALUES, UNIQUE_FIRSTS, UNIQUE_INVERSE, UNIQUE_COUNTS };

static lks_status unique_shape(struct call *c)
{
    struct grouping g;
    TRY(group_slices(c, &g));
    c->out[UNIQUE_VALUES] = tensor_like(&g.x, g.x.dtype);
    c->out[UNIQUE_VALUES].dims[g.axis] = g.count;
    for (int i = UNIQUE_FIRSTS; i < c->out_count; i++)
        c->out[i] = tensor_of(LKS_INT64, 1, i == UNIQUE_INVERSE ? &g.x.dims[g.axis] : &g.count);
    return LKS_OK;
}

/* The distinct slices, where each first occurs, which of them each slice is, and their counts. */
static lks_status unique(struct call *c)
{
    struct grouping g;
    TRY(group_slices(c, &g));
    for (int64_t n = 0; n < g.count; n++) {
        const struct group *group = &g.groups[n];
        copy_along(g.axis, &c->out[UNIQUE_VALUES], n, &g.x, group->first, 1);
        if (c->out_count > UNIQUE_FIRSTS)
            tensor_set_int(&c->out[UNIQUE_FIRSTS], n, group->first);
        for (int64_t i = 0; c->out_count > UNIQUE_INVERSE && i < group->count; i++)
            tensor_set_int(&c->out[UNIQUE_INVERSE], g.sorted[group->start + i].index, n);
        if (c->out_count > UNIQUE_COUNTS)
            tensor_set_int(&c->out[UNIQUE_COUNTS], n, group->count);
    }
    return LKS_OK;
}

OP_TABLE(sort) = {
    {"TopK", .since = 1, .inputs = {{"X", NUMBERS}}, .outputs = 2,
     .attrs = {{INT_ATTR("axis", -1)}, {ATTR("k", ATTR_INT), .required = true}},
     .shape = top_k_shape, .run = top_k, .opaque = true},
    {"TopK", .since = 10, .inputs = {{"X", NUMBERS}, {"K", INDICES, SHAPING}}, .outputs = 2,
     .attrs = {{INT_ATTR("axis", -1)}, {INT_ATTR("largest", 1)}, {INT_ATTR("sorted", 1)}},
     .shape = top_k_shape, .run = top_k, .opaque = true},
    {"Unique", .since = 11, .inputs = {{"X", NUMBERS | BOOLS, SHAPING}}, .outputs = 4,
     .attrs = {{ATTR("axis", ATTR_INT)}, {INT_ATTR("sorted", 1)}}, .shape = unique_shape,
     .run = unique, .opaque = true},
    {0},
};
