#include "model/files/save.h"

#include "model/file.h"
#include "model/formats/json_graph.h"
#include "model/formats/npy.h"
#include "model/formats/onnx.h"
#include "model/formats/rules.h"

lks_status lks_model_save(const lks_model *model, const char *path, lks_error *err)
{
    TRY(check_writable(&model->graph, err));
    if (path_has_extension(path, ".onnx"))
        return onnx_save_model(model, path, ONNX_MAX_BYTES, err);
    if (!path_has_extension(path, ".json"))
        return FAIL(err, LKS_INVALID, "%s: a model's file name must end in .onnx or .json", path);
    struct output_file file;
    TRY(output_open(&file, path, REPLACE_EXISTING, err));
    json_write_model(file.stream, model);
    return output_close(&file, LKS_OK, err);
}

lks_status tensor_save_pb(const lks_tensor *tensor, const char *name, const lks_type *type,
                          const char *path, lks_error *err)
{
    struct output_file file;
    TRY(tensor_validate(tensor, err));
    TRY(output_open(&file, path, REPLACE_EXISTING, err));
    return output_close(&file, onnx_write_value(file.stream, tensor, name, type, err), err);
}

lks_status lks_tensor_save(const lks_tensor *tensor, const char *path, lks_error *err)
{
    TRY(tensor_validate(tensor, err));
    if (!tensor->data && lks_tensor_bytes(tensor) > 0)
        return FAIL(err, LKS_INVALID, "%s: the tensor has no data", path);
    if (path_has_extension(path, ".pb"))
        return tensor_save_pb(tensor, nullptr, nullptr, path, err);
    if (!path_has_extension(path, ".npy"))
        return FAIL(err, LKS_INVALID, "%s: a tensor's file name must end in .npy or .pb", path);
    if (tensor->kind != LKS_TENSOR)
        return FAIL(err, LKS_INVALID, "%s: a .npy file cannot hold %s; use .pb", path,
                    tensor->kind == LKS_NONE ? "an empty optional" : "a sequence");
    struct output_file file;
    TRY(output_open(&file, path, REPLACE_EXISTING, err));
    npy_write(file.stream, tensor);
    return output_close(&file, LKS_OK, err);
}
