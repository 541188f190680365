/* Reads TypeProto. */
#include "model/formats/onnx_reader.h"

#include "model/formats/rules.h"

#include <inttypes.h>

lks_status onnx_dtype(int64_t number, lks_dtype *dtype, lks_error *err)
{
    if (dtype_lacked(number))
        return FAIL(err, LKS_UNSUPPORTED, "type %s is not supported", dtype_lacked(number));
    if (number < 0 || number >= DTYPE_COUNT)
        return FAIL(err, LKS_UNSUPPORTED, "ONNX's element type %" PRId64 " is not supported",
                    number);
    *dtype = (lks_dtype)number;
    return LKS_OK;
}

static lks_status read_dense(struct onnx_reader *r, const struct message *m, lks_type *type)
{
    struct message dense, shape, dim;
    TRY(onnx_child(r, m, TYPE_TENSOR, &dense_schema, &dense));
    TRY(onnx_dtype(message_int(&dense, DENSE_DTYPE), &type->dtype, r->err));
    if (!dense.counts[DENSE_SHAPE])
        return LKS_OK;
    TRY(onnx_child(r, &dense, DENSE_SHAPE, &shape_schema, &shape));
    TRY(check_stored_rank(shape.counts[SHAPE_DIM], r->err));
    type->rank = 0;
    for (struct span rest = shape.all, item; message_next(&rest, SHAPE_DIM, &item);) {
        const char *symbol;
        TRY(message_open(item, &dim_schema, &dim, r->err));
        TRY(onnx_text(r, dim.last[DIM_SYMBOL], &symbol));
        int64_t size = dim.counts[DIM_SIZE] && !symbol[0] ? message_int(&dim, DIM_SIZE) : -1;
        TRY(type_set_dim(type, type->rank++, size, symbol, r->err));
    }
    return LKS_OK;
}

/* If `m` is a container of that kind, replaces it by the type of its item. */
static lks_status unwrap(struct onnx_reader *r, struct message *m, int number, bool *wrapped)
{
    struct message container;
    *wrapped = m->counts[number] > 0;
    if (!*wrapped)
        return LKS_OK;
    TRY(onnx_child(r, m, number, &container_schema, &container));
    return onnx_child(r, &container, CONTAINER_ITEM, &type_schema, m);
}

lks_status onnx_read_type(struct onnx_reader *r, const struct message *m, lks_type *type,
                          bool *foreign)
{
    struct message item = *m;
    *type = (lks_type){.rank = -1};
    TRY(unwrap(r, &item, TYPE_OPTIONAL, &type->optional));
    TRY(unwrap(r, &item, TYPE_SEQUENCE, &type->sequence));
    *foreign = item.counts[TYPE_SEQUENCE] || item.counts[TYPE_OPTIONAL] || item.counts[TYPE_MAP] ||
               item.counts[TYPE_OPAQUE] || item.counts[TYPE_SPARSE];
    return *foreign ? LKS_OK : read_dense(r, &item, type);
}
