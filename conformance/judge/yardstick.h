/* The standard for one node's outputs, given its inputs. docs/judge.md has each formula. */
#ifndef CONFORMANCE_JUDGE_YARDSTICK_H
#define CONFORMANCE_JUDGE_YARDSTICK_H

#include "conformance/arithmetic.h"
#include "conformance/judge/operands.h"

enum purpose {
    TO_JUDGE,
    /*
     * To perturb the node inside a graph. That needs no float64 truth, and a sum of small integers
     * is not exact there, since an engine may fold a neighbour's scale into it.
     */
    TO_PERTURB
};

/* `*standards` gets one for each output port. */
lks_status yardstick_make(const struct operands *o, const struct arithmetic *arithmetic,
                          enum purpose purpose, struct standard **standards);

/* The node's outputs computed in float64, or NULL if it never rounds or cannot be so computed. */
lks_status yardstick_truth(const struct operands *o, lks_tensor **truth);

#endif
