/* Replaces calls of a model's own functions by their bodies. */
#ifndef MODEL_FORMATS_ONNX_FUNCTIONS_H
#define MODEL_FORMATS_ONNX_FUNCTIONS_H

#include "model/formats/onnx_reader.h"

/* The kind of an attribute that stands for the caller's attribute named in `s`. */
#define ATTR_REFERENCE ((enum attr_kind)0)

struct function {
    /* Its domain, name, formal inputs and outputs, and the defaults of its attributes. */
    struct node signature;
    struct graph body; /* only the nodes */
};

lks_status functions_inline(struct onnx_reader *r, const struct function *functions, int count,
                            struct graph *graph);

#endif
