/* Judging one node on the inputs that it really had. */
#ifndef CONFORMANCE_JUDGE_NODE_H
#define CONFORMANCE_JUDGE_NODE_H

#include "conformance/subject.h"
#include "ref/interpreter.h"

/* What the nodes of one model are judged by, and where the results go. */
struct court {
    const lks_ref *ref;
    const struct arithmetic *arithmetic;
    struct accuracy *accuracy; /* gains that of each node that is right */
    struct incident *incident;
};

/*
 * `inputs` are what the node reads (node_read), zeroed where absent. A wrong output gives
 * LKS_INVALID, with the incident filled in.
 */
lks_status judge_node(const struct court *court, const struct node *node, const lks_tensor *inputs,
                      const lks_tensor *outputs, int poison, lks_error *err);

#endif
