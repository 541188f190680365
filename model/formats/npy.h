/* NumPy's .npy files, versions 1 to 3. */
#ifndef MODEL_FORMATS_NPY_H
#define MODEL_FORMATS_NPY_H

#include "model/tensor.h"

#include <stdio.h>

/*
 * `wanted` only names the type of untyped bytes, which is how NumPy saves those that it lacks.
 * The caller frees `tensor`, also after a failure.
 */
lks_status npy_read(const void *bytes, size_t size, lks_dtype wanted, lks_tensor *tensor,
                    lks_error *err);

/* The type itself or, if NumPy lacks it, the smallest of NumPy's that holds each value exactly. */
lks_dtype npy_dtype(lks_dtype dtype);

/* Writes a dense tensor, as its npy_dtype. */
void npy_write(FILE *out, const lks_tensor *tensor);

#endif
