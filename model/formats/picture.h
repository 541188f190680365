/* PNG and JPEG pictures as tensors. */
#ifndef MODEL_FORMATS_PICTURE_H
#define MODEL_FORMATS_PICTURE_H

#include "model/tensor.h"

/*
 * Encodes uint8[height,width,channels], with 1 to 4 channels: grey, grey and alpha, RGB or RGBA.
 * Free `*bytes` with memory_free.
 */
lks_status picture_encode_png(const lks_tensor *pixels, void **bytes, size_t *size, lks_error *err);

#endif
