/* Changes of type and memory format, which give the input itself where nothing changes. */
#include "model/pytorch/aten.h"

#define CONTIGUOUS_FORMAT 0
#define PRESERVE_FORMAT 1

/* `format` is the position of the memory_format argument. */
static struct tensor *cast(struct aten_call *c, lks_dtype dtype, bool copy, int format)
{
    struct tensor *x = arg_tensor(c, 0);
    int64_t wanted = arg_given(c, format) ? arg_int(c, format) : PRESERVE_FORMAT;
    bool keeps = wanted == PRESERVE_FORMAT || (wanted == CONTIGUOUS_FORMAT && x->dense);
    if (dtype == x->dtype && !copy && keeps)
        return x;
    struct tensor *y =
        dtype == x->dtype && !copy ? view_or_copy(c->t, x) : alg_cast(c->t, x, dtype);
    y->dense = wanted == CONTIGUOUS_FORMAT || (keeps && x->dense);
    return y;
}

/* The variant is the position of the type. The parameters end with copy and memory_format. */
static struct tensor *to(struct aten_call *c)
{
    int at = c->row->variant, copy = (int)max64(at + 2, aten_parameter_count(c->row) - 2);
    lks_dtype dtype = c->args[at]->kind == IV_TENSOR ? arg_tensor(c, at)->dtype
                                                     : arg_dtype(c, at, arg_tensor(c, 0)->dtype);
    return cast(c, dtype, arg_bool(c, copy), copy + 1);
}

static struct tensor *to_copy(struct aten_call *c)
{
    return cast(c, arg_dtype(c, 1, arg_tensor(c, 0)->dtype), true, 6);
}

/* Copies if the variant is 1. */
static struct tensor *reformat(struct aten_call *c)
{
    return cast(c, arg_tensor(c, 0)->dtype, c->row->variant, 1);
}

const struct aten aten_casts[] = {
    {"to.dtype", "self dtype non_blocking=False copy=False memory_format=None", to, nullptr, 1},
    {"to.other", "self other non_blocking=False copy=False memory_format=None", to, nullptr, 1},
    {"to.device", "self device dtype non_blocking=False copy=False memory_format=None", to, nullptr,
     2},
    {"to.prim_dtype", "self dtype=None non_blocking=False copy=False", to, nullptr, 1},
    {"to.prim_Device", "self device dtype=None non_blocking=False copy=False", to, nullptr, 2},
    {"to.dtype_layout",
     "self dtype=None layout=None device=None pin_memory=None non_blocking=False copy=False "
     "memory_format=None",
     to, nullptr, 1},
    {"type_as", "self other", to, nullptr, 1},
    {"_to_copy",
     "self dtype=None layout=None device=None pin_memory=None non_blocking=False "
     "memory_format=None",
     to_copy},
    {"contiguous", "self memory_format=0", reformat},
    {"clone", "self memory_format=None", reformat, nullptr, 1},
    {"lift_fresh_copy", "self", reformat, nullptr, 1},
    {0},
};
