/* The operators of object detectors: pools over regions, and non-maximum suppression. */
#include "ref/frame.h"
#include "ref/ops/stencil.h"
#include "ref/rules/operands.h"
#include "ref/sums.h"

#include <inttypes.h>
#include <stdlib.h>

/* The most points that RoiAlign samples along each side of one bin. */
#define MAX_BIN_SAMPLES 4096

/* The shape [regions, C, height, width], for rows of `columns` numbers. */
static lks_status regions_shape(struct call *c, int64_t columns, int64_t height, int64_t width)
{
    const lks_tensor *x = c->in[0], *rois = c->in[1];
    REQUIRE(c, x->rank == 4 && x->dims[2] > 0 && x->dims[3] > 0,
            "the input %s must be a batch of images that have pixels", tensor_text(x).text);
    REQUIRE(c, height > 0 && width > 0,
            "the pooled size, %" PRId64 " by %" PRId64 ", must be positive", height, width);
    int64_t regions = rois->rank > 0 ? rois->dims[0] : 1;
    c->out[0] = (lks_tensor){x->dtype, 4, {regions, x->dims[1], height, width}};
    return require_shape(c, 1, 2, (int64_t[]){regions, columns});
}

static lks_status check_sample(const struct call *c, double sample)
{
    REQUIRE(c, sample >= 0 && sample < (double)c->in[0]->dims[0],
            "a region is in sample %g, outside the batch of %s", sample,
            tensor_text(c->in[0]).text);
    return LKS_OK;
}

static const char *const align_modes[] = {"avg", "max", nullptr};
static const char *const align_origins[] = {"output_half_pixel", "half_pixel", nullptr};

static lks_status roi_align_shape(struct call *c)
{
    int choice;
    TRY(attr_choice(c, "mode", align_modes, &choice));
    TRY(attr_choice(c, "coordinate_transformation_mode", align_origins, &choice));
    TRY(regions_shape(c, 4, attr_of(c, "output_height")->i, attr_of(c, "output_width")->i));
    return require_shape(c, 2, 1, c->out[0].dims);
}

/* One side of a region, in pixels: where it starts, and each bin's size and number of points. */
struct side {
    real start, bin;
    int64_t samples, size, pitch;
};

/* Axis 0 is the height. A box is x1, y1, x2, y2. */
static lks_status side_of(const struct call *c, const real *box, int axis, struct side *side)
{
    int half_pixel;
    TRY(attr_choice(c, "coordinate_transformation_mode", align_origins, &half_pixel));
    real scale = attr_of(c, "spatial_scale")->f, shift = half_pixel ? (real)0.5 : 0;
    real start = box[1 - axis] * scale - shift, length = (box[3 - axis] * scale - shift) - start;
    REQUIRE(c, isfinite(length), "a region has a corner that is not finite");
    real bin = (half_pixel ? length : real_max(length, 1)) / (real)c->out[0].dims[2 + axis];
    int64_t ratio = attr_of(c, "sampling_ratio")->i;
    real samples = ratio > 0 ? (real)ratio : real_max(real_ceil(bin), 0);
    if (samples > MAX_BIN_SAMPLES)
        return FAIL(c->err, LKS_LIMIT, "a bin needs %g points a side, over the limit of %d",
                    (double)samples, MAX_BIN_SAMPLES);
    *side = (struct side){start, bin, (int64_t)samples, c->in[0]->dims[2 + axis],
                          axis == 0 ? c->in[0]->dims[3] : 1};
    return LKS_OK;
}

/* Point `i` of a bin. Within a pixel of the image it takes the edge's value; further out it is 0.
 */
static struct stencil side_stencil(const struct side *s, int64_t bin, int64_t i)
{
    real at = s->start + (real)bin * s->bin + ((real)i + (real)0.5) * s->bin / (real)s->samples;
    if (at < -1 || at > (real)s->size)
        return (struct stencil){0};
    return stencil_linear(real_min(real_max(at, 0), (real)(s->size - 1)), s->size, s->pitch);
}

/* The largest of the four weighted pixels. One that is left out counts as 0. */
static real largest_corner(const real *x, const struct stencil axes[2])
{
    real largest = axes[0].count * axes[1].count == 4 ? -INFINITY : 0;
    for (int i = 0; i < axes[0].count; i++)
        for (int j = 0; j < axes[1].count; j++)
            largest = real_max(largest, axes[0].weights[i] * axes[1].weights[j] *
                                            x[axes[0].offsets[i] + axes[1].offsets[j]]);
    return largest;
}

/* The long sum of a bin's points over their number, or their largest corner. With none it is 0. */
static real pool_bin(const real *x, const struct side sides[2], int64_t row, int64_t column,
                     bool take_max)
{
    struct long_sum sum = {0};
    real largest = -INFINITY;
    int64_t count = sides[0].samples * sides[1].samples;
    if (count == 0)
        return 0;
    for (int64_t i = 0; i < sides[0].samples; i++)
        for (int64_t j = 0; j < sides[1].samples; j++) {
            struct stencil axes[2] = {side_stencil(&sides[0], row, i),
                                      side_stencil(&sides[1], column, j)};
            if (take_max)
                largest = real_max(largest, largest_corner(x, axes));
            else
                long_sum_add(&sum, interpolate(x, axes, 2));
        }
    return take_max ? largest : average(long_sum_total(&sum), count);
}

/* Each region is cut into bins, and each bin pools an even grid of interpolated points. */
static lks_status roi_align(struct call *c)
{
    const lks_tensor *x = c->in[0], *out = &c->out[0];
    real *y = out->data;
    int take_max;
    TRY(attr_choice(c, "mode", align_modes, &take_max));
    for (int64_t region = 0; region < out->dims[0]; region++) {
        struct side sides[2];
        int64_t sample = tensor_int(c->in[2], region);
        TRY(check_sample(c, (double)sample));
        for (int axis = 0; axis < 2; axis++)
            TRY(side_of(c, tensor_at(c->in[1], region * 4), axis, &sides[axis]));
        for (int64_t channel = 0; channel < x->dims[1]; channel++) {
            const real *plane =
                tensor_at(x, (sample * x->dims[1] + channel) * tensor_span(x, 2, 4));
            for (int64_t bin = 0; bin < tensor_span(out, 2, 4); bin++) {
                TRY(call_poll(c));
                *y++ = pool_bin(plane, sides, bin / out->dims[3], bin % out->dims[3], take_max);
            }
        }
    }
    return LKS_OK;
}

static lks_status max_roi_pool_shape(struct call *c)
{
    const struct attr *pooled = attr_of(c, "pooled_shape");
    REQUIRE(c, pooled->count == 2, "pooled_shape must have 2 values, not %d", pooled->count);
    return regions_shape(c, 5, pooled->ints[0], pooled->ints[1]);
}

/* The pixels of a bin. The corners round half away from zero, and both belong to the region. */
static struct range bin_pixels(const struct call *c, const real *box, int axis, int64_t bin)
{
    real scale = attr_of(c, "spatial_scale")->f, size = (real)c->in[0]->dims[2 + axis];
    real first = REAL_MATH(round)(box[1 - axis] * scale),
         last = REAL_MATH(round)(box[3 - axis] * scale);
    real each = real_max(last - first + 1, 1) / (real)c->out[0].dims[2 + axis];
    real begin = first + real_floor((real)bin * each),
         end = first + real_ceil((real)(bin + 1) * each);
    if (!(begin < size && end > 0))
        return (struct range){0};
    return (struct range){(int64_t)real_max(begin, 0),
                          min64((int64_t)real_min(end, size), c->in[0]->dims[2 + axis])};
}

/* Each region, given as sample, x1, y1, x2, y2, is cut into bins of whole pixels. Empty ones are 0.
 */
static lks_status max_roi_pool(struct call *c)
{
    const lks_tensor *x = c->in[0], *out = &c->out[0];
    int64_t bins = tensor_span(out, 2, 4), channels = x->dims[1];
    for (int64_t n = 0; n < out->dims[0] * bins; n++) {
        const real *roi = tensor_at(c->in[1], n / bins * 5);
        TRY(check_sample(c, roi[0]));
        TRY(call_poll(c));
        struct range rows = bin_pixels(c, roi + 1, 0, n % bins / out->dims[3]);
        struct range columns = bin_pixels(c, roi + 1, 1, n % out->dims[3]);
        for (int64_t channel = 0; channel < channels; channel++) {
            const real *plane =
                tensor_at(x, ((int64_t)roi[0] * channels + channel) * tensor_span(x, 2, 4));
            real largest = rows.begin < rows.end && columns.begin < columns.end ? -INFINITY : 0;
            for (int64_t i = rows.begin; i < rows.end; i++)
                for (int64_t j = columns.begin; j < columns.end; j++)
                    largest = real_max(largest, plane[i * x->dims[3] + j]);
            ((real *)out->data)[(n / bins * channels + channel) * bins + n % bins] = largest;
        }
    }
    return LKS_OK;
}

enum { BOXES, SCORES, MOST_BOXES, IOU_THRESHOLD, SCORE_THRESHOLD };

struct candidate {
    int64_t index;
    double score;
    real low[2], high[2];
};

/* Higher scores first, with NaN highest, and then lower indices. */
static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    int order =
        (b->score > a->score) - (b->score < a->score) + !!isnan(b->score) - !!isnan(a->score);
    return order != 0 ? order : (a->index > b->index) - (a->index < b->index);
}

static void read_box(const struct call *c, int64_t box, struct candidate *candidate)
{
    bool centered = attr_of(c, "center_point_box")->i != 0;
    for (int d = 0; d < 2; d++) {
        real a = (real)tensor_double(c->in[BOXES], box * 4 + d);
        real b = (real)tensor_double(c->in[BOXES], box * 4 + d + 2);
        candidate->low[d] = centered ? a - b / 2 : real_min(a, b);
        candidate->high[d] = centered ? a + b / 2 : real_max(a, b);
    }
}

static real area(const struct candidate *box)
{
    return (box->high[0] - box->low[0]) * (box->high[1] - box->low[1]);
}

static real intersection_over_union(const struct candidate *a, const struct candidate *b)
{
    real shared = 1;
    for (int d = 0; d < 2; d++)
        shared *= real_max(real_min(a->high[d], b->high[d]) - real_max(a->low[d], b->low[d]), 0);
    return shared > 0 ? shared / (area(a) + area(b) - shared) : 0;
}

/* Leaves the boxes chosen for one class of one sample at the front of `list`, best first. */
static lks_status select_boxes(const struct call *c, int64_t row, struct candidate *list,
                               int64_t most, int64_t *kept)
{
    const lks_tensor *scores = c->in[SCORES], *least = c->in[SCORE_THRESHOLD];
    real overlap = c->in[IOU_THRESHOLD] ? (real)tensor_double(c->in[IOU_THRESHOLD], 0) : 0;
    int64_t boxes = scores->dims[2], count = 0;
    for (int64_t i = 0; i < boxes; i++) {
        list[count] = (struct candidate){i, tensor_double(scores, row * boxes + i)};
        if (!least || list[count].score > tensor_double(least, 0))
            read_box(c, row / scores->dims[1] * boxes + i, &list[count++]);
    }
    qsort(list, (size_t)count, sizeof *list, compare_candidates);

    *kept = 0;
    for (int64_t i = 0; i < count && *kept < most; i++) {
        bool suppressed = false;
        TRY(call_poll(c));
        for (int64_t j = 0; j < *kept && !suppressed; j++)
            suppressed = intersection_over_union(&list[i], &list[j]) > overlap;
        if (!suppressed)
            list[(*kept)++] = list[i];
    }
    return LKS_OK;
}

/* In each class, takes boxes by falling score, but none that overlaps a taken one too much. */
static lks_status non_max_suppression(struct call *c)
{
    const lks_tensor *scores = c->in[SCORES];
    REQUIRE(c, scores->rank == 3, "the scores %s must have 3 axes", tensor_text(scores).text);
    TRY(require_shape(c, BOXES, 3, (int64_t[]){scores->dims[0], scores->dims[2], 4}));
    for (int i = MOST_BOXES; i <= SCORE_THRESHOLD; i++)
        TRY(require_scalar(c, i));
    int64_t most =
        c->in[MOST_BOXES] ? clamp64(tensor_int(c->in[MOST_BOXES], 0), 0, scores->dims[2]) : 0;
    int64_t rows = most > 0 ? tensor_span(scores, 0, 2) : 0, count = 0, kept;
    int64_t (*chosen)[3];
    struct candidate *list;
    TRY(SCRATCH(c, list, rows > 0 ? scores->dims[2] : 0));
    TRY(SCRATCH(c, chosen, rows * most));

    for (int64_t row = 0; row < rows; row++) {
        TRY(select_boxes(c, row, list, most, &kept));
        for (int64_t i = 0; i < kept; i++, count++) {
            chosen[count][0] = row / scores->dims[1];
            chosen[count][1] = row % scores->dims[1];
            chosen[count][2] = list[i].index;
        }
    }
    lks_tensor result = {LKS_INT64, 2, {count, 3}, chosen};
    return tensor_copy(&result, c->frame->memory, &c->out[0], c->err);
}

#define ROI_ALIGN(origin)                                                                          \
    .inputs = {{"X", FLOATS}, {"rois", FLOATS, SAME_TYPE}, {"batch_indices", TYPE(LKS_INT64)}},    \
    .attrs = {{STRING_ATTR("coordinate_transformation_mode", origin)},                             \
              {STRING_ATTR("mode", "avg")},                                                        \
              {INT_ATTR("output_height", 1)},                                                      \
              {INT_ATTR("output_width", 1)},                                                       \
              {INT_ATTR("sampling_ratio", 0)},                                                     \
              {FLOAT_ATTR("spatial_scale", 1)}},                                                   \
    .shape = roi_align_shape, .run = roi_align

OP_TABLE(detection) = {
    {"RoiAlign", .since = 10, ROI_ALIGN("output_half_pixel")},
    {"RoiAlign", .since = 16, ROI_ALIGN("half_pixel")},
    {"MaxRoiPool", .since = 1, .inputs = {{"X", FLOATS}, {"rois", FLOATS, SAME_TYPE}},
     .attrs = {{ATTR("pooled_shape", ATTR_INTS), .required = true},
               {FLOAT_ATTR("spatial_scale", 1)}},
     .shape = max_roi_pool_shape, .run = max_roi_pool},
    {"NonMaxSuppression", .since = 10,
     .inputs = {{"boxes", FLOATS},
                {"scores", FLOATS},
                {"max_output_boxes_per_class", TYPE(LKS_INT64), OPTIONAL},
                {"iou_threshold", FLOATS, OPTIONAL},
                {"score_threshold", FLOATS, OPTIONAL}},
     .attrs = {{INT_ATTR("center_point_box", 0)}}, .run = non_max_suppression},
    {0},
};
