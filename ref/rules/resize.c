#include "ref/rules/resize.h"

#include "ref/rules/operands.h"

#include <math.h>

/* With MAX_RESIZE_LENGTH, these keep every coordinate's numerator within 128 bits. */
#define MAX_DENOMINATOR (INT64_C(1) << 24)
#define MAX_SCALE 0x1p24
#define MAX_ROI 0x1p10

/* In the order of `transforms`. */
enum transform {
    HALF_PIXEL,
    HALF_PIXEL_SYMMETRIC,
    PYTORCH_HALF_PIXEL,
    TF_HALF_PIXEL_FOR_NN,
    ALIGN_CORNERS,
    ASYMMETRIC,
    TF_CROP_AND_RESIZE
};

static const char *const transforms[] = {
    "half_pixel",    "half_pixel_symmetric", "pytorch_half_pixel", "tf_half_pixel_for_nn",
    "align_corners", "asymmetric",           "tf_crop_and_resize", nullptr};

struct fraction {
    __int128 num, den;
};

/* What the node asks for along one axis. */
struct request {
    struct fraction scale, start, end;
};

/* What it asks for as a whole. */
struct settings {
    bool legacy; /* Upsample, and Resize before opset 11 */
    bool antialias;
    int transform, rounding;
    struct axis_list axes;
    struct request requests[LKS_MAX_RANK];
};

/* Needs b > 0. */
static __int128 wide_floor_div(__int128 a, __int128 b)
{
    return a / b - (a % b < 0);
}

/*
 * The fraction that a stored number stands for: the first convergent of its continued fraction that
 * rounds to it. So the float nearest to 1/3 is one third, and every third pixel is hit exactly.
 */
static struct fraction fraction_of(double value, lks_dtype stored)
{
    struct fraction older = {1, 0}, best = {(int64_t)floor(value), 1};
    double rest = value - floor(value);
    for (;;) {
        double near = (double)best.num / (double)best.den;
        if ((stored == LKS_FLOAT64 ? near : (float)near) == value || rest * MAX_DENOMINATOR < 1)
            return best;
        int64_t term = (int64_t)(1 / rest);
        struct fraction next = {term * best.num + older.num, term * best.den + older.den};
        if (next.den > MAX_DENOMINATOR)
            return best;
        rest = 1 / rest - (double)term;
        older = best;
        best = next;
    }
}

/* An empty tensor is another way to leave an input out. */
static const lks_tensor *present(const lks_tensor *t)
{
    return t && tensor_count(t) > 0 ? t : nullptr;
}

static lks_status read_settings(const struct call *c, struct resize *r, struct settings *s)
{
    static const char *const modes[] = {"nearest", "linear", "cubic", nullptr};
    static const char *const legacy_modes[] = {"nearest", "linear", "bilinear", nullptr};
    static const char *const roundings[] = {"round_prefer_floor", "round_prefer_ceil", "floor",
                                            "ceil", nullptr};
    *s = (struct settings){.legacy = !attr_find(c, "nearest_mode"), .transform = ASYMMETRIC};
    for (int d = 0; d < LKS_MAX_RANK; d++)
        s->requests[d] = (struct request){{1, 1}, {0, 1}, {1, 1}};
    TRY(axis_list_of(c, "axes", c->in[0]->rank, &s->axes));
    int mode;
    TRY(attr_choice(c, "mode", s->legacy ? legacy_modes : modes, &mode));
    r->mode = (enum resize_mode)(s->legacy ? min64(mode, RESIZE_LINEAR) : mode);
    if (s->legacy)
        return LKS_OK;
    TRY(attr_choice(c, "coordinate_transformation_mode", transforms, &s->transform));
    TRY(attr_choice(c, "nearest_mode", roundings, &s->rounding));
    s->antialias = attr_of(c, "antialias")->i != 0;
    r->exclude_outside = attr_of(c, "exclude_outside")->i != 0;
    r->extrapolates = s->transform == TF_CROP_AND_RESIZE;
    r->cubic_a = attr_of(c, "cubic_coeff_a")->f;
    r->extrapolation = attr_of(c, "extrapolation_value")->f;
    return LKS_OK;
}

static lks_status read_roi(const struct call *c, struct settings *s)
{
    const lks_tensor *roi = c->in[1];
    int count = s->axes.count;
    REQUIRE(c, roi && tensor_count(roi) == 2 * (int64_t)count,
            "tf_crop_and_resize needs a roi of %d values", 2 * count);
    for (int i = 0; i < 2 * count; i++) {
        double value = tensor_double(roi, i);
        REQUIRE(c, fabs(value) <= MAX_ROI, "roi has %g, which is not within %g of the input", value,
                MAX_ROI);
        struct request *request = &s->requests[s->axes.at[i % count]];
        *(i < count ? &request->start : &request->end) = fraction_of(value, roi->dtype);
    }
    return LKS_OK;
}

static lks_status check_length(const struct call *c, int axis, __int128 length)
{
    REQUIRE(c, length >= 0, "axis %d would have a negative length", axis);
    if (length > MAX_RESIZE_LENGTH)
        return FAIL(c->err, LKS_LIMIT, "axis %d is over the limit of %lld for a resized length",
                    axis, (long long)MAX_RESIZE_LENGTH);
    return LKS_OK;
}

/* out = floor(in * (end - start) * scale). */
static lks_status read_scales(const struct call *c, const lks_tensor *scales, struct resize *r,
                              struct settings *s)
{
    REQUIRE(c, tensor_count(scales) == s->axes.count, "scales has %lld values, but needs %d",
            (long long)tensor_count(scales), s->axes.count);
    for (int i = 0; i < s->axes.count; i++) {
        int d = s->axes.at[i];
        double scale = tensor_double(scales, i);
        REQUIRE(c, scale >= 1 / MAX_SCALE && scale <= MAX_SCALE,
                "the scale of axis %d is %g, but must be from 2^-24 to 2^24", d, scale);
        struct request *q = &s->requests[d];
        q->scale = fraction_of(scale, LKS_FLOAT32);
        __int128 extent = q->end.num * q->start.den - q->start.num * q->end.den;
        if (scale == 1 && extent == q->start.den * q->end.den)
            continue;
        TRY(check_length(c, d, r->axes[d].in));
        __int128 out = wide_floor_div(r->axes[d].in * extent * q->scale.num,
                                      q->start.den * q->end.den * q->scale.den);
        TRY(check_length(c, d, out));
        r->axes[d].out = (int64_t)out;
    }
    return LKS_OK;
}

/* scale = size / in, or the least or greatest such scale; out = in * scale, with halves going up.
 */
static lks_status read_sizes(const struct call *c, struct resize *r, struct settings *s)
{
    enum { STRETCH, NOT_LARGER, NOT_SMALLER };
    static const char *const policies[] = {"stretch", "not_larger", "not_smaller", nullptr};
    struct int_list sizes;
    int policy;
    TRY(attr_choice(c, "keep_aspect_ratio_policy", policies, &policy));
    TRY(int_list_of(c, "sizes", &sizes));
    TRY(int_list_expect(c, &sizes, s->axes.count));
    struct fraction common = {1, 0};
    for (int i = 0; i < s->axes.count; i++) {
        int d = s->axes.at[i];
        struct fraction scale = {int_list_at(&sizes, i), r->axes[d].in};
        REQUIRE(c, scale.den > 0 || scale.num == 0, "axis %d is empty, and cannot be resized", d);
        if (scale.num != scale.den)
            TRY(check_length(c, d, scale.num));
        if (scale.den == 0)
            continue;
        s->requests[d].scale = scale;
        bool less = scale.num * common.den < common.num * scale.den;
        if (common.den == 0 || less == (policy == NOT_LARGER))
            common = scale;
    }
    for (int i = 0; i < s->axes.count; i++) {
        int d = s->axes.at[i];
        struct fraction *scale = &s->requests[d].scale;
        if (policy != STRETCH && common.den > 0)
            *scale = common;
        __int128 out = (2 * scale->num * r->axes[d].in + scale->den) / (2 * scale->den);
        if (out != r->axes[d].in)
            TRY(check_length(c, d, out));
        r->axes[d].out = (int64_t)out;
    }
    return LKS_OK;
}

static void set_line(struct resize_axis *a, __int128 slope, __int128 intercept, __int128 divisor)
{
    a->slope = slope;
    a->intercept = intercept;
    a->divisor = divisor;
}

/* The specification's formulas for x_original, over one divisor, with scale = p / q. */
static void set_coordinates(struct resize_axis *a, int transform, const struct request *request)
{
    __int128 p = request->scale.num, q = request->scale.den, in = a->in, out = a->out;
    if (transform == TF_CROP_AND_RESIZE) {
        __int128 den = request->start.den * request->end.den;
        __int128 start = request->start.num * request->end.den * (in - 1);
        __int128 end = request->end.num * request->start.den * (in - 1);
        if (out > 1)
            set_line(a, end - start, start * (out - 1), den * (out - 1));
        else
            set_line(a, 0, start + end, 2 * den);
    } else if (out == 1 && (transform == PYTORCH_HALF_PIXEL || transform == ALIGN_CORNERS)) {
        set_line(a, 0, 0, 1);
    } else if (transform == ALIGN_CORNERS) {
        set_line(a, (in - 1) * q, 0, in * p - q);
    } else if (transform == ASYMMETRIC) {
        set_line(a, q, 0, p);
    } else if (transform == TF_HALF_PIXEL_FOR_NN) {
        set_line(a, 2 * q, q, 2 * p);
    } else {
        __int128 shift = transform == HALF_PIXEL_SYMMETRIC ? in * p - out * q : 0;
        set_line(a, 2 * q, q - p + shift, 2 * p);
    }
}

/* The input index nearest to num / den, which may lie outside the input. */
static int64_t nearest_index(__int128 num, __int128 den, enum resize_rounding rounding)
{
    __int128 below = wide_floor_div(num, den), rest = num - below * den;
    bool up = rounding == ROUND_CEIL           ? rest > 0
              : rounding == ROUND_PREFER_CEIL  ? 2 * rest >= den
              : rounding == ROUND_PREFER_FLOOR ? 2 * rest > den
                                               : false;
    return (int64_t)below + up;
}

/* The filter reaches this many whole inputs to each side. */
static int64_t filter_reach(const struct resize *r, const struct resize_axis *a)
{
    return (int64_t)ceil((r->mode == RESIZE_CUBIC ? 2 : 1) / a->filter_scale);
}

static lks_status finish_axis(const struct call *c, struct resize *r, const struct settings *s,
                              int axis)
{
    struct resize_axis *a = &r->axes[axis];
    const struct request *q = &s->requests[axis];
    bool shrinks = q->scale.num < q->scale.den;
    bool whole = q->scale.num == q->scale.den && q->start.num == 0 && q->end.num == q->end.den;
    set_line(a, 1, 0, 1);
    a->filter_scale = 1;
    a->max_taps = 1;
    a->unchanged = a->in == a->out && (whole || (a->in <= 1 && !r->extrapolates));
    if (a->unchanged || a->out == 0)
        return LKS_OK;
    TRY(check_length(c, axis, a->in));
    set_coordinates(a, s->transform, q);
    a->rounding = (enum resize_rounding)s->rounding;
    if (s->legacy)
        a->rounding = shrinks ? ROUND_CEIL : ROUND_FLOOR;
    if (r->mode == RESIZE_NEAREST)
        return LKS_OK;
    if (s->antialias && shrinks)
        a->filter_scale = (double)q->scale.num / (double)q->scale.den;
    a->max_taps = min64(2 * filter_reach(r, a), a->in);
    return LKS_OK;
}

static lks_status read_lengths(const struct call *c, struct resize *r, struct settings *s)
{
    const struct attr *listed = attr_find(c, "scales"), *height = attr_find(c, "height_scale");
    if (listed || height) {
        float image[] = {1, 1, height ? height->f : 1, height ? attr_of(c, "width_scale")->f : 1};
        lks_tensor scales = {LKS_FLOAT32,
                             1,
                             {listed ? listed->count : COUNT_OF(image)},
                             listed ? (void *)listed->floats : image};
        return read_scales(c, &scales, r, s);
    }
    if (s->legacy)
        return read_scales(c, c->in[1], r, s);
    const lks_tensor *scales = present(c->in[2]), *sizes = present(c->in[3]);
    REQUIRE(c, !scales != !sizes, "exactly one of scales and sizes must be given");
    return scales ? read_scales(c, scales, r, s) : read_sizes(c, r, s);
}

lks_status resize_of(const struct call *c, struct resize *resize)
{
    const lks_tensor *x = c->in[0];
    struct settings settings;
    *resize = (struct resize){0};
    for (int d = 0; d < x->rank; d++)
        resize->axes[d].in = resize->axes[d].out = x->dims[d];
    TRY(read_settings(c, resize, &settings));
    if (resize->extrapolates)
        TRY(read_roi(c, &settings));
    TRY(read_lengths(c, resize, &settings));
    for (int d = 0; d < x->rank; d++)
        TRY(finish_axis(c, resize, &settings, d));
    return LKS_OK;
}

/* The triangle, or Keys's cubic, at distance t. The cubic is factored so that its roots are exact.
 */
static double filter(const struct resize *r, double t)
{
    double a = r->cubic_a;
    if (r->mode == RESIZE_LINEAR)
        return t < 1 ? 1 - t : 0;
    if (t <= 1)
        return (t - 1) * ((a + 2) * t * t - t - 1);
    return t < 2 ? a * (t - 1) * (t - 2) * (t - 2) : 0;
}

struct taps resize_taps(const struct resize *resize, int axis, int64_t index, double *weights)
{
    const struct resize_axis *a = &resize->axes[axis];
    __int128 num = a->slope * index + a->intercept, den = a->divisor;
    if (resize->extrapolates && (num < 0 || num > (a->in - 1) * den))
        return (struct taps){0, 0};
    if (resize->mode == RESIZE_NEAREST || a->unchanged) {
        weights[0] = 1;
        return (struct taps){clamp64(nearest_index(num, den, a->rounding), 0, a->in - 1), 1};
    }

    int64_t below = nearest_index(num, den, ROUND_FLOOR), reach = filter_reach(resize, a);
    double fraction = (double)(num - below * den) / (double)den, total = 0;
    struct taps taps = {clamp64(below, 0, a->in - 1), 0};
    for (int64_t i = below - reach + 1; i <= below + reach; i++) {
        int64_t source = clamp64(i, 0, a->in - 1);
        double weight = filter(resize, fabs((double)(i - below) - fraction) * a->filter_scale);
        if (weight == 0 || (resize->exclude_outside && source != i))
            continue;
        if (taps.count == 0)
            taps.first = source;
        while (taps.first + taps.count <= source)
            weights[taps.count++] = 0;
        weights[source - taps.first] += weight;
        total += weight;
    }
    if (taps.count <= 1) {
        weights[0] = 1;
        return (struct taps){taps.first, 1};
    }
    if (resize->exclude_outside || a->filter_scale < 1)
        for (int64_t i = 0; i < taps.count; i++)
            weights[i] /= total;
    return taps;
}
