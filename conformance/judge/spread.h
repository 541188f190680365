/*
 * The standard for the outputs of many nodes. The truth has each node computed in float64 and
 * rounded once. The yardstick is how far the outputs move when every node is off by its own.
 */
#ifndef CONFORMANCE_JUDGE_SPREAD_H
#define CONFORMANCE_JUDGE_SPREAD_H

#include "conformance/arithmetic.h"
#include "conformance/judge/standard.h"
#include "ref/interpreter.h"

/* Set the first group of fields, and end with arena_free. */
struct spread {
    const lks_ref *ref;
    const struct arithmetic *arithmetic;
    const struct node *node;  /* whose outputs are meant, or NULL for the whole model's */
    const lks_tensor *inputs; /* the model's, or what the node reads (node_read) */
    const lks_stop *stop;
    const lks_tensor *reference; /* the outputs for `inputs`, or NULL to run the reference */
    /* Nodes that run before `node`, in order. `inputs` go on with what each of them reads. */
    const struct node *const *lead;
    int lead_count;

    struct arena arena;
    struct standard *standards; /* one for each output */
    int count, runs, refused;   /* of those runs */
};

/*
 * Adds the outputs to a zeroed `ruling`, and gives the first that is wrong in `*bad`. A few
 * perturbed runs may miss a way in which an element can move, so with `persist` it makes more
 * before it rules against one.
 */
lks_status spread_apply(struct spread *spread, const lks_tensor *outputs, int poison, bool persist,
                        struct ruling *ruling, int *bad, lks_error *err);

#endif
