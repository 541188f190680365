#include "conformance/shrink/save.h"

#include "conformance/runner/tree.h"
#include "lockstep/ref.h"
#include "model/file.h"
#include "model/files/save.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static lks_status save_tensors(const char *set, const char *role, const struct terminal *terminals,
                               const lks_tensor *tensors, int count, lks_error *err)
{
    char path[PATH_MAX];
    for (int i = 0; i < count; i++) {
        TRY(path_format(path, err, "%s/%s_%d.pb", set, role, i));
        TRY(tensor_save_pb(&tensors[i], terminals[i].name, &terminals[i].type, path, err));
    }
    return LKS_OK;
}

static lks_status save_set(const struct specimen *specimen, int set, const lks_tensor *outputs,
                           const char *folder, lks_error *err)
{
    const struct graph *graph = &specimen->model->graph;
    char path[PATH_MAX];
    TRY(path_format(path, err, "%s/test_data_set_%d", folder, set));
    TRY(folder_create(path, err));
    TRY(save_tensors(path, "input", graph->inputs, specimen->sets[set], graph->input_count, err));
    return save_tensors(path, "output", graph->outputs, outputs, graph->output_count, err);
}

static lks_status settle(const struct specimen *specimen, const lks_ref *ref, const char *folder,
                         lks_error *err)
{
    const struct graph *graph = &specimen->model->graph;
    lks_tensor *outputs;
    TRY(ARENA_NEW(&specimen->model->arena, outputs, graph->output_count, err));
    for (int set = 0; set < specimen->set_count; set++) {
        TRY(lks_ref_run(ref, specimen->sets[set], outputs, nullptr, err));
        for (int i = 0; i < graph->output_count; i++) {
            lks_type *declared = &graph->outputs[i].type, type = type_of_rank(&outputs[i]);
            if (set > 0 && type.rank != declared->rank)
                declared->rank = -1;
            else if (set == 0 && !declared->optional)
                *declared = type;
        }
        lks_status status = folder ? save_set(specimen, set, outputs, folder, err) : LKS_OK;
        tensors_free(outputs, graph->output_count);
        TRY(status);
    }
    return LKS_OK;
}

lks_status specimen_settle(const struct specimen *specimen, const char *folder, lks_error *err)
{
    lks_ref *ref;
    TRY(lks_ref_create(specimen->model, 0, &ref, err));
    lks_status status = settle(specimen, ref, folder, err);
    lks_ref_free(ref);
    return status;
}

static lks_status fill(const struct specimen *specimen, const char *note, const char *folder,
                       lks_error *err)
{
    char path[PATH_MAX];
    TRY(specimen_settle(specimen, folder, err));
    TRY(path_format(path, err, "%s/model.json", folder));
    TRY(lks_model_save(specimen->model, path, err));
    TRY(path_format(path, err, "%s/model.onnx", folder));
    /* Only JSON holds nodes of several opsets, which inlined functions can give. */
    if (lks_model_save(specimen->model, path, err) != LKS_OK && err->status != LKS_UNSUPPORTED)
        return error_status(err);
    TRY(path_format(path, err, "%s/failure.txt", folder));
    return note ? file_write(path, note, strlen(note), REPLACE_EXISTING, err) : LKS_OK;
}

static void discard(const char *folder)
{
    struct arena arena = {0};
    struct paths paths = {0};
    lks_error ignored;
    tree_list(folder, &arena, &paths, &ignored);
    while (paths.count)
        remove(paths.items[--paths.count]);
    arena_free(&arena);
}

lks_status specimen_save(const struct specimen *specimen, const char *note, const char *folder,
                         lks_error *err)
{
    char partial[PATH_MAX];
    int length = (int)strlen(folder);
    while (length > 1 && folder[length - 1] == '/')
        length--;
    TRY(path_format(partial, err, "%.*s.partial%d", length, folder, (int)getpid()));
    TRY(folder_create(partial, err));
    lks_status status = fill(specimen, note, partial, err);
    if (status == LKS_OK && rename(partial, folder) != 0)
        status = FAIL(err, LKS_INVALID, "cannot make %s: %s; name a new folder", folder,
                      strerror(errno));
    if (status != LKS_OK)
        discard(partial);
    return status;
}
