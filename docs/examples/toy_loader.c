/*
 * A toy loader, which copies each float32 weight of an ONNX model, and its libFuzzer target.
 * It has a fault on purpose: it works out a tensor's size in 32 bits.
 */
#include <pb_decode.h>
#include <stdlib.h>
#include <string.h>

enum { MODEL_GRAPH = 7, GRAPH_WEIGHT = 5, TENSOR_DIMS = 1, TENSOR_RAW = 9 };

struct tensor {
    uint64_t count;
    const uint8_t *raw;
    size_t raw_size;
};

static bool load_weight(const struct tensor *t)
{
    uint32_t size = (uint32_t)(t->count * sizeof(float)); /* the fault */
    if (size == 0 || size != t->raw_size)
        return false;
    volatile float *values = malloc(size);
    for (uint64_t i = 0; values && i < t->count; i++) {
        float value;
        memcpy(&value, t->raw + i * sizeof value, sizeof value);
        values[i] = value;
    }
    free((void *)values);
    return true;
}

/* Depth 0 is the model, 1 its graph and 2 a weight. */
static bool load_message(const uint8_t *bytes, size_t size, int depth)
{
    pb_istream_t stream = pb_istream_from_buffer(bytes, size);
    struct tensor tensor = {1};
    pb_wire_type_t type;
    uint32_t field;
    bool at_end;
    while (pb_decode_tag(&stream, &type, &field, &at_end)) {
        uint64_t value;
        if (type != PB_WT_VARINT && type != PB_WT_STRING)
            return false;
        if (!pb_decode_varint(&stream, &value))
            return false;
        if (type == PB_WT_VARINT) {
            tensor.count *= depth == 2 && field == TENSOR_DIMS ? value : 1;
            continue;
        }
        const uint8_t *content = bytes + size - stream.bytes_left;
        if (!pb_read(&stream, nullptr, value))
            return false;
        if (depth == 2 && field == TENSOR_RAW)
            tensor = (struct tensor){tensor.count, content, value};
        if (depth < 2 && field == (depth ? GRAPH_WEIGHT : MODEL_GRAPH) &&
            !load_message(content, value, depth + 1))
            return false;
    }
    return at_end && (depth < 2 || load_weight(&tensor));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    load_message(data, size, 0);
    return 0;
}
