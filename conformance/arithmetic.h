/* What an engine says of its arithmetic, which decides the yardstick that it is held to. */
#ifndef CONFORMANCE_ARITHMETIC_H
#define CONFORMANCE_ARITHMETIC_H

#include "model/dtype.h"
#include "model/error.h"

/* Zeroed, it is arithmetic in each tensor's own type, with sums in any order. */
struct arithmetic {
    bool exact;    /* Lockstep's own bits */
    bool winograd; /* convolutions may go through Winograd's transforms */
    /* Operands and results are rounded to this, and sums kept in float32. NULL if they are not. */
    const struct format *narrow;
};

/* A floating-point format, as far as the judge cares. */
struct format {
    const char *name;
    double unit; /* the largest relative error of one rounding */
    double tiny; /* the smallest normal number */
    double max;
};

/* Adds words such as "winograd,float16" to it. "plain" adds nothing. */
lks_status arithmetic_declare(struct arithmetic *arithmetic, const char *words, lks_error *err);

struct format format_of(lks_dtype dtype);
/* The coarser of a type's format and the declared one. */
struct format format_declared(const struct arithmetic *arithmetic, lks_dtype dtype);

#endif
