#include "conformance/runner/stored.h"

#include "model/file.h"
#include "model/files/load.h"
#include "model/formats/json.h"
#include "model/integers.h"
#include "model/names.h"

#include <string.h>
#include <unistd.h>

#define SET_PREFIX "test_data_set"
#define DEFAULT_RTOL 1e-3
#define DEFAULT_ATOL 1e-7

static bool is_set(const char *path)
{
    return strncmp(path_name(path), SET_PREFIX, strlen(SET_PREFIX)) == 0 && tree_is_folder(path);
}

lks_status stored_find(const char *folder, struct arena *arena, struct paths *cases, lks_error *err)
{
    struct paths all = {0};
    struct names found = {0};
    TRY(tree_list(folder, arena, &all, err));
    for (int i = 1; i < all.count; i++) {
        const char *path = all.items[i], *name = path_name(path);
        if (strcmp(name, "model.onnx") != 0 && !is_set(path))
            continue;
        const char *parent = arena_string(arena, path, (size_t)max64(name - path - 1, 1), err);
        if (parent && names_get(&found, parent) >= 0)
            continue;
        TRY(paths_add(cases, arena, parent, err));
        TRY(names_put(&found, arena, parent, 0, err));
    }
    if (found.count == 0)
        return FAIL(err, LKS_INVALID,
                    "%s holds no case; a case is a folder with model.onnx and " SET_PREFIX "_0",
                    folder);
    return LKS_OK;
}

static lks_status get_tolerance(const cJSON *root, const char *key, double *value, lks_error *err)
{
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(root, key);
    if (!cJSON_IsObject(root))
        return FAIL(err, LKS_INVALID, "expected an object");
    if (item && !(cJSON_IsNumber(item) && item->valuedouble >= 0))
        return FAIL(err, LKS_INVALID, "\"%s\" must be a number, and not negative", key);
    if (item)
        *value = item->valuedouble;
    return LKS_OK;
}

static lks_status read_tolerances(struct stored *stored, const char *path, lks_error *err)
{
    struct mapped_file file;
    cJSON *root = nullptr;
    TRY(file_map(path, &file, err));
    lks_status status = json_parse(file.bytes, file.size, &root, err);
    if (status == LKS_OK)
        status = get_tolerance(root, "rtol", &stored->rtol, err);
    if (status == LKS_OK)
        status = get_tolerance(root, "atol", &stored->atol, err);
    if (status != LKS_OK)
        error_prefix(err, "%s", path);
    cJSON_Delete(root);
    file_unmap(&file);
    return status;
}

/* model.onnx, or else model.json or the only ONNX file, as model zoos name them. */
static lks_status load_model(struct stored *stored, const char *folder, const struct paths *paths,
                             lks_error *err)
{
    const char *found = nullptr;
    int count = 0;
    for (int i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        if (strcmp(path_name(path), "model.onnx") == 0)
            return lks_model_load(path, &stored->model, err);
        if (path_has_extension(path, ".onnx") || strcmp(path_name(path), "model.json") == 0) {
            found = path;
            count++;
        }
    }
    if (count != 1)
        return FAIL(err, LKS_INVALID, "%s has no model.onnx, and %d other models", folder, count);
    return lks_model_load(found, &stored->model, err);
}

lks_status stored_open(struct stored *stored, const char *folder, lks_error *err)
{
    struct paths paths = {0};
    stored->rtol = DEFAULT_RTOL;
    stored->atol = DEFAULT_ATOL;
    TRY(tree_children(folder, &stored->arena, &paths, err));
    for (int i = 0; i < paths.count; i++) {
        if (is_set(paths.items[i]))
            TRY(paths_add(&stored->sets, &stored->arena, paths.items[i], err));
        if (strcmp(path_name(paths.items[i]), "data.json") == 0)
            TRY(read_tolerances(stored, paths.items[i], err));
    }
    return load_model(stored, folder, &paths, err);
}

static lks_status read_tensors(const char *set, const char *role, const struct terminal *terminals,
                               int count, struct arena *arena, lks_tensor **tensors, lks_error *err)
{
    char path[PATH_MAX];
    TRY(ARENA_NEW(arena, *tensors, count, err));
    for (int i = 0; i < count; i++) {
        TRY(path_format(path, err, "%s/%s_%d.pb", set, role, i));
        TRY(tensor_load_pb(path, &terminals[i].type, &(*tensors)[i], err));
    }
    TRY(path_format(path, err, "%s/%s_%d.pb", set, role, count));
    if (access(path, F_OK) == 0)
        return FAIL(err, LKS_INVALID, "%s: the model has no such %s", path, role);
    return LKS_OK;
}

lks_status stored_read_sets(struct stored *stored, lks_error *err)
{
    const struct graph *graph = &stored->model->graph;
    struct arena *arena = &stored->arena;
    if (stored->sets.count == 0)
        return FAIL(err, LKS_UNSUPPORTED, "there is no " SET_PREFIX "_0 to compare with");
    TRY(ARENA_NEW(arena, stored->inputs, stored->sets.count, err));
    TRY(ARENA_NEW(arena, stored->outputs, stored->sets.count, err));
    for (int s = 0; s < stored->sets.count; s++) {
        const char *set = stored->sets.items[s];
        TRY(read_tensors(set, "input", graph->inputs, graph->input_count, arena, &stored->inputs[s],
                         err));
        TRY(read_tensors(set, "output", graph->outputs, graph->output_count, arena,
                         &stored->outputs[s], err));
    }
    return LKS_OK;
}

void stored_close(struct stored *stored)
{
    for (int s = 0; stored->outputs && s < stored->sets.count; s++) {
        tensors_free(stored->inputs[s], stored->model->graph.input_count);
        tensors_free(stored->outputs[s], stored->model->graph.output_count);
    }
    lks_model_free(stored->model);
    arena_free(&stored->arena);
}
