#include "model/pytorch/ivalue.h"

#include "model/pytorch/numbers.h"

#include <inttypes.h>
#include <string.h>

struct ivalue *ivalue_new(struct trace *t, enum ivalue_kind kind)
{
    struct ivalue *v = TRACE_NEW(t, struct ivalue, 1);
    v->kind = kind;
    return v;
}

struct ivalue *ivalue_bool(struct trace *t, bool value)
{
    struct ivalue *v = ivalue_new(t, IV_BOOL);
    v->i = value;
    return v;
}

struct ivalue *ivalue_int(struct trace *t, int64_t value)
{
    struct ivalue *v = ivalue_new(t, IV_INT);
    v->i = value;
    return v;
}

struct ivalue *ivalue_float(struct trace *t, double value)
{
    struct ivalue *v = ivalue_new(t, IV_FLOAT);
    v->f = value;
    return v;
}

struct ivalue *ivalue_string(struct trace *t, const char *text)
{
    struct ivalue *v = ivalue_new(t, IV_STRING);
    v->s = text;
    return v;
}

struct ivalue *ivalue_of(struct trace *t, enum ivalue_kind kind, int count,
                         struct ivalue *const *items)
{
    struct ivalue *v = ivalue_new(t, kind);
    for (int i = 0; i < count; i++)
        ivalue_append(t, v, items[i]);
    return v;
}

void ivalue_append(struct trace *t, struct ivalue *container, struct ivalue *item)
{
    trace_spend(t, 1);
    if (container->count == container->room) {
        struct ivalue **items =
            TRACE_NEW(t, struct ivalue *, container->room = 2 * container->room + 4);
        for (int i = 0; i < container->count; i++)
            items[i] = container->items[i];
        container->items = items;
    }
    container->items[container->count++] = item;
}

struct ivalue *ivalue_expect(struct trace *t, struct ivalue *v, enum ivalue_kind kind)
{
    static const char *const names[] = {"None",     "a bool",    "an integer",      "a float",
                                        "a string", "a tensor",  "a list",          "a tuple",
                                        "a dict",   "an object", "an unknown value"};
    if (v->kind == kind || (ivalue_is_sequence(v) && (kind == IV_LIST || kind == IV_TUPLE)))
        return v;
    if (v->kind == IV_OBJECT)
        REFUSE(t, LKS_UNSUPPORTED, "expected %s, not a %.200s", names[kind], v->s);
    REFUSE(t, LKS_INVALID, "expected %s, not %s", names[kind], names[v->kind]);
}

struct ivalue **ivalue_item(struct trace *t, struct ivalue *sequence, int64_t index)
{
    int count = ivalue_expect(t, sequence, IV_LIST)->count;
    if (index < -count || index >= count)
        REFUSE(t, LKS_INVALID, "a list of %d has no item %" PRId64, count, index);
    return &sequence->items[index < 0 ? index + count : index];
}

struct ivalue **ivalue_find(struct trace *t, struct ivalue *dict, struct ivalue *key)
{
    int count = ivalue_expect(t, dict, IV_DICT)->count;
    bool is_text = key->kind == IV_STRING;
    int64_t number = is_text ? 0 : number_settle(t, key);
    trace_spend(t, count * (is_text ? 1 + (int64_t)strlen(key->s) / 256 : 1));
    for (int i = 0; i + 1 < count; i += 2) {
        struct ivalue *other = dict->items[i];
        if (other->kind == key->kind &&
            (is_text ? strcmp(other->s, key->s) == 0 : number_settle(t, other) == number))
            return &dict->items[i + 1];
    }
    return nullptr;
}

void ivalue_check_changeable(struct trace *t, const struct ivalue *v)
{
    if (v->stored)
        REFUSE(t, LKS_UNSUPPORTED,
               "it writes in place to '%.200s', which the module keeps between runs; export the "
               "model in eval mode, with any state as an input and an output",
               v->path ? v->path : "an attribute");
}
