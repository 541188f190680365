#include "ref/op.h"

#include "ref/frame.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

const struct attr *attr_find(const struct call *c, const char *name)
{
    for (int i = 0; i < MAX_OP_ATTRS && c->op->attrs[i].name; i++)
        if (strcmp(c->op->attrs[i].name, name) == 0)
            return &c->attrs[i];
    return nullptr;
}

const struct attr *attr_of(const struct call *c, const char *name)
{
    const struct attr *attr = attr_find(c, name);
    assert(attr);
    return attr;
}

lks_status attr_choice(const struct call *c, const char *name, const char *const *choices,
                       int *choice)
{
    const char *value = attr_of(c, name)->s;
    for (*choice = 0; choices[*choice]; ++*choice)
        if (strcmp(choices[*choice], value) == 0)
            return LKS_OK;
    *choice = 0;
    error_set(c->err, LKS_INVALID, "%s is '%s', and must be one of", name, value);
    for (int i = 0; choices[i]; i++)
        error_append(c->err, "%s '%s'", i ? "," : "", choices[i]);
    return LKS_INVALID;
}

lks_status resolve_axis(const struct call *c, int64_t axis, int rank, int *resolved)
{
    REQUIRE(c, axis >= -rank && axis < rank, "axis %" PRId64 " is out of range for rank %d", axis,
            rank);
    *resolved = (int)(axis < 0 ? axis + rank : axis);
    return LKS_OK;
}

lks_status check_rank(const struct call *c, int64_t rank)
{
    if (rank > LKS_MAX_RANK)
        return FAIL(c->err, LKS_LIMIT, "rank %" PRId64 " is over the limit of %d", rank,
                    LKS_MAX_RANK);
    return LKS_OK;
}

lks_status call_poll(const struct call *c)
{
    return watch_check(c->frame->watch, c->err);
}

lks_status same_as_input(struct call *c)
{
    c->out[0] = tensor_like(c->in[0], c->in[0]->dtype);
    return LKS_OK;
}

/* The size of `t` along axis d of a broadcast result of `rank` axes. */
static int64_t aligned_dim(const lks_tensor *t, int rank, int d)
{
    return d < rank - t->rank ? 1 : t->dims[d - (rank - t->rank)];
}

lks_status broadcast_shape(const struct call *c, lks_tensor *result, const lks_tensor *t)
{
    lks_tensor wide = *result;
    wide.rank = result->rank > t->rank ? result->rank : t->rank;
    for (int d = 0; d < wide.rank; d++) {
        int64_t a = aligned_dim(result, wide.rank, d), b = aligned_dim(t, wide.rank, d);
        if (a != b && a != 1 && b != 1) {
            lks_tensor shown = tensor_like(result, t->dtype);
            return FAIL(c->err, LKS_INVALID, "%s and %s do not broadcast together",
                        tensor_text(&shown).text, tensor_text(t).text);
        }
        wide.dims[d] = a == 1 ? b : a;
    }
    *result = wide;
    return LKS_OK;
}

bool broadcasts_to(const lks_tensor *t, const lks_tensor *to)
{
    if (t->rank > to->rank)
        return false;
    for (int d = 0; d < to->rank; d++)
        if (aligned_dim(t, to->rank, d) != 1 && aligned_dim(t, to->rank, d) != to->dims[d])
            return false;
    return true;
}

void broadcast_strides(const lks_tensor *t, int rank, int64_t *strides)
{
    int64_t stride = 1;
    for (int d = rank - 1; d >= 0; d--) {
        int64_t dim = aligned_dim(t, rank, d);
        strides[d] = dim == 1 ? 0 : stride;
        stride *= dim;
    }
}
