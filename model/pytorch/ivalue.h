/* The values of a PyTorch program: what PyTorch calls an IValue, without a tensor's data. */
#ifndef MODEL_PYTORCH_IVALUE_H
#define MODEL_PYTORCH_IVALUE_H

#include "model/pytorch/trace.h"

enum ivalue_kind {
    IV_NONE,
    IV_BOOL,
    IV_INT,
    IV_FLOAT,
    IV_STRING, /* also a device */
    IV_TENSOR, /* the start of a struct tensor */
    IV_LIST,
    IV_TUPLE,
    IV_DICT,
    IV_OBJECT,
    IV_UNKNOWN /* it comes from a missing operator */
};

struct ivalue {
    enum ivalue_kind kind;
    bool stored; /* it is part of the module, and so would keep a change for the next run */
    int count, room;
    struct ivalue **items; /* a dict has each key before its value */
    union {
        int64_t i; /* also a bool. Of a number with a formula, these are an example. */
        double f;
        const char *s; /* also an object's class */
    };
    struct formula *formula; /* of a number that is known only when the model runs */
    struct ivalue *state;    /* an object's attributes as a dict, or what it saved of itself */
    const char *path;        /* how the module reaches it, such as "stem.conv" */
};

struct ivalue *ivalue_new(struct trace *t, enum ivalue_kind kind);
struct ivalue *ivalue_bool(struct trace *t, bool value);
struct ivalue *ivalue_int(struct trace *t, int64_t value);
struct ivalue *ivalue_float(struct trace *t, double value);
struct ivalue *ivalue_string(struct trace *t, const char *text);
/* A list, tuple or dict of the given items. */
struct ivalue *ivalue_of(struct trace *t, enum ivalue_kind kind, int count,
                         struct ivalue *const *items);
/* The count may be lowered at any time, so a list also serves as a stack. */
void ivalue_append(struct trace *t, struct ivalue *container, struct ivalue *item);

static inline bool ivalue_is_number(const struct ivalue *v)
{
    return v->kind == IV_BOOL || v->kind == IV_INT || v->kind == IV_FLOAT;
}

static inline bool ivalue_is_sequence(const struct ivalue *v)
{
    return v->kind == IV_LIST || v->kind == IV_TUPLE;
}

/* Gives `v`, and refuses one of another kind. A list and a tuple pass for each other. */
struct ivalue *ivalue_expect(struct trace *t, struct ivalue *v, enum ivalue_kind kind);
/* Item `index` of a list or tuple, from the end if negative. */
struct ivalue **ivalue_item(struct trace *t, struct ivalue *sequence, int64_t index);
/* Where a dict holds the value for a string or integer key, or NULL. */
struct ivalue **ivalue_find(struct trace *t, struct ivalue *dict, struct ivalue *key);
/* Refuses to change what the module keeps between runs. */
void ivalue_check_changeable(struct trace *t, const struct ivalue *v);

#endif
