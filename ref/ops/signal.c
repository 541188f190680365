/* Fourier transforms, windows and mel filters. All compute in double and round once. */
#include "ref/real.h"

#include "model/limits.h"
#include "ref/rules/fourier.h"
#include "ref/rules/operands.h"

#include <inttypes.h>
#include <sleef.h>

/* The value of scalar input `i`, which must be at least `least`, or `fallback` if it is absent. */
static lks_status read_size(const struct call *c, int i, int64_t least, int64_t fallback,
                            int64_t *size)
{
    TRY(require_scalar(c, i));
    *size = c->in[i] ? tensor_int(c->in[i], 0) : fallback;
    REQUIRE(c, *size >= least, "%s is %" PRId64 ", but must be at least %" PRId64,
            c->op->inputs[i].name, *size, least);
    if (*size > MAX_ELEMENTS)
        return FAIL(c->err, LKS_LIMIT, "%s is over the limit of 2^48", c->op->inputs[i].name);
    return LKS_OK;
}

/* The last axis of a signal holds a real part, and perhaps an imaginary one. */
static bool is_complex(const lks_tensor *t)
{
    return t->dims[t->rank - 1] == 2;
}

static lks_status check_signal(const struct call *c, const lks_tensor *t)
{
    REQUIRE(c, t->rank >= 2 && (t->dims[t->rank - 1] == 1 || is_complex(t)),
            "the signal %s must have a last axis of 1 (real) or 2 (complex)", tensor_text(t).text);
    return LKS_OK;
}

static struct complex sample_at(const lks_tensor *t, int64_t i)
{
    if (is_complex(t))
        return (struct complex){tensor_double(t, 2 * i), tensor_double(t, 2 * i + 1)};
    return (struct complex){tensor_double(t, i), 0};
}

static void set_sample(const lks_tensor *t, int64_t i, struct complex value)
{
    tensor_set_double(t, is_complex(t) ? 2 * i : i, value.re);
    if (is_complex(t))
        tensor_set_double(t, 2 * i + 1, value.im);
}

struct dft {
    int axis;
    int64_t length;
    bool inverse, onesided;
};

static lks_status dft_of(const struct call *c, struct dft *dft)
{
    const lks_tensor *x = c->in[0];
    const struct attr *axis = attr_find(c, "axis");
    dft->inverse = attr_of(c, "inverse")->i != 0;
    dft->onesided = attr_of(c, "onesided")->i != 0;
    TRY(check_signal(c, x));
    TRY(require_scalar(c, 2));
    TRY(resolve_axis(c,
                     axis       ? axis->i
                     : c->in[2] ? tensor_int(c->in[2], 0)
                                : -2,
                     x->rank, &dft->axis));
    REQUIRE(c, dft->axis < x->rank - 1, "the last axis holds complex parts, and has no transform");
    REQUIRE(c, !dft->onesided || is_complex(x) == dft->inverse,
            "onesided needs a real signal, or a complex spectrum to invert, not %s",
            tensor_text(x).text);
    int64_t given = x->dims[dft->axis];
    return read_size(c, 1, 1, dft->onesided && dft->inverse ? 2 * (given - 1) : given,
                     &dft->length);
}

static lks_status dft_shape(struct call *c)
{
    struct dft dft;
    lks_tensor *y = &c->out[0];
    TRY(dft_of(c, &dft));
    TRY(same_as_input(c));
    y->dims[dft.axis] = dft.onesided && !dft.inverse ? dft.length / 2 + 1 : dft.length;
    y->dims[y->rank - 1] = dft.onesided && dft.inverse ? 1 : 2;
    return LKS_OK;
}

/*
 * y[k] = sum over n of x[n] * exp(-2 pi i k n / length), with x cut or padded with zeros to that
 * length. The inverse is that sum at -k, divided by the length. A one-sided spectrum stands for one
 * whose upper half mirrors it.
 */
static lks_status dft_run(struct call *c)
{
    const lks_tensor *x = c->in[0], *y = &c->out[0];
    struct dft dft;
    struct fourier f;
    TRY(dft_of(c, &dft));
    TRY(fourier_open(c, dft.length, &f));
    int64_t inner = tensor_span(x, dft.axis + 1, x->rank - 1);
    int64_t in = x->dims[dft.axis], out = y->dims[dft.axis];
    double divisor = dft.inverse ? (double)dft.length : 1;

    for (int64_t line = 0; line < tensor_span(x, 0, dft.axis) * inner; line++) {
        int64_t outer = line / inner, i = line % inner;
        TRY(call_poll(c));
        for (int64_t n = 0; n < dft.length; n++) {
            bool mirrored = dft.onesided && dft.inverse && n > dft.length / 2;
            int64_t from = mirrored ? dft.length - n : n;
            f.values[n] =
                from < in ? sample_at(x, (outer * in + from) * inner + i) : (struct complex){0};
            f.values[n].im *= mirrored ? -1 : 1;
        }
        fourier_transform(&f);
        for (int64_t k = 0; k < out; k++) {
            struct complex sum = f.values[dft.inverse ? (dft.length - k) % dft.length : k];
            set_sample(y, (outer * out + k) * inner + i,
                       (struct complex){sum.re / divisor, sum.im / divisor});
        }
    }
    return LKS_OK;
}

/* PyTorch's exporter leaves the last axis off a real signal. */
static lks_tensor stft_signal(const struct call *c)
{
    lks_tensor x = *c->in[0];
    if (x.rank == 2)
        x.dims[x.rank++] = 1;
    return x;
}

static lks_status stft_frames(const struct call *c, int64_t *step, int64_t *length)
{
    const lks_tensor x = stft_signal(c), *window = c->in[2];
    REQUIRE(c, x.rank == 3, "the signal %s must have 3 axes", tensor_text(&x).text);
    TRY(check_signal(c, &x));
    TRY(read_size(c, 1, 1, 0, step));
    TRY(read_size(c, 3, 1, window ? tensor_count(window) : x.dims[1], length));
    TRY(require_shape(c, 2, 1, length));
    REQUIRE(c, *length <= x.dims[1], "a frame of %" PRId64 " is longer than the signal %s", *length,
            tensor_text(&x).text);
    REQUIRE(c, !attr_of(c, "onesided")->i || !is_complex(&x), "onesided needs a real signal");
    return LKS_OK;
}

static lks_status stft_shape(struct call *c)
{
    const lks_tensor *x = c->in[0];
    int64_t step, length;
    TRY(stft_frames(c, &step, &length));
    int64_t bins = attr_of(c, "onesided")->i ? length / 2 + 1 : length;
    c->out[0] = (lks_tensor){x->dtype, 4, {x->dims[0], (x->dims[1] - length) / step + 1, bins, 2}};
    return LKS_OK;
}

/* y[frame] = the DFT of window[n] * x[frame * step + n] */
static lks_status stft(struct call *c)
{
    const lks_tensor x = stft_signal(c), *window = c->in[2], *y = &c->out[0];
    int64_t step, length, frames = y->dims[1], bins = y->dims[2];
    struct fourier f;
    TRY(stft_frames(c, &step, &length));
    TRY(fourier_open(c, length, &f));
    for (int64_t frame = 0; frame < y->dims[0] * frames; frame++) {
        TRY(call_poll(c));
        for (int64_t n = 0; n < length; n++) {
            struct complex value =
                sample_at(&x, frame / frames * x.dims[1] + frame % frames * step + n);
            double weight = window ? tensor_double(window, n) : 1;
            f.values[n] = (struct complex){weight * value.re, weight * value.im};
        }
        fourier_transform(&f);
        for (int64_t k = 0; k < bins; k++)
            set_sample(y, frame * bins + k, f.values[k]);
    }
    return LKS_OK;
}

static lks_status window_shape(struct call *c)
{
    c->out[0] = (lks_tensor){.rank = 1};
    TRY(attr_dtype(c, "output_datatype", NUMBERS, LKS_FLOAT32, &c->out[0].dtype));
    return read_size(c, 0, 0, 0, &c->out[0].dims[0]);
}

/* y[n] = a0 - a1 cos(2 pi n / N) + a2 cos(4 pi n / N), where N is the size, less 1 if symmetric. */
static lks_status sum_cosines(struct call *c, const double a[3])
{
    int64_t size = c->out[0].dims[0], period = attr_of(c, "periodic")->i ? size : size - 1;
    for (int64_t n = 0; n < size; n++)
        tensor_set_double(&c->out[0], n,
                          a[0] - a[1] * cos_of_turn(n, period) + a[2] * cos_of_turn(2 * n, period));
    return LKS_OK;
}

static lks_status cosine_window(struct call *c)
{
    return sum_cosines(c, c->op->detail);
}

static lks_status hamming_window(struct call *c)
{
    return sum_cosines(c, (double[]){attr_of(c, "alpha")->f, attr_of(c, "beta")->f, 0});
}

static const double hann[] = {0.5, 0.5, 0}, hamming[] = {25.0 / 46, 21.0 / 46, 0};
static const double blackman[] = {0.42, 0.5, 0.08};

static lks_status mel_shape(struct call *c)
{
    int64_t length, rate;
    c->out[0] = (lks_tensor){.rank = 2};
    TRY(attr_dtype(c, "output_datatype", NUMBERS, LKS_FLOAT32, &c->out[0].dtype));
    TRY(read_size(c, 0, 0, 0, &c->out[0].dims[1]));
    TRY(read_size(c, 1, 1, 0, &length));
    TRY(read_size(c, 2, 1, 0, &rate));
    TRY(require_scalar(c, 3));
    c->out[0].dims[0] = length / 2 + 1;
    return require_scalar(c, 4);
}

static double mel_of(double hertz)
{
    return 2595 * Sleef_finz_log10d1_u10purecfma(1 + hertz / 700);
}

/* The DFT bin of corner `i`. The corners are evenly spaced in mel, from the lower edge on. */
static double mel_corner(const struct call *c, int64_t i)
{
    double low = mel_of(tensor_double(c->in[3], 0)), high = mel_of(tensor_double(c->in[4], 0));
    double mel = low + (double)i * ((high - low) / (double)(c->out[0].dims[1] + 2));
    double hertz = 700 * (Sleef_finz_powd1_u10purecfma(10, mel / 2595) - 1);
    return floor((tensor_double(c->in[1], 0) + 1) * hertz / tensor_double(c->in[2], 0));
}

/* Column i is a triangle that rises from corner i to 1 at corner i + 1, and ends at corner i + 2.
 */
static lks_status mel_weight_matrix(struct call *c)
{
    const lks_tensor *y = &c->out[0];
    double low = tensor_double(c->in[3], 0), high = tensor_double(c->in[4], 0);
    REQUIRE(c, low >= 0 && low <= high && isfinite(high),
            "the edges, %g and %g Hz, must be finite, in order and not negative", low, high);
    for (int64_t i = 0; i < y->dims[1]; i++) {
        double left = mel_corner(c, i), peak = mel_corner(c, i + 1), right = mel_corner(c, i + 2);
        for (int64_t j = 0; j < y->dims[0]; j++) {
            double bin = (double)j, weight = bin == peak;
            if (bin > left && bin < peak)
                weight = (bin - left) / (peak - left);
            else if (bin > peak && bin < right)
                weight = (right - bin) / (right - peak);
            tensor_set_double(y, j * y->dims[1] + i, weight);
        }
    }
    return LKS_OK;
}

#define COSINE_WINDOW(coefficients)                                                                \
    .since = 17, .inputs = {{"size", INDICES, SHAPING}},                                           \
    .attrs = {{INT_ATTR("periodic", 1)}, {INT_ATTR("output_datatype", LKS_FLOAT32)}},              \
    .shape = window_shape, .run = cosine_window, .opaque = true, .detail = (coefficients)

OP_TABLE(signal) = {
    {"DFT", .since = 17, .inputs = {{"input", FLOATS}, {"dft_length", INDICES, OPTIONAL | SHAPING}},
     .attrs = {{INT_ATTR("inverse", 0)}, {INT_ATTR("onesided", 0)}, {INT_ATTR("axis", 1)}},
     .shape = dft_shape, .run = dft_run, .opaque = true},
    {"DFT", .since = 20,
     .inputs = {{"input", FLOATS},
                {"dft_length", INDICES, OPTIONAL | SHAPING},
                {"axis", TYPE(LKS_INT64), OPTIONAL | SHAPING}},
     .attrs = {{INT_ATTR("inverse", 0)}, {INT_ATTR("onesided", 0)}}, .shape = dft_shape,
     .run = dft_run, .opaque = true},
    {"STFT", .since = 17,
     .inputs = {{"signal", FLOATS},
                {"frame_step", INDICES, SHAPING},
                {"window", FLOATS, OPTIONAL | SAME_TYPE},
                {"frame_length", INDICES, OPTIONAL | SHAPING}},
     .attrs = {{INT_ATTR("onesided", 1)}}, .shape = stft_shape, .run = stft, .opaque = true},
    {"HannWindow", COSINE_WINDOW(hann)},
    {"HammingWindow", COSINE_WINDOW(hamming)},
    {"HammingWindow", .since = 29, .inputs = {{"size", INDICES, SHAPING}},
     .attrs = {{INT_ATTR("periodic", 1)},
               {INT_ATTR("output_datatype", LKS_FLOAT32)},
               {FLOAT_ATTR("alpha", 0.54f)},
               {FLOAT_ATTR("beta", 0.46f)}},
     .shape = window_shape, .run = hamming_window, .opaque = true},
    {"BlackmanWindow", COSINE_WINDOW(blackman)},
    {"MelWeightMatrix", .since = 17,
     .inputs = {{"num_mel_bins", INDICES, SHAPING},
                {"dft_length", INDICES, SHAPING},
                {"sample_rate", INDICES, SHAPING},
                {"lower_edge_hertz", FLOATS},
                {"upper_edge_hertz", FLOATS}},
     .attrs = {{INT_ATTR("output_datatype", LKS_FLOAT32)}}, .shape = mel_shape,
     .run = mel_weight_matrix, .opaque = true},
    {0},
};
