/* Writes tensors as the files of ONNX's backend tests. */
#ifndef MODEL_FILES_SAVE_H
#define MODEL_FILES_SAVE_H

#include "model/error.h"

/* Writes what tensor_load_pb reads with the same `type`, which may be NULL. */
lks_status tensor_save_pb(const lks_tensor *tensor, const char *name, const lks_type *type,
                          const char *path, lks_error *err);

#endif
