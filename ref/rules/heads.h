/* The heads of an attention tensor, in either of its layouts. */
#ifndef REF_RULES_HEADS_H
#define REF_RULES_HEADS_H

#include "ref/rules/product.h"

#include <math.h>

/* [batch, heads, length, size] or, when packed, [batch, length, heads * size]. */
struct heads {
    const lks_tensor *tensor;
    int64_t batch, heads, length, size;
};

/* `count` names the attribute that says how many heads a packed tensor has. */
lks_status heads_of(const struct call *c, const lks_tensor *t, const char *count, struct heads *h);

/* The shape of `h` with heads of another size, in the same layout. */
lks_status heads_resized(const struct call *c, const struct heads *h, int64_t size, lks_tensor *t);

/* One head of one sample, as a matrix [length, size]. */
struct matrix head_matrix(const struct heads *h, int64_t sample, int64_t head);

/* What scores are multiplied by unless the node says otherwise. */
static inline double heads_default_scale(const struct heads *q)
{
    return 1 / sqrt((double)q->size);
}

/* Checks that keys match queries, that values match keys, and that queries share them evenly. */
lks_status heads_agree(const struct call *c, const struct heads *q, const struct heads *k,
                       const struct heads *v);

#endif
