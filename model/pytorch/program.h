/* An exported program while it is read: its JSON, and the values that its graphs name. */
#ifndef MODEL_PYTORCH_PROGRAM_H
#define MODEL_PYTORCH_PROGRAM_H

#include "model/formats/json.h"
#include "model/pytorch/tensors.h"

/* Zero it but for `t`. */
struct bindings {
    struct trace *t;
    struct names numbers;
    struct ivalue values; /* a list */
    int depth;
};

void bindings_put(struct bindings *b, const char *name, struct ivalue *v);
/* NULL if the name has no value. */
struct ivalue *bindings_get(struct bindings *b, const char *name);

/* Each refuses JSON that lacks the key, or has another type there. */
const cJSON *program_field(struct trace *t, const cJSON *object, const char *key);
const char *program_text(struct trace *t, const cJSON *item);
int64_t program_int(struct trace *t, const cJSON *item);
/* The one member of an object such as {"as_int": 3}. */
const cJSON *program_variant(struct trace *t, const cJSON *object);

/* The value that an Argument of PyTorch's schema spells or names. */
struct ivalue *program_argument(struct bindings *b, const cJSON *argument);
/* Gives a value to the names in an Argument. */
void program_define(struct bindings *b, const cJSON *argument, struct ivalue *v);
/* Lowers the nodes of a Graph whose inputs are defined. */
void program_follow(struct bindings *b, const cJSON *graph);

#endif
