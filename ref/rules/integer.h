/* Arithmetic on elements of any integer type: exact, and wrapped when the result is stored. */
#ifndef REF_RULES_INTEGER_H
#define REF_RULES_INTEGER_H

#include "model/tensor.h"

/* Holds every value of int64 and of uint64, so one function serves all the integer types. */
typedef __int128 integer;

static inline integer tensor_integer(const lks_tensor *t, int64_t i)
{
    int64_t bits = tensor_int(t, i);
    return t->dtype == LKS_UINT64 ? (integer)(uint64_t)bits : (integer)bits;
}

static inline void tensor_set_integer(const lks_tensor *t, int64_t i, integer value)
{
    tensor_set_int(t, i, (int64_t)value);
}

static inline integer integer_add(integer a, integer b)
{
    return a + b;
}

/* Modulo 2^64, which is all that storing keeps. */
static inline integer integer_mul(integer a, integer b)
{
    uint64_t product = (uint64_t)a * (uint64_t)b;
    return product;
}

static inline integer integer_max(integer a, integer b)
{
    return a > b ? a : b;
}

static inline integer integer_min(integer a, integer b)
{
    return a < b ? a : b;
}

static inline integer integer_abs(integer x)
{
    return x < 0 ? -x : x;
}

#endif
