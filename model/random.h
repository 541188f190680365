/* The seeded generator. It is part of the JSON format, and gives the same bits everywhere. */
#ifndef MODEL_RANDOM_H
#define MODEL_RANDOM_H

#include "model/tensor.h"

/* Adding this to a seed skips one output. */
#define RANDOM_STEP UINT64_C(0x9e3779b97f4a7c15)

/* Output number `index`, from 0, of SplitMix64 started at `seed`. */
static inline uint64_t random_at(uint64_t seed, uint64_t index)
{
    uint64_t z = seed + (index + 1) * RANDOM_STEP;
    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return z ^ (z >> 31);
}

/* The same outputs, in turn. */
struct random {
    uint64_t seed, index;
};

static inline uint64_t random_next(struct random *r)
{
    return random_at(r->seed, r->index++);
}

/* From `low` to `high`, both included. */
static inline int64_t random_between(struct random *r, int64_t low, int64_t high)
{
    return low + (int64_t)(random_next(r) % (uint64_t)(high - low + 1));
}

/* Uniform values. The bounds are finite and ordered; for integers, whole and within 2^53. */
struct seeded {
    uint64_t seed;
    double low, high;
};

/*
 * With r = random_at(seed, i), float element i is low + (high - low) * ((r >> 11) / 2^53) in
 * double, rounded to the type. An integer or bool element is low + r mod (high - low + 1).
 */
void seeded_fill(const struct seeded *seeded, const lks_tensor *t);

#endif
