/* Fits a decoded picture to a model's input. */
#include "model/formats/picture.h"

#include "model/formats/codecs.h"
#include "model/formats/foreign.h"
#include "model/fpmode.h"
#include "model/integers.h"

#include <math.h>

/* Where the pixels of an upright picture lie in a tensor, in elements. */
struct view {
    const lks_tensor *tensor;
    int64_t width, height, channels;
    int64_t origin, x_step, y_step, channel_step;
};

static struct view upright(const struct picture *picture)
{
    const int64_t *dims = picture->pixels.dims;
    int turn = picture->orientation;
    bool last_column_first = turn == 2 || turn == 3 || turn == 7 || turn == 8;
    bool last_row_first = turn == 3 || turn == 4 || turn == 6 || turn == 7;
    int64_t column = dims[2], row = dims[1] * column;
    int64_t origin = last_column_first * (row - column) + last_row_first * (dims[0] - 1) * row;
    column *= last_column_first ? -1 : 1;
    row *= last_row_first ? -1 : 1;
    if (turn >= 5)
        return (struct view){&picture->pixels, dims[0], dims[1], dims[2], origin, row, column, 1};
    return (struct view){&picture->pixels, dims[1], dims[0], dims[2], origin, column, row, 1};
}

static int64_t position(const struct view *view, int64_t x, int64_t y, int64_t channel)
{
    return view->origin + x * view->x_step + y * view->y_step + channel * view->channel_step;
}

static int64_t stored(const struct view *view, int64_t x, int64_t y, int64_t channel)
{
    int64_t at = position(view, x, y, channel);
    const void *data = view->tensor->data;
    return view->tensor->dtype == LKS_UINT8 ? ((const uint8_t *)data)[at]
                                            : ((const uint16_t *)data)[at];
}

/* Channel `channel` of the picture as if it had `channels`, at its own depth. */
static int64_t sample(const struct view *view, int64_t x, int64_t y, int64_t channel,
                      int64_t channels)
{
    if (channels % 2 == 0 && channel == channels - 1)
        return view->channels % 2 == 0 ? stored(view, x, y, view->channels - 1)
                                       : dtype_max(view->tensor->dtype);
    if (view->channels < 3)
        return stored(view, x, y, 0);
    if (channels >= 3)
        return stored(view, x, y, channel);
    /* The luma of ITU-R BT.601, in units of 2^-16. */
    int64_t luma = 19595 * stored(view, x, y, 0) + 38470 * stored(view, x, y, 1) +
                   7471 * stored(view, x, y, 2);
    return (luma + 32768) >> 16;
}

/* `level` is a sample of `from`, which may lie between two whole ones. */
static void store(const struct view *to, int64_t at, double level, const struct view *from)
{
    lks_dtype dtype = to->tensor->dtype;
    double white = (double)dtype_max(from->tensor->dtype);
    if (dtype_is_float(dtype)) {
        tensor_set_double(to->tensor, at, level / white);
    } else {
        int64_t whole = (int64_t)(level * (dtype == LKS_UINT16 ? 65535 : 255) / white + 0.5);
        tensor_set_int(to->tensor, at, dtype == LKS_INT8 ? whole - 128 : whole);
    }
}

/* A triangle filter over the source positions of one target position, wider when shrinking. */
struct taps {
    int64_t first, end;
    double centre, radius, total;
};

static double tap_weight(const struct taps *taps, int64_t i)
{
    double weight = 1 - fabs((double)i + 0.5 - taps->centre) / taps->radius;
    return weight > 0 ? weight : 0;
}

static struct taps taps_of(int64_t target, int64_t source_size, int64_t target_size)
{
    double scale = (double)source_size / (double)target_size;
    struct taps taps = {.centre = ((double)target + 0.5) * scale, .radius = scale > 1 ? scale : 1};
    taps.first = max64((int64_t)(taps.centre - taps.radius + 0.5), 0);
    taps.end = min64((int64_t)(taps.centre + taps.radius + 0.5), source_size);
    for (int64_t i = taps.first; i < taps.end; i++)
        taps.total += tap_weight(&taps, i);
    return taps;
}

/* `row` has room for one row of the source. */
static void resize_row(const struct view *from, const struct view *to, int64_t y, int64_t channel,
                       double *row)
{
    struct taps down = taps_of(y, from->height, to->height);
    for (int64_t x = 0; x < from->width; x++)
        row[x] = 0;
    for (int64_t i = down.first; i < down.end; i++) {
        double weight = tap_weight(&down, i);
        for (int64_t x = 0; x < from->width; x++)
            row[x] += weight * (double)sample(from, x, i, channel, to->channels);
    }
    for (int64_t x = 0; x < to->width; x++) {
        struct taps across = taps_of(x, from->width, to->width);
        double sum = 0;
        for (int64_t i = across.first; i < across.end; i++)
            sum += tap_weight(&across, i) * row[i];
        store(to, position(to, x, y, channel), sum / (across.total * down.total), from);
    }
}

static void copy_row(const struct view *from, const struct view *to, int64_t y, int64_t channel)
{
    for (int64_t x = 0; x < to->width; x++)
        store(to, position(to, x, y, channel), (double)sample(from, x, y, channel, to->channels),
              from);
}

/* Every sample of a batch gets the same picture. */
static lks_status fill(const struct view *from, struct view to, lks_error *err)
{
    double *row = memory_alloc(nullptr, (size_t)from->width, sizeof *row, err);
    if (!row)
        return error_status(err);
    bool same_size = from->width == to.width && from->height == to.height;
    fenv_t mode = fpmode_enter();
    for (; to.origin < tensor_count(to.tensor); to.origin += to.width * to.height * to.channels) {
        for (int64_t y = 0; y < to.height; y++) {
            for (int64_t channel = 0; channel < to.channels; channel++) {
                if (same_size)
                    copy_row(from, &to, y, channel);
                else
                    resize_row(from, &to, y, channel, row);
            }
        }
    }
    fpmode_leave(&mode);
    memory_free(row);
    return LKS_OK;
}

/* The axis of the rows, which that of the columns follows, and of the channels; -1 for none. */
struct layout {
    int rows, channels;
};

static bool could_be_channels(int64_t dim)
{
    return dim >= 1 && dim <= 4;
}

static lks_status find_layout(const lks_type *type, struct layout *layout, lks_error *err)
{
    int first = type->rank - 3, last = type->rank - 1;
    bool numeric = dtype_in(type->dtype, NUMBERS | FLOAT8S);
    if (numeric && !type->sequence && type->rank >= 2) {
        if (first >= 0 && could_be_channels(type->dims[first]))
            *layout = (struct layout){first + 1, first};
        else if (first >= 0 && could_be_channels(type->dims[last]))
            *layout = (struct layout){first, last};
        else
            *layout = (struct layout){first + 1, type->rank > 3 ? first : -1};
        /* A matrix of one row, or of any number of fixed rows, is a batch of feature vectors. */
        bool is_batch = type->rank == 2 && type->dims[1] >= 0 && type->dims[0] <= 1;
        if (!is_batch && (layout->channels < 0 || type->dims[layout->channels] <= 4))
            return LKS_OK;
    }
    return FAIL(err, LKS_INVALID,
                "a picture does not fit %s; it needs a height, a width and 1 to 4 channels",
                type_text(type).text);
}

static lks_status fit(const struct view *from, const lks_type *type, lks_tensor *tensor,
                      lks_error *err)
{
    struct layout layout;
    TRY(find_layout(type, &layout, err));
    *tensor = tensor_of(type->dtype, type->rank, type->dims);
    for (int d = 0; d < tensor->rank; d++)
        if (tensor->dims[d] < 0)
            tensor->dims[d] = d == layout.rows       ? from->height
                              : d == layout.rows + 1 ? from->width
                              : d == layout.channels ? 3
                                                     : 1;
    TRY(tensor_allocate(tensor, nullptr, err));
    int64_t strides[LKS_MAX_RANK];
    tensor_strides(tensor, strides);
    struct view to = {
        .tensor = tensor,
        .width = tensor->dims[layout.rows + 1],
        .height = tensor->dims[layout.rows],
        .channels = layout.channels < 0 ? 1 : tensor->dims[layout.channels],
        .x_step = strides[layout.rows + 1],
        .y_step = strides[layout.rows],
        .channel_step = layout.channels < 0 ? 0 : strides[layout.channels],
    };
    return fill(from, to, err);
}

/* Fills in what the model leaves undeclared. */
static lks_type target_type(const lks_type *type, const struct view *from)
{
    if (!type)
        return (lks_type){from->tensor->dtype, 3, {-1, -1, from->channels}};
    lks_type target = type->rank >= 0 ? *type : (lks_type){type->dtype, 4, {1, 3, -1, -1}};
    target.sequence = type->sequence;
    if (target.dtype == LKS_UNDEFINED)
        target.dtype = LKS_FLOAT32;
    return target;
}

bool is_picture(const void *bytes, size_t size)
{
    return has_magic(bytes, size, 0, PNG_MAGIC) || has_magic(bytes, size, 0, JPEG_MAGIC);
}

lks_status picture_read(const void *bytes, size_t size, const lks_type *type, lks_tensor *tensor,
                        lks_error *err)
{
    struct picture picture = {0};
    lks_status status = has_magic(bytes, size, 0, PNG_MAGIC)
                            ? decode_png(bytes, size, &picture, err)
                            : decode_jpeg(bytes, size, &picture, err);
    if (status == LKS_OK) {
        struct view from = upright(&picture);
        lks_type target = target_type(type, &from);
        status = fit(&from, &target, tensor, err);
    }
    lks_tensor_free(&picture.pixels);
    return status;
}
