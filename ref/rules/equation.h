/* Einsum's equation, read against the shapes of its operands. */
#ifndef REF_RULES_EQUATION_H
#define REF_RULES_EQUATION_H

#include "ref/op.h"
#include "ref/rules/copy.h"

/* Each distinct letter is a label, and so is each axis under an ellipsis. */
#define MAX_LABELS MAX_VIEW_RANK

struct subscript {
    int rank;
    int labels[LKS_MAX_RANK];
    uint32_t set; /* one bit for each label */
};

/* Labels are numbered in order of first appearance. */
struct equation {
    int label_count;
    int64_t sizes[MAX_LABELS]; /* an axis of size 1 broadcasts to its label's size */
    struct subscript *inputs;  /* one for each input, in the call's scratch */
    struct subscript output;
};

lks_status equation_of(const struct call *c, struct equation *e);

#endif
