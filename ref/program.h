/* A model bound to the operator table, with all that is known of it before seeing an input. */
#ifndef REF_PROGRAM_H
#define REF_PROGRAM_H

#include "ref/table.h"

/* What a value depends on. Each level includes those before it. */
enum origin { FROM_WEIGHTS, FROM_SHAPES, FROM_DATA };

struct binding {
    struct op_row row;
    const struct attr *attrs;
    enum origin origin; /* of its outputs, in the main graph */
    bool needed;        /* some output of its graph depends on it */
    bool shaping;       /* some shape is known only once it has been evaluated */
};

struct value_facts {
    enum origin origin;
    bool used;    /* a needed node reads it, or it is a graph's output */
    bool shaping; /* some shape depends on its values */
    /* The last needed node of its own graph to read or write it; NULL for a graph's output. */
    const struct node *last_use;
};

struct program {
    struct arena arena;
    const lks_model *model;
    struct binding *bindings;   /* by node id */
    struct value_facts *values; /* by value */
};

/* An operator that has no row, or an element type that is not computed on. */
struct gap {
    const char *what;  /* such as "com.example.Foo (opset 1)" or "type string" */
    const char *first; /* the first node or value that needs it */
    int count;
};

/* Lists every gap, in order of first use, without reading a weight. */
lks_status program_gaps(const lks_model *model, struct arena *arena, struct gap **gaps, int *count,
                        lks_error *err);

/* Refuses a model with gaps, listing them all, and checks each node against its row. */
lks_status program_create(struct program *program, const lks_model *model, lks_error *err);
void program_free(struct program *program);

/* The row's entry for a node's input i, which may be a repeat of a variadic one. */
const struct op_input *op_input_at(const struct op *op, int i);
/* The flags of the row's input that the node's read `i` is for (see node_read). */
unsigned binding_flags(const struct binding *binding, const struct node *node, int i);

#endif
