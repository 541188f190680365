#include "model/files/load.h"

#include "model/formats/convert.h"
#include "model/formats/external.h"
#include "model/formats/foreign.h"
#include "model/formats/json_graph.h"
#include "model/formats/npy.h"
#include "model/formats/onnx.h"
#include "model/formats/picture.h"
#include "model/pytorch/readers.h"

/* A file that is not protobuf of the expected kind may be something that has a name. */
static lks_status explain(struct span file, lks_status status, lks_error *err)
{
    const char *format = status == LKS_OK ? nullptr : foreign_format(file.bytes, file.size);
    return format ? FAIL(err, LKS_INVALID, "this is %s", format) : status;
}

static lks_status read_onnx(struct span file, const char *path, lks_model *model, lks_error *err)
{
    TRY(model_note_source(model, SOURCE_MODEL, file.bytes, file.size, err));
    return explain(file, onnx_read_model(file, path, model, err), err);
}

static lks_status read_model(struct span file, const char *path, struct example_source examples,
                             lks_model *model, lks_error *err)
{
    lks_status status =
        is_json_object(file.bytes, file.size) ? json_read_model(file.bytes, file.size, model, err)
        : has_magic(file.bytes, file.size, 0, ZIP_MAGIC)
            ? pytorch_read_model((struct mapped_file){file.bytes, file.size}, examples, model, err)
            : read_onnx(file, path, model, err);
    if (status == LKS_OK)
        status = model_link(model, err);
    if (status != LKS_OK)
        error_prefix(err, "%s", model->name);
    return status;
}

static lks_status keep_model(lks_model **model, lks_status status)
{
    if (status != LKS_OK) {
        lks_model_free(*model);
        *model = nullptr;
    }
    return status;
}

lks_status model_parse_named(const char *name, const void *bytes, size_t size, lks_model **model,
                             lks_error *err)
{
    TRY(model_create(name, model, err));
    return keep_model(model, read_model((struct span){bytes, size}, nullptr,
                                        (struct example_source){0}, *model, err));
}

lks_status lks_model_parse(const void *bytes, size_t size, lks_model **model, lks_error *err)
{
    return model_parse_named("model", bytes, size, model, err);
}

lks_status model_load_for(const char *path, struct example_source examples, lks_model **model,
                          lks_error *err)
{
    TRY(model_create(path, model, err));
    const struct mapped_file *file;
    TRY(keep_model(model, model_map_file(*model, path, &file, err)));
    return keep_model(
        model, read_model((struct span){file->bytes, file->size}, path, examples, *model, err));
}

lks_status lks_model_load(const char *path, lks_model **model, lks_error *err)
{
    return model_load_for(path, (struct example_source){0}, model, err);
}

typedef lks_status tensor_reader(struct span file, const char *path, const lks_type *type,
                                 lks_tensor *tensor, lks_error *err);

static lks_status read_pb(struct span file, const char *path, const lks_type *type,
                          lks_tensor *tensor, lks_error *err)
{
    return explain(file, onnx_read_value(file, path, type, tensor, err), err);
}

static lks_status read_any(struct span file, const char *path, const lks_type *type,
                           lks_tensor *tensor, lks_error *err)
{
    if (is_picture(file.bytes, file.size))
        return picture_read(file.bytes, file.size, type, tensor, err);
    if (has_magic(file.bytes, file.size, 0, NPY_MAGIC)) {
        TRY(npy_read(file.bytes, file.size, type ? type->dtype : LKS_UNDEFINED, tensor, err));
    } else if (read_pb(file, path, type, tensor, err) != LKS_OK) {
        if (path && path_has_extension(path, ".onnx"))
            return FAIL(err, LKS_INVALID, "this is a model, where a tensor or a picture is needed");
        if (err->status == LKS_INVALID && path && !path_has_extension(path, ".pb") &&
            !foreign_format(file.bytes, file.size))
            error_append(err, "; nor is it a .npy, PNG or JPEG file");
        return error_status(err);
    }
    return type ? convert_value(tensor, type->dtype, err) : LKS_OK;
}

lks_status tensor_parse(const void *bytes, size_t size, const lks_type *type, lks_tensor *tensor,
                        lks_error *err)
{
    *tensor = (lks_tensor){0};
    lks_status status = read_any((struct span){bytes, size}, nullptr, type, tensor, err);
    if (status != LKS_OK)
        lks_tensor_free(tensor);
    return status;
}

static lks_status load_tensor(tensor_reader *read, const char *path, const lks_type *type,
                              lks_tensor *tensor, lks_error *err)
{
    struct mapped_file file;
    *tensor = (lks_tensor){0};
    TRY(file_map(path, &file, err));
    lks_status status = read((struct span){file.bytes, file.size}, path, type, tensor, err);
    file_unmap(&file);
    if (status != LKS_OK) {
        lks_tensor_free(tensor);
        error_prefix(err, "%s", path);
    }
    return status;
}

lks_status tensor_load_pb(const char *path, const lks_type *type, lks_tensor *tensor,
                          lks_error *err)
{
    return load_tensor(read_pb, path, type, tensor, err);
}

lks_status lks_tensor_load(const char *path, const lks_type *type, lks_tensor *tensor,
                           lks_error *err)
{
    return load_tensor(read_any, path, type, tensor, err);
}
