/* lockstep convert: a model or a tensor from one format to another. */
#include "cli/command.h"

#include "cli/results.h"
#include "conformance/builtin.h"
#include "conformance/report/json_writer.h"
#include "model/file.h"

static lks_status convert_tensor(const char *from, const char *to, lks_error *err)
{
    lks_tensor tensor;
    TRY(lks_tensor_load(from, nullptr, &tensor, err));
    lks_status status = lks_tensor_save(&tensor, to, err);
    lks_tensor_free(&tensor);
    return status;
}

static lks_status convert_model(const struct options *options, const char *from, const char *to,
                                lks_error *err)
{
    lks_model *model;
    struct input_request request = options_inputs(options, 0);
    TRY(builtin_open(from, &request, &model, err));
    lks_status status = lks_model_save(model, to, err);
    lks_model_free(model);
    return status;
}

static lks_status write_json(const void *data, FILE *out, lks_error *)
{
    const struct options *options = data;
    struct json_writer w = json_start(out, "convert");
    json_put_text(&w, "from", options->arguments.items[0]);
    json_put_text(&w, "to", options->arguments.items[1]);
    json_close(&w, '}');
    return LKS_OK;
}

static int run(const struct options *options)
{
    const char *from = options->arguments.items[0], *to = options->arguments.items[1];
    bool is_tensor = path_has_extension(to, ".npy") || path_has_extension(to, ".pb");
    lks_error err;
    if ((is_tensor ? convert_tensor(from, to, &err) : convert_model(options, from, to, &err)) !=
            LKS_OK ||
        command_write(options->json, write_json, options, &err) != LKS_OK)
        return command_error(&err);
    return STATUS_PASSED;
}

const struct command convert_command = {
    "convert",
    "IN OUT",
    "Change the format of a model or a tensor",
    "OUT's extension decides: .onnx or .json for a model, .npy or .pb for a tensor or\n"
    "a picture. OUT appears whole or not at all. --shape and --input tell a .ptl file\n"
    "the ranks and types of its inputs.\n\n"
    "  lockstep convert superpoint superpoint.onnx",
    .min_arguments = 2,
    .max_arguments = 2,
    .options = WITH(INPUT) | WITH(SHAPE) | WITH(JSON),
    .run = run};
