#include "conformance/runner/sitting.h"

#include "conformance/generator/catalog.h"
#include "conformance/runner/workers.h"

#include <stdio.h>

lks_math sitting_math(const struct sitting *sitting, bool asks_for_fast)
{
    bool free_to_choose = !sitting->math_given && !sitting->subject->foreign;
    return free_to_choose && asks_for_fast ? LKS_MATH_FAST : sitting->math;
}

/* Each configuration has a whole engine load the model anew. */
static int count_draws(const struct sitting *sitting)
{
    const struct foreign *foreign = sitting->subject->foreign;
    if (foreign && !foreign->by_node)
        return sitting->draws / QUICK_DRAWS;
    return foreign || sitting->subject->tunable ? sitting->draws : 0;
}

/* A plug-in's first draw is an audit, which names tasks. A whole engine's threads are all real. */
static void suit_to_foreign(const struct foreign *foreign, int draw, struct config *config)
{
    if (foreign->by_node)
        config->audit = draw == 0;
    else
        config->threads = 2 + (config->threads - 1) % (config->threads % 8 ? 4 : 31);
}

static int drawn_configs(const struct sitting *sitting, const struct paper *paper,
                         struct config *configs)
{
    struct random random = {case_seed(paper->name) + sitting->seed + 1};
    int count = 0;
    for (int t = 0; t < sitting->thread_count && count < MAX_TRIALS - sitting->draws; t++)
        configs[count++] = (struct config){sitting->threads[t]};
    if (count == 0)
        configs[count++] = (struct config){paper->traits & SWEEP_HUGE ? 2 : 1};

    int draws = paper->traits & SWEEP_HUGE ? 0 : count_draws(sitting);
    for (int d = 0; d < draws; d++) {
        struct config *config = &configs[count++];
        *config = subject_config(sitting->subject, config_draw(&random));
        if (sitting->subject->foreign)
            suit_to_foreign(sitting->subject->foreign, d, config);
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
                        .on_config = paper->note ? worker_note : nullptr,
                        .user = paper->note,
                        .remark = paper->note ? worker_remark(paper->note) : nullptr};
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
        verdict_fail(verdict, FAULT_ERROR, nullptr, "%s", err->message);
}

void sitting_pass(struct verdict *verdict)
{
    verdict->outcome = OUTCOME_PASSED;
    verdict->message[0] = 0;
}

void sitting_vouch(const struct sitting *sitting, struct verdict *verdict)
{
    /* A plug-in gets no credit for the reference's work. */
    if (sitting->subject->foreign && sitting->subject->foreign->by_node)
        return;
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
