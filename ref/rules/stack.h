/* Tensors of one shape that arrive one at a time, as a loop's scan outputs do. */
#ifndef REF_RULES_STACK_H
#define REF_RULES_STACK_H

#include "ref/op.h"

/* Zero it to start, and free `store` when done. */
struct stack {
    lks_tensor item;  /* the dtype and shape of each, once there is one */
    lks_tensor store; /* their elements in a list, with room to spare */
    int64_t count;
};

/* Copies an item in, in constant time per element on average. */
lks_status stack_push(const struct call *c, struct stack *stack, const lks_tensor *item);

/* If `item` is not set, takes it from `declared`, with 0 for unknown lengths. */
void stack_settle(struct stack *stack, const lks_type *declared);

/* Allocates `result`: the items along a new axis, in their order or the reverse. */
lks_status stack_join(const struct call *c, const struct stack *stack, int64_t axis, bool reverse,
                      lks_tensor *result);

#endif
