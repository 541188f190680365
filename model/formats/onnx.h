/* ONNX models and tensors, in and out. */
#ifndef MODEL_FORMATS_ONNX_H
#define MODEL_FORMATS_ONNX_H

#include "model/formats/wire.h"
#include "model/graph.h"

/*
 * Fills in an empty model, which borrows from `bytes` and is still to be linked. External data is
 * found from `path`, or refused if that is NULL.
 */
lks_status onnx_read_model(struct span bytes, const char *path, lks_model *model, lks_error *err);

/* As tensor_load_pb, with `path` as above. The caller frees `tensor`, also after a failure. */
lks_status onnx_read_value(struct span bytes, const char *path, const lks_type *type,
                           lks_tensor *tensor, lks_error *err);

#endif
