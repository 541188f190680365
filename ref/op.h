/* What an operator is: one table row, a shape rule and a function. */
#ifndef REF_OP_H
#define REF_OP_H

#include "model/graph.h"
#include "model/integers.h"

#define MAX_OP_INPUTS 18
#define MAX_OP_ATTRS 16

enum input_flag {
    OPTIONAL = 1 << 0,
    VARIADIC = 1 << 1,   /* the last input, repeated: at least once unless OPTIONAL */
    SAME_TYPE = 1 << 2,  /* has the dtype of input 0 */
    SHAPING = 1 << 3,    /* the shape rule reads its values */
    SHAPE_ONLY = 1 << 4, /* its values are never read, and `data` may be NULL */
    SEQUENCE = 1 << 5,   /* a sequence instead of a tensor */
    ANY_KIND = 1 << 6,   /* a tensor, a sequence or an empty optional */
    AS_STORED = 1 << 7   /* is not widened to `real`, and a weight may lie at any address */
};

struct op_input {
    const char *name;
    uint32_t types;
    unsigned flags;
};

/* One node being evaluated. Its inputs' count, kinds and types already agree with the row. */
struct call {
    const struct op *op;
    const struct node *node;
    const struct attr *attrs; /* in the row's order, with defaults filled in */
    const lks_tensor **in;    /* NULL where absent, up to MAX_OP_INPUTS at least */
    lks_tensor *out;          /* one per output of the node, even an unnamed one */
    int in_count, out_count;
    const struct call *declared; /* the same call before floats were widened to `real` */
    struct arena *scratch;       /* freed after the call */
    struct frame *frame;         /* for subgraphs, the memory account and the watch */
    lks_tensor *held;            /* the references behind `in` */
    lks_error *err;
};

struct op {
    const char *name;
    const char *domain; /* NULL for the default one */
    int since;          /* it holds from this opset until the next row of the same name */
    struct op_input inputs[MAX_OP_INPUTS];
    int outputs;                     /* the most that a node may have: 0 means 1, -1 any number */
    struct attr attrs[MAX_OP_ATTRS]; /* any other attribute is refused */

    /*
     * Checks all that can be checked without data, and sets dtype, rank and dims of each output.
     * Only SHAPING inputs have data. If NULL, `run` makes the outputs itself and owns up to them
     * in `out`, as control flow and sequence operators do. The same goes for an output that is not
     * a tensor.
     */
    lks_status (*shape)(struct call *c);
    /*
     * Writes every element of every output; not called if all outputs are empty. Unless the row is
     * opaque, all FLOATS inputs and outputs are `real` here, and outputs are rounded afterwards.
     */
    lks_status (*run)(struct call *c);
    bool opaque;        /* sees tensors in their own types, as data movement does */
    const void *detail; /* what a `shape` or `run` shared by several rows needs to know */
};

/* Rows for `attrs`. Add `.required = true` to one that has no default. */
#define INT_ATTR(key, value) .name = (key), .kind = ATTR_INT, .i = (value)
#define FLOAT_ATTR(key, value) .name = (key), .kind = ATTR_FLOAT, .f = (value)
#define STRING_ATTR(key, value) .name = (key), .kind = ATTR_STRING, .s = (value)
#define ATTR(key, attr_kind) .name = (key), .kind = (attr_kind)

/* The attribute of that name, which the row must have. */
const struct attr *attr_of(const struct call *c, const char *name);
/* The same, or NULL if the row has none: for functions that serve several rows. */
const struct attr *attr_find(const struct call *c, const char *name);
/* The position of a string attribute's value in `choices`, which ends with NULL. */
lks_status attr_choice(const struct call *c, const char *name, const char *const *choices,
                       int *choice);

/* Fails the call as invalid unless `condition` holds. The interpreter adds the node's name. */
#define REQUIRE(c, condition, ...)                                                                 \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return FAIL((c)->err, LKS_INVALID, __VA_ARGS__);                                       \
    } while (0)

/* Points `pointer` at `count` zeroed elements that last for the call, and gives a status. */
#define SCRATCH(c, pointer, count) ARENA_NEW((c)->scratch, pointer, count, (c)->err)

/* Checks -rank <= axis < rank, and counts a negative one from the end. */
lks_status resolve_axis(const struct call *c, int64_t axis, int rank, int *resolved);
/* Refuses an output rank above LKS_MAX_RANK. Call it before writing that many dims. */
lks_status check_rank(const struct call *c, int64_t rank);
/* LKS_CANCELLED if the run should stop. Operators that can take seconds call it now and then. */
lks_status call_poll(const struct call *c);

/* The shape rule of an operator whose output is like its first input. */
lks_status same_as_input(struct call *c);

/* Widens the shape of `result` to include that of `t`, by NumPy's broadcasting rule. */
lks_status broadcast_shape(const struct call *c, lks_tensor *result, const lks_tensor *t);
/* Whether `t` broadcasts to the shape of `to` without changing it. */
bool broadcasts_to(const lks_tensor *t, const lks_tensor *to);
/* The strides of `t`, in elements, along each axis of a broadcast result of `rank` axes. */
void broadcast_strides(const lks_tensor *t, int rank, int64_t *strides);

/* The sum of index[d] * strides[d]. */
static inline int64_t index_offset(const int64_t *index, const int64_t *strides, int rank)
{
    int64_t offset = 0;
    for (int d = 0; d < rank; d++)
        offset += index[d] * strides[d];
    return offset;
}

#endif
