/* Reads TensorProto and SparseTensorProto, however their values are stored. */
#include "model/formats/onnx_reader.h"

#include "model/formats/foreign.h"
#include "model/formats/number.h"
#include "model/formats/rules.h"

#include <inttypes.h>
#include <string.h>

static lks_status read_dims(struct onnx_reader *r, const struct message *m, int number,
                            lks_tensor *shape)
{
    size_t rank = message_varint_count(m, number);
    TRY(check_stored_rank((int64_t)rank, r->err));
    shape->rank = (int)rank;
    TRY(message_varints(m, number, shape->dims, sizeof *shape->dims, r->err));
    lks_tensor checked = tensor_like(shape, dtype_size(shape->dtype) ? shape->dtype : LKS_UINT8);
    return tensor_validate(&checked, r->err);
}

static lks_status check_size(const lks_tensor *shape, uint64_t size, lks_error *err)
{
    if (size != weight_size(shape))
        return FAIL(err, LKS_INVALID, "%s needs %zu bytes of data, but has %" PRIu64,
                    tensor_text(shape).text, weight_size(shape), size);
    return LKS_OK;
}

struct place {
    const char *location;
    uint64_t offset, length;
};

static lks_status read_entry(struct onnx_reader *r, struct span bytes, struct place *place)
{
    struct message entry;
    const char *key, *value;
    TRY(message_open(bytes, &entry_schema, &entry, r->err));
    TRY(onnx_text(r, entry.last[ENTRY_KEY], &key));
    TRY(onnx_text(r, entry.last[ENTRY_VALUE], &value));
    uint64_t *number = strcmp(key, "offset") == 0   ? &place->offset
                       : strcmp(key, "length") == 0 ? &place->length
                                                    : nullptr;
    if (strcmp(key, "location") == 0)
        place->location = value;
    if (number && !element_parse(LKS_UINT64, value, number))
        return FAIL(r->err, LKS_INVALID, "its external data has the %s '%s'", key, value);
    return LKS_OK;
}

static lks_status read_external(struct onnx_reader *r, const struct message *m,
                                struct weight *weight)
{
    struct place place = {"", 0, weight_size(&weight->shape)};
    for (struct span rest = m->all, item; message_next(&rest, TENSOR_EXTERNAL, &item);)
        TRY(read_entry(r, item, &place));
    if (!place.location[0])
        return FAIL(r->err, LKS_INVALID, "its external data has no location");
    /* Some exporters write a length of 0 for none. */
    if (place.length != 0)
        TRY(check_size(&weight->shape, place.length, r->err));
    size_t size = weight_size(&weight->shape);
    if (size == 0)
        return LKS_OK;
    const struct mapped_file *file;
    TRY(external_file(&r->external, place.location, &file, r->err));
    if (is_lfs_pointer(file->bytes, file->size))
        return FAIL(r->err, LKS_INVALID, "%s is %s", place.location,
                    foreign_format(file->bytes, file->size));
    if (place.offset > file->size || size > file->size - place.offset)
        return FAIL(r->err, LKS_INVALID,
                    "%s is truncated: it has %zu bytes, and %zu are needed from byte %" PRIu64,
                    place.location, file->size, size, place.offset);
    weight->bytes = (const uint8_t *)file->bytes + place.offset;
    return LKS_OK;
}

static int typed_field(lks_dtype dtype)
{
    if (dtype == LKS_FLOAT32 || dtype == LKS_FLOAT64)
        return dtype == LKS_FLOAT32 ? TENSOR_FLOATS : TENSOR_DOUBLES;
    if (dtype == LKS_UINT32 || dtype == LKS_UINT64)
        return TENSOR_UINT64S;
    return dtype == LKS_INT64 ? TENSOR_INT64S : TENSOR_INT32S;
}

/* A varint holds one element's bits, or one packed byte of a narrow type. */
static lks_status read_varints(struct onnx_reader *r, const struct message *m, int number,
                               struct weight *weight)
{
    size_t width = dtype_size(weight->shape.dtype);
    size_t size = message_varint_count(m, number) * width;
    TRY(check_size(&weight->shape, size, r->err));
    uint8_t *bytes;
    TRY(ARENA_NEW(r->arena, bytes, size, r->err));
    weight->bytes = bytes;
    return message_varints(m, number, bytes, width, r->err);
}

static lks_status read_values(struct onnx_reader *r, const struct message *m, struct weight *weight)
{
    int64_t dtype = message_int(m, TENSOR_DTYPE);
    if (dtype <= 0)
        return FAIL(r->err, LKS_INVALID, "it has no element type");
    TRY(onnx_dtype(dtype, &weight->shape.dtype, r->err));
    TRY(read_dims(r, m, TENSOR_DIMS, &weight->shape));
    if (m->counts[TENSOR_SEGMENT])
        return FAIL(r->err, LKS_UNSUPPORTED, "it is stored in segments");
    if (!dtype_in(weight->shape.dtype, ANY_TYPE))
        return LKS_OK;
    if (message_int(m, TENSOR_LOCATION) == LOCATION_EXTERNAL)
        return read_external(r, m, weight);
    struct span bytes = m->last[TENSOR_RAW];
    if (bytes.size == 0) {
        int number = typed_field(weight->shape.dtype);
        if (tensor_schema.kinds[number] == VARINTS)
            return read_varints(r, m, number, weight);
        TRY(message_join(m, number, r->arena, &bytes, r->err));
    }
    weight->bytes = bytes.bytes;
    return check_size(&weight->shape, bytes.size, r->err);
}

static lks_status blame(const struct weight *weight, lks_status status, lks_error *err)
{
    if (status != LKS_OK)
        error_prefix(err, "tensor '%s'", weight->name);
    return status;
}

lks_status onnx_read_tensor(struct onnx_reader *r, const struct message *m, struct weight *weight)
{
    *weight = (struct weight){0};
    TRY(onnx_text(r, m->last[TENSOR_NAME], &weight->name));
    return blame(weight, read_values(r, m, weight), r->err);
}

/* An index is a position in the flattened tensor, or one coordinate for each dimension. */
static lks_status scatter(const lks_tensor *values, const lks_tensor *indices,
                          const lks_tensor *dense, lks_error *err)
{
    bool flat = indices->rank == 1;
    int64_t count = tensor_count(values), width = flat ? 1 : dense->rank;
    if (values->rank != 1 || !dtype_in(indices->dtype, SIGNED) || indices->dims[0] != count ||
        (!flat && (indices->rank != 2 || indices->dims[1] != width)))
        return FAIL(err, LKS_INVALID, "sparse values %s do not fit indices %s",
                    tensor_text(values).text, tensor_text(indices).text);
    for (int64_t i = 0; i < count; i++) {
        int64_t at = 0;
        for (int d = 0; d < width; d++) {
            int64_t index = tensor_int(indices, i * width + d);
            int64_t size = flat ? tensor_count(dense) : dense->dims[d];
            if (index < 0 || index >= size)
                return FAIL(err, LKS_INVALID, "the sparse index %" PRId64 " is outside %s", index,
                            tensor_text(dense).text);
            at = at * size + index;
        }
        memcpy(tensor_at(dense, at), tensor_at(values, i), dtype_size(dense->dtype));
    }
    return LKS_OK;
}

static lks_status read_part(struct onnx_reader *r, const struct message *m, int number,
                            struct weight *weight)
{
    struct message child;
    TRY(onnx_child(r, m, number, &tensor_schema, &child));
    return onnx_read_tensor(r, &child, weight);
}

/* On entry `weight` holds the values that are not zero. */
static lks_status densify(struct onnx_reader *r, const struct message *m, struct weight *weight)
{
    struct weight values = *weight, indices;
    lks_tensor dense = {.dtype = values.shape.dtype};
    TRY(read_dims(r, m, SPARSE_DIMS, &dense));
    weight->shape = dense;
    if (!dtype_in(dense.dtype, ANY_TYPE))
        return LKS_OK;
    TRY(onnx_spend(r, lks_tensor_bytes(&dense), "the sparse tensor"));
    if (!(dense.data = arena_alloc(r->arena, lks_tensor_bytes(&dense), 1, r->err)))
        return error_status(r->err);
    if (tensor_count(&values.shape) > 0) {
        lks_tensor parts[2] = {0};
        TRY(read_part(r, m, SPARSE_INDICES, &indices));
        lks_status status = weight_load(&values, nullptr, &parts[0], r->err);
        if (status == LKS_OK)
            status = weight_load(&indices, nullptr, &parts[1], r->err);
        if (status == LKS_OK)
            status = scatter(&parts[0], &parts[1], &dense, r->err);
        tensors_free(parts, 2);
        TRY(status);
    }
    return weight_from_tensor(&dense, r->arena, weight, r->err);
}

lks_status onnx_read_sparse(struct onnx_reader *r, const struct message *m, struct weight *weight)
{
    TRY(read_part(r, m, SPARSE_VALUES, weight));
    return blame(weight, densify(r, m, weight), r->err);
}
