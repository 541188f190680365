/* A graph that grows by steps, each of which the reference has run before it stays. */
#ifndef FUZZ_GRAPHS_GROWTH_H
#define FUZZ_GRAPHS_GROWTH_H

#include "conformance/generator/builder.h"
#include "fuzz/graphs/vocabulary.h"

#define MAX_GROWN_NODES 50

/* An input, or a tensor that a node gives. */
struct known {
    const char *name;
    lks_tensor sets[2]; /* its values */
    bool is_input;
    bool read; /* by a node */
};

/* Start the builder, set the first group of fields, and zero the rest. */
struct growth {
    struct builder builder;
    const struct vocabulary *vocabulary;
    int64_t max_elements; /* of any value */
    bool any_values;      /* otherwise a step's results must be finite, moderate and varied */

    struct known *values; /* oldest first */
    int value_count;
};

/*
 * Adds a script, whose variables x and o stand for those values unless they are NULL. Gives
 * LKS_INVALID, and changes nothing, if the step does not suit.
 */
lks_status growth_add(struct growth *g, const char *script, const struct known *x,
                      const struct known *o);

/* Frees the values, but not the builder's model. */
void growth_free(struct growth *g);

#endif
