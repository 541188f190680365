/* Interpolation. A row's op is PyTorch's mode, and its variant is the number of spatial axes. */
#include "model/pytorch/aten.h"

#include <math.h>
#include <string.h>

/* Up to here, a whole factor's rounded reciprocal picks the same elements as the exact one. */
#define MAX_EXACT_FACTOR 8

struct resampling {
    struct tensor *x;
    const char *mode;
    bool align_corners, antialias;
    struct sizes sizes;
    double factors[LKS_MAX_RANK]; /* 0 where the sizes give the ratio */
};

static struct ivalue *scaled_size(struct trace *t, struct ivalue *size, double factor)
{
    if (factor >= 1 && factor <= INT32_MAX && factor == floor(factor))
        return number_with(t, NUM_MUL, size, (int64_t)factor);
    return number_apply(t, NUM_FLOOR, number_apply(t, NUM_MUL, size, ivalue_float(t, factor)),
                        nullptr);
}

/* PyTorch works out the position in float32, so an exact Resize would differ at some sizes. */
static struct tensor *nearest_by_index(struct trace *t, const struct resampling *r)
{
    struct tensor *y = alg_cast(t, r->x, r->x->dtype);
    for (int d = 2; d < r->sizes.rank; d++) {
        struct ivalue *from = r->x->sizes.dims[d], *to = r->sizes.dims[d];
        struct tensor *ratio = r->factors[d] > 0
                                   ? alg_scalar(t, ivalue_float(t, 1 / r->factors[d]), LKS_FLOAT32)
                                   : alg_binary(t, "Div", alg_scalar(t, from, LKS_FLOAT32),
                                                alg_scalar(t, to, LKS_FLOAT32));
        struct tensor *places = alg_range(t, ivalue_int(t, 0), to, ivalue_int(t, 1), LKS_FLOAT32);
        if (strcmp(r->mode, "nearest") != 0)
            places = alg_binary_with(t, "Add", places, 0.5);
        places = alg_cast(t, alg_binary(t, "Mul", places, ratio), LKS_INT64);
        y = alg_gather(
            t, y, d, alg_binary(t, "Min", places, traced_of(t, number_with(t, NUM_SUB, from, 1))));
    }
    return y;
}

/* The float32 factor by which Resize gives the size that PyTorch gets from a double. */
static float narrowed_factor(struct trace *t, const struct resampling *r, int d)
{
    struct ivalue *from = r->x->sizes.dims[d], *to = r->sizes.dims[d];
    float factor = (float)r->factors[d];
    int64_t size = scaled_size(t, from, factor)->i;
    if (size != to->i || factor < r->factors[d])
        factor = nextafterf(factor, size > to->i ? 0 : INFINITY);
    if (scaled_size(t, from, factor)->i != to->i)
        factor = (float)r->factors[d];
    number_assume(t, number_apply(t, NUM_EQUAL, scaled_size(t, from, factor), to),
                  "at this size, interpolate's scale_factor rounds differently in float32");
    return factor;
}

static struct wire *resize_node(struct trace *t, const struct resampling *r)
{
    struct wire *x = wire_of(t, r->x);
    if (!(r->factors[2] > 0) || r->align_corners)
        return NODE(t, "Resize", x, nullptr, nullptr,
                    numbers_wire(t, r->sizes.rank, r->sizes.dims));
    void *factors;
    struct wire *scales = wire_constant(t, (lks_tensor){LKS_FLOAT32, 1, {r->sizes.rank}}, &factors);
    for (int d = 0; d < r->sizes.rank; d++)
        ((float *)factors)[d] = d < 2 ? 1 : narrowed_factor(t, r, d);
    return NODE(t, "Resize", x, nullptr, scales);
}

static bool has_small_whole_factors(struct trace *t, struct resampling *r)
{
    double factors[LKS_MAX_RANK] = {0};
    for (int d = 2; d < r->sizes.rank; d++) {
        for (int f = 1; f <= MAX_EXACT_FACTOR; f++)
            if ((r->factors[d] == 0 || r->factors[d] == f) &&
                number_same(scaled_size(t, r->x->sizes.dims[d], f), r->sizes.dims[d]))
                factors[d] = f;
        if (factors[d] == 0)
            return false;
    }
    memcpy(r->factors, factors, sizeof factors);
    return true;
}

/* PyTorch copies an axis that a factor leaves as long as it was. From 1.5 on, only one of length 1.
 */
static void drop_idle_factors(struct trace *t, struct resampling *r)
{
    for (int d = 2; d < r->sizes.rank; d++)
        if (r->factors[d] > 1 && r->factors[d] < 1.5 &&
            number_decide(t, number_apply(t, NUM_EQUAL, r->sizes.dims[d], r->x->sizes.dims[d])))
            r->factors[d] = 1;
}

static struct tensor *resample(struct trace *t, struct resampling *r)
{
    bool nearest = strncmp(r->mode, "nearest", 7) == 0, cubic = strcmp(r->mode, "bicubic") == 0;
    if (!nearest && !cubic && !strstr(r->mode, "linear"))
        REFUSE(t, LKS_UNSUPPORTED, "the mode '%.40s' is not supported", r->mode);
    if (nearest && !has_small_whole_factors(t, r))
        return nearest_by_index(t, r);
    /* PyTorch then takes the scale from the corners and the centres from the pixels. */
    if (r->antialias && r->align_corners)
        REFUSE(t, LKS_UNSUPPORTED, "antialias with align_corners is not supported");
    if (!nearest && !r->align_corners && (!cubic || r->antialias))
        drop_idle_factors(t, r);
    struct wire *w = resize_node(t, r);
    wire_text(t, w, "mode", nearest ? "nearest" : cubic ? "cubic" : "linear");
    wire_text(t, w, "coordinate_transformation_mode",
              nearest            ? "asymmetric"
              : r->align_corners ? "align_corners"
                                 : "half_pixel");
    if (nearest)
        wire_text(t, w, "nearest_mode", "floor");
    if (r->antialias) {
        wire_int(t, wire_int(t, w, "antialias", 1), "exclude_outside", 1);
        wire_float(t, w, "cubic_coeff_a", -0.5);
    }
    return traced(t, w, r->x->dtype, &r->sizes);
}

/* The value for spatial axis d: from a list, from one number for all, or NULL. */
static struct ivalue *for_axis(struct trace *t, struct ivalue *v, int d)
{
    v = ivalue_is_sequence(v) ? *ivalue_item(t, v, d) : v;
    return v->kind == IV_NONE ? nullptr : v;
}

/* `factors` is the position of one argument for all axes or, if `spread`, of the first axis's. */
static struct resampling resampling_of(struct aten_call *c, int rank, int factors, bool spread)
{
    struct trace *t = c->t;
    struct resampling r = {arg_tensor(c, 0), c->row->op};
    r.sizes = r.x->sizes;
    if (rank < 1 || r.sizes.rank != rank + 2)
        REFUSE(t, LKS_INVALID, "it cannot take a tensor of rank %d", r.sizes.rank);
    for (int d = 0; d < rank; d++) {
        struct ivalue *size = for_axis(t, c->args[1], d);
        struct ivalue *factor = for_axis(t, c->args[factors + (spread ? d : 0)], d);
        r.factors[2 + d] = factor ? number_settle_float(t, factor) : 0;
        r.sizes.dims[2 + d] = size ? ivalue_expect(t, size, IV_INT)
                                   : scaled_size(t, r.sizes.dims[2 + d], r.factors[2 + d]);
    }
    return r;
}

static struct tensor *upsample_with(struct aten_call *c, bool antialias)
{
    bool nearest = c->row->op[0] == 'n';
    int factors = nearest ? 2 : 3;
    struct resampling r =
        resampling_of(c, c->row->variant, factors, aten_parameter_count(c->row) > factors + 1);
    r.align_corners = !nearest && arg_bool(c, 2);
    r.antialias = antialias;
    return resample(c->t, &r);
}

static struct tensor *upsample(struct aten_call *c)
{
    return upsample_with(c, false);
}

static struct tensor *upsample_smoothly(struct aten_call *c)
{
    return upsample_with(c, true);
}

static struct tensor *interpolate(struct aten_call *c)
{
    struct resampling r = resampling_of(c, arg_tensor(c, 0)->sizes.rank - 2, 2, false);
    r.mode = ivalue_expect(c->t, c->args[3], IV_STRING)->s;
    r.align_corners = arg_bool(c, 4);
    r.antialias = arg_bool(c, 6);
    if (arg_bool(c, 5))
        memset(r.factors, 0, sizeof r.factors);
    if (r.mode[0] == 'b' && r.sizes.rank != 4)
        REFUSE(c->t, LKS_INVALID, "it takes a tensor of rank 4, not %d", r.sizes.rank);
    return resample(c->t, &r);
}

#define NEAREST "input output_size scale_factors"
#define SMOOTH "input output_size align_corners scale_factors"
#define NEAREST_2D "self output_size scales_h=None scales_w=None"
#define SMOOTH_2D "self output_size align_corners scales_h=None scales_w=None"

const struct aten aten_resize[] = {
    {"upsample_nearest1d.vec", NEAREST, upsample, "nearest", 1},
    {"upsample_nearest2d.vec", NEAREST, upsample, "nearest", 2},
    {"upsample_nearest3d.vec", NEAREST, upsample, "nearest", 3},
    {"_upsample_nearest_exact1d.vec", NEAREST, upsample, "nearest-exact", 1},
    {"_upsample_nearest_exact2d.vec", NEAREST, upsample, "nearest-exact", 2},
    {"_upsample_nearest_exact3d.vec", NEAREST, upsample, "nearest-exact", 3},
    {"upsample_linear1d.vec", SMOOTH, upsample, "linear", 1},
    {"upsample_bilinear2d.vec", SMOOTH, upsample, "linear", 2},
    {"upsample_trilinear3d.vec", SMOOTH, upsample, "linear", 3},
    {"upsample_bicubic2d.vec", SMOOTH, upsample, "bicubic", 2},
    {"_upsample_bilinear2d_aa.vec", SMOOTH, upsample_smoothly, "linear", 2},
    {"_upsample_bicubic2d_aa.vec", SMOOTH, upsample_smoothly, "bicubic", 2},
    {"_upsample_bilinear2d_aa", SMOOTH_2D, upsample_smoothly, "linear", 2},
    {"_upsample_bicubic2d_aa", SMOOTH_2D, upsample_smoothly, "bicubic", 2},
    {"upsample_nearest2d", NEAREST_2D, upsample, "nearest", 2},
    {"upsample_bilinear2d", SMOOTH_2D, upsample, "linear", 2},
    {"upsample_bicubic2d", SMOOTH_2D, upsample, "bicubic", 2},
    {"__interpolate __interpolate.size_list __interpolate.scale_list "
     "__interpolate.size_list_scale_list",
     "input size=None scale_factor=None mode=nearest align_corners=None "
     "recompute_scale_factor=None antialias=False",
     interpolate},
    {0},
};
