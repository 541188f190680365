/* The steps that graphs are made of. Each is a template (template.h) that works on a value x. */
#ifndef FUZZ_GRAPHS_RECIPES_H
#define FUZZ_GRAPHS_RECIPES_H

#include "model/dtype.h"

#define TOP_RANK 6

struct recipe {
    const char *ops; /* that it is for, with spaces between */
    /* What x may be. The row's first input narrows the types, and decides them if they are 0. */
    uint32_t types;
    int min_rank, max_rank;
    const char *template;
    int since; /* the first opset that it suits */
};

/* Both end with {0}. */

/* For operators that need more than their row says. One may have several. */
extern const struct recipe operator_recipes[];
/* What engines fuse or lay out specially, and near misses of that. `ops` is only a label. */
extern const struct recipe pattern_recipes[];

/* For every other operator: the row gives the operands and attributes. */
extern const struct recipe row_recipe;

#endif
