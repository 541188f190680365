/* PNG in and out, through libpng. */
#include "model/formats/codecs.h"
#include "model/formats/picture.h"

#include <errno.h>
#include <png.h>
#include <string.h>

/* Deflate shrinks data at most this many times. */
#define BEST_COMPRESSION 1032

struct source {
    const uint8_t *bytes;
    size_t size;
};

static void on_error(png_structp png, png_const_charp message)
{
    lks_error *err = png_get_error_ptr(png);
    if (errno == ENOMEM)
        error_set(err, LKS_RESOURCES, "out of memory while reading the PNG picture");
    else
        error_set(err, LKS_INVALID, "the PNG picture is damaged: %s", message);
    png_longjmp(png, 1);
}

/* libpng only warns of things that leave the pixels whole. */
static void on_warning(png_structp, png_const_charp)
{
}

static void on_read(png_structp png, png_bytep bytes, size_t size)
{
    struct source *source = png_get_io_ptr(png);
    if (size > source->size)
        png_error(png, "the file is truncated");
    memcpy(bytes, source->bytes, size);
    source->bytes += size;
    source->size -= size;
}

static lks_status read_pixels(png_structp png, png_infop info, size_t size, struct picture *picture,
                              lks_error *err)
{
    /* Colour profiles and text are skipped unread, since they may be compressed bombs. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_chunk_malloc_max(png, size);
    png_read_info(png, info);
    int64_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    int depth = png_get_bit_depth(png, info), bits = depth * png_get_channels(png, info);
    TRY(check_pixels(width, height, (int64_t)size * BEST_COMPRESSION * 8 / bits, err));

    png_set_expand(png);
    png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    lks_tensor *pixels = &picture->pixels;
    *pixels = (lks_tensor){
        depth == 16 ? LKS_UINT16 : LKS_UINT8, 3, {height, width, png_get_channels(png, info)}};
    TRY(tensor_allocate(pixels, nullptr, err));
    for (int pass = 0; pass < passes; pass++)
        for (int64_t y = 0; y < height; y++)
            png_read_row(png, tensor_at(pixels, y * width * pixels->dims[2]), nullptr);
    png_read_end(png, info);

    png_bytep exif;
    png_uint_32 exif_size;
    if (png_get_eXIf_1(png, info, &exif_size, &exif))
        picture->orientation = exif_orientation(exif, exif_size);
    return LKS_OK;
}

static lks_status read_guarded(png_structp png, png_infop info, struct source *source,
                               struct picture *picture, lks_error *err)
{
    if (setjmp(png_jmpbuf(png)))
        return error_status(err);
    png_set_read_fn(png, source, on_read);
    return read_pixels(png, info, source->size, picture, err);
}

lks_status decode_png(const void *bytes, size_t size, struct picture *picture, lks_error *err)
{
    errno = 0;
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, err, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    lks_status status = info ? read_guarded(png, info, &(struct source){bytes, size}, picture, err)
                             : FAIL(err, LKS_RESOURCES, "out of memory while starting libpng");
    png_destroy_read_struct(&png, &info, nullptr);
    return status;
}

lks_status picture_encode_png(const lks_tensor *pixels, void **bytes, size_t *size, lks_error *err)
{
    static const png_uint_32 formats[] = {PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB,
                                          PNG_FORMAT_RGBA};
    *bytes = nullptr;
    TRY(tensor_validate(pixels, err));
    if (pixels->dtype != LKS_UINT8 || pixels->rank != 3 || tensor_count(pixels) == 0 ||
        pixels->dims[2] > 4)
        return FAIL(err, LKS_INVALID, "%s is not a picture", tensor_text(pixels).text);
    TRY(check_pixels(pixels->dims[1], pixels->dims[0], INT64_MAX, err));
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)pixels->dims[1],
                       .height = (png_uint_32)pixels->dims[0],
                       .format = formats[pixels->dims[2] - 1]};
    png_alloc_size_t room = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *encoded = memory_alloc(nullptr, room, 1, err);
    if (!encoded)
        return error_status(err);
    if (!png_image_write_to_memory(&image, encoded, &room, 0, pixels->data, 0, nullptr)) {
        memory_free(encoded);
        return FAIL(err, LKS_RESOURCES, "cannot encode a PNG picture: %s", image.message);
    }
    *bytes = encoded;
    *size = room;
    return LKS_OK;
}
