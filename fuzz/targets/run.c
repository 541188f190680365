/* Any model that loads either runs to the same bits on both engines, or is refused. */
#include "conformance/exam/exam.h"
#include "conformance/job.h"
#include "fuzz/targets/targets.h"

#define BUDGET ((size_t)8 << 20)
#define INPUT_BYTES ((size_t)256 << 10)

/* Short enough to keep a fuzzer quick, and far longer than a small model needs. */
static const lks_run_options deadline = {.timeout_ms = 500};

static lks_status prepare(struct job *job, const uint8_t *data, size_t size, lks_error *err)
{
    const struct input_request request = {.near = {9, 7}, .length = 3};
    TRY(lks_model_parse(data, size, &job->model, err));
    TRY(job_bind(job, err));
    job->ref->max_memory = BUDGET;
    int count = job->model->graph.input_count;
    for (int i = 0; i < count; i++) {
        const lks_type *type = &job->model->graph.inputs[i].type;
        double elements = 1;
        for (int d = 0; d < type->rank; d++)
            elements *= type->dims[d] > 0 ? (double)type->dims[d] : 1;
        if (elements > INPUT_BYTES)
            return FAIL(err, LKS_LIMIT, "an input is too large to fuzz");
    }
    TRY(inputs_shape(job->ref, &request, job->inputs, err));
    for (int i = 0; i < count; i++)
        if (lks_tensor_bytes(&job->inputs[i]) > INPUT_BYTES)
            return FAIL(err, LKS_LIMIT, "an input is too large to fuzz");
    tensors_free(job->inputs, count);
    return inputs_make(job->ref, &request, job->inputs, err);
}

static void run_alone(const struct job *job)
{
    lks_engine *engine;
    lks_error err = {0};
    lks_engine_options options = {.threads = 1, .max_memory = BUDGET};
    if (!accepted(lks_engine_create(job->model, &options, &engine, &err), &err))
        return;
    /* Outputs are the caller's, so the budget does not bound them. */
    lks_footprint footprint;
    if (accepted(lks_engine_plan(engine, job->inputs, nullptr, &footprint, &err), &err) &&
        footprint.outputs <= BUDGET &&
        accepted(lks_engine_run(engine, job->inputs, job->outputs, &deadline, &err), &err))
        tensors_free(job->outputs, job->model->graph.output_count);
    lks_engine_free(engine);
}

static void run_compared(const struct job *job, size_t seed)
{
    struct config config = config_draw(&(struct random){seed});
    /* Other inputs could take any time, and real threads are the graph target's work. */
    config.scenario = SCENARIO_PLAIN;
    config.schedule = config.threads > 1 ? seed + 1 : 0;
    config.audit = false;
    struct verdict verdict;
    examine(&(struct exam){&optimized_subject, job->model, job->inputs, &config, 1,
                           .max_memory = BUDGET},
            &verdict);
    demand_no_failure(&verdict);
}

bool run_target(const uint8_t *data, size_t size)
{
    struct job job = {0};
    lks_error err = {0};
    bool ran = false;
    if (accepted(prepare(&job, data, size, &err), &err)) {
        ran = accepted(lks_ref_run(job.ref, job.inputs, job.outputs, &deadline, &err), &err);
        tensors_free(job.outputs, job.model->graph.output_count);
        if (ran)
            run_compared(&job, size);
        else
            run_alone(&job);
    }
    job_close(&job);
    return ran;
}
