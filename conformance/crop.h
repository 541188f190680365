/* Copying a box out of a tensor. */
#ifndef CONFORMANCE_CROP_H
#define CONFORMANCE_CROP_H

#include "model/tensor.h"

/* Allocates and fills `part`, whose shape is set, with the elements of `t` from `start` on. */
lks_status tensor_crop(const lks_tensor *t, const int64_t *start, lks_tensor *part, lks_error *err);

#endif
