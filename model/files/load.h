/* Reads models and tensors from memory, recognizing each format by its content. */
#ifndef MODEL_FILES_LOAD_H
#define MODEL_FILES_LOAD_H

#include "model/formats/examples.h"
#include "model/graph.h"

/* lks_model_load, with what the user has said about the inputs. */
lks_status model_load_for(const char *path, struct example_source examples, lks_model **model,
                          lks_error *err);

/* lks_model_parse with a name for messages. JSON text need not outlive the model. */
lks_status model_parse_named(const char *name, const void *bytes, size_t size, lks_model **model,
                             lks_error *err);

/* lks_tensor_load from memory. The tensor borrows nothing. */
lks_status tensor_parse(const void *bytes, size_t size, const lks_type *type, lks_tensor *tensor,
                        lks_error *err);

/*
 * Reads a .pb file of ONNX's backend tests, converting nothing. `type` only says which message it
 * holds: an OptionalProto, a SequenceProto or, also if it is NULL, a TensorProto.
 */
lks_status tensor_load_pb(const char *path, const lks_type *type, lks_tensor *tensor,
                          lks_error *err);

#endif
