#include "conformance/job.h"

#include "conformance/builtin.h"
#include "model/system.h"

lks_status job_open(struct job *job, const char *model, const struct input_request *request,
                    lks_math math, lks_error *err)
{
    *job = (struct job){0};
    double start = system_now_ms();
    TRY(builtin_open(model, request, &job->model, err));
    TRY(lks_model_set_math(job->model, math, err));
    job->read_ms = system_now_ms() - start;
    return LKS_OK;
}

lks_status job_bind(struct job *job, lks_error *err)
{
    TRY(lks_ref_create(job->model, 0, &job->ref, err));
    TRY(ARENA_NEW(&job->arena, job->inputs, job->model->graph.input_count, err));
    return ARENA_NEW(&job->arena, job->outputs, job->model->graph.output_count, err);
}

lks_status job_prepare(struct job *job, const char *model, lks_math math,
                       const struct input_request *request, lks_error *err)
{
    TRY(job_open(job, model, request, math, err));
    TRY(job_bind(job, err));
    return inputs_make(job->ref, request, job->inputs, err);
}

void job_close(struct job *job)
{
    if (job->model) {
        tensors_free(job->inputs, job->model->graph.input_count);
        tensors_free(job->outputs, job->model->graph.output_count);
    }
    lks_ref_free(job->ref);
    lks_model_free(job->model);
    arena_free(&job->arena);
}
