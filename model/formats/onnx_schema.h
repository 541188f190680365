/* The fields of onnx.proto and onnx-data.proto that Lockstep reads or writes. */
#ifndef MODEL_FORMATS_ONNX_SCHEMA_H
#define MODEL_FORMATS_ONNX_SCHEMA_H

#include "model/formats/wire.h"

/* ModelProto */
enum {
    MODEL_IR_VERSION = 1,
    MODEL_PRODUCER = 2,
    MODEL_PRODUCER_VERSION = 3,
    MODEL_GRAPH = 7,
    MODEL_OPSET = 8,
    MODEL_FUNCTION = 25
};
extern const struct schema model_schema;

/* OperatorSetIdProto */
enum { OPSET_DOMAIN = 1, OPSET_VERSION = 2 };
extern const struct schema opset_schema;

/* FunctionProto */
enum {
    FUNCTION_NAME = 1,
    FUNCTION_INPUT = 4,
    FUNCTION_OUTPUT = 5,
    FUNCTION_NODE = 7,
    FUNCTION_OPSET = 9,
    FUNCTION_DOMAIN = 10,
    FUNCTION_DEFAULT = 11,
    FUNCTION_OVERLOAD = 13
};
extern const struct schema function_schema;

/* GraphProto */
enum {
    GRAPH_NODE = 1,
    GRAPH_NAME = 2,
    GRAPH_WEIGHT = 5,
    GRAPH_INPUT = 11,
    GRAPH_OUTPUT = 12,
    GRAPH_SPARSE_WEIGHT = 15
};
extern const struct schema graph_schema;

/* NodeProto */
enum {
    NODE_INPUT = 1,
    NODE_OUTPUT = 2,
    NODE_NAME = 3,
    NODE_OP = 4,
    NODE_ATTRIBUTE = 5,
    NODE_DOMAIN = 7,
    NODE_OVERLOAD = 8
};
extern const struct schema node_schema;

/* AttributeProto */
enum {
    ATTRIBUTE_NAME = 1,
    ATTRIBUTE_FLOAT = 2,
    ATTRIBUTE_INT = 3,
    ATTRIBUTE_STRING = 4,
    ATTRIBUTE_TENSOR = 5,
    ATTRIBUTE_GRAPH = 6,
    ATTRIBUTE_FLOATS = 7,
    ATTRIBUTE_INTS = 8,
    ATTRIBUTE_STRINGS = 9,
    ATTRIBUTE_TYPE = 14,
    ATTRIBUTE_KIND = 20,
    ATTRIBUTE_REFERENCE = 21,
    ATTRIBUTE_SPARSE = 22
};
extern const struct schema attribute_schema;

/* ValueInfoProto */
enum { TERMINAL_NAME = 1, TERMINAL_TYPE = 2 };
extern const struct schema terminal_schema;

/* TypeProto */
enum {
    TYPE_TENSOR = 1,
    TYPE_SEQUENCE = 4,
    TYPE_MAP = 5,
    TYPE_OPAQUE = 7,
    TYPE_SPARSE = 8,
    TYPE_OPTIONAL = 9
};
extern const struct schema type_schema;

/* TypeProto.Sequence and TypeProto.Optional */
enum { CONTAINER_ITEM = 1 };
extern const struct schema container_schema;

/* TypeProto.Tensor */
enum { DENSE_DTYPE = 1, DENSE_SHAPE = 2 };
extern const struct schema dense_schema;

/* TensorShapeProto */
enum { SHAPE_DIM = 1 };
extern const struct schema shape_schema;

/* TensorShapeProto.Dimension */
enum { DIM_SIZE = 1, DIM_SYMBOL = 2 };
extern const struct schema dim_schema;

/* TensorProto */
enum {
    TENSOR_DIMS = 1,
    TENSOR_DTYPE = 2,
    TENSOR_SEGMENT = 3,
    TENSOR_FLOATS = 4,
    TENSOR_INT32S = 5,
    TENSOR_INT64S = 7,
    TENSOR_NAME = 8,
    TENSOR_RAW = 9,
    TENSOR_DOUBLES = 10,
    TENSOR_UINT64S = 11,
    TENSOR_EXTERNAL = 13,
    TENSOR_LOCATION = 14
};
extern const struct schema tensor_schema;

/* StringStringEntryProto */
enum { ENTRY_KEY = 1, ENTRY_VALUE = 2 };
extern const struct schema entry_schema;

/* SparseTensorProto */
enum { SPARSE_VALUES = 1, SPARSE_INDICES = 2, SPARSE_DIMS = 3 };
extern const struct schema sparse_schema;

/* SequenceProto and OptionalProto */
enum { HOLDER_NAME = 1, HOLDER_KIND = 2, HOLDER_TENSOR = 3, HOLDER_SEQUENCE = 5 };
extern const struct schema holder_schema;

/* Values of ATTRIBUTE_KIND beyond enum attr_kind, of TENSOR_LOCATION, and of HOLDER_KIND. */
enum { KIND_SPARSE_TENSOR = 11 };
enum { LOCATION_EXTERNAL = 1 };
enum { HOLDS_TENSOR = 1, HOLDS_SEQUENCE = 3 };

/* The field of an attribute that holds a value of this kind; 0 for a kind that Lockstep lacks. */
int attribute_field(int64_t kind);

#endif
