/* Builds a model and its inputs in memory, one value at a time. */
#ifndef CONFORMANCE_GENERATOR_BUILDER_H
#define CONFORMANCE_GENERATOR_BUILDER_H

#include "conformance/generator/data.h"
#include "model/graph.h"
#include "model/names.h"

/*
 * Generated graphs go beyond this opset only on request. Recorded digests and cited graph numbers
 * depend on it, and other engines take a while to follow ONNX.
 */
#define USUAL_OPSET 27

/* A model with one or two sets of inputs. Freeing the model frees them too. */
struct specimen {
    lks_model *model;
    int set_count;
    lks_tensor *sets[2];
};

/* A tensor in each set of inputs. Those without data are filled from `data` and the seed. */
struct tensor_plan {
    lks_tensor sets[2];
    struct data data;
};

/* Everything passed in must live in `arena`, or for as long. */
struct builder {
    struct specimen specimen;
    struct arena *arena;
    struct graph *graph; /* the one being added to; point it at a subgraph, and back */
    int opset;           /* set it before the first node */
    struct random random;
    struct names readers; /* for each value, 1 once something reads it */
    int set_sizes[2];
    lks_error *err;
};

/* After a success, free `specimen.model` whatever happens next. */
lks_status builder_start(struct builder *b, const char *name, uint64_t seed, lks_error *err);

/* Reserves a value's name: `hint`, or if that is taken, `hint` and a number. */
lks_status builder_name(struct builder *b, const char *hint, const char **name);

/* An input of the main graph. A dimension that differs between the sets is dynamic. */
lks_status builder_input(struct builder *b, const char *name, const struct tensor_plan *plan);
/* An input of the current subgraph. */
lks_status builder_parameter(struct builder *b, const char *name, const lks_type *type);
/* Fills in a constant from the plan's first set, such as an attribute's. */
lks_status builder_constant(struct builder *b, const struct tensor_plan *plan,
                            struct weight *weight);
lks_status builder_weight(struct builder *b, const char *name, const struct tensor_plan *plan);
/* Takes the operator, ports and attributes from `node`, and its domain unless that is NULL. */
lks_status builder_node(struct builder *b, const struct node *node);
lks_status builder_output(struct builder *b, const char *name);
/* Makes an output of each result of the current graph that nothing reads. */
lks_status builder_output_unread(struct builder *b);
/* A declaration of a value's kind, element type and rank, which leaves its lengths open. */
lks_type type_of_rank(const lks_tensor *t);
/* Puts the current graph's nodes in a seeded order. */
void builder_shuffle(struct builder *b);

/* Links the model, after which `specimen` is ready. */
lks_status builder_finish(struct builder *b);

#endif
