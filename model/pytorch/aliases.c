/* Views, and writes in place through them. */
#include "model/pytorch/algebra.h"

#include "model/limits.h"

static struct tensor *owner_of(struct tensor *x)
{
    while (x->parent)
        x = x->parent;
    return x;
}

static struct tensor *take(struct trace *t, struct tensor *parent, const struct view *view,
                           const struct sizes *sizes)
{
    switch (view->kind) {
    case VIEW_RESHAPE:
        return alg_reshape(t, parent, sizes);
    case VIEW_EXPAND:
        return alg_expand(t, parent, sizes);
    case VIEW_PERMUTE:
        return alg_permute(t, parent, view->order);
    default:
        return alg_slice(t, parent, view->stretch);
    }
}

struct wire *wire_of(struct trace *t, struct tensor *x)
{
    if (!x)
        return nullptr;
    const struct tensor *owner = owner_of(x);
    if (owner->shared_writes && owner->writes_seen != *owner->shared_writes)
        REFUSE(t, LKS_UNSUPPORTED,
               "it reads a tensor that an earlier write in place changes or not, depending on "
               "strides; add clone() after the reshape or contiguous() that is written to");
    if (x->version != owner->version) {
        x->wire = take(t, x->parent, x->view, &x->sizes)->wire;
        x->version = owner->version;
    }
    return x->wire;
}

static struct tensor *view_of(struct trace *t, struct tensor *x, struct view view,
                              const struct sizes *sizes)
{
    if (x->depth == MAX_VIEW_DEPTH)
        REFUSE(t, LKS_LIMIT, "views of views nest deeper than the limit of %d", MAX_VIEW_DEPTH);
    struct tensor *y = take(t, x, &view, sizes);
    y->parent = x;
    y->view = TRACE_NEW(t, struct view, 1);
    *y->view = view;
    y->depth = x->depth + 1;
    y->version = owner_of(x)->version;
    y->dense = x->dense && view.kind == VIEW_RESHAPE;
    y->number = nullptr;
    x->viewed = true;
    return y;
}

struct tensor *view_reshape(struct trace *t, struct tensor *x, const struct sizes *sizes)
{
    return view_of(t, x, (struct view){VIEW_RESHAPE}, sizes);
}

struct tensor *view_expand(struct trace *t, struct tensor *x, const struct sizes *sizes)
{
    return sizes_same(&x->sizes, sizes) ? x : view_of(t, x, (struct view){VIEW_EXPAND}, sizes);
}

struct tensor *view_overlapping(struct trace *t, struct tensor *x)
{
    return view_of(t, x, (struct view){VIEW_EXPAND}, &x->sizes);
}

struct tensor *view_permute(struct trace *t, struct tensor *x, const int64_t *order)
{
    struct view view = {VIEW_PERMUTE};
    for (int d = 0; d < x->sizes.rank; d++)
        view.order[d] = order[d];
    return view_of(t, x, view, nullptr);
}

struct tensor *view_slice(struct trace *t, struct tensor *x, struct stretch stretch)
{
    return view_of(t, x, (struct view){VIEW_SLICE, .stretch = stretch}, nullptr);
}

struct tensor *view_or_copy(struct trace *t, struct tensor *x)
{
    struct tensor *owner = owner_of(x), *y = traced_like(t, wire_of(t, x), x);
    if (!owner->shared_writes)
        owner->shared_writes = TRACE_NEW(t, int, 1);
    y->shared_writes = owner->shared_writes;
    y->writes_seen = *y->shared_writes;
    y->value = owner->value;
    y->is_input = owner->is_input;
    y->dense = false;
    return y;
}

static struct tensor *with_stretch_replaced(struct trace *t, struct tensor *x, struct stretch s,
                                            struct tensor *values)
{
    if (s.step != 1) {
        struct tensor *places = alg_range(t, s.start, s.end, ivalue_int(t, s.step), LKS_INT64);
        places = alg_expand(t, alg_along(t, places, s.axis, x->sizes.rank), &values->sizes);
        struct wire *w = NODE(t, "ScatterElements", wire_of(t, x), places->wire, values->wire);
        return traced_like(t, wire_int(t, w, "axis", s.axis), x);
    }
    struct tensor *parts[] = {
        alg_slice(t, x, (struct stretch){s.axis, ivalue_int(t, 0), s.start, 1}), values,
        alg_slice(t, x, (struct stretch){s.axis, s.end, x->sizes.dims[s.axis], 1})};
    return traced_like(t, alg_concat(t, COUNT_OF(parts), parts, s.axis)->wire, x);
}

/* What the parent of `x` holds once `x` holds `values`. */
static struct tensor *carried_back(struct trace *t, const struct tensor *x, struct tensor *values)
{
    switch (x->view->kind) {
    case VIEW_RESHAPE:
        return alg_reshape(t, values, &x->parent->sizes);
    case VIEW_PERMUTE:
        return alg_unpermute(t, values, x->view->order);
    case VIEW_SLICE:
        return with_stretch_replaced(t, x->parent, x->view->stretch, values);
    default:
        REFUSE(t, LKS_UNSUPPORTED,
               "it writes in place to an expanded or unfolded tensor, whose elements share memory");
    }
}

void traced_write(struct trace *t, struct tensor *x, struct tensor *values)
{
    struct tensor *owner = owner_of(x);
    ivalue_check_changeable(t, &owner->value);
    if (owner->is_input)
        REFUSE(t, LKS_UNSUPPORTED,
               "it writes in place to the input '%.200s', and a graph cannot change its inputs; "
               "let the model clone() it first",
               owner->value.path);
    wire_of(t, x);
    values = alg_cast(t, values, x->dtype);
    struct ivalue *number = x == owner && x->sizes.rank == 0 ? values->number : nullptr;
    struct wire *written = alg_expand(t, values, &x->sizes)->wire;
    for (struct tensor *part = x; part; part = part->parent) {
        values = traced_like(t, part == x ? written : values->wire, part);
        if (part->parent)
            values = carried_back(t, part, values);
    }
    owner->wire = values->wire;
    owner->number = number;
    x->wire = written;
    x->version = ++owner->version;
    if (owner->shared_writes)
        owner->writes_seen = ++*owner->shared_writes;
}
