/* PNG and JPEG pictures as tensors. */
#ifndef MODEL_FORMATS_PICTURE_H
#define MODEL_FORMATS_PICTURE_H

#include "model/tensor.h"

bool is_picture(const void *bytes, size_t size);

/*
 * Decodes a picture, upright, with the channels, layout, size and element type of `type`. With a
 * NULL type it is uint8 or uint16[height,width,channels]. The caller frees `tensor` in any case.
 */
lks_status picture_read(const void *bytes, size_t size, const lks_type *type, lks_tensor *tensor,
                        lks_error *err);

/*
 * Encodes uint8[height,width,channels], with 1 to 4 channels: grey, grey and alpha, RGB or RGBA.
 * Free `*bytes` with memory_free.
 */
lks_status picture_encode_png(const lks_tensor *pixels, void **bytes, size_t *size, lks_error *err);

#endif
