/*
 * Records a graph while a PyTorch program is followed without data.
 *
 * Everything made here lives in the trace's arena. A failure leaves through longjmp to trace_run,
 * so no function that takes a trace gives a status, and none may hold another resource.
 */
#ifndef MODEL_PYTORCH_TRACE_H
#define MODEL_PYTORCH_TRACE_H

#include "model/graph.h"
#include "model/integers.h"
#include "model/pytorch/archive.h"

#include <setjmp.h>

#define TRACE_OPSET 23

/* A value of the graph. It is named, unless it has a name already, only if an output needs it. */
struct wire {
    const char *name;
    struct draft *producer; /* or NULL */
    struct weight *weight;  /* or NULL. Its name is a suggestion. */
    bool varies;            /* it depends on an input */
    bool transient;         /* the weight's bytes are in the trace's arena */
};

/* A node that may turn out not to be needed. */
struct draft {
    const char *op, *stem, *label;
    int input_count, output_count, attr_count;
    struct wire **inputs; /* NULL for an absent one */
    struct wire *outputs[3];
    struct attr *attrs;
    int call, order, visited_inputs;
    struct draft *visitor;
};

struct trace_terminal {
    const char *name;
    lks_type type;
    struct wire *wire;
};

/* Set the first three fields, and zero the rest. */
struct trace {
    struct archive *archive;
    int64_t *effort; /* what is left, over all traces of one file */
    lks_error *err;

    jmp_buf escape;
    struct arena arena;
    const char *op, *stem;   /* the operator being lowered, and what its values are named after */
    int call;                /* how many were lowered before it */
    bool dense_operands;     /* all of its tensors are certainly row-major in PyTorch */
    bool ranks_guessed;      /* the file does not declare its inputs, and nobody else did */
    bool learned;            /* it ended early, since an input's declaration became narrower */
    const char *size_advice; /* what a model says at sizes that the trace does not hold for */
    int doubts;              /* how often the example sizes did not fit an operator */

    struct trace_terminal *inputs, *outputs;
    int input_count, output_count;
    struct wire **missing; /* a node for each use of an operator that has no lowering */
    int missing_count;
    struct wire *guards; /* int64 [0], or NULL. Computing it fails where an assumption does. */
    struct names formula_numbers;
    struct ivalue **formulas;
    int formula_count;
    struct names row_numbers;
    const struct aten **rows;
    int row_count;
};

/* What following any one file of this size may cost. */
int64_t trace_effort(size_t file_size);

/* Calls `follow`. Once an operator is missing, a later fault only ends the trace. */
lks_status trace_run(struct trace *t, void (*follow)(struct trace *t, void *user), void *user);
/* Makes the model's graph of what the outputs need, in an order and with names that never vary. */
lks_status trace_commit(struct trace *t, lks_model *model);

/* Leaves with the failure that is in `t->err`. */
[[noreturn]] void trace_leave(struct trace *t);
#define REFUSE(t, status, ...) (error_set((t)->err, status, __VA_ARGS__), trace_leave(t))
void trace_try(struct trace *t, lks_status status);
/* Ends the trace so that it starts again, with what it has learned about an input. */
[[noreturn]] void trace_restart(struct trace *t);
void trace_spend(struct trace *t, int64_t effort);

void *trace_alloc(struct trace *t, int64_t count, size_t size);
void *trace_have(struct trace *t, void *allocated);
#define TRACE_NEW(t, type, count) ((type *)trace_alloc(t, count, sizeof(type)))
#define TRACE_PUSH(t, array, count)                                                                \
    ((typeof(array))trace_have(t, ARENA_PUSH(&(t)->arena, array, count, (t)->err)))
const char *trace_text(struct trace *t, const char *format, ...) PRINTF_LIKE(2, 3);
struct mapped_file trace_member(struct trace *t, const char *name);

/* Adds a node, and gives its first output. */
struct wire *wire_node(struct trace *t, const char *op, int count, struct wire *const *inputs);
#define NODE(t, op, ...)                                                                           \
    wire_node(t, op, (int)(sizeof((struct wire *[]){__VA_ARGS__}) / sizeof(struct wire *)),        \
              (struct wire *[]){__VA_ARGS__})
/* One more output of the node that makes `first`. */
struct wire *wire_sibling(struct trace *t, struct wire *first);

/* These add an attribute to the node that makes `w`, and give `w`. */
struct wire *wire_int(struct trace *t, struct wire *w, const char *name, int64_t value);
struct wire *wire_float(struct trace *t, struct wire *w, const char *name, double value);
struct wire *wire_text(struct trace *t, struct wire *w, const char *name, const char *value);
struct wire *wire_ints(struct trace *t, struct wire *w, const char *name, int count,
                       const int64_t *values);

/* A weight of zeros, whose bytes `*elements` points to. */
struct wire *wire_constant(struct trace *t, lks_tensor shape, void **elements);
/* A constant int64 list. */
struct wire *wire_list(struct trace *t, int count, const int64_t *values);
struct wire *wire_cast(struct trace *t, struct wire *w, lks_dtype dtype);
struct wire *wire_input(struct trace *t, const char *name, const lks_type *type);

#endif
