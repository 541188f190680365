#include "tests/catalog/fixtures.h"

#include "conformance/generator/script.h"
#include "lockstep/ref.h"
#include "model/file.h"
#include "model/formats/onnx.h"

/* The model has one input and one output. */
static lks_status write_case(const char *folder, const struct specimen *specimen, bool backwards,
                             size_t max_bytes, lks_error *err)
{
    char path[PATH_MAX];
    lks_ref *ref;
    lks_tensor output;
    TRY(path_format(path, err, "%s/test_data_set_0", folder));
    TRY(folder_create(path, err));
    TRY(path_format(path, err, "%s/test_data_set_0/input_0.pb", folder));
    TRY(lks_tensor_save(specimen->sets[0], path, err));
    TRY(path_format(path, err, "%s/test_data_set_0/output_0.pb", folder));
    TRY(lks_ref_create(specimen->model, 0, &ref, err));
    lks_status status = lks_ref_run(ref, specimen->sets[0], &output, nullptr, err);
    lks_ref_free(ref);
    TRY(status);
    status = lks_tensor_save(&output, path, err);
    lks_tensor_free(&output);
    TRY(status);
    struct node *nodes = specimen->model->graph.nodes, first = nodes[0];
    if (backwards) {
        nodes[0] = nodes[1];
        nodes[1] = first;
    }
    TRY(path_format(path, err, "%s/model.onnx", folder));
    return onnx_save_model(specimen->model, path, max_bytes, err);
}

static lks_status write_script(const char *folder, const char *script, bool backwards,
                               size_t max_bytes, lks_error *err)
{
    struct specimen specimen;
    TRY(script_build(folder, script, 1, &specimen, err));
    lks_status status = write_case(folder, &specimen, backwards, max_bytes, err);
    lks_model_free(specimen.model);
    return status;
}

lks_status fixtures_write(lks_error *err)
{
    const char *layers = "MatMul(MatMul(f32[3,20], const f32[20,20]), const f32[20,20])";
    TRY(write_script("product", layers, false, ONNX_MAX_BYTES, err));
    TRY(write_script("external", layers, false, 1000, err));
    return write_script("unsorted", layers, true, ONNX_MAX_BYTES, err);
}
