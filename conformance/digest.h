/* XXH3-128 digests of tensors and bytes, the same on every platform. */
#ifndef CONFORMANCE_DIGEST_H
#define CONFORMANCE_DIGEST_H

#include "model/graph.h"

struct digest {
    uint64_t high, low;
};

struct digest digest_bytes(const void *bytes, size_t size);
/* One digest for `first` followed by `second`. Start a chain from a zeroed one. */
struct digest digest_join(struct digest first, struct digest second);
/* Covers kind, dtype, shape and elements. Every NaN counts as the same one; -0 is not +0. */
struct digest digest_tensor(const lks_tensor *t);
/* The chain of `count` tensors. */
struct digest digest_tensors(const lks_tensor *tensors, int count);

static inline bool digest_equal(struct digest a, struct digest b)
{
    return a.high == b.high && a.low == b.low;
}

/* 32 hexadecimal digits. Use `.text` within one expression. */
struct digest_text {
    char text[33];
};
struct digest_text digest_text(struct digest digest);

#endif
