/* One node with its inputs, which the judge evaluates again and again with changes. */
#ifndef CONFORMANCE_JUDGE_OPERANDS_H
#define CONFORMANCE_JUDGE_OPERANDS_H

#include "conformance/judge/standard.h"
#include "ref/frame.h"

#include <string.h>

/* All that is made from it lives in `arena`. */
struct operands {
    const struct node *node; /* without subgraphs */
    struct binding binding;
    lks_tensor *in; /* one for each input, with the type LKS_UNDEFINED where it is absent */
    struct arena *arena;
    lks_error *err;
};

/* A function of an element and its index. */
struct change {
    double (*apply)(const struct change *change, double x, int64_t i);
    double a, b;
    uint64_t seed;
};

bool node_has_subgraph(const struct node *node);
static inline bool operands_are(const struct operands *o, const char *op)
{
    return strcmp(o->node->op, op) == 0;
}

/* The attribute of that name, with its default, or NULL if the operator has none. */
const struct attr *operands_attr(const struct operands *o, const char *name);
/* Item i of a list attribute, or `absent` if the node gives none. */
int64_t operands_item(const struct operands *o, const char *name, int i, int64_t absent);
/* Whether it has that attribute, with that text. */
bool operands_say(const struct operands *o, const char *name, const char *text);
/* Whether input i is there and holds floats that the node computes on, and not a size or a scale.
 */
bool operands_is_float(const struct operands *o, int i);

/* A copy whose inputs and attributes may be replaced. */
lks_status operands_copy(const struct operands *o, struct operands *copy);
/* Replaces input i with one of type `dtype`. `change` may be NULL. */
lks_status operands_change(struct operands *o, int i, lks_dtype dtype, const struct change *change);
/* A copy with `change` applied to each float input, which keeps its type. */
lks_status operands_changed(const struct operands *o, const struct change *change,
                            struct operands *copy);
/* A copy with each input of the types in `set` as `dtype`, where the operator takes that. */
lks_status operands_widened(const struct operands *o, uint32_t set, lks_dtype dtype,
                            struct operands *copy);

/* Runs the reference. `*outputs` gets one tensor for each output port. */
lks_status operands_evaluate(const struct operands *o, lks_tensor **outputs);
/* The same, for inputs that we changed: if the reference refuses them, `*outputs` is NULL. */
lks_status operands_try(const struct operands *o, lks_tensor **outputs);

/* A deep copy in an arena. */
lks_status tensor_keep(const lks_tensor *t, struct arena *arena, lks_tensor *kept, lks_error *err);

#endif
