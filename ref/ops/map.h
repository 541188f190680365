/* Runs an operator that applies one function to each element of one tensor. */
#ifndef REF_OPS_MAP_H
#define REF_OPS_MAP_H

#include "ref/real.h"
#include "ref/rules/integer.h"

/* A row gives `plain` or `with_attrs`, and `on_integers` if it takes integers. */
struct map {
    real (*plain)(real x);
    real (*with_attrs)(real x, const struct attr *attrs);
    integer (*on_integers)(integer x);
};

static inline lks_status map_with(struct call *c, struct map f)
{
    const real *x = c->in[0]->data;
    real *y = c->out[0].data;
    int64_t count = tensor_count(c->out);
    if (f.on_integers && c->in[0]->dtype != REAL_DTYPE)
        for (int64_t i = 0; i < count; i++)
            tensor_set_integer(c->out, i, f.on_integers(tensor_integer(c->in[0], i)));
    else if (f.plain)
        for (int64_t i = 0; i < count; i++)
            y[i] = f.plain(x[i]);
    else
        for (int64_t i = 0; i < count; i++)
            y[i] = f.with_attrs(x[i], c->attrs);
    return LKS_OK;
}

static inline lks_status run_map(struct call *c)
{
    return map_with(c, *(const struct map *)c->op->detail);
}

/* The rest of such a row, from its types and the fields of its map. */
#define MAP(types, ...)                                                                            \
    .inputs = {{"X", types}}, .shape = same_as_input, .run = run_map,                              \
    .detail = &(const struct map)                                                                  \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

#endif
