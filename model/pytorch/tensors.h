/*
 * Tensors of a PyTorch program: a wire, a type and sizes, and whose memory they share.
 *
 * A write in place gives a tensor a new wire. A write through a view is carried back to the tensor
 * that owns the memory, and each other view of that is taken again when it is next read.
 */
#ifndef MODEL_PYTORCH_TENSORS_H
#define MODEL_PYTORCH_TENSORS_H

#include "model/pytorch/numbers.h"

struct sizes {
    int rank;
    struct ivalue *dims[LKS_MAX_RANK];
};

/* Elements start, start + step and so on, before end. Both ends lie within the axis. */
struct stretch {
    int axis;
    struct ivalue *start, *end;
    int64_t step;
};

/* How a view is taken from its parent. Its own sizes say the rest. */
struct view {
    enum { VIEW_RESHAPE, VIEW_EXPAND, VIEW_PERMUTE, VIEW_SLICE } kind;
    int64_t order[LKS_MAX_RANK];
    struct stretch stretch;
};

struct tensor {
    struct ivalue value;
    lks_dtype dtype;
    struct sizes sizes;
    struct wire *wire;     /* read it with wire_of */
    struct ivalue *number; /* the only element of a scalar, if it is known as a number; or NULL */
    bool dense;            /* certainly row-major in PyTorch */

    struct tensor *parent; /* or NULL if it owns its memory */
    struct view *view;
    int depth, version; /* a view is up to date if it has its owner's version */
    bool viewed;
    /* Counts the writes to owners that may be one and the same, by their strides in PyTorch. */
    int *shared_writes, writes_seen;
    bool is_input;
    lks_dtype *declared; /* of an input whose type was guessed: where to note a better one */
};

/* Adds a dimension, and refuses too many. */
void sizes_append(struct trace *t, struct sizes *sizes, struct ivalue *dim);
struct sizes sizes_with(struct trace *t, const struct sizes *sizes, int axis, struct ivalue *dim);
struct sizes sizes_without(const struct sizes *sizes, int axis);
/* From a list of integers. */
struct sizes sizes_of_list(struct trace *t, struct ivalue *list);
struct ivalue *sizes_product(struct trace *t, const struct sizes *sizes, int from, int to);
bool sizes_same(const struct sizes *a, const struct sizes *b);
struct sizes sizes_broadcast(struct trace *t, const struct sizes *a, const struct sizes *b);

struct tensor *traced(struct trace *t, struct wire *wire, lks_dtype dtype,
                      const struct sizes *sizes);
/* With the type and sizes of `x`. */
struct tensor *traced_like(struct trace *t, struct wire *wire, const struct tensor *x);
/* A number becomes a scalar of its own type. Anything else but a tensor is refused. */
struct tensor *traced_of(struct trace *t, struct ivalue *v);
/* An input whose dynamic dimensions have these examples. */
struct tensor *traced_input(struct trace *t, const char *name, const lks_type *type,
                            const int64_t *examples);
void traced_output(struct trace *t, const char *name, struct ivalue *v);
/* If `x` shares an input of a guessed type other than `dtype`, starts again with that one. */
void traced_wants_dtype(struct trace *t, struct tensor *x, lks_dtype dtype);
/* The only element of `x`. */
struct ivalue *traced_item(struct trace *t, struct tensor *x);

/* The present values of `x`. Accepts NULL. */
struct wire *wire_of(struct trace *t, struct tensor *x);

struct tensor *view_reshape(struct trace *t, struct tensor *x, const struct sizes *sizes);
struct tensor *view_expand(struct trace *t, struct tensor *x, const struct sizes *sizes);
struct tensor *view_permute(struct trace *t, struct tensor *x, const int64_t *order);
struct tensor *view_slice(struct trace *t, struct tensor *x, struct stretch stretch);
/* All of `x`, as a view that may not be written to. */
struct tensor *view_overlapping(struct trace *t, struct tensor *x);
/* A tensor that is `x` or a copy of it, depending on strides that are not known here. */
struct tensor *view_or_copy(struct trace *t, struct tensor *x);
/* Gives `x` these values, cast and broadcast to fit. */
void traced_write(struct trace *t, struct tensor *x, struct tensor *values);

#endif
