/* What one tensor must be, element by element, and the ruling on a tensor that is held to it. */
#ifndef CONFORMANCE_JUDGE_STANDARD_H
#define CONFORMANCE_JUDGE_STANDARD_H

#include "conformance/verdict.h"

/* In yardsticks: the most for one element, and for a node's output in RMS and in bias. */
#define ELEMENT_LIMIT 16
#define RMS_LIMIT 4
#define BIAS_LIMIT 2

/* Element i may be ELEMENT_LIMIT * yard[i] + slack[i] from truth[i]. Lives in an arena. */
struct standard {
    lks_tensor reference;   /* Lockstep's own result, which is always accepted; not owned */
    double *truth, *yard;   /* NULL: the reference, and 0 */
    double *slack;          /* NULL: 0. Infinity accepts anything. */
    bool *open;             /* the slack is the specification's, and not a rounding's */
    struct standard *items; /* of a sequence */
    enum { FORM_FIXED, FORM_UNDECIDABLE, FORM_OPEN } form; /* the last two accept any tensor */
    const lks_tensor *open_form; /* NULL, or another shape that it may have, with any elements */
    bool length_may_flip;        /* so another shape is undecidable */
    bool bitwise;                /* -0 is not +0 */
    bool in_bulk;                /* the limits on RMS and bias hold too */
    bool smears;                 /* an infinity or NaN in the inputs may spoil other elements */
    bool uniform_nan;            /* a NaN may be dropped, but then in every position */
};

/* An exact standard, which borrows the reference's data. */
lks_status standard_create(struct standard *standard, const lks_tensor *reference,
                           struct arena *arena, lks_error *err);
/* Makes `truth` and `yard`, as the reference and zeros, unless they exist. */
lks_status standard_loosen(struct standard *standard, struct arena *arena, lks_error *err);
/* Raises the slack of element i to at least `slack`. */
lks_status standard_allow(struct standard *standard, int64_t i, double slack, bool open,
                          struct arena *arena, lks_error *err);

/* Element i, fast for the common types. */
static inline double number_at(const lks_tensor *t, int64_t i)
{
    return t->dtype == LKS_FLOAT32   ? ((const float *)t->data)[i]
           : t->dtype == LKS_FLOAT64 ? ((const double *)t->data)[i]
                                     : tensor_double(t, i);
}

static inline double standard_truth(const struct standard *standard, int64_t i)
{
    return standard->truth ? standard->truth[i] : number_at(&standard->reference, i);
}

/* 0 for two NaNs or two equal infinities, and infinity if just one is such. */
double distance_between(double a, double b);

/* Zero it, and add any number of tensors. The first that is wrong stands. */
struct ruling {
    enum fault fault;
    char reason[400]; /* such as "is wrong in 3 of 8 elements, by up to 90 yardsticks" */
    struct difference difference;
    struct accuracy accuracy;
};

/* `poison` is what the buffer held before the run, or negative. */
lks_status standard_apply(const struct standard *standard, const lks_tensor *actual, int poison,
                          struct ruling *ruling, lks_error *err);

#endif
