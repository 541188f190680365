/* ONNX models and tensors, in and out. */
#ifndef MODEL_FORMATS_ONNX_H
#define MODEL_FORMATS_ONNX_H

#include "model/formats/wire.h"
#include "model/graph.h"

#include <stdio.h>

/*
 * Fills in an empty model, which borrows from `bytes` and is still to be linked. External data is
 * found from `path`, or refused if that is NULL.
 */
lks_status onnx_read_model(struct span bytes, const char *path, lks_model *model, lks_error *err);

/* As tensor_load_pb, with `path` as above. The caller frees `tensor`, also after a failure. */
lks_status onnx_read_value(struct span bytes, const char *path, const lks_type *type,
                           lks_tensor *tensor, lks_error *err);

/* Writes a model with its weights inside, whatever their size. It must have passed check_writable.
 */
lks_status onnx_write_model(FILE *out, const lks_model *model, lks_error *err);

/* The most that protobuf's own readers accept in one file. */
#define ONNX_MAX_BYTES ((size_t)INT32_MAX)

/*
 * The model must have passed check_writable. If the file would be over `max_bytes`, its large
 * weights go to the same path with ".data" added.
 */
lks_status onnx_save_model(const lks_model *model, const char *path, size_t max_bytes,
                           lks_error *err);

/* As tensor_save_pb. */
lks_status onnx_write_value(FILE *out, const lks_tensor *tensor, const char *name,
                            const lks_type *type, lks_error *err);

#endif
