#include "conformance/judge/specials.h"

#include <float.h>
#include <math.h>

#define HUGE_FLOAT 0x1p56

/* What occurs in a node's float inputs. */
struct oddities {
    bool nan, infinity, denormal, huge;
};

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

/* An engine may flush denormal inputs, or only a constant one, and the denormal result of a cast.
 */
static lks_status allow_flushing(const struct granting *g, struct oddities has)
{
    const lks_tensor *y = &g->standards[0].reference;
    if (g->family == FAMILY_CASTS && dtype_in(y->dtype, FLOATS))
        for (int64_t i = tensor_count(y); i-- > 0;)
            if (is_denormal(number_at(y, i), y->dtype))
                TRY(grant(g, 0, i, fabs(number_at(y, i)), true));
    if (!has.denormal)
        return LKS_OK;
    double tiny = g->o->in[0].dtype == LKS_FLOAT64 ? DBL_MIN : FLT_MIN;
    for (int i = 0; g->o->node->input_count > 1 && i < g->o->node->input_count; i++)
        if (operands_is_float(g->o, i))
            TRY(grant_one_changed(g, i, (struct change){flushed, tiny}, AS_FAR_OPEN));
    return grant_changed(g, (struct change){flushed, tiny}, AS_FAR_OPEN);
}

/* ONNX does not say how a NaN compares. */
static lks_status allow_any_nan_order(const struct granting *g)
{
    const char *op = g->o->node->op;
    if (op_is_among(op, " TopK Unique Hardmax NonMaxSuppression DynamicQuantizeLinear "))
        grant_all(g);
    if (!op_is_among(op, " Max Min Relu Clip HardSigmoid Celu Sign ThresholdedRelu Shrink MaxPool "
                         "GlobalMaxPool MaxRoiPool RoiAlign ReduceMax ReduceMin ArgMax ArgMin "
                         "QuantizeLinear BitCast ") &&
        !(g->family == FAMILY_SELECTS && operands_attr(g->o, "reduction") &&
          !operands_say(g->o, "reduction", "none")))
        return LKS_OK;
    g->standards[0].uniform_nan = op_is_among(op, " Relu HardSigmoid Celu Clip ");
    for (int i = 1; i < g->o->node->input_count; i++)
        if (operands_is_float(g->o, i) && tensor_count(&g->o->in[i]) &&
            isnan(number_at(&g->o->in[i], 0)))
            g->standards[0].uniform_nan = false;
    TRY(grant_changed(g, (struct change){nan_as, INFINITY}, ANY_OPEN));
    return grant_changed(g, (struct change){nan_as, -INFINITY}, ANY_OPEN);
}

static double times_zero(const struct change *, double x, int64_t)
{
    return 0 * x;
}

/* BLAS does not read an operand whose factor is 0, and Gemm's formula multiplies it. */
static lks_status allow_either_zero_factor(const struct granting *g)
{
    TRY(grant_changed(g, (struct change){made_finite, 1}, ANY_OPEN_IF_NOT_FINITE));
    if (operands_attr(g->o, "beta")->f != 0 || !operands_is_float(g->o, 2))
        return LKS_OK;
    struct operands other;
    TRY(operands_copy(g->o, &other));
    TRY(operands_change(&other, 2, other.in[2].dtype, &(struct change){times_zero}));
    ((struct attr *)operands_attr(&other, "beta"))->f = 1;
    return grant_where_nan(g, &other);
}

/* As a Conv over an input spaced with zeros, it spreads a bad weight over the whole channel. */
static lks_status allow_spaced_input(const struct granting *g)
{
    struct operands other;
    lks_tensor *y;
    TRY(operands_changed(g->o, &(struct change){made_finite, 1}, &other));
    other.in[1] = g->o->in[1];
    TRY(operands_change(&other, 1, other.in[1].dtype, &(struct change){times_zero}));
    TRY(operands_try(&other, &y));
    int64_t count = y ? tensor_count(y) : 0, plane = y ? tensor_span(y, 2, y->rank) : 0;
    for (int64_t first = 0; first < count; first += plane) {
        bool spoiled = false;
        for (int64_t i = first; i < first + plane; i++)
            spoiled |= isnan(number_at(y, i)) != 0;
        for (int64_t i = first; spoiled && i < first + plane; i++)
            TRY(grant(g, 0, i, INFINITY, true));
    }
    return LKS_OK;
}

/* Formulas that agree on numbers may differ in what they make of an infinity, or of 0 times it. */
static lks_status allow_other_formulas(const struct granting *g, struct oddities has)
{
    const struct operands *o = g->o;
    g->standards[0].smears |= g->family == FAMILY_INTERPOLATES ||
                              op_is_among(o->node->op, " DFT STFT ") ||
                              (g->arithmetic->winograd && operands_are(o, "Conv"));
    if (operands_are(o, "ConvTranspose"))
        TRY(allow_spaced_input(g));
    /* Padding may be multiplied or passed over. */
    if (op_is_among(o->node->op, " Conv ConvTranspose "))
        return grant_one_changed(g, 1, (struct change){made_finite, 1}, ANY_OPEN_IF_NOT_FINITE);
    if (operands_are(o, "Gemm") &&
        (operands_attr(o, "alpha")->f == 0 || operands_attr(o, "beta")->f == 0))
        return allow_either_zero_factor(g);
    if (g->family == FAMILY_INTERPOLATES || operands_are(o, "DynamicQuantizeLinear"))
        return grant_changed(g, (struct change){made_finite, 1}, ANY_OPEN);
    bool composite = g->family >= FAMILY_SOFTMAX || g->family == FAMILY_GATED ||
                     op_is_among(o->node->op, " BatchNormalization Softsign Clip Mod ");
    return composite && has.infinity
               ? grant_changed(g, (struct change){infinity_as, 1}, ANY_OPEN_IF_NOT_FINITE)
               : LKS_OK;
}

/* A NaN made from numbers, as for a query that sees no key, is one formula's accident. */
static lks_status allow_made_nans(const struct granting *g)
{
    for (int port = 0; port < g->o->node->output_count; port++) {
        const lks_tensor *y = &g->standards[port].reference;
        for (int64_t i = y->kind == LKS_TENSOR && y->data ? tensor_count(y) : 0; i-- > 0;)
            if (isnan(number_at(y, i)))
                TRY(grant(g, port, i, INFINITY, true));
    }
    return LKS_OK;
}

lks_status specials_grant(const struct granting *g)
{
    struct oddities has = find_oddities(g->o);
    TRY(allow_flushing(g, has));
    if (g->family == FAMILY_NORMALIZES ||
        op_is_among(g->o->node->op, " SkipLayerNormalization SkipSimplifiedLayerNormalization "
                                    "DFT STFT Det RNN GRU LSTM "))
        g->standards[0].smears = has.huge;
    if (has.nan)
        TRY(allow_any_nan_order(g));
    else if (g->family >= FAMILY_AVERAGES)
        TRY(allow_made_nans(g));
    return has.nan || has.infinity ? allow_other_formulas(g, has) : LKS_OK;
}
