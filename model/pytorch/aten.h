/* The table that lowers PyTorch's operators to the graph, and what its functions share. */
#ifndef MODEL_PYTORCH_ATEN_H
#define MODEL_PYTORCH_ATEN_H

#include "model/pytorch/algebra.h"

#define MAX_ATEN_ARGS 21

struct aten_call {
    struct trace *t;
    const struct aten *row;
    struct ivalue *args[MAX_ATEN_ARGS]; /* one for each parameter, and None after those */
};

/*
 * A row serves the in-place form of each name too. Names are "op" or "op.overload", in the
 * namespace aten unless they give one, and "op.*" stands for every overload that works on plain
 * numbers. Parameters are PyTorch's, in order, with defaults of None, True, False, a number, []
 * or a word.
 */
struct aten {
    const char *names, *parameters;
    struct tensor *(*tensor)(struct aten_call *c);
    const char *op; /* for a function that serves several rows */
    int variant;
    struct ivalue *(*value)(struct aten_call *c); /* in place of `tensor` */
    int results;                                  /* if not 1: NO_RESULT, or the tuple's length */
    bool reshapes;                                /* its in-place form changes sizes, not values */
};
#define NO_RESULT (-1)

/* Each ends with a zeroed row. */
extern const struct aten aten_casts[], aten_composites[], aten_convolution[], aten_creation[],
    aten_elementwise[], aten_indexing[], aten_movement[], aten_norms[], aten_pooling[],
    aten_products[], aten_python[], aten_recurrent[], aten_resize[], aten_reductions[],
    aten_views[];

/* An operator as a file calls it. */
struct invocation {
    const char *name; /* such as "aten::add_.Tensor" */
    int count;
    struct ivalue *const *args;
    const char *const *keywords; /* NULL, or for each argument NULL or its parameter's name */
};

/* The row for a name, or NULL. `first` is the first argument, or NULL if there is none. */
const struct aten *aten_lookup(struct trace *t, const char *name, const struct ivalue *first);
int aten_parameter_count(const struct aten *row);
/*
 * Lowers one call, with what aten_lookup gave. The result is unknown if there is no row, which is
 * noted as a missing operator, or if an argument is unknown.
 */
struct ivalue *aten_invoke(struct trace *t, const struct aten *row, const struct invocation *call);

static inline bool arg_given(const struct aten_call *c, int i)
{
    return c->args[i]->kind != IV_NONE;
}

struct tensor *arg_tensor(struct aten_call *c, int i);
/* NULL for None. */
struct tensor *arg_optional(struct aten_call *c, int i);
/* A number, which may be known only when the model runs. */
struct ivalue *arg_number(struct aten_call *c, int i);
struct ivalue *arg_optional_number(struct aten_call *c, int i);
int64_t arg_int(struct aten_call *c, int i);
double arg_float(struct aten_call *c, int i);
bool arg_bool(struct aten_call *c, int i);
bool arg_is(struct aten_call *c, int i, const char *text);
/* `count` integers. One integer, or a list of one, stands for all. */
void arg_ints(struct aten_call *c, int i, int count, int64_t *values);
struct sizes arg_sizes(struct aten_call *c, int i);
lks_dtype arg_dtype(struct aten_call *c, int i, lks_dtype otherwise);
/* An axis below `rank`, which may be given from the end. */
int axis_within(struct trace *t, int64_t axis, int rank);
int arg_axis(struct aten_call *c, int i, int rank);
/* A set of axes as bits. None and the empty list mean all of them. */
unsigned arg_axes(struct aten_call *c, int i, int rank);
/* The tensors of a list that is not empty. */
struct tensor **arg_tensors(struct aten_call *c, int i, int *count);

/* The type that PyTorch computes in, for operands that are tensors, numbers or None. */
lks_dtype promoted_dtype(struct trace *t, int count, struct ivalue *const *operands);
/* `x`, as float32 if it is no float. */
struct tensor *as_float(struct trace *t, struct tensor *x);
/* With a batch of one in front if `x` has rank - 1. Refuses other ranks. */
struct tensor *with_batch(struct trace *t, struct tensor *x, int rank);
/* Takes from `y` the batch that with_batch gave `x`. */
struct tensor *without_batch(struct trace *t, struct tensor *y, const struct tensor *x);
/* x times the transposed weight, plus a bias that may be NULL. */
struct tensor *linear_layer(struct trace *t, struct tensor *x, struct tensor *weight,
                            struct tensor *bias);
/* Python's slice of an axis of that length. Either end may be NULL. */
struct stretch stretch_within(struct trace *t, int axis, struct ivalue *length,
                              struct ivalue *start, struct ivalue *end, int64_t step);
/* Position `index` of an axis, without that axis, as a view. */
struct tensor *view_select(struct trace *t, struct tensor *x, int axis, struct ivalue *index);
/* The state of an XNNPACK context, which optimize_for_mobile stores, as `c`'s further arguments. */
void unpack_context(struct aten_call *c, int count);
/* `x` within the bounds that are arguments i and i + 1, either of which may be None. */
struct tensor *clamped_by(struct aten_call *c, struct tensor *x, int i);
/* A tuple of tensors, in which NULL stands for a result that is not computed. */
struct ivalue *tuple_of(struct trace *t, int count, struct tensor *const *items);
[[noreturn]] void refuse_training(struct trace *t);

#endif
