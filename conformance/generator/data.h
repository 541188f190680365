/* The kinds of data that generated tensors are filled with. */
#ifndef CONFORMANCE_GENERATOR_DATA_H
#define CONFORMANCE_GENERATOR_DATA_H

#include "model/random.h"

/* What each means for floats, then for integers where that differs. */
enum data_kind {
    DATA_ORDINARY, /* -1 to 1; integers from -100 to 100, or all values of a type of 8 bits */
    DATA_RANGE,    /* `low` to `high` */
    DATA_SMALL,    /* whole numbers from -3 to 3, whose sums are exact and often tie */
    DATA_POSITIVE, /* 1/8 to 4; integers from 1 to 100 */
    DATA_NEGATIVE, /* the same below zero */
    DATA_OFFSET,   /* within 1 of 1000, or of 30 in types of few digits; near the maximum */
    DATA_WIDE,     /* either sign, with exponents across a third of the type's range; any bits */
    DATA_BITS,     /* any bits, so every exponent */
    DATA_HALVES,   /* multiples of 0.5 from -8 to 8, which tie when rounded */
    DATA_EXTREME,  /* the largest and smallest values, and their neighbours */
    DATA_RAMP,     /* the element's index */
    DATA_ZEROS,    /* +0 and -0, and one ordinary value in eight */
    DATA_DENORMAL, /* denormals and the smallest normal numbers */
    /* Ordinary but for every 17th element, which visits each lane of a vector in turn. */
    DATA_NAN,
    DATA_INF,
    DATA_SPECIAL, /* NaN, infinities, zeros, denormals and extremes in turn */
    /* Ordinary but for one element, so that most sums stay finite. */
    DATA_ONE_NAN,
    DATA_ONE_INF,
    DATA_KIND_COUNT
};

struct data {
    enum data_kind kind;
    double low, high;
    bool placed; /* the one odd element is at `place` modulo the count, and not drawn */
    int64_t place;
};

/* The kind named as above in lower case, such as "one_nan"; -1 if there is none. */
int data_kind_named(const char *name);
/* Gives the same bits on every platform. */
void data_fill(const struct data *data, uint64_t seed, const lks_tensor *t);

#endif
