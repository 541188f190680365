/* The traits of each element type, and conversion of single elements. */
#ifndef MODEL_DTYPE_H
#define MODEL_DTYPE_H

#include "lockstep/model.h"

#define DTYPE_COUNT (LKS_INT2 + 1)

/* Sets of types. */
#define TYPE(dtype) (UINT32_C(1) << (dtype))
#define FLOATS (TYPE(LKS_FLOAT32) | TYPE(LKS_FLOAT64) | TYPE(LKS_FLOAT16) | TYPE(LKS_BFLOAT16))
#define FLOAT8S                                                                                    \
    (TYPE(LKS_FLOAT8E4M3FN) | TYPE(LKS_FLOAT8E4M3FNUZ) | TYPE(LKS_FLOAT8E5M2) |                    \
     TYPE(LKS_FLOAT8E5M2FNUZ))
#define TINY_FLOATS (FLOAT8S | TYPE(LKS_FLOAT4E2M1) | TYPE(LKS_FLOAT8E8M0))
#define SIGNED (TYPE(LKS_INT8) | TYPE(LKS_INT16) | TYPE(LKS_INT32) | TYPE(LKS_INT64))
#define UNSIGNED (TYPE(LKS_UINT8) | TYPE(LKS_UINT16) | TYPE(LKS_UINT32) | TYPE(LKS_UINT64))
#define INTEGERS (SIGNED | UNSIGNED)
#define TINY_INTEGERS (TYPE(LKS_INT4) | TYPE(LKS_UINT4) | TYPE(LKS_INT2) | TYPE(LKS_UINT2))
#define BYTES (TYPE(LKS_INT8) | TYPE(LKS_UINT8))
#define INDICES (TYPE(LKS_INT32) | TYPE(LKS_INT64))
#define NUMBERS (FLOATS | INTEGERS)
#define BOOLS TYPE(LKS_BOOL)
/* Every type that Lockstep computes on. */
#define ANY_TYPE (NUMBERS | BOOLS | TINY_FLOATS | TINY_INTEGERS)

struct dtype_traits {
    const char *name;
    int size; /* bytes in memory; 0 for the types outside ANY_TYPE */
    int bits; /* in a file */
    bool is_signed;
    /* For floating-point types: the fields, and the largest finite value. */
    int mantissa_bits, bias;
    double max;
    bool has_infinity, has_nan;
    bool unsigned_zero; /* the pattern of -0 is the NaN */
};

/* An unknown number gives the traits of LKS_UNDEFINED. */
const struct dtype_traits *dtype_traits(lks_dtype dtype);
/* LKS_UNDEFINED if there is none of that name. */
lks_dtype dtype_named(const char *name);
/* The name of a type that ONNX has under that number and lks_dtype lacks, or else NULL. */
const char *dtype_lacked(int64_t number);

static inline bool dtype_in(lks_dtype dtype, uint32_t set)
{
    return (unsigned)dtype < DTYPE_COUNT && (TYPE(dtype) & set) != 0;
}

static inline bool dtype_is_float(lks_dtype dtype)
{
    return dtype_in(dtype, FLOATS | TINY_FLOATS);
}

static inline size_t dtype_size(lks_dtype dtype)
{
    return (size_t)dtype_traits(dtype)->size;
}

/* The range of an integer or bool type. The maximum of uint64 is given as INT64_MAX. */
int64_t dtype_min(lks_dtype dtype);
int64_t dtype_max(lks_dtype dtype);

/* These four take an element at any alignment. */

/* An integer or bool. A uint64 keeps its bits. */
int64_t element_int(lks_dtype dtype, const void *element);
/* Wraps into an integer type; a bool becomes value != 0. */
void element_set_int(lks_dtype dtype, void *element, int64_t value);
/* Any type. Exact, but for 64-bit integers beyond 2^53. */
double element_double(lks_dtype dtype, const void *element);
/*
 * Any type. A float rounds once, to nearest even, and overflows to infinity, else to NaN, else to
 * its largest value, whichever it has. An integer truncates and saturates, and NaN gives 0.
 */
void element_set_double(lks_dtype dtype, void *element, double value);

#endif
