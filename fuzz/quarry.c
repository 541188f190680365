#include "fuzz/quarry.h"

#include "ref/program.h"

#define LEAST_BUDGET 8192
#define GREATEST_BUDGET ((size_t)256 << 20)

/* One of those that the suite would give a case. */
static struct config choose_config(const struct sitting *sitting, struct choices *choices)
{
    struct config configs[MAX_TRIALS];
    struct sitting own = *sitting;
    own.seed = (uint64_t)choose(choices, 0, UINT32_MAX);
    own.draws = FULL_DRAWS;
    int count = sitting_configs(&own, &(struct paper){""}, configs);
    return configs[own.seed % (uint64_t)count];
}

/* A graph is grown on precise values. Where those decide a shape, others might not fit it. */
static lks_status choose_math(lks_model *model, lks_math wanted, lks_error *err)
{
    struct program program;
    if (wanted == LKS_MATH_PRECISE)
        return LKS_OK;
    TRY(program_create(&program, model, err));
    for (int v = 0; v < model->value_count; v++)
        if (program.values[v].shaping && program.values[v].origin == FROM_DATA &&
            model->values[v].producer)
            wanted = LKS_MATH_PRECISE;
    program_free(&program);
    return lks_model_set_math(model, wanted, err);
}

lks_status quarry_make(const struct vocabulary *vocabulary, const struct sitting *sitting,
                       struct choices *choices, struct quarry *quarry, lks_error *err)
{
    /* The same choices give the same graph for any engine. */
    size_t budget = one_time_in(choices, 16) ? (size_t)choose(choices, 1, 8) * LEAST_BUDGET : 0;
    *quarry = (struct quarry){.config = choose_config(sitting, choices),
                              .own_budget = !sitting->max_memory && sitting->subject->tunable};
    quarry->max_memory = quarry->own_budget ? budget : sitting->max_memory;
    TRY(random_graph(vocabulary, choices, &quarry->specimen, err));
    if (quarry->specimen.set_count > 1 && !sitting->config_count &&
        quarry->config.scenario == SCENARIO_PLAIN)
        quarry->config.scenario = SCENARIO_RESHAPE;
    lks_math math = sitting_math(sitting, one_time_in(choices, 2));
    lks_status status = choose_math(quarry->specimen.model, math, err);
    if (status != LKS_OK) {
        lks_model_free(quarry->specimen.model);
        quarry->specimen.model = nullptr;
    }
    return status;
}

bool quarry_relent(struct quarry *quarry, const struct verdict *verdict)
{
    if (!quarry->own_budget || !quarry->max_memory || verdict->outcome != OUTCOME_SKIPPED ||
        verdict->refusal != LKS_LIMIT)
        return false;
    quarry->max_memory = quarry->max_memory < GREATEST_BUDGET ? 2 * quarry->max_memory : 0;
    return true;
}

void quarry_examine(struct quarry *quarry, const struct sitting *sitting, void *note,
                    struct verdict *verdict)
{
    const struct specimen *specimen = &quarry->specimen;
    struct paper paper = {specimen->model->name, specimen->model,
                          (const lks_tensor *const *)specimen->sets, specimen->set_count,
                          .note = note};
    struct sitting own = *sitting;
    own.configs = &quarry->config;
    own.config_count = 1;
    do {
        own.max_memory = quarry->max_memory;
        sitting_examine(&own, &paper, verdict);
    } while (quarry_relent(quarry, verdict));
}
