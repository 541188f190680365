#include "conformance/judge/yardstick.h"

#include "conformance/judge/family.h"
#include "conformance/judge/leeway.h"
#include "model/random.h"

#include <float.h>
#include <math.h>

/* Past this many terms a sequential sum stalls, and is no longer a legitimate algorithm. */
#define LONGEST_PLAIN_SUM 0x1p18
/* Equal terms all round the same way, so up to here the error may grow with their number. */
#define LONGEST_BIASED_SUM 0x1p14
/* The relative size of the changes to inputs that measure a node's sensitivity. */
#define PROBE 0x1p-19
#define PROBES 3
/* A gate may be applied before it is scaled to 1: 1 + erf reaches 2, and HardSwish's 6. */
#define LARGEST_GATE 6
/* F(6x6, 3x3) mixes inputs this far apart, and its transforms magnify errors about this much. */
#define WINOGRAD_REACH 7
#define WINOGRAD_GAIN 8

/* One float output whose yardstick is being made. */
struct sizing {
    const struct operands *o; /* with no float narrower than float32 */
    const struct arithmetic *arithmetic;
    enum purpose purpose;
    enum family family;
    int port;
    struct standard *standard;
    int64_t count;
    struct format format;
    double terms;
};

/* A sequential sum's error, in roundings of its result. */
static double growth(double terms)
{
    return sqrt(fmin(terms, LONGEST_PLAIN_SUM)) / 2 + fmin(terms, LONGEST_BIASED_SUM) / 128;
}

static double finite_or_zero(double x)
{
    return isfinite(x) ? x : 0;
}

static double largest_finite(const lks_tensor *t)
{
    double largest = 0;
    for (int64_t i = tensor_count(t); i-- > 0;)
        largest = fmax(largest, fabs(finite_or_zero(number_at(t, i))));
    return largest;
}

static double mean_magnitude(const lks_tensor *t)
{
    double mean = 0;
    int64_t count = tensor_count(t);
    for (int64_t i = 0; i < count; i++)
        mean += fabs(finite_or_zero(number_at(t, i))) / (double)count;
    return mean;
}

static double root_mean_square(const lks_tensor *t)
{
    double largest = largest_finite(t), mean = 0;
    int64_t count = tensor_count(t);
    for (int64_t i = 0; largest > 0 && i < count; i++) {
        double x = finite_or_zero(number_at(t, i)) / largest;
        mean += x * x / (double)count;
    }
    return largest * sqrt(mean);
}

/* The output for changed operands, or NULL if they give none of the same shape. */
static lks_status output_of(const struct sizing *z, const struct operands *changed,
                            const lks_tensor **output)
{
    lks_tensor *outputs;
    TRY(operands_try(changed, &outputs));
    bool fits = outputs && tensor_same_shape(&outputs[z->port], &z->standard->reference);
    *output = fits ? &outputs[z->port] : nullptr;
    return LKS_OK;
}

static lks_status give_up_on(const struct sizing *z, int64_t i)
{
    return standard_allow(z->standard, i, INFINITY, false, z->o->arena, z->o->err);
}

/* a * |x|^b, with 0 for what is not finite. */
static double magnitude(const struct change *change, double x, int64_t)
{
    x = fabs(finite_or_zero(x));
    return change->a * (change->b == 2 ? x * x : x);
}

/* Operands whose result is the sum of the terms' magnitudes, or of their squares. */
static lks_status make_magnitudes(const struct operands *o, int power, struct operands *changed)
{
    TRY(operands_changed(o, &(struct change){magnitude, 1, power}, changed));
    int subtracted = operands_are(o, "Sub") ? 1 : operands_are(o, "BatchNormalization") ? 3 : -1;
    if (subtracted >= 0)
        TRY(operands_change(changed, subtracted, changed->in[subtracted].dtype,
                            &(struct change){magnitude, -1, 1}));
    for (int a = 0; operands_are(o, "Gemm") && a < 2; a++) {
        struct attr *attr = (struct attr *)operands_attr(changed, a ? "beta" : "alpha");
        attr->f = power == 2 ? attr->f * attr->f : fabsf(attr->f);
    }
    return LKS_OK;
}

static bool is_whole(double x)
{
    return x == floor(x);
}

static bool are_whole(const struct operands *o)
{
    for (int i = 0; i < o->node->input_count; i++)
        for (int64_t e = operands_is_float(o, i) ? tensor_count(&o->in[i]) : 0; e-- > 0;)
            if (!is_whole(number_at(&o->in[i], e)))
                return false;
    return true;
}

static bool is_winograd(const struct sizing *z)
{
    return z->arithmetic->winograd && operands_are(z->o, "Conv") &&
           tensor_span(&z->o->in[1], 2, z->o->in[1].rank) > 1;
}

static bool is_exact_sum(const struct sizing *z)
{
    bool scaled = operands_are(z->o, "Gemm") && !(is_whole(operands_attr(z->o, "alpha")->f) &&
                                                  is_whole(operands_attr(z->o, "beta")->f));
    return z->purpose == TO_JUDGE && z->family == FAMILY_SUMS && !scaled && !is_winograd(z) &&
           are_whole(z->o);
}

/* Each element becomes the largest within `reach` of it along every axis from the third. */
static lks_status spread_maxima(const struct operands *o, const lks_tensor *t, int64_t reach)
{
    int64_t count = tensor_count(t);
    for (int d = 2; d < t->rank && count; d++) {
        int64_t length = t->dims[d], stride = tensor_span(t, d + 1, t->rank);
        lks_tensor before;
        TRY(tensor_keep(t, o->arena, &before, o->err));
        for (int64_t i = 0; i < count; i++) {
            int64_t at = i / stride % length;
            double largest = 0;
            for (int64_t j = max64(at - reach, 0); j <= min64(at + reach, length - 1); j++)
                largest = fmax(largest, number_at(&before, i + (j - at) * stride));
            tensor_set_double(t, i, largest);
        }
    }
    return LKS_OK;
}

static lks_status sum_magnitudes(const struct sizing *z, int power, const lks_tensor **sums)
{
    struct operands changed;
    TRY(make_magnitudes(z->o, power, &changed));
    if (is_winograd(z))
        TRY(spread_maxima(z->o, &changed.in[1], WINOGRAD_REACH));
    TRY(output_of(z, &changed, sums));
    if (!*sums)
        return FAIL(z->o->err, LKS_UNSUPPORTED, "the judge cannot size the terms of its sums");
    return is_winograd(z) ? spread_maxima(z->o, *sums, WINOGRAD_REACH) : LKS_OK;
}

/* |x| held to the range from a to b. */
static double held(const struct change *change, double x, int64_t)
{
    return x == 0 || !isfinite(x) ? 1 : fmin(fmax(fabs(x), change->a), change->b);
}

/* In some order the large factors of a product come first, or the small ones. */
static lks_status give_up_on_extreme_products(const struct sizing *z)
{
    for (int large = 0; large < 2; large++) {
        struct operands changed;
        const lks_tensor *products;
        TRY(operands_changed(z->o, &(struct change){held, large, large ? INFINITY : 1}, &changed));
        TRY(output_of(z, &changed, &products));
        for (int64_t i = 0; products && i < z->count; i++)
            if (number_at(products, i) > z->format.max || number_at(products, i) < z->format.tiny)
                TRY(give_up_on(z, i));
    }
    return LKS_OK;
}

static lks_status size_sums(const struct sizing *z)
{
    const struct standard *s = z->standard;
    struct format own = format_of(s->reference.dtype);
    const lks_tensor *sums, *squares = nullptr;
    bool narrowed = z->format.unit > own.unit, exact = is_exact_sum(z);
    TRY(sum_magnitudes(z, 1, &sums));
    if (op_is_among(z->o->node->op, " ReduceProd CumProd ") ||
        operands_say(z->o, "reduction", "mul"))
        TRY(give_up_on_extreme_products(z));
    if (narrowed &&
        op_is_among(z->o->node->op, " MatMul GroupedMatMul Gemm Einsum Conv ConvTranspose "))
        TRY(sum_magnitudes(z, 2, &squares));
    double gain = is_winograd(z) ? WINOGRAD_GAIN : 1, grown = growth(z->terms);
    double widest = fmax(z->format.max, FLT_MAX);
    /* The sum behind a mean may overflow where the mean does not. */
    double undivided =
        op_is_among(z->o->node->op, " Mean ReduceMean AveragePool GlobalAveragePool ") ? z->terms
        : z->family == FAMILY_AVERAGES && operands_say(z->o, "reduction", "mean") ? z->terms + 1
                                                                                  : 1;
    for (int64_t i = 0; i < z->count; i++) {
        double sum = gain * number_at(sums, i), result = fabs(finite_or_zero(s->truth[i]));
        if (!(sum <= z->format.max) || sum * undivided > widest)
            TRY(give_up_on(z, i));
        if (exact && sum <= 1 / z->format.unit)
            continue;
        s->yard[i] = own.unit * (2 * sum + grown * result) + z->terms * own.tiny;
        if (narrowed)
            s->yard[i] +=
                2 * z->format.unit * (squares ? gain * sqrt(number_at(squares, i)) + result : sum);
    }
    return LKS_OK;
}

/* Moves x by a * (|x| + b), up or down by the seed. */
static double jitter(const struct change *change, double x, int64_t i)
{
    double step = finite_or_zero(change->a * (fabs(x) + change->b));
    return random_at(change->seed, (uint64_t)i) & 1 ? x + step : x - step;
}

/* Adds how far the output moves when the inputs change by `roundings` roundings. */
static lks_status add_sensitivity(const struct sizing *z, double roundings)
{
    const struct standard *s = z->standard;
    bool elementwise = z->family < FAMILY_SUMS;
    int changing = elementwise ? 1 : z->o->node->input_count;
    const lks_tensor *still, *moved;
    double *most;
    TRY(output_of(z, z->o, &still));
    TRY(ARENA_NEW(z->o->arena, most, z->count, z->o->err));
    for (int probe = 0; still && probe < (elementwise ? 1 : PROBES); probe++) {
        struct operands changed;
        TRY(operands_copy(z->o, &changed));
        for (int i = 0; i < changing; i++) {
            if (!operands_is_float(z->o, i))
                continue;
            double level = i == 0 && !elementwise ? mean_magnitude(&z->o->in[0]) : 0;
            TRY(operands_change(&changed, i, changed.in[i].dtype,
                                &(struct change){jitter, PROBE, level, random_at(probe, i)}));
        }
        TRY(output_of(z, &changed, &moved));
        for (int64_t i = 0; moved && i < z->count; i++)
            most[i] =
                fmax(most[i], finite_or_zero(fabs(number_at(moved, i) - number_at(still, i))));
    }
    double scale = roundings * z->format.unit / PROBE;
    for (int64_t i = 0; i < z->count; i++)
        s->yard[i] += scale * most[i];
    return LKS_OK;
}

static lks_status size_function(const struct sizing *z)
{
    const struct standard *s = z->standard;
    double widest = fmax(z->format.max, FLT_MAX);
    bool is_pow = operands_are(z->o, "Pow");
    double bias =
        z->family == FAMILY_GATED && operands_is_float(z->o, 1) ? largest_finite(&z->o->in[1]) : 0;
    for (int64_t i = 0; i < z->count; i++) {
        double result = fabs(s->truth[i]);
        double least = z->family == FAMILY_SATURATES ? 1
                       : z->family == FAMILY_GATED   ? fabs(number_at(&z->o->in[0], i)) + bias
                       : is_pow                      ? result * fabs(log(result))
                                                     : 0;
        s->yard[i] = z->format.unit * (2 * result + finite_or_zero(least));
        if (z->family == FAMILY_GATED && isfinite(least) && LARGEST_GATE * least > widest)
            TRY(give_up_on(z, i));
    }
    return add_sensitivity(z, 1);
}

/* The error of the activation, which may underflow, grows by the value that it gates. */
static lks_status size_gated_unit(const struct sizing *z)
{
    const struct standard *s = z->standard;
    double widest = fmax(z->format.max, FLT_MAX);
    for (int64_t i = 0; i < z->count; i++) {
        double gate = fabs(finite_or_zero(number_at(&z->o->in[0], i)));
        double value = fabs(finite_or_zero(number_at(&z->o->in[1], i)));
        s->yard[i] =
            z->format.unit * (3 * fabs(s->truth[i]) + gate * value) + z->format.tiny * value;
        if (LARGEST_GATE * gate * fmax(value, 1) > widest)
            TRY(give_up_on(z, i));
    }
    return add_sensitivity(z, 1);
}

static void size_softmax(const struct sizing *z)
{
    const struct standard *s = z->standard;
    bool is_log = operands_are(z->o, "LogSoftmax");
    double roundings = 4 + growth(z->terms);
    for (int64_t i = 0; i < z->count; i++) {
        double y = fabs(s->truth[i]);
        /* Narrowing x comes before the maximum is subtracted; so may adding the logarithm. */
        double x = is_log || z->arithmetic->narrow ? fabs(number_at(&z->o->in[0], i)) : 0;
        double own = roundings + finite_or_zero(x);
        s->yard[i] = z->format.unit * (is_log ? own + y : y * (own + finite_or_zero(-log(y))));
    }
}

/* A norm may be computed as a * x + b, whose two terms cancel where a line hardly varies. */
static void add_cancellation(const struct sizing *z)
{
    const lks_tensor *x = &z->o->in[0];
    int64_t length = (int64_t)z->terms;
    double scale = largest_finite(&z->o->in[1]), epsilon = operands_attr(z->o, "epsilon")->f;
    for (int64_t first = 0; first < z->count; first += length) {
        double mean = 0, variance = 0;
        for (int64_t i = first; i < first + length; i++)
            mean += number_at(x, i) / z->terms;
        for (int64_t i = first; i < first + length; i++)
            variance += (number_at(x, i) - mean) * (number_at(x, i) - mean) / z->terms;
        double term = finite_or_zero(scale * fabs(mean) / sqrt(variance + epsilon));
        for (int64_t i = first; i < first + length; i++)
            z->standard->yard[i] += z->format.unit * term;
    }
}

/* A gated activation is good only to a rounding of what it is applied to. */
static lks_status add_gate(const struct sizing *z)
{
    struct operands ungated;
    const lks_tensor *before;
    TRY(operands_copy(z->o, &ungated));
    ((struct attr *)operands_attr(&ungated, "activation"))->s = "none";
    TRY(output_of(z, &ungated, &before));
    for (int64_t i = 0; before && i < z->count; i++)
        z->standard->yard[i] += z->format.unit * fabs(finite_or_zero(number_at(before, i)));
    return LKS_OK;
}

static lks_status size_composite(const struct sizing *z)
{
    const struct standard *s = z->standard;
    const struct operands *o = z->o;
    double roundings =
        2 + growth(z->terms) + family_extra_roundings(o, &s->reference, z->format.unit);
    double level = mean_magnitude(&s->reference);
    if (z->family == FAMILY_INTERPOLATES && !operands_are(o, "DeformConv")) {
        /* A coordinate is good to a rounding of the axis's length, and the slope is at most this.
         */
        int64_t longest = 1;
        for (int d = o->in[0].rank > 2 ? 2 : 0; d < o->in[0].rank; d++)
            longest = max64(longest, o->in[0].dims[d]);
        level = largest_finite(&o->in[0]) * (1 + (double)longest / roundings);
    } else if (op_is_among(o->node->op,
                           " RNN GRU LSTM ReduceLogSum ReduceLogSumExp HannWindow "
                           "HammingWindow BlackmanWindow SoftmaxCrossEntropyLoss LogCumSumExp ")) {
        level = fmax(level, 1);
    } else if (op_is_among(o->node->op, " DFT STFT ")) {
        /* A wrong angle leaks from the strongest bins, even into a part that no input can move. */
        level = root_mean_square(&s->reference);
    } else if (z->port > 0 && z->family == FAMILY_NORMALIZES) {
        level += mean_magnitude(&o->in[0]);
    }
    for (int64_t i = 0; i < z->count; i++)
        s->yard[i] = z->format.unit * roundings * (fabs(s->truth[i]) + level);
    if (z->port == 0 &&
        op_is_among(o->node->op, " LayerNormalization InstanceNormalization GroupNormalization "))
        add_cancellation(z);
    if (z->port == 0 && operands_are(o, "CausalConvWithState"))
        TRY(add_gate(z));
    return add_sensitivity(z, roundings);
}

static lks_status size_family(const struct sizing *z)
{
    switch (z->family) {
    case FAMILY_SELECTS:
    case FAMILY_CASTS:
    case FAMILY_QUANTIZES:
    case FAMILY_ROUNDS:
        for (int64_t i = 0; i < z->count; i++)
            z->standard->yard[i] = 2 * z->format.unit * fabs(z->standard->truth[i]);
        return LKS_OK;
    case FAMILY_FUNCTION:
    case FAMILY_SATURATES:
    case FAMILY_GATED:
        return op_is_among(z->o->node->op, " SwiGLU GeGLU ") ? size_gated_unit(z)
                                                             : size_function(z);
    case FAMILY_SUMS:
    case FAMILY_AVERAGES:
        return size_sums(z);
    case FAMILY_SOFTMAX:
        size_softmax(z);
        return LKS_OK;
    default:
        return size_composite(z);
    }
}

/* No yardstick is below the reference's own error, and none decides the edge of overflow. */
static lks_status finish(const struct sizing *z)
{
    const struct standard *s = z->standard;
    double least = z->format.tiny / 2;
    for (int64_t i = 0; i < z->count; i++) {
        double own = number_at(&s->reference, i), truth = s->truth[i], yard = s->yard[i];
        if (isfinite(own) && isfinite(truth)) {
            if (!(yard >= least && yard >= fabs(own - truth)) &&
                (yard > 0 || z->family != FAMILY_SUMS))
                s->yard[i] = fmax(fmax(yard, least), fabs(own - truth));
            /* Perturbed, it overflows or stays huge. So a mask of the lowest float still masks. */
            if (z->purpose == TO_JUDGE && !(fabs(truth) + ELEMENT_LIMIT * yard <= z->format.max))
                TRY(give_up_on(z, i));
            continue;
        }
        bool overflows = isinf(own) && (own > 0) == (truth > 0) &&
                         fabs(truth) - ELEMENT_LIMIT * finite_or_zero(yard) > z->format.max;
        if (!overflows && distance_between(own, truth) > 0)
            TRY(give_up_on(z, i));
        s->truth[i] = own;
        s->yard[i] = 0;
    }
    return LKS_OK;
}

static bool never_rounds(enum family family)
{
    return family == FAMILY_SELECTS || family == FAMILY_CASTS;
}

lks_status yardstick_truth(const struct operands *o, lks_tensor **truth)
{
    struct operands wide;
    *truth = nullptr;
    if (never_rounds(family_of(o)) || family_of(o) == FAMILY_QUANTIZES)
        return LKS_OK;
    TRY(operands_widened(o, FLOATS, LKS_FLOAT64, &wide));
    return operands_try(&wide, truth);
}

static bool needs_yardstick(const struct sizing *z)
{
    const lks_tensor *output = &z->standard->reference;
    if (output->kind != LKS_TENSOR || !dtype_in(output->dtype, FLOATS))
        return false;
    /* An engine may leave out a cast that only loses digits. */
    return !never_rounds(z->family) || z->format.unit > format_of(output->dtype).unit ||
           (z->family == FAMILY_CASTS && z->purpose == TO_PERTURB &&
            dtype_in(z->o->in[0].dtype, FLOATS));
}

static lks_status size_output(struct sizing *z, const lks_tensor *truth)
{
    struct standard *s = z->standard;
    z->format = format_declared(z->arithmetic, s->reference.dtype);
    /* ONNX's definitions of these keep a constant or a statistic in float32. */
    if (s->reference.dtype == LKS_FLOAT64 && !z->arithmetic->narrow &&
        (operands_attr(z->o, "stash_type") ||
         op_is_among(z->o->node->op,
                     " Attention Gelu GeGLU Selu HardSwish MeanVarianceNormalization "
                     "HannWindow HammingWindow BlackmanWindow MelWeightMatrix FastGelu ")))
        z->format.unit = format_of(LKS_FLOAT32).unit;
    if (!needs_yardstick(z))
        return LKS_OK;
    z->count = tensor_count(&s->reference);
    z->terms = family_terms(z->o, &s->reference);
    TRY(standard_loosen(s, z->o->arena, z->o->err));
    for (int64_t i = 0; truth && tensor_same_shape(truth, &s->reference) && i < z->count; i++)
        s->truth[i] = number_at(truth, i);
    s->in_bulk = true;
    TRY(size_family(z));
    return finish(z);
}

lks_status yardstick_make(const struct operands *o, const struct arithmetic *arithmetic,
                          enum purpose purpose, struct standard **standards)
{
    lks_tensor *reference, *truth = nullptr;
    struct operands single;
    TRY(operands_evaluate(o, &reference));
    TRY(ARENA_NEW(o->arena, *standards, o->node->output_count, o->err));
    for (int port = 0; port < o->node->output_count; port++) {
        TRY(standard_create(&(*standards)[port], &reference[port], o->arena, o->err));
        (*standards)[port].bitwise = arithmetic->exact;
    }
    if (arithmetic->exact)
        return LKS_OK;
    if (purpose == TO_JUDGE)
        TRY(yardstick_truth(o, &truth));
    TRY(operands_widened(o, FLOATS & ~TYPE(LKS_FLOAT64), LKS_FLOAT32, &single));
    for (int port = 0; port < o->node->output_count; port++) {
        struct sizing z = {&single, arithmetic, purpose, family_of(o), port, &(*standards)[port]};
        TRY(size_output(&z, truth ? &truth[port] : nullptr));
    }
    return leeway_grant(o, arithmetic, *standards);
}
