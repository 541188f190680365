#include "conformance/runner/model_case.h"

#include "conformance/builtin.h"
#include "conformance/generator/scanner.h"
#include "conformance/job.h"

#define BUDGET_PRECISION 4096

/* The numbers after the model's name. */
enum { WIDTH, HEIGHT, BUDGET };

/* Gives 0 bytes if the budget is refused. */
static lks_status plan_within(const struct subject *subject, const struct job *job,
                              const struct config *config, size_t budget, size_t *bytes,
                              lks_error *err)
{
    lks_footprint footprint = {0};
    void *instance;
    lks_status status =
        subject->open(subject, &(struct setup){job->model, *config, budget}, &instance, err);
    if (status == LKS_OK) {
        status = subject->plan(instance, job->inputs, &footprint, err);
        subject->close(instance);
    }
    *bytes = status == LKS_OK ? footprint.weights + footprint.working : 0;
    return status == LKS_LIMIT && budget ? LKS_OK : status;
}

/* From the least that the engine accepts, at 0 percent, to what it takes by choice. */
static lks_status choose_budget(const struct subject *subject, const struct job *job,
                                const struct config *config, int64_t percent, size_t *budget,
                                lks_error *err)
{
    size_t most, bytes;
    TRY(plan_within(subject, job, config, 0, &most, err));
    size_t refused = 0, accepted = most;
    while (accepted - refused > BUDGET_PRECISION) {
        size_t middle = refused + (accepted - refused) / 2;
        TRY(plan_within(subject, job, config, middle, &bytes, err));
        *(bytes ? &accepted : &refused) = middle;
    }
    *budget = accepted + (most - accepted) * (size_t)percent / 100;
    return LKS_OK;
}

static lks_status examine_model(const struct sitting *sitting, const struct generated_case *c,
                                struct job *job, void *note, struct verdict *verdict,
                                lks_error *err)
{
    struct script_text script;
    struct scanner s = {script.text, &job->arena, err};
    const char *name;
    struct number numbers[BUDGET + 1] = {0};
    int count = 0;
    TRY(case_script(c, &script, err));
    TRY(scan_word(&s, &name));
    while (count <= BUDGET && scan_peek(&s))
        TRY(scan_number(&s, &numbers[count++]));

    struct input_request request = {.seed = case_seed(c->name) ^ sitting->seed};
    if (count > HEIGHT)
        request.size = (struct size){numbers[WIDTH].i[0], numbers[HEIGHT].i[0]};
    else
        request.length = numbers[0].i[0];
    TRY(builtin_load(name, &job->model, err));
    TRY(lks_model_set_math(job->model, sitting_math(sitting, c->sweep->traits & SWEEP_FAST), err));
    TRY(job_bind(job, err));
    TRY(inputs_make(job->ref, &request, job->inputs, err));

    const lks_tensor *inputs = job->inputs;
    struct paper paper = {c->name, job->model, &inputs, 1, .note = note};
    struct sitting own = *sitting;
    struct config configs[MAX_TRIALS];
    if (count > BUDGET && sitting->subject->plan) {
        /* A budget suits one configuration, so this takes the last of those with no tuning. */
        own.draws = 0;
        configs[0] = configs[sitting_configs(&own, &paper, configs) - 1];
        if (!sitting->config_count && !sitting->thread_count)
            configs[0].threads = 1 + (int)(request.seed % 3);
        own.configs = configs;
        own.config_count = 1;
        TRY(choose_budget(own.subject, job, configs, numbers[BUDGET].i[0], &own.max_memory, err));
    }
    sitting_examine(&own, &paper, verdict);
    return LKS_OK;
}

void model_case_run(const struct sitting *sitting, const struct generated_case *c, void *note,
                    struct verdict *verdict)
{
    struct job job = {0};
    lks_error err;
    if (examine_model(sitting, c, &job, note, verdict, &err) != LKS_OK)
        sitting_error(verdict, &err);
    job_close(&job);
}
