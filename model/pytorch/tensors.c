#include "model/pytorch/tensors.h"

#include "model/formats/rules.h"
#include "model/limits.h"

#include <inttypes.h>

void sizes_append(struct trace *t, struct sizes *sizes, struct ivalue *dim)
{
    trace_try(t, check_stored_rank(sizes->rank + 1, t->err));
    sizes->dims[sizes->rank++] = dim;
}

struct sizes sizes_with(struct trace *t, const struct sizes *sizes, int axis, struct ivalue *dim)
{
    struct sizes more = *sizes;
    sizes_append(t, &more, dim);
    for (int d = sizes->rank; d > axis; d--)
        more.dims[d] = sizes->dims[d - 1];
    more.dims[axis] = dim;
    return more;
}

struct sizes sizes_without(const struct sizes *sizes, int axis)
{
    struct sizes fewer = {0};
    for (int d = 0; d < sizes->rank; d++)
        if (d != axis)
            fewer.dims[fewer.rank++] = sizes->dims[d];
    return fewer;
}

struct sizes sizes_of_list(struct trace *t, struct ivalue *list)
{
    struct sizes sizes = {0};
    for (int i = 0; i < ivalue_expect(t, list, IV_LIST)->count; i++)
        sizes_append(t, &sizes, ivalue_expect(t, list->items[i], IV_INT));
    return sizes;
}

struct ivalue *sizes_product(struct trace *t, const struct sizes *sizes, int from, int to)
{
    struct ivalue *known = ivalue_int(t, 1), *rest = known;
    for (int d = from; d < to; d++) {
        struct ivalue **part = sizes->dims[d]->formula ? &rest : &known;
        *part = number_apply(t, NUM_MUL, *part, sizes->dims[d]);
    }
    return number_apply(t, NUM_MUL, rest, known);
}

bool sizes_same(const struct sizes *a, const struct sizes *b)
{
    bool same = a->rank == b->rank;
    for (int d = 0; same && d < a->rank; d++)
        same = number_same(a->dims[d], b->dims[d]);
    return same;
}

static struct ivalue *broadcast_dim(struct trace *t, struct ivalue *a, struct ivalue *b)
{
    if (number_same(a, b) || number_is(b, 1))
        return a;
    if (number_is(a, 1))
        return b;
    if (!a->formula && !b->formula)
        number_expect(t, a, b);
    t->doubts +=
        number_has_example(a) && number_has_example(b) && a->i != b->i && a->i != 1 && b->i != 1;
    return !a->formula   ? a
           : !b->formula ? b
                         : number_choose(t, number_with(t, NUM_EQUAL, a, 1), b, a);
}

struct sizes sizes_broadcast(struct trace *t, const struct sizes *a, const struct sizes *b)
{
    if (a->rank < b->rank)
        return sizes_broadcast(t, b, a);
    struct sizes both = *a;
    for (int d = 0, lead = a->rank - b->rank; d < b->rank; d++)
        both.dims[lead + d] = broadcast_dim(t, a->dims[lead + d], b->dims[d]);
    return both;
}

struct tensor *traced(struct trace *t, struct wire *wire, lks_dtype dtype,
                      const struct sizes *sizes)
{
    for (int d = 0; d < sizes->rank; d++) {
        const struct ivalue *dim = ivalue_expect(t, sizes->dims[d], IV_INT);
        if (dim->formula)
            dim->formula->nonnegative = true;
        else if (dim->i < 0 || dim->i > MAX_ELEMENTS)
            REFUSE(t, dim->i < 0 ? LKS_INVALID : LKS_LIMIT,
                   "a tensor cannot have a dimension of %" PRId64, dim->i);
    }
    struct tensor *x = TRACE_NEW(t, struct tensor, 1);
    *x = (struct tensor){{IV_TENSOR}, dtype, *sizes, wire, .dense = t->dense_operands};
    return x;
}

struct tensor *traced_like(struct trace *t, struct wire *wire, const struct tensor *x)
{
    return traced(t, wire, x->dtype, &x->sizes);
}

struct tensor *traced_of(struct trace *t, struct ivalue *v)
{
    if (!ivalue_is_number(v))
        return (struct tensor *)ivalue_expect(t, v, IV_TENSOR);
    struct tensor *x =
        traced(t, number_wire(t, v, number_dtype(v), 0), number_dtype(v), &(struct sizes){0});
    x->number = v;
    return x;
}

struct tensor *traced_input(struct trace *t, const char *name, const lks_type *type,
                            const int64_t *examples)
{
    struct wire *wire = wire_input(t, name, type);
    struct sizes sizes = {0};
    for (int d = 0; d < type->rank; d++)
        sizes_append(t, &sizes,
                     type->dims[d] < 0 ? number_of_axis(t, wire, d, &examples[d])
                                       : ivalue_int(t, type->dims[d]));
    struct tensor *x = traced(t, wire, type->dtype, &sizes);
    x->is_input = x->dense = true;
    x->value.path = name;
    return x;
}

void traced_output(struct trace *t, const char *name, struct ivalue *v)
{
    struct tensor *x = traced_of(t, v);
    struct trace_terminal output = {name, {x->dtype, x->sizes.rank}, wire_of(t, x)};
    for (int d = 0; d < x->sizes.rank; d++)
        output.type.dims[d] = x->sizes.dims[d]->formula ? -1 : x->sizes.dims[d]->i;
    *TRACE_PUSH(t, t->outputs, t->output_count) = output;
}

void traced_wants_dtype(struct trace *t, struct tensor *x, lks_dtype dtype)
{
    while (x->parent)
        x = x->parent;
    if (x->declared && x->dtype != dtype) {
        *x->declared = dtype;
        trace_restart(t);
    }
}

struct ivalue *traced_item(struct trace *t, struct tensor *x)
{
    struct wire *w = wire_of(t, x);
    if (x->number)
        return x->number;
    struct ivalue kind = {x->dtype == LKS_BOOL       ? IV_BOOL
                          : dtype_is_float(x->dtype) ? IV_FLOAT
                                                     : IV_INT};
    w = NODE(t, "Reshape", w, wire_list(t, 1, (int64_t[]){1}));
    return number_measured(t, kind.kind, wire_cast(t, w, number_dtype(&kind)), nullptr);
}
