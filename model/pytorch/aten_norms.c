/* Normalizations and softmax. Where PyTorch also gives statistics, they are not computed. */
#include "model/pytorch/aten.h"

#include <float.h>

/* Argument i, or `otherwise` in every element. */
static struct wire *parameter(struct aten_call *c, int i, const struct sizes *sizes, int otherwise)
{
    if (arg_given(c, i))
        return wire_of(c->t, arg_tensor(c, i));
    return alg_fill(c->t, sizes, ivalue_int(c->t, otherwise), arg_tensor(c, 0)->dtype)->wire;
}

/* The size of the channel axis, which argument i has too if it is given. */
static struct sizes channels_of(struct aten_call *c, int i)
{
    const struct sizes *sizes = &arg_tensor(c, 0)->sizes;
    struct ivalue *channels = sizes->dims[axis_within(c->t, 1, sizes->rank)];
    if (arg_given(c, i) && arg_tensor(c, i)->sizes.rank == 1)
        number_expect(c->t, channels, arg_tensor(c, i)->sizes.dims[0]);
    return (struct sizes){1, {channels}};
}

static struct tensor *normalized(struct aten_call *c, struct wire *w, double epsilon)
{
    return traced_like(c->t, wire_float(c->t, w, "epsilon", epsilon), arg_tensor(c, 0));
}

static struct tensor *by_running_statistics(struct aten_call *c, double epsilon)
{
    struct trace *t = c->t;
    struct sizes channels = channels_of(c, 3);
    struct wire *w = NODE(t, "BatchNormalization", wire_of(t, arg_tensor(c, 0)),
                          parameter(c, 1, &channels, 1), parameter(c, 2, &channels, 0),
                          wire_of(t, arg_tensor(c, 3)), wire_of(t, arg_tensor(c, 4)));
    return normalized(c, w, epsilon);
}

static struct tensor *by_instance(struct aten_call *c, struct tensor *x)
{
    struct sizes channels = channels_of(c, 1);
    if (arg_given(c, 3))
        refuse_training(c->t);
    struct wire *w = NODE(c->t, "InstanceNormalization", wire_of(c->t, x),
                          parameter(c, 1, &channels, 1), parameter(c, 2, &channels, 0));
    return traced_like(c->t, wire_float(c->t, w, "epsilon", arg_float(c, 7)), x);
}

/* Without running statistics, the whole batch is one instance. */
static struct tensor *batch_norm(struct aten_call *c)
{
    if (!arg_bool(c, 5))
        return by_running_statistics(c, arg_float(c, 7));
    struct tensor *x = arg_tensor(c, 0);
    x = alg_swap(c->t, x, 0, axis_within(c->t, 1, x->sizes.rank));
    return alg_swap(c->t, without_batch(c->t, by_instance(c, alg_unsqueeze(c->t, x, 0)), x), 0, 1);
}

static struct tensor *instance_norm(struct aten_call *c)
{
    return arg_bool(c, 5) ? by_instance(c, arg_tensor(c, 0))
                          : by_running_statistics(c, arg_float(c, 7));
}

static struct tensor *grouped(struct aten_call *c, int groups, int weight, int epsilon)
{
    struct sizes channels = channels_of(c, weight);
    struct wire *w =
        NODE(c->t, "GroupNormalization", wire_of(c->t, arg_tensor(c, 0)),
             parameter(c, weight, &channels, 1), parameter(c, weight + 1, &channels, 0));
    return normalized(c, wire_int(c->t, w, "num_groups", arg_int(c, groups)),
                      arg_float(c, epsilon));
}

static struct tensor *group_norm(struct aten_call *c)
{
    return grouped(c, 1, 2, 4);
}

/* Normalizes the last axes, whose sizes are argument 1. `bias` may be NULL. */
static struct tensor *over_last_axes(struct aten_call *c, const char *op, struct tensor *bias,
                                     double epsilon)
{
    struct trace *t = c->t;
    struct tensor *x = arg_tensor(c, 0);
    struct sizes last = arg_sizes(c, 1);
    for (int d = 0; d < last.rank; d++)
        number_expect(t, x->sizes.dims[axis_within(t, d - last.rank, x->sizes.rank)], last.dims[d]);
    struct wire *w = NODE(t, op, wire_of(t, x), parameter(c, 2, &last, 1), wire_of(t, bias));
    if (x->dtype == LKS_FLOAT64)
        wire_int(t, w, "stash_type", LKS_FLOAT64);
    return normalized(c, wire_int(t, w, "axis", -last.rank), epsilon);
}

static struct tensor *layer_norm(struct aten_call *c)
{
    return over_last_axes(c, "LayerNormalization", arg_optional(c, 3), arg_float(c, 4));
}

static struct tensor *rms_norm(struct aten_call *c)
{
    double usual = arg_tensor(c, 0)->dtype == LKS_FLOAT64 ? DBL_EPSILON : FLT_EPSILON;
    return over_last_axes(c, "RMSNormalization", nullptr,
                          arg_given(c, 3) ? arg_float(c, 3) : usual);
}

static struct ivalue *with_statistics(struct aten_call *c, struct tensor *y)
{
    return tuple_of(c->t, c->row->results, (struct tensor *[]){y, nullptr, nullptr});
}

static struct ivalue *native_batch_norm(struct aten_call *c)
{
    return with_statistics(c, batch_norm(c));
}

static struct ivalue *untracked_batch_norm(struct aten_call *c)
{
    struct ivalue *none = c->args[MAX_ATEN_ARGS - 1], **given = c->args;
    struct aten_call whole = {
        c->t, c->row, {given[0], given[1], given[2], none, none, given[3], given[4], given[5]}};
    return native_batch_norm(&whole);
}

static struct ivalue *frozen_batch_norm(struct aten_call *c)
{
    return with_statistics(c, by_running_statistics(c, arg_float(c, 6)));
}

static struct ivalue *native_layer_norm(struct aten_call *c)
{
    return with_statistics(c, layer_norm(c));
}

static struct ivalue *native_group_norm(struct aten_call *c)
{
    return with_statistics(c, grouped(c, 6, 1, 7));
}

static struct tensor *softmax(struct aten_call *c)
{
    struct tensor *x = arg_tensor(c, 0);
    lks_dtype dtype = c->args[2]->kind != IV_BOOL ? arg_dtype(c, 2, x->dtype)
                      : arg_bool(c, 2)            ? LKS_FLOAT32
                                                  : x->dtype;
    struct tensor *y = alg_map(c->t, c->row->op, alg_cast(c->t, x, dtype));
    wire_int(c->t, y->wire, "axis", arg_axis(c, 1, x->sizes.rank));
    return y;
}

#define RUNNING "input weight bias running_mean running_var "

const struct aten aten_norms[] = {
    {"batch_norm", RUNNING "training momentum eps cudnn_enabled", batch_norm},
    {"native_batch_norm _native_batch_norm_legit", RUNNING "training momentum eps",
     .value = native_batch_norm, .results = 3},
    {"_native_batch_norm_legit_no_training", RUNNING "momentum eps", .value = frozen_batch_norm,
     .results = 3},
    {"_native_batch_norm_legit.no_stats", "input weight bias training momentum eps",
     .value = untracked_batch_norm, .results = 3},
    {"instance_norm", RUNNING "use_input_stats momentum eps cudnn_enabled", instance_norm},
    {"group_norm", "input num_groups weight=None bias=None eps=1e-05 cudnn_enabled=True",
     group_norm},
    {"native_group_norm", "input weight bias N C HxW group eps", .value = native_group_norm,
     .results = 3},
    {"layer_norm", "input normalized_shape weight=None bias=None eps=1e-05 cudnn_enable=True",
     layer_norm},
    {"native_layer_norm", "input normalized_shape weight bias eps", .value = native_layer_norm,
     .results = 3},
    {"rms_norm", "input normalized_shape weight=None eps=None", rms_norm},
    {"softmax.int", "self dim dtype=None", softmax, "Softmax"},
    {"_softmax", "self dim half_to_float", softmax, "Softmax"},
    {"log_softmax.int", "self dim dtype=None", softmax, "LogSoftmax"},
    {"_log_softmax", "self dim half_to_float", softmax, "LogSoftmax"},
    {0},
};
