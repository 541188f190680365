/* Decodes PNG and JPEG files into their stored pixels. */
#ifndef MODEL_FORMATS_CODECS_H
#define MODEL_FORMATS_CODECS_H

#include "model/tensor.h"

struct picture {
    /* uint8 or uint16[height,width,channels]: grey, grey and alpha, RGB or RGBA. */
    lks_tensor pixels;
    int orientation; /* as in EXIF, from 1 to 8; 0 if the file gives none */
};

/* `picture` starts zeroed. The caller frees its pixels, also after a failure. */
lks_status decode_png(const void *bytes, size_t size, struct picture *picture, lks_error *err);
lks_status decode_jpeg(const void *bytes, size_t size, struct picture *picture, lks_error *err);

/* Refuses a picture over the limit, or with more pixels than `most`, which its file could hold. */
lks_status check_pixels(int64_t width, int64_t height, int64_t most, lks_error *err);

/* The orientation in EXIF data, which starts with a TIFF header; 0 if it has no valid one. */
int exif_orientation(const uint8_t *exif, size_t size);

#endif
