/* Makes a valid graph, with inputs, from a run of choices. */
#ifndef FUZZ_GRAPHS_RANDOM_GRAPH_H
#define FUZZ_GRAPHS_RANDOM_GRAPH_H

#include "conformance/generator/builder.h"
#include "fuzz/graphs/choices.h"
#include "fuzz/graphs/vocabulary.h"

/*
 * The graph is named "special" if NaN, infinities, extremes or empty tensors are its point, and
 * otherwise "ordinary". Free `specimen->model`, which is NULL after a failure. LKS_UNSUPPORTED
 * means that no step could be made of the vocabulary.
 */
lks_status random_graph(const struct vocabulary *vocabulary, struct choices *choices,
                        struct specimen *specimen, lks_error *err);

/* The choices for graph `number` of a seed. */
static inline struct choices graph_choices(uint64_t seed, uint64_t number)
{
    return (struct choices){{random_at(random_at(seed, 0), number)}};
}

#endif
