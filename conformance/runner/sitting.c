#include "conformance/runner/sitting.h"

#include "conformance/generator/catalog.h"
#include "conformance/runner/workers.h"

#include <stdio.h>

static int drawn_configs(const struct sitting *sitting, const struct paper *paper,
                         struct config *configs)
{
    struct random random = {case_seed(paper->name) + sitting->seed + 1};
    int count = 0;
    for (int t = 0; t < sitting->thread_count && count < MAX_TRIALS - sitting->draws; t++)
        configs[count++] = (struct config){sitting->threads[t]};
    if (count == 0)
        configs[count++] = (struct config){paper->traits & SWEEP_HUGE ? 2 : 1};

    int draws = sitting->subject->tunable && !(paper->traits & SWEEP_HUGE) ? sitting->draws : 0;
    for (int d = 0; d < draws; d++) {
        struct config *config = &configs[count++];
        *config = config_draw(&random);
        if (sitting->thread_count)
            config->threads =
                sitting->threads[random_between(&random, 0, sitting->thread_count - 1)];
    }
    if (paper->set_count > 1)
        configs[0].scenario = configs[count - 1].scenario = SCENARIO_RESHAPE;
    if (paper->traits & SWEEP_BATCHED)
        configs[count / 2].scenario = SCENARIO_BATCH;
    for (int c = 0; sitting->isa && c < count; c++)
        snprintf(configs[c].isa, sizeof configs[c].isa, "%s", sitting->isa);
    return count;
}

int sitting_configs(const struct sitting *sitting, const struct paper *paper,
                    struct config configs[MAX_TRIALS])
{
    int count = 0;
    for (; count < sitting->config_count && count < MAX_TRIALS; count++)
        configs[count] = sitting->configs[count];
    return count ? count : drawn_configs(sitting, paper, configs);
}

/* Whether the engine got through every configuration, but no node of its own was compared. */
static bool ran_uncompared(const struct verdict *verdict)
{
    return verdict->outcome == OUTCOME_SKIPPED && verdict->refusal == LKS_OK &&
           verdict->trial_count > 0;
}

void sitting_examine(const struct sitting *sitting, const struct paper *paper,
                     struct verdict *verdict)
{
    struct config configs[MAX_TRIALS];
    struct exam exam = {.subject = sitting->subject,
                        .model = paper->model,
                        .inputs = paper->sets[0],
                        .configs = configs,
                        .config_count = sitting_configs(sitting, paper, configs),
                        .others = paper->sets + 1,
                        .other_count = paper->set_count - 1,
                        .max_memory = sitting->max_memory,
                        .on_config = worker_note,
                        .user = paper->note};
    examine(&exam, verdict);
    if (verdict->outcome == OUTCOME_SKIPPED && verdict->refusal == LKS_INVALID) {
        lks_error err;
        error_set(&err, LKS_INVALID, "%s", verdict->message);
        sitting_error(verdict, &err);
    }
    /* Empty outputs have only their types and shapes to get right. */
    if (ran_uncompared(verdict) && verdict->elements == 0 && verdict->nodes_fallback == 0)
        sitting_pass(verdict);
}

void sitting_error(struct verdict *verdict, const lks_error *err)
{
    if (err->status == LKS_UNSUPPORTED || err->status == LKS_LIMIT)
        verdict_skip(verdict, err);
    else
        verdict_fail(verdict, FAULT_ERROR, NULL, "%s", err->message);
}

void sitting_pass(struct verdict *verdict)
{
    verdict->outcome = OUTCOME_PASSED;
    verdict->message[0] = 0;
}

void sitting_vouch(struct verdict *verdict)
{
    if (ran_uncompared(verdict))
        sitting_pass(verdict);
    if (verdict->outcome != OUTCOME_PASSED)
        return;
    verdict->elements_compared = verdict->elements;
    verdict->nodes_compared += verdict->nodes_folded + verdict->nodes_fallback;
    verdict->nodes_folded = verdict->nodes_fallback = 0;
    for (int t = 0; t < verdict->tally_count; t++) {
        verdict->tallies[t].compared += verdict->tallies[t].uncompared;
        verdict->tallies[t].uncompared = 0;
    }
}
