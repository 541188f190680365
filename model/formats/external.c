#include "model/formats/external.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void unmap(void *file)
{
    file_unmap(file);
}

lks_status model_map_file(lks_model *model, const char *path, const struct mapped_file **file,
                          lks_error *err)
{
    struct mapped_file *mapped;
    TRY(ARENA_NEW(&model->arena, mapped, 1, err));
    struct cleanup *cleanup = ARENA_PUSH(&model->arena, model->cleanups, model->cleanup_count, err);
    if (!cleanup)
        return error_status(err);
    *cleanup = (struct cleanup){unmap, mapped};
    *file = mapped;
    return file_map(path, mapped, err);
}

lks_status model_note_source(lks_model *model, const char *location, const void *bytes, size_t size,
                             lks_error *err)
{
    const char *kept = arena_string(&model->arena, location, strlen(location), err);
    struct source *source =
        kept ? ARENA_PUSH(&model->arena, model->sources, model->source_count, err) : nullptr;
    if (source)
        *source = (struct source){kept, bytes, size};
    return source ? LKS_OK : error_status(err);
}

static int folder_length(const char *path)
{
    return (int)(path_name(path) - path);
}

/* The real path of the folder that `path` names its file in, ending in a slash. */
static lks_status real_folder(const char *path, char *folder, lks_error *err)
{
    char given[PATH_MAX], real[PATH_MAX];
    TRY(path_format(given, err, "%.*s.", folder_length(path), path));
    if (!realpath(given, real))
        return FAIL(err, LKS_INVALID, "cannot find the folder of %s: %s", path, strerror(errno));
    return path_format(folder, err, "%s%s", real, real[1] ? "/" : "");
}

static bool is_inside(const char *path, const char *folder)
{
    return strncmp(path, folder, strlen(folder)) == 0;
}

/* In a cache of symbolic links, the model and its data both lead to one other folder. */
static lks_status resolve(const char *model, const char *location, char *real, lks_error *err)
{
    char folders[2][PATH_MAX], candidate[PATH_MAX];
    if (location[0] == '/')
        return FAIL(err, LKS_INVALID, "external data must have a relative path, not %s", location);
    TRY(real_folder(model, folders[0], err));
    TRY(real_folder(realpath(model, candidate) ? candidate : model, folders[1], err));
    for (int i = 0; i < 2; i++) {
        TRY(path_format(candidate, err, "%s%s", folders[i], location));
        if (!realpath(candidate, real))
            continue;
        if (is_inside(real, folders[0]) || is_inside(real, folders[1]))
            return LKS_OK;
        return FAIL(err, LKS_INVALID, "the external data %s lies outside the model's folder",
                    location);
    }
    return FAIL(err, LKS_INVALID, "cannot open the external data %s%s: %s", folders[0], location,
                strerror(errno));
}

static lks_status map_location(struct external_files *files, const char *location, int *index,
                               lks_error *err)
{
    char real[PATH_MAX];
    TRY(resolve(files->path, location, real, err));
    *index = names_get(&files->cleanups, real);
    if (*index < 0) {
        const struct mapped_file *file;
        const char *key = arena_string(files->scratch, real, strlen(real), err);
        if (!key)
            return error_status(err);
        *index = files->model->cleanup_count;
        TRY(model_map_file(files->model, real, &file, err));
        TRY(names_put(&files->cleanups, files->scratch, key, *index, err));
    }
    const struct mapped_file *mapped = files->model->cleanups[*index].resource;
    TRY(model_note_source(files->model, location, mapped->bytes, mapped->size, err));
    return names_put(&files->cleanups, files->scratch, location, *index, err);
}

lks_status external_file(struct external_files *files, const char *location,
                         const struct mapped_file **file, lks_error *err)
{
    if (!files->path)
        return FAIL(err, LKS_INVALID, "its data is in %s, so the model must be loaded by its path",
                    location);
    int index = location[0] == '/' ? -1 : names_get(&files->cleanups, location);
    if (index < 0)
        TRY(map_location(files, location, &index, err));
    *file = files->model->cleanups[index].resource;
    return LKS_OK;
}
