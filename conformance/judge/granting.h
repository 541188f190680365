/*
 * Giving slack to a node's outputs. Most rules run the reference on inputs that stand for another
 * legitimate reading, and give slack only to the elements that then change.
 */
#ifndef CONFORMANCE_JUDGE_GRANTING_H
#define CONFORMANCE_JUDGE_GRANTING_H

#include "conformance/arithmetic.h"
#include "conformance/judge/family.h"

struct granting {
    const struct operands *o;
    const struct arithmetic *arithmetic;
    struct standard *standards; /* one for each output port */
    enum family family;
};

enum slack { AS_FAR_OPEN, AS_FAR_UNDECIDABLE, ANY_UNDECIDABLE, ANY_OPEN, ANY_OPEN_IF_NOT_FINITE };

/* standard_allow, for element i of one output. */
lks_status grant(const struct granting *g, int port, int64_t i, double slack, bool open);
/* Every output may be anything. */
void grant_all(const struct granting *g);
/* Gives slack to each element, from port `first` on, that differs for the other operands. */
lks_status grant_like(const struct granting *g, const struct operands *other, int first,
                      enum slack slack);
/* The same, with `change` applied to every float input, or to just one input. */
lks_status grant_changed(const struct granting *g, struct change change, enum slack slack);
lks_status grant_one_changed(const struct granting *g, int input, struct change change,
                             enum slack slack);
/* Opens each element of the first output that is NaN for the other operands, and only for them. */
lks_status grant_where_nan(const struct granting *g, const struct operands *other);

#endif
