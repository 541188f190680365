/*
 * Most rules here run the reference on inputs that stand for another legitimate reading, and give
 * slack only to the elements that then change.
 */
#include "conformance/judge/leeway.h"

#include "conformance/judge/family.h"
#include "conformance/judge/readings.h"

#include <float.h>
#include <math.h>

/* The relative error that is allowed before a quantizer rounds. */
#define QUANTIZER_ERROR (16 * FLT_EPSILON)
#define HUGE_FLOAT 0x1p56

/* What occurs in a node's float inputs. */
struct oddities {
    bool nan, infinity, denormal, huge;
};

struct granting {
    const struct operands *o;
    const struct arithmetic *arithmetic;
    struct standard *standards;
    enum family family;
    struct oddities has;
};

enum slack { AS_FAR_OPEN, AS_FAR_UNDECIDABLE, ANY_UNDECIDABLE, ANY_OPEN, ANY_OPEN_IF_NOT_FINITE };

static lks_status allow(const struct granting *g, int port, int64_t i, double slack, bool open)
{
    return standard_allow(&g->standards[port], i, slack, open, g->o->arena, g->o->err);
}

static void open_all(const struct granting *g)
{
    for (int port = 0; port < g->o->node->output_count; port++)
        g->standards[port].form = FORM_OPEN;
}

/* Gives slack to each element, from port `first` on, that differs for the other operands. */
static lks_status allow_like(const struct granting *g, const struct operands *other, int first,
                             enum slack slack)
{
    lks_tensor *outputs;
    TRY(operands_try(other, &outputs));
    for (int port = first; outputs && port < g->o->node->output_count; port++) {
        struct standard *s = &g->standards[port];
        if (s->reference.kind != LKS_TENSOR || !s->reference.data)
            continue;
        if (!tensor_same_shape(&outputs[port], &s->reference)) {
            s->form = slack == AS_FAR_UNDECIDABLE ? FORM_UNDECIDABLE : FORM_OPEN;
            continue;
        }
        for (int64_t i = tensor_count(&s->reference); i-- > 0;) {
            double own = number_at(&s->reference, i);
            double distance = distance_between(own, number_at(&outputs[port], i));
            if (distance > 0 && (slack != ANY_OPEN_IF_NOT_FINITE || !isfinite(own)))
                TRY(allow(g, port, i, slack >= ANY_UNDECIDABLE ? INFINITY : distance,
                          slack != AS_FAR_UNDECIDABLE && slack != ANY_UNDECIDABLE));
        }
    }
    return LKS_OK;
}

static lks_status allow_changed(const struct granting *g, struct change change, enum slack slack)
{
    struct operands other;
    TRY(operands_changed(g->o, &change, &other));
    return allow_like(g, &other, 0, slack);
}

static lks_status allow_one_changed(const struct granting *g, int input, struct change change,
                                    enum slack slack)
{
    struct operands other;
    TRY(operands_copy(g->o, &other));
    TRY(operands_change(&other, input, other.in[input].dtype, &change));
    return allow_like(g, &other, 0, slack);
}

static bool is_denormal(double x, lks_dtype dtype)
{
    return fabs(x) < FLT_MIN && x != 0 && (dtype != LKS_FLOAT64 || fabs(x) < DBL_MIN);
}

/* A sum of 2^16 such squares may overflow. */
static bool is_huge(double x, lks_dtype dtype)
{
    return isfinite(x) && fabs(x) > (dtype == LKS_FLOAT64 ? 0x1p504 : HUGE_FLOAT);
}

static struct oddities find_oddities(const struct operands *o)
{
    struct oddities found = {};
    for (int i = 0; i < o->node->input_count; i++) {
        const lks_tensor *t = &o->in[i];
        for (int64_t e = operands_is_float(o, i) ? tensor_count(t) : 0; e-- > 0;) {
            double x = fabs(number_at(t, e));
            /* Zeros come at random, so they get no branch of their own. */
            if ((x > 0) == (x >= FLT_MIN) && x <= HUGE_FLOAT)
                continue;
            found.nan |= isnan(x) != 0;
            found.infinity |= isinf(x) != 0;
            found.denormal |= is_denormal(x, t->dtype);
            found.huge |= is_huge(x, t->dtype);
        }
    }
    return found;
}

/* What is smaller than a becomes zero. */
static double flushed(const struct change *change, double x, int64_t)
{
    return fabs(x) < change->a ? copysign(0, x) : x;
}

static double nan_as(const struct change *change, double x, int64_t)
{
    return isnan(x) ? change->a : x;
}

static double infinity_as(const struct change *change, double x, int64_t)
{
    return isinf(x) ? copysign(change->a, x) : x;
}

static double made_finite(const struct change *change, double x, int64_t)
{
    return isfinite(x) ? x : change->a;
}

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

/* An engine may flush denormal inputs, and the denormal result of a cast. */
static lks_status allow_flushing(const struct granting *g)
{
    const lks_tensor *y = &g->standards[0].reference;
    if (g->family == FAMILY_CASTS && dtype_in(y->dtype, FLOATS))
        for (int64_t i = tensor_count(y); i-- > 0;)
            if (is_denormal(number_at(y, i), y->dtype))
                TRY(allow(g, 0, i, fabs(number_at(y, i)), true));
    if (!g->has.denormal)
        return LKS_OK;
    double tiny = g->o->in[0].dtype == LKS_FLOAT64 ? DBL_MIN : FLT_MIN;
    return allow_changed(g, (struct change){flushed, tiny}, AS_FAR_OPEN);
}

/* ONNX does not say how a NaN compares. */
static lks_status allow_any_nan_order(const struct granting *g)
{
    const char *op = g->o->node->op;
    if (op_is_among(op, " TopK Unique Hardmax NonMaxSuppression DynamicQuantizeLinear "))
        open_all(g);
    if (!op_is_among(op, " Max Min Relu Clip HardSigmoid Sign ThresholdedRelu Shrink MaxPool "
                         "GlobalMaxPool MaxRoiPool RoiAlign ReduceMax ReduceMin ArgMax ArgMin "
                         "QuantizeLinear BitCast ") &&
        !(g->family == FAMILY_SELECTS && operands_attr(g->o, "reduction") &&
          !operands_say(g->o, "reduction", "none")))
        return LKS_OK;
    g->standards[0].uniform_nan = op_is_among(op, " Relu HardSigmoid Clip ");
    for (int i = 1; i < g->o->node->input_count; i++)
        if (operands_is_float(g->o, i) && tensor_count(&g->o->in[i]) &&
            isnan(number_at(&g->o->in[i], 0)))
            g->standards[0].uniform_nan = false;
    TRY(allow_changed(g, (struct change){nan_as, INFINITY}, ANY_OPEN));
    return allow_changed(g, (struct change){nan_as, -INFINITY}, ANY_OPEN);
}

/* Formulas that agree on numbers may differ in what they make of an infinity, or of 0 times it. */
static lks_status allow_other_formulas(const struct granting *g)
{
    const struct operands *o = g->o;
    g->standards[0].smears |= g->family == FAMILY_INTERPOLATES ||
                              op_is_among(o->node->op, " DFT STFT ") ||
                              (g->arithmetic->winograd && operands_are(o, "Conv"));
    /* Padding may be multiplied or passed over. */
    if (op_is_among(o->node->op, " Conv ConvTranspose "))
        return allow_one_changed(g, 1, (struct change){made_finite, 1}, ANY_OPEN_IF_NOT_FINITE);
    /* BLAS does not read an operand whose factor is 0. */
    if (operands_are(o, "Gemm") &&
        (operands_attr(o, "alpha")->f == 0 || operands_attr(o, "beta")->f == 0))
        return allow_changed(g, (struct change){made_finite, 1}, ANY_OPEN_IF_NOT_FINITE);
    if (g->family == FAMILY_INTERPOLATES || operands_are(o, "DynamicQuantizeLinear"))
        return allow_changed(g, (struct change){made_finite, 1}, ANY_OPEN);
    bool composite = g->family >= FAMILY_SOFTMAX || g->family == FAMILY_GATED ||
                     op_is_among(o->node->op, " BatchNormalization Softsign Clip Mod ");
    return composite && g->has.infinity
               ? allow_changed(g, (struct change){infinity_as, 1}, ANY_OPEN_IF_NOT_FINITE)
               : LKS_OK;
}

/* A NaN made from numbers, as for a query that sees no key, is one formula's accident. */
static lks_status allow_made_nans(const struct granting *g)
{
    for (int port = 0; port < g->o->node->output_count; port++) {
        const lks_tensor *y = &g->standards[port].reference;
        for (int64_t i = y->kind == LKS_TENSOR && y->data ? tensor_count(y) : 0; i-- > 0;)
            if (isnan(number_at(y, i)))
                TRY(allow(g, port, i, INFINITY, true));
    }
    return LKS_OK;
}

static lks_status allow_special_values(const struct granting *g)
{
    if (g->family == FAMILY_NORMALIZES ||
        op_is_among(g->o->node->op, " SkipLayerNormalization SkipSimplifiedLayerNormalization "
                                    "DFT STFT Det RNN GRU LSTM "))
        g->standards[0].smears = g->has.huge;
    if (g->has.nan)
        TRY(allow_any_nan_order(g));
    else if (g->family >= FAMILY_AVERAGES)
        TRY(allow_made_nans(g));
    return g->has.nan || g->has.infinity ? allow_other_formulas(g) : LKS_OK;
}

/* MaxPool may give the index of any of equal maxima, and to it -0 and +0 may be equal. */
static lks_status allow_any_tie(const struct granting *g)
{
    for (int sign = -1; sign <= 1; sign += 2) {
        struct operands other;
        TRY(operands_copy(g->o, &other));
        TRY(operands_change(
            &other, 0, LKS_FLOAT64,
            &(struct change){tie_broken, sign * (double)tensor_count(&other.in[0])}));
        TRY(allow_like(g, &other, 1, ANY_OPEN));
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
                TRY(allow(g, port, i, INFINITY, true));
    return LKS_OK;
}

static bool has_padding(const struct operands *o)
{
    return operands_attr(o, "pads")->given || !operands_say(o, "auto_pad", "NOTSET");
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
            TRY(allow(g, 0, i, INFINITY, true));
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
            TRY(allow(g, 0, i, INFINITY, true));
    return LKS_OK;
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
            TRY(allow(g, 0, i, 1, true));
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
        TRY(allow_one_changed(g, i, (struct change){scaled, 1 - step}, AS_FAR_UNDECIDABLE));
        TRY(allow_one_changed(g, i, (struct change){scaled, 1 + step}, AS_FAR_UNDECIDABLE));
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
        open_all(g);
        return LKS_OK;
    }
    bool shifts = fabs(fabs(remainder(low / scale, 1)) - 0.5) < near;
    if (shifts && g->o->node->output_count > 2 && g->standards[2].reference.data)
        TRY(allow(g, 2, 0, 1, false));
    for (int64_t i = g->standards[0].reference.data ? tensor_count(x) : 0; i-- > 0;) {
        int steps = shifts + (fabs(fabs(remainder(number_at(x, i) / scale, 1)) - 0.5) < near);
        if (steps)
            TRY(allow(g, 0, i, steps, false));
    }
    return LKS_OK;
}

static lks_status allow_near_borders(const struct granting *g)
{
    double step = 16 * format_declared(g->arithmetic, g->o->in[1].dtype).unit;
    TRY(allow_one_changed(g, 1, (struct change){scaled, 1, -step}, ANY_UNDECIDABLE));
    return allow_one_changed(g, 1, (struct change){scaled, 1, step}, ANY_UNDECIDABLE);
}

static double nan_beyond(const struct change *change, double x, int64_t)
{
    return fabs(x) > change->a ? NAN : x;
}

/* Beyond a border, ONNX's reference moves a cubic's centre to the edge, and PyTorch each tap. */
static lks_status allow_either_clamping(const struct granting *g)
{
    double border = 1 - 16 * format_declared(g->arithmetic, g->o->in[1].dtype).unit;
    return allow_one_changed(g, 1, (struct change){nan_beyond, border}, ANY_OPEN);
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
                TRY(allow(g, port, i, INFINITY, true));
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
    lks_tensor *y;
    TRY(operands_try(&other, &y));
    for (int64_t i = y ? tensor_count(y) : 0; i-- > 0;)
        if (isnan(number_at(y, i)) && !isnan(number_at(&g->standards[0].reference, i)))
            TRY(allow(g, 0, i, INFINITY, true));
    return LKS_OK;
}

static lks_status allow_by_operator(const struct granting *g)
{
    const struct operands *o = g->o;
    const lks_tensor *y = &g->standards[0].reference;
    if (operands_are(o, "DynamicQuantizeLinear"))
        return allow_dynamic_ties(g);
    if (operands_are(o, "GroupQueryAttention"))
        return allow_any_padding(g);
    if (y->kind != LKS_TENSOR || !y->data)
        return LKS_OK;
    g->standards[0].length_may_flip = operands_are(o, "Range") && dtype_is_float(y->dtype);
    /* Only from opset 12 is the mask of a Dropout that drops nothing defined. */
    if (operands_are(o, "Dropout") && o->node->opset < 12 && o->node->output_count > 1)
        g->standards[1].form = FORM_OPEN;
    if (operands_are(o, "MultiHeadAttention"))
        return allow_blind_queries(g);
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
    if (operands_are(o, "BitShift"))
        return allow_one_changed(g, 1, (struct change){zero_from, dtype_traits(y->dtype)->bits},
                                 ANY_OPEN);
    if (!dtype_in(y->dtype, INTEGERS | TINY_INTEGERS))
        return LKS_OK;
    if (g->family == FAMILY_CASTS)
        return operands_is_float(o, 0) ? allow_beyond_range(g, &o->in[0], 1) : LKS_OK;
    bool computes = g->family != FAMILY_SELECTS || op_is_among(o->node->op, " Abs Neg ");
    return computes && o->node->input_count && o->in[0].dtype == y->dtype
               ? allow_integer_arithmetic(g)
               : LKS_OK;
}

lks_status leeway_grant(const struct operands *o, const struct arithmetic *arithmetic,
                        struct standard *standards)
{
    struct granting g = {o, arithmetic, standards, family_of(o), find_oddities(o)};
    if (readings_differ(o)) {
        open_all(&g);
        return LKS_OK;
    }
    TRY(allow_flushing(&g));
    TRY(allow_special_values(&g));
    return allow_by_operator(&g);
}
