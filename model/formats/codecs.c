#include "model/formats/codecs.h"

#include "model/limits.h"

#include <inttypes.h>

lks_status check_pixels(int64_t width, int64_t height, int64_t most, lks_error *err)
{
    if (width * height > MAX_PIXELS)
        return FAIL(err, LKS_LIMIT,
                    "a picture of %" PRId64 "x%" PRId64 " is over the limit of %" PRId64 " pixels",
                    width, height, MAX_PIXELS);
    if (width * height > most)
        return FAIL(err, LKS_INVALID,
                    "the picture is truncated: the file is too small for %" PRId64 "x%" PRId64,
                    width, height);
    return LKS_OK;
}

/* Gives 0 past the end. */
static size_t exif_number(const uint8_t *exif, size_t size, size_t at, size_t width)
{
    size_t value = 0;
    for (size_t i = 0; i < width && at + width <= size; i++)
        value = value << 8 | exif[at + (exif[0] == 'I' ? width - 1 - i : i)];
    return value;
}

int exif_orientation(const uint8_t *exif, size_t size)
{
    enum { TIFF_MAGIC = 42, ENTRY_SIZE = 12, ORIENTATION_TAG = 0x112 };
    if (exif_number(exif, size, 2, 2) != TIFF_MAGIC)
        return 0;
    size_t directory = exif_number(exif, size, 4, 4);
    size_t count = exif_number(exif, size, directory, 2);
    for (size_t entry = directory + 2; count > 0; count--, entry += ENTRY_SIZE) {
        size_t value = exif_number(exif, size, entry + 8, 2);
        if (exif_number(exif, size, entry, 2) == ORIENTATION_TAG)
            return value <= 8 ? (int)value : 0;
    }
    return 0;
}
