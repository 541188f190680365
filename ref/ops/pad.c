/* Operators that add, crop or blank the borders of a tensor. */
#include "ref/real.h"
#include "ref/rules/copy.h"
#include "ref/rules/movement.h"

static void padded_shape(struct call *c, const struct padding *padding)
{
    c->out[0] = tensor_like(c->in[0], c->in[0]->dtype);
    for (int d = 0; d < c->out[0].rank; d++)
        c->out[0].dims[d] += padding->axes[d].before + padding->axes[d].after;
}

struct pad_job {
    const struct padding *padding;
    const lks_tensor *x, *y;
    const void *constant;
    int last_padded; /* the axes after it are copied whole */
};

/* y[to, i, ...] = x[from, source(i), ...], where `to` and `from` number the axes before `axis`. */
static void pad_from_axis(const struct pad_job *job, int axis, int64_t to, int64_t from)
{
    const struct pad_axis *a = &job->padding->axes[axis];
    const lks_tensor *y = job->y;
    int64_t inner = tensor_span(y, axis + 1, y->rank), length = y->dims[axis];
    for (int64_t i = 0, run; i < length; i += run) {
        int64_t source = pad_source(job->padding, axis, i);
        run = 1;
        if (source < 0) {
            fill_run(y, (to * length + i) * inner, inner, job->constant);
        } else if (axis < job->last_padded) {
            pad_from_axis(job, axis + 1, to * length + i, from * a->length + source);
        } else {
            if (source == i - a->before)
                run = min64(a->length - source, length - i);
            copy_run(y, (to * length + i) * inner, job->x, (from * a->length + source) * inner,
                     run * inner);
        }
    }
}

static void apply_padding(struct call *c, const struct padding *padding, const void *constant)
{
    struct pad_job job = {padding, c->in[0], &c->out[0], constant, -1};
    for (int d = 0; d < job.y->rank; d++)
        if (padding->axes[d].before != 0 || padding->axes[d].after != 0)
            job.last_padded = d;
    if (job.last_padded < 0)
        copy_run(job.y, 0, job.x, 0, tensor_count(job.y));
    else
        pad_from_axis(&job, 0, 0, 0);
}

static lks_status pad_shape(struct call *c)
{
    struct padding padding;
    TRY(padding_of(c, &padding));
    padded_shape(c, &padding);
    return LKS_OK;
}

/* y[i] = x[i - before] along each axis, and the mode says what lies outside x. */
static lks_status pad(struct call *c)
{
    struct padding padding;
    uint64_t constant;
    TRY(padding_of(c, &padding));
    pad_constant(c, &constant);
    apply_padding(c, &padding, &constant);
    return LKS_OK;
}

/* Half of the change goes at each end, and an odd element at the far one. */
static lks_status centered_padding(const struct call *c, struct padding *padding)
{
    const lks_tensor *x = c->in[0];
    struct int_list lengths;
    struct axis_list axes;
    TRY(int_list_of(c, "shape", &lengths));
    TRY(axis_list_of(c, "axes", x->rank, &axes));
    TRY(int_list_expect(c, &lengths, axes.count));
    lks_tensor y = tensor_like(x, x->dtype);
    for (int i = 0; i < axes.count; i++)
        y.dims[axes.at[i]] = int_list_at(&lengths, i);
    TRY(tensor_validate(&y, c->err));
    *padding = (struct padding){.mode = PAD_CONSTANT};
    for (int d = 0; d < x->rank; d++) {
        int64_t change = y.dims[d] - x->dims[d];
        padding->axes[d] = (struct pad_axis){change / 2, x->dims[d], change - change / 2};
    }
    return LKS_OK;
}

static lks_status center_crop_pad_shape(struct call *c)
{
    struct padding padding;
    TRY(centered_padding(c, &padding));
    padded_shape(c, &padding);
    return LKS_OK;
}

/* y = x, cropped or padded with zeros about its center. */
static lks_status center_crop_pad(struct call *c)
{
    struct padding padding;
    TRY(centered_padding(c, &padding));
    apply_padding(c, &padding, nullptr);
    return LKS_OK;
}

static lks_status trilu_shape(struct call *c)
{
    REQUIRE(c, c->in[0]->rank >= 2, "the input must have at least 2 axes, but is %s",
            tensor_text(c->in[0]).text);
    TRY(require_scalar(c, 1));
    return same_as_input(c);
}

/* y[.., i, j] = x[.., i, j] where j >= i + k (upper) or j <= i + k (lower), and 0 elsewhere. */
static lks_status trilu(struct call *c)
{
    const lks_tensor *x = c->in[0], *y = &c->out[0];
    int64_t rows = x->dims[x->rank - 2], columns = x->dims[x->rank - 1];
    int64_t k = c->in[1] ? clamp64(tensor_int(c->in[1], 0), -rows, columns) : 0;
    int64_t all_rows = tensor_span(x, 0, x->rank - 1);
    bool upper = attr_of(c, "upper")->i != 0;
    for (int64_t row = 0; row < all_rows; row++) {
        int64_t diagonal = row % rows + k, start = row * columns;
        int64_t first = upper ? clamp64(diagonal, 0, columns) : 0;
        int64_t end = upper ? columns : clamp64(diagonal + 1, 0, columns);
        fill_run(y, start, columns, nullptr);
        copy_run(y, start + first, x, start + first, end - first);
    }
    return LKS_OK;
}

OP_TABLE(pad) = {
    {"Pad", .since = 2, .inputs = {{"data", ANY_TYPE}},
     .attrs = {{STRING_ATTR("mode", "constant")},
               {ATTR("pads", ATTR_INTS), .required = true},
               {FLOAT_ATTR("value", 0)}},
     .shape = pad_shape, .run = pad, .opaque = true},
    {"Pad", .since = 11,
     .inputs = {{"data", ANY_TYPE},
                {"pads", INDICES, SHAPING},
                {"constant_value", ANY_TYPE, OPTIONAL | SAME_TYPE},
                {"axes", INDICES, SHAPING | OPTIONAL}},
     .attrs = {{STRING_ATTR("mode", "constant")}}, .shape = pad_shape, .run = pad, .opaque = true},
    {"CenterCropPad", .since = 18,
     .inputs = {{"input_data", ANY_TYPE}, {"shape", INDICES, SHAPING}},
     .attrs = {{ATTR("axes", ATTR_INTS)}}, .shape = center_crop_pad_shape, .run = center_crop_pad,
     .opaque = true},
    {"Trilu", .since = 14, .inputs = {{"input", ANY_TYPE}, {"k", INDICES, OPTIONAL}},
     .attrs = {{INT_ATTR("upper", 1)}}, .shape = trilu_shape, .run = trilu, .opaque = true},
    {0},
};
