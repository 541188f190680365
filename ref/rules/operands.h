/* Reading the small operands that steer an operator: lists, axes, scalars, indices and types. */
#ifndef REF_RULES_OPERANDS_H
#define REF_RULES_OPERANDS_H

#include "ref/op.h"

/* Integers that one opset gives as an attribute and another as an input. */
struct int_list {
    const char *name;
    bool given;
    int64_t count;
    lks_dtype dtype;
    const void *data;
};

/* The row's attribute or input of that name. If it has neither, the list is not given. */
lks_status int_list_of(const struct call *c, const char *name, struct int_list *list);

static inline int64_t int_list_at(const struct int_list *list, int64_t i)
{
    return element_int(list->dtype, (const char *)list->data + (size_t)i * dtype_size(list->dtype));
}

/* Refuses a list of any other length. */
lks_status int_list_expect(const struct call *c, const struct int_list *list, int64_t count);
/* Sets the rank and dims of `t` from the list of that name, whose values are not checked. */
lks_status shape_from_list(const struct call *c, const char *name, lks_tensor *t);

/* Distinct axes, counted from the front, in the order given. */
struct axis_list {
    bool given;
    int count;
    int at[LKS_MAX_RANK];
};

/* The list of that name as axes of a tensor of `rank`; if it is not given, all of them. */
lks_status axis_list_of(const struct call *c, const char *name, int rank, struct axis_list *axes);

/* The attribute "axis" as an axis of input 0, as in Concat, Split and Gather. */
lks_status call_axis(const struct call *c, int *axis);
/* Input 0, borrowed, and that axis or, if it is not given, input 0 as a list and axis 0. */
lks_status call_axis_or_flat(const struct call *c, lks_tensor *x, int *axis);

/* Refuses input `i` unless it is absent or has one element. */
lks_status require_scalar(const struct call *c, int i);
/* Refuses input `i` unless it is absent or has that shape. */
lks_status require_shape(const struct call *c, int i, int rank, const int64_t *dims);

/* The type in that attribute, which must be in `types`, or `fallback` if it is not given. */
lks_status attr_dtype(const struct call *c, const char *name, uint32_t types, lks_dtype fallback,
                      lks_dtype *dtype);

/* Checks -length <= index < length, and counts a negative one from the end. */
static inline lks_status resolve_index(const struct call *c, int64_t index, int64_t length,
                                       int64_t *resolved)
{
    REQUIRE(c, index >= -length && index < length,
            "index %lld is out of range for a length of %lld", (long long)index, (long long)length);
    *resolved = index < 0 ? index + length : index;
    return LKS_OK;
}

/* A zeroed tensor of the shape of `t`, in the call's scratch. */
lks_status scratch_like(const struct call *c, const lks_tensor *t, lks_dtype dtype,
                        lks_tensor *like);
/* `t` itself if it has that type, or else a converted copy in the call's scratch. */
lks_status as_dtype(const struct call *c, const lks_tensor *t, lks_dtype dtype,
                    lks_tensor *converted);

/* Multiplies a dimension, refusing a product over MAX_ELEMENTS. Neither may be negative. */
lks_status scale_dim(const struct call *c, int64_t *dim, int64_t factor);

#endif
