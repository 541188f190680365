/* The moves that shorten axes. Axes of one length are often tied, so they also shorten together. */
#include "conformance/shrink/draft.h"
#include "conformance/shrink/shrink.h"
#include "model/integers.h"

#include <string.h>

#define MOST_PAIRED 8
#define ALL UINT64_MAX

struct shortening {
    int64_t from, to;
    uint64_t which; /* a bit for each axis of that length in turn, or ALL */
    /* Also changes multiples of the length, in attributes and in short lists of int64 too. */
    bool everywhere;
};

static int64_t scaled(const struct shortening *s, int64_t value)
{
    return value > 0 && value % s->from == 0 ? value / s->from * s->to : value;
}

static void scale_values(const lks_tensor *t, void *user)
{
    for (int64_t i = 0; i < tensor_count(t); i++)
        tensor_set_int(t, i, scaled(user, tensor_int(t, i)));
}

static lks_status scale_attrs(const struct shortening *s, lks_model *model, lks_error *err)
{
    for (int n = 0; n < model->graph.node_count; n++) {
        for (int a = 0; a < model->graph.nodes[n].attr_count; a++) {
            struct attr *attr = &model->graph.nodes[n].attrs[a];
            const char *const lengths = " group hidden_size kernel_shape num_groups split k ends ";
            int64_t *ints;
            if (!strstr(lengths, attr->name))
                continue;
            attr->i = scaled(s, attr->i);
            TRY(ARENA_NEW(&model->arena, ints, attr->count, err));
            for (int i = 0; attr->kind == ATTR_INTS && i < attr->count; i++)
                ints[i] = scaled(s, attr->ints[i]);
            attr->ints = ints;
        }
    }
    return LKS_OK;
}

static lks_status shorten(const struct specimen *from, const void *how, struct specimen *draft,
                          lks_error *err)
{
    struct shortening s = *(const struct shortening *)how;
    bool shorter = false;
    for (int operand = 0, seen = 0; operand < operand_count(from); operand++) {
        const lks_tensor *t = operand_shape(from, operand);
        if (s.everywhere && t->dtype == LKS_INT64 && t->rank <= 1 &&
            tensor_count(t) <= LKS_MAX_RANK) {
            TRY(draft_change(draft, operand, &(struct change){nullptr, scale_values, &s}, err));
            continue;
        }
        int64_t dims[LKS_MAX_RANK];
        bool changed = false;
        for (int d = 0; t->kind == LKS_TENSOR && d < t->rank; d++) {
            bool chosen = s.everywhere ? scaled(&s, t->dims[d]) != t->dims[d]
                                       : t->dims[d] == s.from && s.which >> min64(seen++, 63) & 1;
            dims[d] = chosen ? scaled(&s, t->dims[d]) : INT64_MAX;
            changed |= chosen;
        }
        if (changed)
            TRY(draft_change(draft, operand, &(struct change){dims}, err));
        shorter |= changed;
    }
    if (!shorter)
        return FAIL(err, LKS_INVALID, "no axis has that length");
    return s.everywhere ? scale_attrs(&s, draft->model, err) : LKS_OK;
}

/* The greatest length under `limit`, and how many axes have it. */
static int64_t length_below(const struct specimen *specimen, int64_t limit, int *count)
{
    int64_t length = 0;
    *count = 0;
    for (int operand = 0; operand < operand_count(specimen); operand++) {
        const lks_tensor *t = operand_shape(specimen, operand);
        for (int d = 0; t->kind == LKS_TENSOR && d < t->rank; d++) {
            if (t->dims[d] >= limit || t->dims[d] < length)
                continue;
            *count = t->dims[d] == length ? *count + 1 : 1;
            length = t->dims[d];
        }
    }
    return length;
}

static bool shorten_some(struct shrinker *s, int64_t from, int64_t to, int count)
{
    if (shrinker_try(s, shorten, &(struct shortening){from, to, ALL}) ||
        shrinker_try(s, shorten, &(struct shortening){from, to, ALL, true}))
        return true;
    for (int i = 0; count > 1 && i < count && i < 63; i++) {
        for (int j = i; j < (count > 2 && count <= MOST_PAIRED ? count : i + 1); j++) {
            uint64_t which = UINT64_C(1) << i | UINT64_C(1) << j;
            if (shrinker_try(s, shorten, &(struct shortening){from, to, which}))
                return true;
        }
    }
    return false;
}

/* To 1, then by a half, a quarter and so on. A fault in a tail may need a whole vector less. */
static bool shorten_length(struct shrinker *s, int64_t length, int count)
{
    if (shorten_some(s, length, 1, count))
        return true;
    for (int64_t less = length / 2; less > 0 && length > 2; less /= 2)
        if (shorten_some(s, length, length - less, count))
            return true;
    return length > 17 && shorten_some(s, length, length - 16, count);
}

bool shrink_shapes(struct shrinker *s)
{
    bool gained = false;
    int count;
    for (int64_t limit = INT64_MAX, length; (length = length_below(&s->best, limit, &count)) > 1;) {
        if (shorten_length(s, length, count))
            gained = true;
        else
            limit = length;
    }
    return gained;
}
