#include "model/formats/npy.h"

#include "model/formats/foreign.h"
#include "model/formats/rules.h"
#include "model/integers.h"

#include <inttypes.h>
#include <string.h>

#define HEADER_ALIGNMENT 64
#define CHUNK_ELEMENTS 2048

static const char *const codes[DTYPE_COUNT] = {
    [LKS_FLOAT16] = "f2", [LKS_FLOAT32] = "f4", [LKS_FLOAT64] = "f8", [LKS_INT8] = "i1",
    [LKS_INT16] = "i2",   [LKS_INT32] = "i4",   [LKS_INT64] = "i8",   [LKS_UINT8] = "u1",
    [LKS_UINT16] = "u2",  [LKS_UINT32] = "u4",  [LKS_UINT64] = "u8",  [LKS_BOOL] = "b1",
};

/* The header is a Python dictionary. */
struct cursor {
    const char *at, *end;
};

struct header {
    char descr[32];
    bool fortran_order, has_shape;
    int rank; /* may be over the limit */
    int64_t dims[LKS_MAX_RANK];
};

static bool take(struct cursor *c, const char *word)
{
    while (c->at < c->end && (*c->at == ' ' || *c->at == '\t' || *c->at == '\n'))
        c->at++;
    bool found = has_magic(c->at, (size_t)(c->end - c->at), 0, word);
    c->at += found ? strlen(word) : 0;
    return found;
}

static bool take_string(struct cursor *c, char *text, size_t size)
{
    if (!take(c, "'") && !take(c, "\""))
        return false;
    const char *close = memchr(c->at, c->at[-1], (size_t)(c->end - c->at));
    if (!close || (size_t)(close - c->at) >= size)
        return false;
    snprintf(text, size, "%.*s", (int)(close - c->at), c->at);
    c->at = close + 1;
    return true;
}

static bool take_shape(struct cursor *c, struct header *header)
{
    if (!take(c, "("))
        return false;
    for (header->rank = 0; !take(c, ")"); header->rank += header->rank <= LKS_MAX_RANK) {
        const char *start = c->at;
        int64_t dim = 0;
        while (c->at < c->end && *c->at >= '0' && *c->at <= '9' && c->at - start < 18)
            dim = dim * 10 + (*c->at++ - '0');
        if (c->at == start)
            return false;
        if (header->rank < LKS_MAX_RANK)
            header->dims[header->rank] = dim;
        take(c, "L");
        if (!take(c, ",") && (c->at == c->end || *c->at != ')'))
            return false;
    }
    return true;
}

static lks_status parse_header(struct cursor c, struct header *header, lks_error *err)
{
    bool valid = take(&c, "{");
    while (valid && !take(&c, "}")) {
        char key[16];
        if (!take_string(&c, key, sizeof key) || !take(&c, ":"))
            key[0] = '\0';
        if (strcmp(key, "descr") == 0 && take(&c, "["))
            return FAIL(err, LKS_UNSUPPORTED, "an array of records is not a tensor");
        if (strcmp(key, "descr") == 0)
            valid = take_string(&c, header->descr, sizeof header->descr);
        else if (strcmp(key, "fortran_order") == 0)
            valid = (header->fortran_order = take(&c, "True")) || take(&c, "False");
        else
            valid = header->has_shape = strcmp(key, "shape") == 0 && take_shape(&c, header);
        take(&c, ",");
    }
    if (!valid || !header->descr[0] || !header->has_shape)
        return FAIL(err, LKS_INVALID, "the .npy header is damaged");
    return check_stored_rank(header->rank, err);
}

static lks_status find_dtype(const char *descr, lks_dtype wanted, lks_dtype *dtype, lks_error *err)
{
    const char *code = descr + strspn(descr, "<>|=");
    for (*dtype = 0; *dtype < DTYPE_COUNT; ++*dtype)
        if (codes[*dtype] && strcmp(code, codes[*dtype]) == 0)
            return LKS_OK;
    size_t untyped =
        strcmp(code, "V2") == 0 ? 2 : strcmp(code, "V1") == 0 || strcmp(code, "f1") == 0;
    *dtype = wanted;
    if (untyped && untyped == dtype_size(wanted) && npy_dtype(wanted) != wanted)
        return LKS_OK;
    if (untyped)
        return FAIL(err, LKS_INVALID, "the array holds untyped bytes ('%s'); save it as float32",
                    descr);
    return FAIL(err, LKS_UNSUPPORTED, "NumPy's type '%s' is not supported; save %s", descr,
                code[0] == 'O' ? "a plain array instead of pickled objects" : "real numbers");
}

static void copy_transposed(const uint8_t *from, const lks_tensor *to)
{
    int64_t index[LKS_MAX_RANK] = {0};
    size_t size = dtype_size(to->dtype);
    for (int64_t i = 0, count = tensor_count(to); i < count; i++) {
        int64_t at = 0;
        for (int d = to->rank - 1; d >= 0; d--)
            at = at * to->dims[d] + index[d];
        memcpy(tensor_at(to, i), from + (size_t)at * size, size);
        index_next(index, to->dims, to->rank);
    }
}

static void reverse_bytes(const lks_tensor *t)
{
    size_t size = dtype_size(t->dtype);
    for (int64_t i = 0, count = tensor_count(t); i < count; i++) {
        for (uint8_t *low = tensor_at(t, i), *high = low + size - 1; low < high; low++, high--) {
            uint8_t byte = *low;
            *low = *high;
            *high = byte;
        }
    }
}

/* Clears what a byte holds beyond a bool or a narrow type. */
static void tidy_bytes(const lks_tensor *t)
{
    uint8_t *bytes = t->data;
    for (int64_t i = 0, count = tensor_count(t); i < count; i++) {
        if (t->dtype == LKS_FLOAT4E2M1)
            bytes[i] &= 15;
        else
            tensor_set_int(t, i, bytes[i]);
    }
}

lks_status npy_read(const void *bytes, size_t size, lks_dtype wanted, lks_tensor *tensor,
                    lks_error *err)
{
    const uint8_t *file = bytes;
    if (size >= 8 && (file[6] < 1 || file[6] > 3))
        return FAIL(err, LKS_UNSUPPORTED, "version %d of .npy is not supported", file[6]);
    size_t start = size >= 8 && file[6] == 1 ? 10 : 12;
    uint32_t length = 0;
    if (size >= start)
        memcpy(&length, file + 8, start - 8);
    if (size < start || length > size - start)
        return FAIL(err, LKS_INVALID, "the .npy file is truncated within its header");
    const char *text = (const char *)file + start;
    struct header header = {0};
    TRY(parse_header((struct cursor){text, text + length}, &header, err));
    *tensor = tensor_of(LKS_UNDEFINED, header.rank, header.dims);
    TRY(find_dtype(header.descr, wanted, &tensor->dtype, err));
    TRY(tensor_validate(tensor, err));

    size_t has = size - start - length, needs = lks_tensor_bytes(tensor);
    if (has != needs)
        return FAIL(err, LKS_INVALID, "the .npy file %s: %s takes %zu bytes, and %zu are there",
                    has < needs ? "is truncated" : "holds more than one array",
                    tensor_text(tensor).text, needs, has);
    TRY(tensor_allocate(tensor, nullptr, err));
    if (header.fortran_order)
        copy_transposed(file + start + length, tensor);
    else
        memcpy(tensor->data, file + start + length, needs);
    if (header.descr[0] == '>')
        reverse_bytes(tensor);
    if (tensor->dtype == LKS_BOOL || dtype_traits(tensor->dtype)->bits < 8)
        tidy_bytes(tensor);
    return LKS_OK;
}

lks_dtype npy_dtype(lks_dtype dtype)
{
    if (dtype_in(dtype, TINY_INTEGERS))
        return dtype_traits(dtype)->is_signed ? LKS_INT8 : LKS_UINT8;
    return dtype_in(dtype, TINY_FLOATS | TYPE(LKS_BFLOAT16)) ? LKS_FLOAT32 : dtype;
}

static void write_header(FILE *out, const lks_tensor *t, lks_dtype dtype)
{
    char text[512];
    int length = snprintf(text, sizeof text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                          dtype_size(dtype) == 1 ? '|' : '<', codes[dtype]);
    for (int d = 0; d < t->rank; d++)
        length += snprintf(text + length, sizeof text - (size_t)length, "%s%" PRId64, d ? ", " : "",
                           t->dims[d]);
    length +=
        snprintf(text + length, sizeof text - (size_t)length, t->rank == 1 ? ",), }" : "), }");
    int padded = (int)round_up(10 + length + 1, HEADER_ALIGNMENT) - 10;
    fprintf(out, "%s%c%c%c%c%-*s\n", NPY_MAGIC, 1, 0, padded % 256, padded / 256, padded - 1, text);
}

void npy_write(FILE *out, const lks_tensor *tensor)
{
    lks_dtype dtype = npy_dtype(tensor->dtype);
    int64_t count = tensor_count(tensor);
    write_header(out, tensor, dtype);
    if (dtype == tensor->dtype && count > 0)
        fwrite(tensor->data, 1, lks_tensor_bytes(tensor), out);
    for (int64_t first = 0; dtype != tensor->dtype && first < count; first += CHUNK_ELEMENTS) {
        float widened[CHUNK_ELEMENTS];
        int64_t length = min64(count - first, CHUNK_ELEMENTS);
        lks_tensor from = {tensor->dtype, 1, {length}, tensor_at(tensor, first)};
        lks_tensor to = {dtype, 1, {length}, widened};
        tensor_convert(&from, &to);
        fwrite(widened, 1, lks_tensor_bytes(&to), out);
    }
}
