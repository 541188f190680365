#include "conformance/judge/leeway.h"

#include "conformance/judge/readings.h"
#include "conformance/judge/specials.h"

#include <float.h>
#include <math.h>

/* The relative error that is allowed before a quantizer rounds. */
#define QUANTIZER_ERROR (16 * FLT_EPSILON)

/* a * x + b */
static double scaled(const struct change *change, double x, int64_t)
{
    return change->a == 0 ? change->b : change->a * x + change->b;
}

/* Later elements, of |a| in all, move by a hair more than earlier ones, and down if a < 0. */
static double tie_broken(const struct change *change, double x, int64_t i)
{
    x = fmax(x, -1e300);
    return x + (fabs(x) + 1e-200) * 0x1p-26 * (double)(i + 1) / change->a;
}

static double zero_from(const struct change *change, double x, int64_t)
{
    return x >= change->a ? 0 : x;
}

/*
 * MaxPool may give the index of any of equal maxima, and to it -0 and +0 may be equal. If it passes
 * over NaNs, it may find no maximum at all.
 */
static lks_status allow_any_tie(const struct granting *g)
{
    const lks_tensor *y = &g->standards[0].reference;
    for (int64_t i = g->standards[1].reference.data ? tensor_count(y) : 0; i-- > 0;)
        if (isnan(number_at(y, i)))
            TRY(grant(g, 1, i, INFINITY, true));
    for (int sign = -1; sign <= 1; sign += 2) {
        struct operands other;
        TRY(operands_copy(g->o, &other));
        TRY(operands_change(
            &other, 0, LKS_FLOAT64,
            &(struct change){tie_broken, sign * (double)tensor_count(&other.in[0])}));
        TRY(grant_like(g, &other, 1, ANY_OPEN));
    }
    return LKS_OK;
}

/* ONNX gives no maximum for a window that holds only padding. Pooling ones finds those. */
static lks_status allow_empty_windows(const struct granting *g)
{
    struct operands ones;
    lks_tensor *maxima;
    TRY(operands_copy(g->o, &ones));
    TRY(operands_change(&ones, 0, ones.in[0].dtype, &(struct change){scaled, 0, 1}));
    TRY(operands_evaluate(&ones, &maxima));
    for (int64_t i = tensor_count(maxima); i-- > 0;)
        for (int port = 0; number_at(maxima, i) != 1 && port < g->o->node->output_count; port++)
            if (g->standards[port].reference.data)
                TRY(grant(g, port, i, INFINITY, true));
    return LKS_OK;
}

static bool has_padding(const struct operands *o)
{
    return operands_attr(o, "pads")->given || !operands_say(o, "auto_pad", "NOTSET");
}

/*
 * With ceil_mode, a pool's formula can give a last window that starts beyond the input. Only
 * MaxPool and AveragePool say to drop it, and only from opset 22.
 */
static lks_status allow_last_window(const struct granting *g)
{
    const struct operands *o = g->o;
    const struct attr *ceil_mode = operands_attr(o, "ceil_mode");
    if (!ceil_mode || !ceil_mode->i || !operands_say(o, "auto_pad", "NOTSET") ||
        (o->node->opset >= 22 && !operands_are(o, "LpPool")))
        return LKS_OK;
    for (int port = 0; port < o->node->output_count; port++) {
        struct standard *s = &g->standards[port];
        lks_tensor *form;
        TRY(ARENA_NEW(o->arena, form, 1, o->err));
        *form = tensor_like(&s->reference, s->reference.dtype);
        for (int d = 0, rank = form->rank - 2; d < rank; d++) {
            int64_t padded = o->in[0].dims[d + 2] + operands_item(o, "pads", d, 0) +
                             operands_item(o, "pads", rank + d, 0);
            int64_t reach =
                (operands_item(o, "kernel_shape", d, 1) - 1) * operands_item(o, "dilations", d, 1) +
                1;
            form->dims[d + 2] = ceil_div(padded - reach, operands_item(o, "strides", d, 1)) + 1;
        }
        if (!tensor_same_shape(form, &s->reference))
            s->open_form = form;
    }
    return LKS_OK;
}

/* Of several updates to one element any may win. Scattering ones onto zeros counts them. */
static lks_status allow_any_winner(const struct granting *g)
{
    const struct attr *reduction = operands_attr(g->o, "reduction");
    if (reduction && strcmp(reduction->s, "none") != 0)
        return LKS_OK;
    struct operands counting = *g->o;
    const struct attr *axis = operands_attr(g->o, "axis");
    counting.binding.row = op_lookup("", axis ? "ScatterElements" : "ScatterND", 18);
    counting.binding.attrs = counting.binding.row.f32->attrs;
    TRY(operands_copy(&counting, &counting));
    ((struct attr *)operands_attr(&counting, "reduction"))->s = "add";
    if (axis)
        ((struct attr *)operands_attr(&counting, "axis"))->i = axis->i;
    TRY(operands_change(&counting, 0, LKS_FLOAT32, &(struct change){scaled, 0, 0}));
    TRY(operands_change(&counting, 2, LKS_FLOAT32, &(struct change){scaled, 0, 1}));
    lks_tensor *hits;
    TRY(operands_evaluate(&counting, &hits));
    for (int64_t i = tensor_count(hits); i-- > 0;)
        if (number_at(hits, i) > 1)
            TRY(grant(g, 0, i, INFINITY, true));
    return LKS_OK;
}

/* Opens each element of the output whose counterpart in `t` is beyond the output's type. */
static lks_status allow_beyond_range(const struct granting *g, const lks_tensor *t, double factor)
{
    const lks_tensor *y = &g->standards[0].reference;
    double low = (double)dtype_min(y->dtype);
    double high = y->dtype == LKS_UINT64 ? 0x1p64 : (double)dtype_max(y->dtype) + 1;
    for (int64_t i = tensor_same_shape(t, y) ? tensor_count(y) : 0; i-- > 0;)
        if (!(trunc(factor * number_at(t, i)) >= low && factor * number_at(t, i) < high))
            TRY(grant(g, 0, i, INFINITY, true));
    return LKS_OK;
}

static double rounded(const struct change *, double x, int64_t)
{
    return nearbyint(x);
}

/* ONNX's notes on 4-bit integers round a cast to nearest, and its reference truncates. */
static lks_status allow_integer_cast(const struct granting *g)
{
    if (!operands_is_float(g->o, 0))
        return LKS_OK;
    if (dtype_in(g->standards[0].reference.dtype, TINY_INTEGERS))
        TRY(grant_one_changed(g, 0, (struct change){rounded}, AS_FAR_OPEN));
    return allow_beyond_range(g, &g->o->in[0], 1);
}

static double absolute(const struct change *, double x, int64_t)
{
    return fabs(x);
}

/* ONNX says neither what integers do when they overflow, nor how a root or a mean of them rounds.
 */
static lks_status allow_integer_arithmetic(const struct granting *g)
{
    const lks_tensor *y = &g->standards[0].reference;
    const char *op = g->o->node->op;
    struct operands wide;
    lks_tensor *results;
    TRY(operands_widened(g->o, NUMBERS, LKS_FLOAT64, &wide));
    TRY(operands_try(&wide, &results));
    if (!results)
        return LKS_OK;
    TRY(allow_beyond_range(g, results, 1));
    for (int64_t i = op_is_among(op, " Div Mod ") ? 0 : tensor_count(y); i-- > 0;)
        if (number_at(results, i) != number_at(y, i) || g->family == FAMILY_INTERPOLATES)
            TRY(grant(g, 0, i, 1, true));
    if (g->family != FAMILY_SUMS && g->family != FAMILY_AVERAGES)
        return LKS_OK;
    TRY(operands_changed(&wide, &(struct change){absolute}, &wide));
    TRY(operands_try(&wide, &results));
    double factor = g->family == FAMILY_AVERAGES ? family_terms(g->o, y) : 1;
    return results && !op_is_among(op, " Add Sub Mul ") ? allow_beyond_range(g, results, factor)
                                                        : LKS_OK;
}

static bool is_not_power_of_two(const lks_tensor *t)
{
    int exponent;
    for (int64_t i = tensor_count(t); i-- > 0;)
        if (fabs(frexp(number_at(t, i), &exponent)) != 0.5)
            return true;
    return false;
}

/* Dividing by a power of two is exact, so there even a tie is decided. */
static lks_status allow_near_ties(const struct granting *g)
{
    const struct operands *o = g->o;
    bool plain = operands_are(o, "QuantizeLinear");
    if (plain && !is_not_power_of_two(&o->in[1]) && !g->arithmetic->narrow)
        return LKS_OK;
    for (int i = 0; i < o->node->input_count; i++) {
        if (!operands_is_float(o, i) || !dtype_in(o->in[i].dtype, FLOATS))
            continue;
        double step =
            fmax(QUANTIZER_ERROR, 4 * format_declared(g->arithmetic, o->in[i].dtype).unit);
        TRY(grant_one_changed(g, i, (struct change){scaled, 1 - step}, AS_FAR_UNDECIDABLE));
        TRY(grant_one_changed(g, i, (struct change){scaled, 1 + step}, AS_FAR_UNDECIDABLE));
    }
    return LKS_OK;
}

/* Each element may be a step off if it, or the zero point, is near a tie. */
static lks_status allow_dynamic_ties(const struct granting *g)
{
    const lks_tensor *x = &g->o->in[0];
    double low = 0, high = 0, near = 255 * QUANTIZER_ERROR;
    for (int64_t i = tensor_count(x); i-- > 0;) {
        low = fmin(low, number_at(x, i));
        high = fmax(high, number_at(x, i));
    }
    double scale = (high - low) / 255;
    if (!(scale >= FLT_MIN && high - low <= FLT_MAX)) {
        grant_all(g);
        return LKS_OK;
    }
    bool shifts = fabs(fabs(remainder(low / scale, 1)) - 0.5) < near;
    if (shifts && g->o->node->output_count > 2 && g->standards[2].reference.data)
        TRY(grant(g, 2, 0, 1, false));
    for (int64_t i = g->standards[0].reference.data ? tensor_count(x) : 0; i-- > 0;) {
        int steps = shifts + (fabs(fabs(remainder(number_at(x, i) / scale, 1)) - 0.5) < near);
        if (steps)
            TRY(grant(g, 0, i, steps, false));
    }
    return LKS_OK;
}

static lks_status allow_near_borders(const struct granting *g)
{
    double step = 16 * format_declared(g->arithmetic, g->o->in[1].dtype).unit;
    TRY(grant_one_changed(g, 1, (struct change){scaled, 1, -step}, ANY_UNDECIDABLE));
    return grant_one_changed(g, 1, (struct change){scaled, 1, step}, ANY_UNDECIDABLE);
}

/* A box with no extent gives an adaptive RoiAlign no points to average. */
static lks_status allow_empty_boxes(const struct granting *g)
{
    const lks_tensor *boxes = &g->o->in[1], *y = &g->standards[0].reference;
    if (operands_attr(g->o, "sampling_ratio")->i > 0 ||
        !operands_say(g->o, "coordinate_transformation_mode", "half_pixel"))
        return LKS_OK;
    for (int64_t i = tensor_count(y); i-- > 0;) {
        int64_t x1 = 4 * (i / tensor_span(y, 1, y->rank));
        if (number_at(boxes, x1 + 2) <= number_at(boxes, x1) ||
            number_at(boxes, x1 + 3) <= number_at(boxes, x1 + 1))
            TRY(grant(g, 0, i, INFINITY, true));
    }
    return LKS_OK;
}

static double nan_beyond(const struct change *change, double x, int64_t)
{
    return fabs(x) > change->a ? NAN : x;
}

/* Beyond a border, ONNX's reference moves a cubic's centre to the edge, and PyTorch each tap. */
static lks_status allow_either_clamping(const struct granting *g)
{
    double border = 1 - 16 * format_declared(g->arithmetic, g->o->in[1].dtype).unit;
    return grant_one_changed(g, 1, (struct change){nan_beyond, border}, ANY_OPEN);
}

/* Queries and cache rows past a sample's own tokens are padding, which may hold anything. */
static lks_status allow_any_padding(const struct granting *g)
{
    const lks_tensor *last_tokens = &g->o->in[5];
    for (int port = 0; port < g->o->node->output_count && port < 3; port++) {
        const lks_tensor *t = &g->standards[port].reference;
        for (int64_t i = t->data ? tensor_count(t) : 0; i-- > 0;) {
            int64_t token = i / t->dims[t->rank - 1] % t->dims[t->rank - 2];
            if (token > tensor_int(last_tokens, i / tensor_span(t, 1, t->rank)))
                TRY(grant(g, port, i, INFINITY, true));
        }
    }
    return LKS_OK;
}

/* A query whose keys are all padding has no defined result. An infinite filter makes it NaN. */
static lks_status allow_blind_queries(const struct granting *g)
{
    struct operands other;
    TRY(operands_copy(g->o, &other));
    ((struct attr *)operands_attr(&other, "mask_filter_value"))->f = -INFINITY;
    return grant_where_nan(g, &other);
}

static double signed_unit(const struct change *, double x, int64_t)
{
    return x == 0 || isinf(x) ? copysign(1, x) : x;
}

/* C gives -infinity and -0 fractional powers, which a square root does not. ONNX says nothing. */
static lks_status allow_either_root(const struct granting *g)
{
    struct operands other;
    TRY(operands_copy(g->o, &other));
    TRY(operands_change(&other, 0, other.in[0].dtype, &(struct change){signed_unit}));
    return grant_where_nan(g, &other);
}

/* From opset 24 a mask for one key may be broadcast, or be a short one that hides the others. */
static lks_status allow_short_mask(const struct granting *g)
{
    enum { MASK = 3 };
    const struct operands *o = g->o;
    const lks_tensor *mask = o->node->input_count > MASK ? &o->in[MASK] : nullptr;
    if (o->node->opset < 24 || !mask || !mask->rank || mask->dims[mask->rank - 1] != 1)
        return LKS_OK;
    struct operands other;
    TRY(operands_copy(o, &other));
    lks_tensor *padded = &other.in[MASK];
    *padded = tensor_like(mask, mask->dtype);
    padded->dims[mask->rank - 1] = 2;
    if (!(padded->data = arena_alloc(o->arena, lks_tensor_bytes(padded), 1, o->err)))
        return error_status(o->err);
    for (int64_t i = tensor_count(mask); i-- > 0;) {
        tensor_set_double(padded, 2 * i, number_at(mask, i));
        tensor_set_double(padded, 2 * i + 1, mask->dtype == LKS_BOOL ? 0 : -INFINITY);
    }
    return grant_like(g, &other, 0, AS_FAR_OPEN);
}

static lks_status allow_by_operator(const struct granting *g)
{
    const struct operands *o = g->o;
    const lks_tensor *y = &g->standards[0].reference;
    if (operands_are(o, "DynamicQuantizeLinear"))
        return allow_dynamic_ties(g);
    if (operands_are(o, "GroupQueryAttention"))
        return allow_any_padding(g);
    if (operands_are(o, "Attention"))
        return allow_short_mask(g);
    if (op_is_among(o->node->op, " MaxPool AveragePool LpPool "))
        TRY(allow_last_window(g));
    if (y->kind != LKS_TENSOR || !y->data)
        return LKS_OK;
    g->standards[0].length_may_flip = operands_are(o, "Range") && dtype_is_float(y->dtype);
    /* Only from opset 12 is the mask of a Dropout that drops nothing defined. */
    if (operands_are(o, "Dropout") && o->node->opset < 12 && o->node->output_count > 1)
        g->standards[1].form = FORM_OPEN;
    /* It subtracts no mean, and its schema does not say what stands for one. */
    if (operands_are(o, "SkipSimplifiedLayerNormalization") && o->node->output_count > 1)
        g->standards[1].form = FORM_OPEN;
    if (operands_are(o, "MultiHeadAttention"))
        return allow_blind_queries(g);
    if (operands_are(o, "Pow") && dtype_is_float(y->dtype))
        return allow_either_root(g);
    if (operands_are(o, "RoiAlign"))
        return allow_empty_boxes(g);
    if (operands_are(o, "GridSample") && operands_say(o, "mode", "nearest"))
        return allow_near_borders(g);
    if (operands_say(o, "padding_mode", "border") &&
        (operands_say(o, "mode", "cubic") || operands_say(o, "mode", "bicubic")))
        return allow_either_clamping(g);
    if (g->family == FAMILY_QUANTIZES)
        return allow_near_ties(g);
    if (operands_are(o, "MaxPool") && has_padding(o))
        TRY(allow_empty_windows(g));
    if (operands_are(o, "MaxPool") && o->node->output_count > 1)
        return allow_any_tie(g);
    if (op_is_among(o->node->op, " Scatter ScatterElements ScatterND "))
        TRY(allow_any_winner(g));
    /* Only from opset 28 is a shift by the type's width or more defined. */
    if (operands_are(o, "BitShift") && o->node->opset < 28)
        return grant_one_changed(g, 1, (struct change){zero_from, dtype_traits(y->dtype)->bits},
                                 ANY_OPEN);
    if (!dtype_in(y->dtype, INTEGERS | TINY_INTEGERS))
        return LKS_OK;
    if (g->family == FAMILY_CASTS)
        return allow_integer_cast(g);
    bool computes = g->family != FAMILY_SELECTS || op_is_among(o->node->op, " Abs Neg ");
    return computes && o->node->input_count && o->in[0].dtype == y->dtype
               ? allow_integer_arithmetic(g)
               : LKS_OK;
}

lks_status leeway_grant(const struct operands *o, const struct arithmetic *arithmetic,
                        struct standard *standards)
{
    struct granting g = {o, arithmetic, standards, family_of(o)};
    if (readings_differ(o)) {
        grant_all(&g);
        return LKS_OK;
    }
    TRY(specials_grant(&g));
    return allow_by_operator(&g);
}
