/* Reads the .pb files that hold one value. */
#include "model/formats/onnx.h"

#include "model/formats/onnx_reader.h"

static lks_status read_dense(struct onnx_reader *r, struct span bytes, lks_tensor *tensor)
{
    struct message m;
    struct weight weight;
    TRY(message_open(bytes, &tensor_schema, &m, r->err));
    TRY(onnx_read_tensor(r, &m, &weight));
    return weight_copy(&weight, nullptr, tensor, r->err);
}

static lks_status read_sequence(struct onnx_reader *r, struct span bytes, lks_dtype dtype,
                                lks_tensor *sequence)
{
    struct message m;
    TRY(message_open(bytes, &holder_schema, &m, r->err));
    int64_t kind = message_int(&m, HOLDER_KIND);
    if (kind != 0 && kind != HOLDS_TENSOR)
        return FAIL(r->err, LKS_UNSUPPORTED, "not a sequence of tensors");
    *sequence = (lks_tensor){dtype, 1, {m.counts[HOLDER_TENSOR]}, .kind = LKS_SEQUENCE};
    TRY(tensor_allocate(sequence, nullptr, r->err));
    lks_tensor *items = sequence->data, *item = items;
    for (struct span rest = m.all, part; message_next(&rest, HOLDER_TENSOR, &part); item++) {
        TRY(read_dense(r, part, item));
        sequence->dtype = items[0].dtype;
        if (item->dtype != sequence->dtype)
            return FAIL(r->err, LKS_INVALID, "the sequence holds both %s and %s",
                        lks_dtype_name(sequence->dtype), lks_dtype_name(item->dtype));
    }
    return LKS_OK;
}

static lks_status read_optional(struct onnx_reader *r, struct span bytes, lks_dtype dtype,
                                lks_tensor *tensor)
{
    struct message m;
    TRY(message_open(bytes, &holder_schema, &m, r->err));
    if (m.counts[HOLDER_TENSOR])
        return read_dense(r, m.last[HOLDER_TENSOR], tensor);
    if (m.counts[HOLDER_SEQUENCE])
        return read_sequence(r, m.last[HOLDER_SEQUENCE], dtype, tensor);
    int64_t kind = message_int(&m, HOLDER_KIND);
    if (kind != 0 && kind != HOLDS_TENSOR && kind != HOLDS_SEQUENCE)
        return FAIL(r->err, LKS_UNSUPPORTED, "not an optional tensor or sequence");
    *tensor = (lks_tensor){.dtype = dtype, .kind = LKS_NONE};
    return LKS_OK;
}

/* A TensorProto would otherwise pass for an empty sequence or optional, which has no such field. */
static bool is_plain_tensor(struct span bytes)
{
    struct message m;
    return message_open(bytes, &tensor_schema, &m, &(lks_error){0}) == LKS_OK &&
           (m.counts[TENSOR_RAW] || m.counts[TENSOR_NAME] || m.counts[TENSOR_FLOATS]);
}

lks_status onnx_read_value(struct span bytes, const char *path, const lks_type *type,
                           lks_tensor *tensor, lks_error *err)
{
    lks_model *owner;
    TRY(model_create("", &owner, err));
    struct onnx_reader r;
    onnx_reader_start(&r, owner, path, bytes.size, err);
    lks_status status;
    if (!type || !(type->optional || type->sequence) || is_plain_tensor(bytes))
        status = read_dense(&r, bytes, tensor);
    else if (type->optional)
        status = read_optional(&r, bytes, type->dtype, tensor);
    else
        status = read_sequence(&r, bytes, type->dtype, tensor);
    arena_free(&r.scratch);
    lks_model_free(owner);
    return status;
}
