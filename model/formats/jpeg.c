/* JPEG in, through libjpeg. */
#include "model/formats/codecs.h"

#include "model/formats/foreign.h"
#include "model/limits.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

/* A block of 8x8 takes at least a bit, and this leaves room for subsampling. */
#define MOST_PIXELS_PER_BYTE 1024
/* Cameras pad a scan by a few bytes. More means that the decoder lost its place. */
#define MOST_PADDING 16

struct decoder {
    struct jpeg_decompress_struct info;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    lks_error *err;
};

static void on_error(j_common_ptr info)
{
    struct decoder *d = info->client_data;
    char message[JMSG_LENGTH_MAX];
    int code = info->err->msg_code;
    info->err->format_message(info, message);
    if (code == JERR_OUT_OF_MEMORY)
        error_set(d->err, LKS_RESOURCES, "out of memory while reading the JPEG picture");
    else if (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED)
        error_set(d->err, LKS_UNSUPPORTED, "%s; convert the picture to PNG", message);
    else
        error_set(d->err, LKS_INVALID, "the JPEG picture is damaged: %s",
                  code == JWRN_JPEG_EOF ? "the file is truncated" : message);
    longjmp(d->escape, 1);
}

/* libjpeg only warns of missing data, and makes up grey pixels for it. */
static void on_message(j_common_ptr info, int level)
{
    const struct decoder *d = info->client_data;
    int code = info->err->msg_code;
    bool padding = code == JWRN_EXTRANEOUS_DATA &&
                   (d->info.input_scan_number == 0 || info->err->msg_parm.i[0] <= MOST_PADDING);
    if (level < 0 && !padding && code != JWRN_JFIF_MAJOR && code != JWRN_ADOBE_XFORM &&
        code != JWRN_NOT_SEQUENTIAL)
        on_error(info);
}

static void on_progress(j_common_ptr info)
{
    struct decoder *d = info->client_data;
    if (d->info.input_scan_number <= MAX_JPEG_SCANS)
        return;
    error_set(d->err, LKS_LIMIT, "the JPEG picture is over the limit of %d scans", MAX_JPEG_SCANS);
    longjmp(d->escape, 1);
}

static int find_orientation(const struct jpeg_decompress_struct *info)
{
    enum { PREFIX = 6 };
    for (jpeg_saved_marker_ptr marker = info->marker_list; marker; marker = marker->next)
        if (marker->data_length > PREFIX && has_magic(marker->data, marker->data_length, 0, "Exif"))
            return exif_orientation(marker->data + PREFIX, marker->data_length - PREFIX);
    return 0;
}

/* Files hold the inks inverted, as Photoshop writes them: 255 is none. */
static void inks_to_rgb(const uint8_t *inks, uint8_t *rgb, int64_t width)
{
    for (int64_t x = 0; x < width; x++)
        for (int c = 0; c < 3; c++)
            rgb[3 * x + c] = (uint8_t)((inks[4 * x + c] * inks[4 * x + 3] + 127) / 255);
}

static lks_status read_pixels(struct decoder *d, const void *bytes, size_t size,
                              struct picture *picture)
{
    struct jpeg_decompress_struct *info = &d->info;
    jpeg_create_decompress(info);
    info->progress = &d->progress;
    jpeg_mem_src(info, bytes, size);
    jpeg_save_markers(info, JPEG_APP0 + 1, 0xffff);
    jpeg_read_header(info, TRUE);
    int64_t width = info->image_width, height = info->image_height;
    TRY(check_pixels(width, height, (int64_t)size * MOST_PIXELS_PER_BYTE, d->err));
    if (info->out_color_space == JCS_UNKNOWN)
        return FAIL(d->err, LKS_UNSUPPORTED, "a JPEG picture of %d components is not supported",
                    info->num_components);
    picture->orientation = find_orientation(info);

    info->dct_method = JDCT_ISLOW;
    jpeg_start_decompress(info);
    bool has_inks = info->out_color_space == JCS_CMYK;
    lks_tensor *pixels = &picture->pixels;
    *pixels = (lks_tensor){LKS_UINT8, 3, {height, width, info->output_components == 1 ? 1 : 3}};
    TRY(tensor_allocate(pixels, nullptr, d->err));
    JSAMPARRAY inks =
        info->mem->alloc_sarray((j_common_ptr)info, JPOOL_IMAGE, 4 * info->image_width, 1);
    for (int64_t y = 0; y < height; y++) {
        JSAMPROW row = tensor_at(pixels, y * width * pixels->dims[2]);
        jpeg_read_scanlines(info, has_inks ? inks : &row, 1);
        if (has_inks)
            inks_to_rgb(inks[0], row, width);
    }
    jpeg_finish_decompress(info);
    return LKS_OK;
}

static lks_status read_guarded(struct decoder *d, const void *bytes, size_t size,
                               struct picture *picture)
{
    if (setjmp(d->escape))
        return error_status(d->err);
    return read_pixels(d, bytes, size, picture);
}

lks_status decode_jpeg(const void *bytes, size_t size, struct picture *picture, lks_error *err)
{
    struct decoder d = {.progress.progress_monitor = on_progress, .err = err};
    d.info.err = jpeg_std_error(&d.errors);
    d.info.client_data = &d;
    d.errors.error_exit = on_error;
    d.errors.emit_message = on_message;
    lks_status status = read_guarded(&d, bytes, size, picture);
    jpeg_destroy_decompress(&d.info);
    return status;
}
