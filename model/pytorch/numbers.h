/*
 * Python's arithmetic on sizes and other scalars. What is known is worked out at once. The rest
 * becomes nodes, beside an example: the value that it has at the sizes for which the file is read.
 */
#ifndef MODEL_PYTORCH_NUMBERS_H
#define MODEL_PYTORCH_NUMBERS_H

#include "model/pytorch/ivalue.h"

enum arithmetic_op {
    NUM_MEASURED,
    NUM_ADD,
    NUM_SUB,
    NUM_MUL,
    NUM_DIV,
    NUM_FLOOR_DIV,
    NUM_MOD,
    NUM_POW,
    NUM_MIN,
    NUM_MAX,
    NUM_EQUAL,
    NUM_LESS,
    NUM_AND,
    NUM_OR,
    /* Of one operand. */
    NUM_NOT,
    NUM_FLOOR,
    NUM_CEIL,
    NUM_ROUND,
    NUM_SQRT,
    NUM_LOG,
    NUM_TO_INT,
    NUM_TO_FLOAT
};

struct formula {
    struct wire *wire; /* one element, of rank 1 */
    enum arithmetic_op op;
    struct ivalue *a, *b;
    bool has_example; /* false if it depends on data */
    bool nonnegative, guarded;
    int64_t *declared; /* for an input's own dimension: where to note that it must be fixed */
};

/* The number in a wire of one element and rank 1. `example` may be NULL. */
struct ivalue *number_measured(struct trace *t, enum ivalue_kind kind, struct wire *wire,
                               const int64_t *example);
/* The length of an axis of `tensor`. */
struct ivalue *number_of_axis(struct trace *t, struct wire *tensor, int axis,
                              const int64_t *example);

/* `b` is NULL for an operation on one number. The same formula always gives the same value. */
struct ivalue *number_apply(struct trace *t, enum arithmetic_op op, struct ivalue *a,
                            struct ivalue *b);
struct ivalue *number_with(struct trace *t, enum arithmetic_op op, struct ivalue *a, int64_t b);
/* Of two integers. */
struct ivalue *number_choose(struct trace *t, struct ivalue *condition, struct ivalue *yes,
                             struct ivalue *no);
struct ivalue *number_ceil_div(struct trace *t, struct ivalue *a, struct ivalue *b);

static inline bool number_is(const struct ivalue *v, int64_t value)
{
    return !v->formula &&
           (v->kind == IV_FLOAT ? v->f == (double)value : ivalue_is_number(v) && v->i == value);
}

static inline bool number_has_example(const struct ivalue *v)
{
    return !v->formula || v->formula->has_example;
}

/* Whether two integers are equal at every size. */
static inline bool number_same(const struct ivalue *a, const struct ivalue *b)
{
    return a->formula == b->formula && a->i == b->i;
}

lks_dtype number_dtype(const struct ivalue *v);
/* As a tensor of rank 0 or 1. */
struct wire *number_wire(struct trace *t, struct ivalue *v, lks_dtype dtype, int rank);
/* As an int64 list. */
struct wire *numbers_wire(struct trace *t, int count, struct ivalue *const *values);

/* Makes the model fail, saying `what`, on inputs for which `condition` is false. */
void number_assume(struct trace *t, struct ivalue *condition, const char *what);
/* These give the example, and make the model fail at sizes that would give something else. */
bool number_decide(struct trace *t, struct ivalue *condition);
int64_t number_settle(struct trace *t, struct ivalue *v);
double number_settle_float(struct trace *t, struct ivalue *v);
/* Notes that two sizes must be equal, which the node that needs it will check. */
void number_expect(struct trace *t, struct ivalue *a, struct ivalue *b);

#endif
