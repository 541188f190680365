#include "model/formats/onnx_schema.h"

#include "model/graph.h"

const struct schema model_schema = {"model",
                                    {[MODEL_IR_VERSION] = VARINT,
                                     [MODEL_PRODUCER] = DELIMITED,
                                     [MODEL_PRODUCER_VERSION] = DELIMITED,
                                     [MODEL_GRAPH] = DELIMITED,
                                     [MODEL_OPSET] = DELIMITED,
                                     [MODEL_FUNCTION] = DELIMITED}};

const struct schema opset_schema = {"opset",
                                    {[OPSET_DOMAIN] = DELIMITED, [OPSET_VERSION] = VARINT}};

const struct schema function_schema = {"function",
                                       {[FUNCTION_NAME] = DELIMITED,
                                        [FUNCTION_INPUT] = DELIMITED,
                                        [FUNCTION_OUTPUT] = DELIMITED,
                                        [FUNCTION_NODE] = DELIMITED,
                                        [FUNCTION_OPSET] = DELIMITED,
                                        [FUNCTION_DOMAIN] = DELIMITED,
                                        [FUNCTION_DEFAULT] = DELIMITED,
                                        [FUNCTION_OVERLOAD] = DELIMITED}};

const struct schema graph_schema = {"graph",
                                    {[GRAPH_NODE] = DELIMITED,
                                     [GRAPH_NAME] = DELIMITED,
                                     [GRAPH_WEIGHT] = DELIMITED,
                                     [GRAPH_INPUT] = DELIMITED,
                                     [GRAPH_OUTPUT] = DELIMITED,
                                     [GRAPH_SPARSE_WEIGHT] = DELIMITED}};

const struct schema node_schema = {"node",
                                   {[NODE_INPUT] = DELIMITED,
                                    [NODE_OUTPUT] = DELIMITED,
                                    [NODE_NAME] = DELIMITED,
                                    [NODE_OP] = DELIMITED,
                                    [NODE_ATTRIBUTE] = DELIMITED,
                                    [NODE_DOMAIN] = DELIMITED,
                                    [NODE_OVERLOAD] = DELIMITED}};

const struct schema attribute_schema = {"attribute",
                                        {[ATTRIBUTE_NAME] = DELIMITED,
                                         [ATTRIBUTE_FLOAT] = FIXED32,
                                         [ATTRIBUTE_INT] = VARINT,
                                         [ATTRIBUTE_STRING] = DELIMITED,
                                         [ATTRIBUTE_TENSOR] = DELIMITED,
                                         [ATTRIBUTE_GRAPH] = DELIMITED,
                                         [ATTRIBUTE_FLOATS] = FIXED32S,
                                         [ATTRIBUTE_INTS] = VARINTS,
                                         [ATTRIBUTE_STRINGS] = DELIMITED,
                                         [ATTRIBUTE_TYPE] = DELIMITED,
                                         [ATTRIBUTE_KIND] = VARINT,
                                         [ATTRIBUTE_REFERENCE] = DELIMITED,
                                         [ATTRIBUTE_SPARSE] = DELIMITED}};

const struct schema terminal_schema = {"input or output",
                                       {[TERMINAL_NAME] = DELIMITED, [TERMINAL_TYPE] = DELIMITED}};

const struct schema type_schema = {"type",
                                   {[TYPE_TENSOR] = DELIMITED,
                                    [TYPE_SEQUENCE] = DELIMITED,
                                    [TYPE_MAP] = DELIMITED,
                                    [TYPE_OPAQUE] = DELIMITED,
                                    [TYPE_SPARSE] = DELIMITED,
                                    [TYPE_OPTIONAL] = DELIMITED}};

const struct schema container_schema = {"type", {[CONTAINER_ITEM] = DELIMITED}};

const struct schema dense_schema = {"type", {[DENSE_DTYPE] = VARINT, [DENSE_SHAPE] = DELIMITED}};

const struct schema shape_schema = {"shape", {[SHAPE_DIM] = DELIMITED}};

const struct schema dim_schema = {"dimension", {[DIM_SIZE] = VARINT, [DIM_SYMBOL] = DELIMITED}};

const struct schema tensor_schema = {"tensor",
                                     {[TENSOR_DIMS] = VARINTS,
                                      [TENSOR_DTYPE] = VARINT,
                                      [TENSOR_SEGMENT] = DELIMITED,
                                      [TENSOR_FLOATS] = FIXED32S,
                                      [TENSOR_INT32S] = VARINTS,
                                      [TENSOR_INT64S] = VARINTS,
                                      [TENSOR_NAME] = DELIMITED,
                                      [TENSOR_RAW] = DELIMITED,
                                      [TENSOR_DOUBLES] = FIXED64S,
                                      [TENSOR_UINT64S] = VARINTS,
                                      [TENSOR_EXTERNAL] = DELIMITED,
                                      [TENSOR_LOCATION] = VARINT}};

const struct schema entry_schema = {"external data entry",
                                    {[ENTRY_KEY] = DELIMITED, [ENTRY_VALUE] = DELIMITED}};

const struct schema sparse_schema = {
    "sparse tensor",
    {[SPARSE_VALUES] = DELIMITED, [SPARSE_INDICES] = DELIMITED, [SPARSE_DIMS] = VARINTS}};

const struct schema holder_schema = {"sequence or optional",
                                     {[HOLDER_NAME] = DELIMITED,
                                      [HOLDER_KIND] = VARINT,
                                      [HOLDER_TENSOR] = DELIMITED,
                                      [HOLDER_SEQUENCE] = DELIMITED}};

int attribute_field(int64_t kind)
{
    static const uint8_t fields[] = {
        [ATTR_FLOAT] = ATTRIBUTE_FLOAT,
        [ATTR_INT] = ATTRIBUTE_INT,
        [ATTR_STRING] = ATTRIBUTE_STRING,
        [ATTR_TENSOR] = ATTRIBUTE_TENSOR,
        [ATTR_GRAPH] = ATTRIBUTE_GRAPH,
        [ATTR_FLOATS] = ATTRIBUTE_FLOATS,
        [ATTR_INTS] = ATTRIBUTE_INTS,
        [ATTR_STRINGS] = ATTRIBUTE_STRINGS,
        [KIND_SPARSE_TENSOR] = ATTRIBUTE_SPARSE,
        [ATTR_TYPE] = ATTRIBUTE_TYPE,
    };
    return kind >= 0 && kind <= ATTR_TYPE ? fields[kind] : 0;
}
