/* A subject that computes as the reference does, but for the fault that a test plants in it. */
#ifndef TESTS_SUPPORT_PLANTED_H
#define TESTS_SUPPORT_PLANTED_H

#include "conformance/subject.h"
#include "lockstep/ref.h"

/* An open instance, as its fault sees it. */
struct planted {
    const struct plant *plant;
    struct setup setup;
    lks_ref *ref;
    int runs; /* before this one */
    int poison;
    const lks_tensor *inputs;
    lks_tensor *outputs; /* the caller's */
    void *memo;          /* the fault's own */
};

/* Any field may be zero. With all of them so, the subject is right. */
struct plant {
    const char *node;
    /* Sees the first output of that node, which it may change. */
    void (*in_node)(struct planted *p, const lks_tensor *t);
    /* Sees the results before they are copied to the caller, in the caller's floating-point mode.
     */
    lks_status (*at_end)(struct planted *p, lks_tensor *results, lks_error *err);
    void (*at_close)(struct planted *p);
    size_t peak_memory;
    double seam; /* as a fraction of the width */
};

/* It reports every node as its own work, with one task for each channel of the planted node. */
struct subject planted_subject(const struct plant *plant);

/* Flips the lowest bit of an element. */
void flip_bit(const lks_tensor *t, int64_t i);

/* x [n,2,h,w] through nodes conv1, act, conv2, sum and pool, to y [n,4,h,w]. */
lks_model *chain_model(void);

/* Seeded float32 values from -1 to 1. */
lks_tensor noise_picture(int64_t samples, int64_t channels, int64_t height, int64_t width);

#endif
