/* The discrete Fourier transform of any length, in double and in time n log n. */
#ifndef REF_RULES_FOURIER_H
#define REF_RULES_FOURIER_H

#include "ref/op.h"

struct complex {
    double re, im;
};

struct fourier {
    int64_t length;
    struct complex *values; /* `length` of them, to fill in and to read back */
    int64_t padded;         /* the power of two that is really transformed */
    struct complex *roots, *chirp, *filter;
};

/* cos(2 pi k / n) */
double cos_of_turn(int64_t k, int64_t n);

/* Prepares for transforms of a positive `length`, in the call's scratch. */
lks_status fourier_open(const struct call *c, int64_t length, struct fourier *f);
/* values[k] becomes the sum over n of values[n] * exp(-2 pi i k n / length). */
void fourier_transform(const struct fourier *f);

#endif
