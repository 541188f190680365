/*
 * The graph that every file format is read into.
 *
 * A reader calls model_create, fills in the main graph by name from the model's arena, and calls
 * model_link, which fills in the fields marked "linked". Then only its math can change it.
 */
#ifndef MODEL_GRAPH_H
#define MODEL_GRAPH_H

#include "model/weight.h"

#define NO_VALUE (-1)

/* The numbers are ONNX's. */
enum attr_kind {
    ATTR_UNDEFINED = 0,
    ATTR_FLOAT = 1,
    ATTR_INT = 2,
    ATTR_STRING = 3,
    ATTR_TENSOR = 4,
    ATTR_GRAPH = 5,
    ATTR_FLOATS = 6,
    ATTR_INTS = 7,
    ATTR_STRINGS = 8,
    ATTR_TYPE = 13
};

struct attr {
    const char *name;
    enum attr_kind kind;
    int count; /* of a list */
    float f;
    int64_t i;
    const char *s;
    const struct weight *tensor;
    struct graph *graph;
    const float *floats;
    const int64_t *ints;
    const char *const *strings;
    const lks_type *type;
    bool required; /* in an operator's row: there is no default */
    bool given;    /* in a call: the node spells it out */
};

/* A node's use or definition of a value. An absent optional one has the name "". */
struct port {
    const char *name;
    int value; /* linked: an index into the model's values, or NO_VALUE */
};

struct node {
    const char *name;   /* may be "" */
    const char *domain; /* "" for the default one */
    const char *op;
    int opset; /* the version of `domain` that gives it its meaning */
    int input_count, output_count, attr_count;
    struct port *inputs, *outputs;
    struct attr *attrs;
    int id;        /* linked: an index into the model's nodes */
    int *captures; /* linked: outer values that its subgraphs read, each once */
    int capture_count;
};

/* An input or output of a graph. */
struct terminal {
    const char *name;
    lks_type type;
    int value; /* linked */
};

struct graph {
    const char *name;
    int input_count, output_count, weight_count, node_count;
    struct terminal *inputs, *outputs;
    struct weight *weights;
    struct node *nodes; /* linked: each after those it reads, otherwise in the given order */
};

struct value {
    const char *name;
    const struct weight *weight; /* or NULL */
    const struct node *producer; /* or NULL */
};

struct opset {
    const char *domain;
    int version;
};

/* Something to undo when the model is freed, such as a file mapping. */
struct cleanup {
    void (*run)(void *resource);
    void *resource;
};

/* A file that a model was read from. It lives as long as the model. */
struct source {
    const char *location; /* SOURCE_MODEL, or as the model names its external data */
    const void *bytes;
    size_t size;
};
#define SOURCE_MODEL "model.onnx"

struct lks_model {
    struct arena arena;
    const char *name; /* for messages: the path, or a built-in model's name */
    struct graph graph;
    bool fast; /* see lks_model_set_math */
    int opset_count, cleanup_count;
    struct opset *opsets;
    struct cleanup *cleanups;
    struct source *sources; /* an ONNX file, then its external data; otherwise none */
    int source_count;
    /* Linked. Both cover the subgraphs too. */
    int value_count, node_count;
    struct value *values;
    const struct node **nodes;
};

/* An empty model. Refuses a processor that cannot do Lockstep's arithmetic. */
lks_status model_create(const char *name, lks_model **model, lks_error *err);

/*
 * Resolves names and sorts nodes, in time linear in the graph. Refuses cycles, undefined names and
 * names defined twice. An input of the main graph that is also a weight stops being an input, and
 * absent ports at the end of a node's inputs are dropped. An edited model may be linked again.
 */
lks_status model_link(lks_model *model, lks_error *err);

/*
 * The same model with the given values of its main graph as outputs. It borrows from `model`, has
 * the same node and value numbers, and is freed with lks_model_free.
 */
lks_status model_with_outputs(const lks_model *model, const int *values, int count,
                              lks_model **view, lks_error *err);

/* Refuses inputs that differ from the declared types, naming the input and both shapes. */
lks_status model_check_inputs(const lks_model *model, const lks_tensor *inputs, lks_error *err);
/* The same, and refuses an input that has no data. */
lks_status model_check_data(const lks_model *model, const lks_tensor *inputs, lks_error *err);

/* How many values a node reads, and each in turn: its inputs, then its captures. */
static inline int node_read_count(const struct node *node)
{
    return node->input_count + node->capture_count;
}

static inline int node_read(const struct node *node, int i)
{
    return i < node->input_count ? node->inputs[i].value : node->captures[i - node->input_count];
}

/* The node's name or, if it has none, that of its first output. */
const char *node_label(const struct node *node);
/* Puts the node's label and operator before the message in `err`. */
void node_blame(const struct node *node, lks_error *err);

#endif
