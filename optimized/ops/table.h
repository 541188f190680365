/* The operators that the engine has code for. The rest fall back to the reference. */
#ifndef OPTIMIZED_OPS_TABLE_H
#define OPTIMIZED_OPS_TABLE_H

#include "optimized/steps/builder.h"

struct lowering {
    const char *name;
    /* Sets b->out, or declines. Unless the reference's row is opaque, HALVES come as float32. */
    bool (*lower)(struct builder *b);
    int code;           /* for a function that serves several rows */
    uint32_t types;     /* of input 0; 0 means FLOAT32 */
    const char *domain; /* NULL for the default one */
    bool takes_empty;   /* inputs may be empty; SHAPING ones always may, and outputs never are */
    bool takes_halves;  /* HALVES come as they are */
};

/* The table of optimized/ops/FAMILY.c, which ends with an empty row. The build finds it. */
#define LOWERINGS(family)                                                                          \
    extern const struct lowering family##_lowerings[];                                             \
    const struct lowering family##_lowerings[]

/* NULL if there is none. */
const struct lowering *lowering_for(const struct op *op);

/* Has the reference run the node. */
void lower_to_reference(struct builder *b);
/* A weight's values, where they lie if that is possible. */
struct slot weight_slot(struct builder *b, const struct weight *weight);

#endif
