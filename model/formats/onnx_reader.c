#include "model/formats/onnx_reader.h"

#include "model/limits.h"

#include <string.h>

void onnx_reader_start(struct onnx_reader *r, lks_model *model, const char *path, size_t size,
                       lks_error *err)
{
    *r = (struct onnx_reader){
        .arena = &model->arena,
        .external = {model, &r->scratch, path},
        .allowance = MAX_EXPANSION + MAX_EXPANSION_PER_BYTE * (int64_t)size,
        .err = err,
    };
}

lks_status onnx_spend(struct onnx_reader *r, size_t bytes, const char *what)
{
    if (bytes > (size_t)r->allowance)
        return FAIL(r->err, LKS_LIMIT, "%s would take over %s plus %d times the size of the file",
                    what, size_text(MAX_EXPANSION).text, MAX_EXPANSION_PER_BYTE);
    r->allowance -= (int64_t)bytes;
    return LKS_OK;
}

lks_status onnx_child(struct onnx_reader *r, const struct message *parent, int number,
                      const struct schema *schema, struct message *child)
{
    struct span bytes;
    TRY(message_join(parent, number, r->arena, &bytes, r->err));
    return message_open(bytes, schema, child, r->err);
}

lks_status onnx_text(struct onnx_reader *r, struct span bytes, const char **text)
{
    *text = "";
    if (bytes.size == 0)
        return LKS_OK;
    if (memchr(bytes.bytes, '\0', bytes.size))
        return FAIL(r->err, LKS_UNSUPPORTED, "a name or string holds a NUL byte");
    const char *copy = arena_string(r->arena, (const char *)bytes.bytes, bytes.size, r->err);
    if (!copy)
        return error_status(r->err);
    *text = copy;
    return LKS_OK;
}
