/* The operators that graphs may hold, each with its recipes. */
#ifndef FUZZ_GRAPHS_VOCABULARY_H
#define FUZZ_GRAPHS_VOCABULARY_H

#include "fuzz/graphs/recipes.h"
#include "model/names.h"
#include "ref/op.h"

#define MIN_FUZZ_OPSET 7
#define MAX_RECIPES 4

struct word {
    const struct op *op; /* its earliest row */
    const struct recipe *recipes[MAX_RECIPES];
    int recipe_count;
};

/* Free it with arena_free. */
struct vocabulary {
    struct arena arena;
    struct word *words; /* in order of name */
    int count;
    struct names names;
    int opset; /* of every graph, or 0 to draw one up to USUAL_OPSET for each */
};

/* `ops` is names with commas between, or NULL for the whole operator table. */
lks_status vocabulary_create(struct vocabulary *v, const char *ops, int opset, lks_error *err);

/* Whether it has the operator of each node, also within subgraphs. */
bool vocabulary_covers(const struct vocabulary *v, const struct graph *graph);

#endif
