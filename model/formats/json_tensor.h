/* Tensors in JSON: a type, a shape, and literal values or a seed. */
#ifndef MODEL_FORMATS_JSON_TENSOR_H
#define MODEL_FORMATS_JSON_TENSOR_H

#include "model/formats/json.h"
#include "model/weight.h"

/* Reads the key "type". */
lks_status dtype_from_json(const cJSON *object, lks_dtype *dtype, lks_error *err);

/* Keeps a seeded tensor as its seed. The name is "" unless the object has one. */
lks_status weight_from_json(const cJSON *json, struct arena *arena, struct weight *weight,
                            lks_error *err);

/* Writes one object on one line. A name that is NULL or "" is left out. */
void weight_write_json(FILE *out, const struct weight *weight);

#endif
