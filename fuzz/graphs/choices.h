/* Where a generator's decisions come from: a fuzzer's bytes while they last, and then a seed. */
#ifndef FUZZ_GRAPHS_CHOICES_H
#define FUZZ_GRAPHS_CHOICES_H

#include "model/integers.h"
#include "model/random.h"

#include <assert.h>

struct choices {
    struct random random;
    const uint8_t *bytes; /* or NULL */
    size_t size;
};

/* From `low` to `high`, both included. It takes as few bytes as cover the range. */
static inline int64_t choose(struct choices *c, int64_t low, int64_t high)
{
    if (high <= low)
        return low;
    if (c->size == 0)
        return random_between(&c->random, low, high);
    assert(c->bytes);
    uint64_t span = (uint64_t)(high - low), value = 0;
    for (uint64_t left = span; left && c->size; left >>= 8, c->size--)
        value = value << 8 | *c->bytes++;
    return low + (int64_t)(value % (span + 1));
}

/* Zero bytes say no. */
static inline bool one_time_in(struct choices *c, int n)
{
    return choose(c, 1, n) == n;
}

static inline bool choices_spent(const struct choices *c)
{
    return c->bytes && c->size == 0;
}

#define CHOOSE_FROM(c, array) (array)[choose(c, 0, COUNT_OF(array) - 1)]

#endif
