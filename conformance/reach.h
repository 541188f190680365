/* How far each local operator reaches along its input's axes. */
#ifndef CONFORMANCE_REACH_H
#define CONFORMANCE_REACH_H

#include "ref/op.h"

enum op_class {
    OP_GLOBAL,    /* not known to be local */
    OP_BROADCAST, /* combines the elements at one index of its inputs, but along `mixed` axes */
    OP_AXIAL,     /* works on its first input alone, but along `mixed` axes, by `reaches` */
    OP_RESHAPE
};

/*
 * Output i lies at x = (slope * i + intercept) / divisor in the input. It depends only on the
 * fraction of x, and on the input or padding from floor(x) - before to floor(x) + after.
 */
struct reach {
    int64_t slope, intercept, divisor;
    int64_t before, after;
};

struct op_reach {
    enum op_class class;
    /* If not 0, outputs come in tiles of this side from the origin, and see all that theirs does.
     */
    int tile;
    unsigned mixed; /* a bit for each axis, of the first input or if broadcast of the output */
    struct reach reaches[LKS_MAX_RANK];
    int destination[LKS_MAX_RANK]; /* the output axis that each unmixed input axis becomes */
};

/* Fails if the call is invalid. */
lks_status reach_of(const struct call *c, struct op_reach *reach);

#endif
