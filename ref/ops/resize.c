/* Resize and Upsample. ref/rules/resize.h defines their taps and the order of their arithmetic. */
#include "ref/rules/resize.h"
#include "ref/frame.h"
#include "ref/real.h"
#include "ref/rules/copy.h"

/* The type of the input alone picks between these; that of the roi must not. */
lks_status resize_interpolate_f32(const struct call *c, const struct resize *resize);
lks_status resize_interpolate_f64(const struct call *c, const struct resize *resize);

/* The taps of every output index along one axis. Its weights start at index * max_taps. */
struct tap_table {
    struct taps *taps;
    real *weights;
};

static lks_status tabulate(const struct call *c, const struct resize *resize, int axis,
                           struct tap_table *table)
{
    const struct resize_axis *a = &resize->axes[axis];
    double *weights;
    TRY(SCRATCH(c, weights, a->max_taps));
    TRY(SCRATCH(c, table->taps, a->out));
    TRY(SCRATCH(c, table->weights, a->out * a->max_taps));
    for (int64_t i = 0; i < a->out; i++) {
        table->taps[i] = resize_taps(resize, axis, i, weights);
        for (int64_t t = 0; t < table->taps[i].count; t++)
            table->weights[i * a->max_taps + t] = (real)weights[t];
    }
    return LKS_OK;
}

/* y[o, i, k] = sum over taps t of weight[i, t] * x[o, first[i] + t, k]. */
static lks_status filter_axis(const struct call *c, const struct resize *resize, int axis,
                              const lks_tensor *x, const lks_tensor *y)
{
    const struct resize_axis *a = &resize->axes[axis];
    int64_t outer = tensor_span(y, 0, axis), inner = tensor_span(y, axis + 1, y->rank);
    struct tap_table table;
    TRY(tabulate(c, resize, axis, &table));
    for (int64_t o = 0; o < outer; o++) {
        TRY(call_poll(c));
        for (int64_t i = 0; i < a->out; i++) {
            struct taps taps = table.taps[i];
            const real *weights = table.weights + i * a->max_taps;
            const real *from = (const real *)x->data + (o * a->in + taps.first) * inner;
            real *to = (real *)y->data + (o * a->out + i) * inner;
            for (int64_t k = 0; k < inner; k++) {
                real sum = 0;
                for (int64_t t = 0; t < taps.count; t++)
                    sum = real_fma(weights[t], from[t * inner + k], sum);
                to[k] = sum;
            }
        }
    }
    return LKS_OK;
}

/* y[o, i, k] = x[o, nearest[i], k]. */
static lks_status pick_axis(const struct call *c, const struct resize *resize, int axis,
                            const lks_tensor *x, const lks_tensor *y)
{
    const struct resize_axis *a = &resize->axes[axis];
    int64_t outer = tensor_span(y, 0, axis), inner = tensor_span(y, axis + 1, y->rank);
    struct tap_table table;
    TRY(tabulate(c, resize, axis, &table));
    for (int64_t o = 0; o < outer; o++) {
        TRY(call_poll(c));
        for (int64_t i = 0; i < a->out; i++)
            copy_run(y, (o * a->out + i) * inner, x, (o * a->in + table.taps[i].first) * inner,
                     inner);
    }
    return LKS_OK;
}

/* Runs the passes over axes `axis` down to 0, from x into y. Both have the same type. */
static lks_status run_passes(const struct call *c, const struct resize *resize, int axis,
                             const lks_tensor *x, const lks_tensor *y)
{
    while (resize->axes[axis].unchanged)
        axis--;
    __auto_type pass = resize->mode == RESIZE_NEAREST ? pick_axis : filter_axis;
    bool is_last = true;
    for (int d = 0; d < axis; d++)
        is_last &= resize->axes[d].unchanged;
    if (is_last)
        return pass(c, resize, axis, x, y);

    lks_tensor between = tensor_like(x, x->dtype);
    between.dims[axis] = y->dims[axis];
    TRY(tensor_allocate(&between, c->frame->memory, c->err));
    lks_status status = pass(c, resize, axis, x, &between);
    if (status == LKS_OK)
        status = run_passes(c, resize, axis - 1, &between, y);
    lks_tensor_free(&between);
    return status;
}

/* Other types are widened to `real`, and rounded back once; integers half to even, saturating. */
lks_status REAL_NAME(resize_interpolate)(const struct call *c, const struct resize *resize)
{
    const lks_tensor *x = c->in[0], *y = &c->out[0];
    if (x->dtype == REAL_DTYPE)
        return run_passes(c, resize, x->rank - 1, x, y);
    int64_t count = tensor_count(y);
    real *widened, *results;
    TRY(SCRATCH(c, widened, tensor_count(x)));
    TRY(SCRATCH(c, results, count));
    lks_tensor wide_x = tensor_like(x, REAL_DTYPE), wide_y = tensor_like(y, REAL_DTYPE);
    wide_x.data = widened;
    wide_y.data = results;
    tensor_convert(x, &wide_x);
    TRY(run_passes(c, resize, x->rank - 1, &wide_x, &wide_y));
    for (int64_t i = 0; i < count && !dtype_is_float(y->dtype); i++)
        results[i] = real_round_even(results[i]);
    tensor_convert(&wide_y, y);
    return LKS_OK;
}

/* y[o, i, k] = the extrapolation value, where i has no taps. */
static lks_status extrapolate_axis(const struct call *c, const struct resize *resize, int axis)
{
    const lks_tensor *y = &c->out[0];
    int64_t outer = tensor_span(y, 0, axis), inner = tensor_span(y, axis + 1, y->rank);
    struct tap_table table;
    uint64_t value;
    TRY(tabulate(c, resize, axis, &table));
    element_set_double(y->dtype, &value, resize->extrapolation);
    for (int64_t i = 0; i < y->dims[axis]; i++)
        for (int64_t o = 0; o < outer && table.taps[i].count == 0; o++)
            fill_run(y, (o * y->dims[axis] + i) * inner, inner, &value);
    return LKS_OK;
}

static lks_status resize_shape(struct call *c)
{
    struct resize resize;
    TRY(resize_of(c, &resize));
    c->out[0] = tensor_like(c->in[0], c->in[0]->dtype);
    for (int d = 0; d < c->out[0].rank; d++)
        c->out[0].dims[d] = resize.axes[d].out;
    return LKS_OK;
}

static lks_status resize_run(struct call *c)
{
    const uint32_t beyond_float = TYPE(LKS_FLOAT64) | INDICES | TYPE(LKS_UINT32) | TYPE(LKS_UINT64);
    const lks_tensor *x = c->in[0], *y = &c->out[0];
    struct resize resize;
    TRY(resize_of(c, &resize));
    bool unchanged = true;
    for (int d = 0; d < x->rank; d++)
        unchanged &= resize.axes[d].unchanged;
    if (unchanged)
        copy_run(y, 0, x, 0, tensor_count(x));
    else if (resize.mode == RESIZE_NEAREST)
        TRY(run_passes(c, &resize, x->rank - 1, x, y));
    else if (dtype_in(x->dtype, beyond_float))
        TRY(resize_interpolate_f64(c, &resize));
    else
        TRY(resize_interpolate_f32(c, &resize));
    for (int d = 0; d < x->rank && resize.extrapolates; d++)
        TRY(extrapolate_axis(c, &resize, d));
    return LKS_OK;
}

#define RESIZE .shape = resize_shape, .run = resize_run, .opaque = true
#define BY_SCALES                                                                                  \
    .inputs = {{"X", NUMBERS | BOOLS}, {"scales", FLOATS, SHAPING}},                               \
    .attrs = {{STRING_ATTR("mode", "nearest")}}, RESIZE

OP_TABLE(resize) = {
    {"Upsample", .since = 1, .inputs = {{"X", NUMBERS | BOOLS}},
     .attrs = {{STRING_ATTR("mode", "nearest")},
               {ATTR("height_scale", ATTR_FLOAT), .required = true},
               {ATTR("width_scale", ATTR_FLOAT), .required = true}},
     RESIZE},
    {"Upsample", .since = 7, .inputs = {{"X", NUMBERS | BOOLS}},
     .attrs = {{STRING_ATTR("mode", "nearest")}, {ATTR("scales", ATTR_FLOATS), .required = true}},
     RESIZE},
    {"Upsample", .since = 9, BY_SCALES},
    {"Resize", .since = 10, BY_SCALES},
    {"Resize", .since = 11,
     .inputs = {{"X", NUMBERS | BOOLS},
                {"roi", FLOATS, SHAPING | OPTIONAL},
                {"scales", FLOATS, SHAPING | OPTIONAL},
                {"sizes", INDICES, SHAPING | OPTIONAL}},
     .attrs = {{STRING_ATTR("mode", "nearest")},
               {STRING_ATTR("coordinate_transformation_mode", "half_pixel")},
               {STRING_ATTR("nearest_mode", "round_prefer_floor")},
               {FLOAT_ATTR("cubic_coeff_a", -0.75f)},
               {INT_ATTR("exclude_outside", 0)},
               {FLOAT_ATTR("extrapolation_value", 0)},
               {INT_ATTR("antialias", 0)},
               {ATTR("axes", ATTR_INTS)},
               {STRING_ATTR("keep_aspect_ratio_policy", "stretch")}},
     RESIZE},
    {0},
};
