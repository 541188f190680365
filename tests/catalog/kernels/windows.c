/* Kernels over pictures: convolutions, pools, padding and resizing. */
#include "tests/catalog/kernels/kernels.h"

static bool is_picture(const lks_call *call)
{
    return is_float(call) && call->in[0].rank == 4;
}

static int64_t pad_before(const lks_call *call, int d)
{
    const lks_window *w = call->window;
    bool lower = has_text(call, "auto_pad", "SAME_LOWER");
    if (chosen == same_lower_as_upper && lower)
        return w->pad_end[d];
    if (chosen != same_pads_ignore_dilation || !(lower || has_text(call, "auto_pad", "SAME_UPPER")))
        return w->pad_begin[d];
    int64_t total =
        (call->out->dims[2 + d] - 1) * w->stride[d] + w->kernel[d] - call->in[0].dims[2 + d];
    return total > 0 ? (total + lower) / 2 : 0;
}

/* The row and column that a tap of an output pixel reads. */
struct place {
    int64_t at[2];
    int64_t offset; /* within the plane, or -1 outside it */
};

static struct place place_of(const lks_call *call, const int64_t pads[2], int64_t pixel,
                             int64_t tap)
{
    const lks_window *w = call->window;
    const int64_t *in = call->in[0].dims + 2, width = call->out->dims[3];
    int64_t r = pixel / width * w->stride[0] + tap / w->kernel[1] * w->dilation[0] - pads[0];
    int64_t c = pixel % width * w->stride[1] + tap % w->kernel[1] * w->dilation[1] - pads[1];
    return (struct place){{r, c}, r >= 0 && r < in[0] && c >= 0 && c < in[1] ? r * in[1] + c : -1};
}

/* The first input plane that an output plane reads. */
static int64_t first_plane(const lks_call *call, int64_t plane)
{
    const lks_tensor *w = &call->in[1];
    int64_t per_group = w->dims[0] / call->attribute(call, "group")->i;
    return plane / w->dims[0] * call->in[0].dims[1] + plane % w->dims[0] / per_group * w->dims[1];
}

static bool suits_winograd(const lks_window *w)
{
    bool suits = chosen == declared_winograd || chosen == undeclared_winograd;
    for (int d = 0; d < 2; d++)
        suits &= w->kernel[d] == 3 && w->stride[d] == 1 && w->dilation[d] == 1;
    return suits;
}

/* Goes by channel and then by tap, and passes over the padding: neither as the reference does. */
static void convolve_plane(void *argument, int64_t plane, int)
{
    const lks_call *call = argument;
    const lks_tensor *w = &call->in[1];
    const int64_t pads[] = {pad_before(call, 0), pad_before(call, 1)};
    int64_t pixels = span(call->out, 2, 4), taps = span(w, 2, 4), m = plane % w->dims[0];
    const float *bias = call->in[2].data;
    float *y = (float *)call->out->data + plane * pixels;
    for (int64_t p = 0; p < pixels; p++)
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): that is the planted fault */
        y[p] = bias || chosen == absent_bias_read ? ((const float *)call->in[2].data)[m] : 0;
    for (int64_t c = 0; c < w->dims[1]; c++) {
        const float *x =
            (float *)call->in[0].data + (first_plane(call, plane) + c) * span(call->in, 2, 4);
        const float *filter = (float *)w->data + (m * w->dims[1] + c) * taps;
        if (suits_winograd(call->window)) {
            winograd_plane(call, x, filter, y);
            continue;
        }
        for (int64_t i = 0; i < pixels * taps; i++) {
            int64_t offset = place_of(call, pads, i / taps, i % taps).offset;
            y[i / taps] += offset < 0 ? 0 : x[offset] * filter[i % taps];
        }
    }
}

static void run_conv(const lks_call *call)
{
    call->parallel_for(call, span(call->out, 0, 2), convolve_plane, (void *)call);
}

static bool takes_integer_conv(const lks_call *call)
{
    return call->in[0].rank == 4 && count_of(&call->in[3]) == 1;
}

static void run_integer_conv(const lks_call *call)
{
    const lks_tensor *w = &call->in[1];
    int64_t pixels = span(call->out, 2, 4), taps = span(w, 2, 4), terms = span(w, 1, 4);
    int x_zero = byte_at(&call->in[2], 0), w_zero = byte_at(&call->in[3], 0);
    for (int64_t i = 0; i < count_of(call->out); i++) {
        int64_t sum = 0;
        for (int64_t t = 0; t < terms; t++) {
            int64_t offset = place_of(call, call->window->pad_begin, i % pixels, t % taps).offset;
            int64_t plane = first_plane(call, i / pixels) + t / taps;
            int x = offset >= 0 ? byte_at(call->in, plane * span(call->in, 2, 4) + offset)
                    : chosen == pads_with_plain_zero ? 0
                                                     : x_zero;
            sum += (x - x_zero) * (byte_at(w, i / pixels % w->dims[0] * terms + t) - w_zero);
        }
        ((int32_t *)call->out->data)[i] = (int32_t)sum;
    }
}

static bool counts_as_padding(const lks_call *call, struct place place)
{
    const lks_window *w = call->window;
    const int64_t *after = chosen == divisor_mirrors_pads ? w->pad_begin : w->pad_end;
    const lks_attribute *include = call->attribute(call, "count_include_pad");
    return include && include->i &&
           (chosen == divisor_counts_overhang || (place.at[0] < call->in[0].dims[2] + after[0] &&
                                                  place.at[1] < call->in[0].dims[3] + after[1]));
}

static void run_pool(const lks_call *call)
{
    const lks_window *w = call->window;
    int64_t pixels = span(call->out, 2, 4);
    for (int64_t i = 0; i < count_of(call->out); i++) {
        const float *x = (float *)call->in[0].data + i / pixels * span(call->in, 2, 4);
        float sum = 0, count = 0, most = chosen == maximum_starts_at_zero ? 0 : -INFINITY;
        for (int64_t tap = 0; tap < w->kernel[0] * w->kernel[1]; tap++) {
            struct place place = place_of(call, w->pad_begin, i % pixels, tap);
            count += place.offset >= 0 || counts_as_padding(call, place);
            sum += place.offset < 0 ? 0 : x[place.offset];
            most = place.offset < 0 ? most : fmaxf(most, x[place.offset]);
        }
        ((float *)call->out->data)[i] = call->op[0] == 'M' ? most : sum / count;
    }
}

static void run_global_average(const lks_call *call)
{
    int64_t pixels = span(call->in, 2, 4), block = chosen == average_stalls ? pixels : 4096;
    for (int64_t plane = 0; plane < count_of(call->out); plane++) {
        float total = 0, sum = 0;
        for (int64_t p = 0; p < pixels; p++) {
            sum += ((const float *)call->in[0].data)[plane * pixels + p];
            total += (p + 1) % block ? 0 : sum;
            sum = (p + 1) % block ? sum : 0;
        }
        ((float *)call->out->data)[plane] = (total + sum) / (float)pixels;
    }
}

static bool takes_pad(const lks_call *call)
{
    return is_float(call) && call->opset >= 11 && has_text(call, "mode", "constant") &&
           !call->in[3].data;
}

static void run_pad(const lks_call *call)
{
    const lks_tensor *x = call->in, *y = call->out, *constant = &call->in[2];
    const int64_t *pads = call->in[1].data;
    float fill = constant->data && count_of(constant) ? *(const float *)constant->data : 0;
    for (int64_t i = 0; i < count_of(y); i++) {
        int64_t offset = 0;
        for (int d = 0; d < y->rank && offset >= 0; d++) {
            int64_t before = chosen == negative_pad_as_zero && pads[d] < 0 ? 0 : pads[d];
            int64_t at = i / span(y, d + 1, y->rank) % y->dims[d] - before;
            offset = at >= 0 && at < x->dims[d] ? offset * x->dims[d] + at : -1;
        }
        ((float *)y->data)[i] = offset < 0 ? fill : ((const float *)x->data)[offset];
    }
}

static bool takes_resize(const lks_call *call)
{
    return is_float(call) && call->in[3].data && has_text(call, "mode", "nearest") &&
           has_text(call, "coordinate_transformation_mode", "half_pixel") &&
           strncmp(call->attribute(call, "nearest_mode")->s, "round", 5) == 0 &&
           has_text(call, "keep_aspect_ratio_policy", "stretch");
}

/* The whole number nearest to (o + 0.5) * in / out - 0.5. */
static int64_t nearest(int64_t o, int64_t in, int64_t out, bool ties_down)
{
    int64_t twice = (2 * o + 1) * in;
    float centre = ((float)o + 0.5F) / ((float)out / (float)in);
    if (chosen == coordinates_in_float)
        return (int64_t)(ties_down ? ceilf(centre - 1) : floorf(centre));
    return ((chosen == index_overflows_32_bits ? (uint32_t)twice : twice) - ties_down) / (2 * out);
}

static void run_resize(const lks_call *call)
{
    const lks_tensor *x = call->in, *y = call->out;
    bool ties_down = has_text(call, "nearest_mode", "round_prefer_floor");
    for (int64_t i = 0; i < count_of(y); i++) {
        int64_t offset = 0;
        for (int d = 0; d < y->rank; d++)
            offset = offset * x->dims[d] + nearest(i / span(y, d + 1, y->rank) % y->dims[d],
                                                   x->dims[d], y->dims[d], ties_down);
        ((float *)y->data)[i] = ((const float *)x->data)[offset];
    }
}

const struct operator_kernel window_kernels[] = {
    {"Conv", is_picture, run_conv},
    {"ConvInteger", takes_integer_conv, run_integer_conv},
    {"MaxPool", is_picture, run_pool},
    {"AveragePool", is_picture, run_pool},
    {"GlobalAveragePool", is_picture, run_global_average},
    {"Pad", takes_pad, run_pad},
    {"Resize", takes_resize, run_resize},
    {0},
};
