/* Each reader on any bytes. What one accepts is then read in full, so a bad length shows. */
#include "conformance/golden/baseline.h"
#include "fuzz/targets/targets.h"
#include "model/files/load.h"
#include "model/formats/foreign.h"
#include "model/formats/json_graph.h"
#include "model/formats/npy.h"
#include "model/formats/onnx.h"
#include "model/formats/picture.h"
#include "model/integers.h"
#include "ref/program.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXTERNAL_BYTES 4096

/* A folder with a file "weights" in it, for models that name external data. */
static char folder[PATH_MAX], weights[PATH_MAX];

static void remove_folder(void)
{
    remove(weights);
    remove(folder);
}

static void make_folder(void)
{
    static const char bytes[EXTERNAL_BYTES];
    const char *temporary = getenv("TMPDIR");
    lks_error err = {.message = "cannot make a temporary folder"};
    demand(path_format(folder, &err, "%s/lockstep-XXXXXX", temporary ? temporary : "/tmp") ==
                   LKS_OK &&
               mkdtemp(folder) && path_format(weights, &err, "%s/weights", folder) == LKS_OK &&
               file_write(weights, bytes, sizeof bytes, REPLACE_EXISTING, &err) == LKS_OK,
           "%s", err.message);
    atexit(remove_folder);
}

bool finish_model(lks_model *model, lks_status status, lks_error *err)
{
    struct program program;
    bool linked = accepted(status, err) && accepted(model_link(model, err), err);
    if (linked && weights_are_small(model))
        model_digest(model);
    if (linked && accepted(program_create(&program, model, err), err))
        program_free(&program);
    lks_model_free(model);
    return linked;
}

bool onnx_target(const uint8_t *data, size_t size)
{
    lks_model *model;
    lks_error err = {0};
    if (!folder[0])
        make_folder();
    /* Only the folder of a model's path is used, so the weights stand in for it. */
    return accepted(model_create("onnx", &model, &err), &err) &&
           finish_model(model, onnx_read_model((struct span){data, size}, weights, model, &err),
                        &err);
}

bool json_target(const uint8_t *data, size_t size)
{
    lks_model *model;
    lks_error err = {0};
    return accepted(model_create("json", &model, &err), &err) &&
           finish_model(model, json_read_model(data, size, model, &err), &err);
}

static bool finish_tensor(lks_tensor *tensor, lks_status status, const lks_error *err)
{
    if (accepted(status, err))
        tensor_digest(tensor);
    lks_tensor_free(tensor);
    return status == LKS_OK;
}

/* Reads a file as the value of an input, whose type follows from the file's size. */
static void read_for(const lks_type *types, int count, const uint8_t *data, size_t size)
{
    const lks_type *type = &types[size % (size_t)count];
    lks_tensor tensor;
    lks_error err = {0};
    finish_tensor(&tensor, tensor_parse(data, size, type, &tensor, &err), &err);
}

static const lks_type value_types[] = {{LKS_FLOAT32, -1},
                                       {LKS_BFLOAT16, -1},
                                       {LKS_INT4, -1},
                                       {LKS_INT64, -1},
                                       {LKS_FLOAT16, -1, .sequence = true},
                                       {LKS_BOOL, -1, .optional = true},
                                       {LKS_FLOAT32, -1, .sequence = true, .optional = true}};

bool npy_target(const uint8_t *data, size_t size)
{
    lks_tensor tensor = {0};
    lks_error err = {0};
    if (!has_magic(data, size, 0, NPY_MAGIC))
        return false;
    read_for(value_types, COUNT_OF(value_types), data, size);
    return finish_tensor(&tensor, npy_read(data, size, LKS_UNDEFINED, &tensor, &err), &err);
}

bool pb_target(const uint8_t *data, size_t size)
{
    lks_tensor tensor = {0};
    lks_error err = {0};
    read_for(value_types, COUNT_OF(value_types), data, size);
    return finish_tensor(
        &tensor, onnx_read_value((struct span){data, size}, nullptr, nullptr, &tensor, &err), &err);
}

bool picture_target(const uint8_t *data, size_t size)
{
    static const lks_type types[] = {{LKS_FLOAT32, 4, {1, 3, -1, -1}},
                                     {LKS_FLOAT16, 4, {-1, 1, 9, 5}},
                                     {LKS_UINT8, 4, {1, 7, 12, 4}},
                                     {LKS_FLOAT32, 3, {3, 8, 8}},
                                     {LKS_INT32, 2, {-1, -1}}};
    lks_tensor tensor = {0};
    lks_error err = {0};
    if (!is_picture(data, size) ||
        !finish_tensor(&tensor, picture_read(data, size, nullptr, &tensor, &err), &err))
        return false;
    read_for(types, COUNT_OF(types), data, size);
    return true;
}

/* The caller frees the text. */
static char *baseline_text(const void *data, size_t size)
{
    struct arena arena = {0};
    struct baseline baseline;
    lks_error err = {0};
    char *text = nullptr;
    if (accepted(baseline_parse(data, size, &arena, &baseline, &err), &err)) {
        FILE *out = open_memstream(&text, &size);
        baseline_write(&baseline, out);
        fclose(out);
    }
    arena_free(&arena);
    return text;
}

bool golden_target(const uint8_t *data, size_t size)
{
    char *first = baseline_text(data, size);
    if (!first)
        return false;
    char *second = baseline_text(first, strlen(first));
    demand(second && strcmp(first, second) == 0, "this baseline changes when it is read:\n%s",
           first);
    free(first);
    free(second);
    return true;
}

bool config_target(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    struct config config, again;
    lks_error err = {0};
    bool parsed = text && accepted(config_parse(text, &config, &err), &err);
    free(text);
    if (parsed)
        demand(config_parse(config_text(&config).text, &again, &err) == LKS_OK &&
                   strcmp(config_text(&config).text, config_text(&again).text) == 0,
               "%s changes when it is read", config_text(&config).text);
    return parsed;
}
