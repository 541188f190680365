/* The kinds of arithmetic that operators do, each of which has its own yardstick. */
#ifndef CONFORMANCE_JUDGE_FAMILY_H
#define CONFORMANCE_JUDGE_FAMILY_H

#include "conformance/judge/operands.h"

enum family {
    FAMILY_SELECTS,      /* moves, compares or picks elements, and never rounds */
    FAMILY_CASTS,        /* rounds as the specification prescribes */
    FAMILY_QUANTIZES,    /* computes in floats, then rounds to an integer */
    FAMILY_ROUNDS,       /* one rounding for each element */
    FAMILY_FUNCTION,     /* an elementary function, good to a relative error */
    FAMILY_SATURATES,    /* one that is commonly good only to an absolute error */
    FAMILY_GATED,        /* x times such a function */
    FAMILY_SUMS,         /* only adds and multiplies, so small integers are exact */
    FAMILY_AVERAGES,     /* the same, and then divides or takes a root */
    FAMILY_SOFTMAX,      /* and its logarithm */
    FAMILY_NORMALIZES,   /* divides by a statistic of its input */
    FAMILY_INTERPOLATES, /* reads its input at coordinates that it computes */
    FAMILY_COMPOSITE     /* anything else */
};

enum family family_of(const struct operands *o);

/* About how many terms the longest sum behind an element of `output` has. */
double family_terms(const struct operands *o, const lks_tensor *output);

/* The roundings, each of size `unit`, that the node may make besides those of its sums. */
double family_extra_roundings(const struct operands *o, const lks_tensor *output, double unit);

/* Whether `op` is among `names`, which have a space before and after each. */
bool op_is_among(const char *op, const char *names);

#endif
