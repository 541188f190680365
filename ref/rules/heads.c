#include "ref/rules/heads.h"

#include "ref/rules/operands.h"

#include <inttypes.h>

lks_status heads_of(const struct call *c, const lks_tensor *t, const char *count, struct heads *h)
{
    REQUIRE(c, t->rank == 3 || t->rank == 4, "%s must have 3 or 4 axes", tensor_text(t).text);
    if (t->rank == 4) {
        *h = (struct heads){t, t->dims[0], t->dims[1], t->dims[2], t->dims[3]};
    } else {
        int64_t heads = attr_of(c, count)->i;
        REQUIRE(c, heads > 0 && t->dims[2] % heads == 0,
                "%s is %" PRId64 ", but must divide the last axis of %s", count, heads,
                tensor_text(t).text);
        *h = (struct heads){t, t->dims[0], heads, t->dims[1], t->dims[2] / heads};
    }
    REQUIRE(c, h->heads > 0 && h->size > 0, "%s has no heads, or empty ones", tensor_text(t).text);
    return LKS_OK;
}

lks_status heads_resized(const struct call *c, const struct heads *h, int64_t size, lks_tensor *t)
{
    *t = tensor_like(h->tensor, h->tensor->dtype);
    t->dims[t->rank - 1] = size;
    return t->rank == 3 ? scale_dim(c, &t->dims[2], h->heads) : LKS_OK;
}

struct matrix head_matrix(const struct heads *h, int64_t sample, int64_t head)
{
    bool packed = h->tensor->rank == 3;
    int64_t start = (sample * h->heads * h->length + head * (packed ? 1 : h->length)) * h->size;
    return (struct matrix){tensor_at(h->tensor, h->length > 0 ? start : 0), h->length, h->size,
                           packed ? h->heads * h->size : h->size, 1};
}

lks_status heads_agree(const struct call *c, const struct heads *q, const struct heads *k,
                       const struct heads *v)
{
    REQUIRE(
        c, k->batch == q->batch && k->size == q->size && q->heads % k->heads == 0,
        "the keys %s need the batch and head size of the queries %s, and a number of heads that "
        "divides theirs",
        tensor_text(k->tensor).text, tensor_text(q->tensor).text);
    REQUIRE(c, v->batch == k->batch && v->heads == k->heads && v->length == k->length,
            "the values %s need the batch, heads and length of the keys %s",
            tensor_text(v->tensor).text, tensor_text(k->tensor).text);
    return LKS_OK;
}
