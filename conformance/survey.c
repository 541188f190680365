#include "conformance/survey.h"

#include "model/names.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static int most_used_first(const void *a, const void *b)
{
    const struct op_count *x = a, *y = b;
    return x->count != y->count ? y->count - x->count : strcmp(x->name, y->name);
}

static lks_status count_ops(struct job *job, struct survey *survey, lks_error *err)
{
    struct names numbers = {0};
    for (int n = 0; n < job->model->node_count; n++) {
        const struct node *node = job->model->nodes[n];
        const char *name = node->op;
        if (node->domain[0] &&
            !(name = arena_format(&job->arena, err, "%s.%s", node->domain, name)))
            return error_status(err);
        if (names_get(&numbers, name) < 0) {
            TRY(names_put(&numbers, &job->arena, name, survey->op_count, err));
            if (!ARENA_PUSH(&job->arena, survey->ops, survey->op_count, err))
                return error_status(err);
        }
        assert(survey->ops);
        struct op_count *op = &survey->ops[names_get(&numbers, name)];
        *op = (struct op_count){name, op->count + 1};
    }
    if (survey->ops)
        qsort(survey->ops, (size_t)survey->op_count, sizeof *survey->ops, most_used_first);
    return LKS_OK;
}

lks_status survey_model(struct job *job, struct survey *survey, lks_error *err)
{
    *survey = (struct survey){0};
    for (int v = 0; v < job->model->value_count; v++) {
        const struct weight *weight = job->model->values[v].weight;
        if (!weight)
            continue;
        survey->weight_count++;
        survey->parameters =
            min64(survey->parameters + tensor_count(&weight->shape), INT64_MAX / 2);
        *(weight->is_seeded ? &survey->seeded_bytes : &survey->stored_bytes) +=
            weight_size(&weight->shape);
    }
    TRY(count_ops(job, survey, err));
    return program_gaps(job->model, &job->arena, &survey->gaps, &survey->gap_count, err);
}

lks_status survey_predict(struct job *job, const struct input_request *request,
                          const struct setup *setup, struct prediction *prediction, lks_error *err)
{
    TRY(inputs_shape(job->ref, request, job->inputs, err));
    TRY(ref_forecast(job->ref, job->inputs, nullptr, &prediction->reference_peak, err));
    /* A prediction is wanted most for a run that does not fit here. */
    lks_engine_options options = {.threads = setup->config.threads,
                                  .isa = setup->config.isa[0] ? setup->config.isa : nullptr,
                                  .max_memory =
                                      setup->max_memory ? setup->max_memory : SIZE_MAX / 2};
    lks_engine *engine = nullptr;
    TRY(lks_engine_create(job->model, &options, &engine, err));
    lks_footprint *f = &prediction->footprint;
    lks_status status = lks_engine_plan(engine, job->inputs, job->outputs, f, err);
    lks_engine_free(engine);
    TRY(status);
    prediction->peak = f->inputs + f->outputs + f->weights + f->mapped + f->working;
    return LKS_OK;
}
