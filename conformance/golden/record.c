#include "conformance/golden/record.h"

#include "conformance/builtin.h"
#include "conformance/golden/observe.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The real path of a folder, with a slash at its end. */
static lks_status resolve_folder(const char *folder, char *real, lks_error *err)
{
    char resolved[PATH_MAX];
    if (!realpath(folder, resolved))
        return FAIL(err, LKS_INVALID, "%s: %s", folder, strerror(errno));
    return path_format(real, err, "%s%s", resolved, resolved[1] ? "/" : "");
}

/* A relative path is made to start at `folder`, so that the two can move together. */
static lks_status rebase(const char *path, const char *folder, struct arena *arena,
                         const char **rebased, lks_error *err)
{
    char from[PATH_MAX], to[PATH_MAX];
    const char *name = path_name(path);
    *rebased = path;
    if (path[0] == '/')
        return LKS_OK;
    TRY(path_format(from, err, "%.*s.", (int)(name - path), path));
    TRY(resolve_folder(from, to, err));
    TRY(resolve_folder(folder, from, err));
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        if (from[i] == '/')
            shared = i + 1;
    *rebased = arena_format(arena, err, "%s%s", to + shared, name);
    for (const char *c = from + shared; *c && *rebased; c++)
        if (*c == '/')
            *rebased = arena_format(arena, err, "../%s", *rebased);
    return *rebased ? LKS_OK : error_status(err);
}

static lks_status record_run(const struct recorder *recorder, const struct input_request *request,
                             struct job *job, struct arena *arena, struct recording *run,
                             lks_error *err)
{
    TRY(inputs_make(job->ref, request, job->inputs, err));
    run->seed = request->seed;
    if (request->file_count)
        run->size = request->size;
    if (!(run->name = arena_format(arena, err, "%s", inputs_label(job->model, job->inputs).text)))
        return error_status(err);
    TRY(observe_run(job, recorder->stop, arena, run, err));
    tensors_free(job->inputs, job->model->graph.input_count);
    for (int f = 0; f < request->file_count; f++) {
        const char *path;
        int i;
        TRY(inputs_find(&job->model->graph, "--input", request->files[f], &i, &path, err));
        TRY(rebase(path, recorder->folder, arena, &run->inputs.items[i].file, err));
    }
    return LKS_OK;
}

static lks_status record_job(const struct recorder *recorder, struct job *job, struct arena *arena,
                             struct baseline *b, lks_error *err)
{
    TRY(job_open(job, recorder->model, recorder->requests, LKS_MATH_PRECISE, err));
    TRY(job_bind(job, err));
    *b = (struct baseline){recorder->model, builtin_chosen(recorder->model),
                           arena_format(arena, err, "%s", model_digest(job->model).text)};
    if (!b->model_digest)
        return error_status(err);
    if (!b->builtin)
        TRY(rebase(recorder->model, recorder->folder, arena, &b->model, err));
    TRY(observe_weights(job->model, arena, &b->weights, err));
    TRY(ARENA_NEW(arena, b->runs, recorder->request_count, err));
    for (; b->run_count < recorder->request_count; b->run_count++)
        TRY(record_run(recorder, &recorder->requests[b->run_count], job, arena,
                       &b->runs[b->run_count], err));
    return LKS_OK;
}

lks_status record_model(const struct recorder *recorder, struct arena *arena,
                        struct baseline *baseline, lks_error *err)
{
    struct job job;
    lks_status status = record_job(recorder, &job, arena, baseline, err);
    job_close(&job);
    return status;
}
