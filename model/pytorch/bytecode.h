/* Follows the bytecode of PyTorch's lite interpreter, taking each branch as it comes. */
#ifndef MODEL_PYTORCH_BYTECODE_H
#define MODEL_PYTORCH_BYTECODE_H

#include "model/pytorch/ivalue.h"

/* The methods of an archive, as bytecode.pkl lists them. */
struct ivalue *bytecode_read(struct trace *t);
/* The method of that name of an object's class. */
struct ivalue *bytecode_method(struct trace *t, struct ivalue *methods, const struct ivalue *object,
                               const char *name);
/* The value for `name` in a tuple of (name, value) pairs. */
struct ivalue *bytecode_entry(struct trace *t, struct ivalue *table, const char *name);

/* Calls a method with the arguments that end the list `stack`, and puts its result there. */
void bytecode_call(struct trace *t, struct ivalue *methods, struct ivalue *method,
                   struct ivalue *stack, int depth);

#endif
