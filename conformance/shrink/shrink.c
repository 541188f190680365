#include "conformance/shrink/shrink.h"

#include "conformance/runner/workers.h"
#include "conformance/shrink/draft.h"
#include "conformance/shrink/save.h"
#include "conformance/shrink/signature.h"
#include "model/system.h"
#include "model/watch.h"
#include "optimized/probe.h"

#include <string.h>

struct attempt {
    struct shrinker *shrinker;
    struct specimen specimen;
    struct config config;
    size_t max_memory;
    struct verdict verdict;
};

static void work(void *user, int, void *note, struct verdict *verdict)
{
    const struct attempt *a = user;
    const struct specimen *specimen = &a->specimen;
    struct sitting sitting = a->shrinker->campaign->sitting;
    lks_error err;
    sitting.max_memory = a->max_memory;
    if (a->config.threads) {
        sitting.configs = &a->config;
        sitting.config_count = 1;
    }
    struct paper paper = {specimen->model->name, specimen->model,
                          (const lks_tensor *const *)specimen->sets, specimen->set_count,
                          .note = note};
    if (specimen_settle(specimen, nullptr, &err) == LKS_OK)
        sitting_examine(&sitting, &paper, verdict);
    else
        verdict_skip(verdict, &err);
}

static lks_status done(void *user, int job, struct verdict *verdict, lks_error *)
{
    struct attempt *a = user;
    if (job == 0 || a->verdict.outcome != OUTCOME_FAILED)
        memcpy(&a->verdict, verdict, verdict_size(verdict));
    return LKS_OK;
}

static bool spoils_process(const struct verdict *verdict)
{
    enum fault fault = verdict->outcome == OUTCOME_FAILED ? verdict->failure.fault : FAULT_NONE;
    return fault == FAULT_CRASH || fault == FAULT_HANG || fault == FAULT_MEMORY;
}

static void stop_engine(const struct shrinker *s)
{
    const struct foreign *foreign = s->campaign->sitting.subject->foreign;
    if (foreign && foreign->stop)
        foreign->stop(s->campaign->sitting.subject);
}

/*
 * Starting a whole engine can take longer than a hundred attempts, so they share one. Not so where
 * it matters how its process ends, or how much memory that has ever held.
 */
static lks_status lend_engine(const struct shrinker *s)
{
    const struct subject *subject = s->campaign->sitting.subject;
    if (!subject->foreign || !subject->foreign->lend || s->max_memory ||
        spoils_process(&s->verdict))
        return LKS_OK;
    return subject->foreign->lend(
        subject, &(lks_run_options){s->campaign->stop, s->campaign->timeout_ms}, s->err);
}

static lks_status attempt_run(struct attempt *a)
{
    const struct campaign *campaign = a->shrinker->campaign;
    struct jobs jobs = campaign_jobs(campaign, 1);
    jobs.work = work;
    jobs.done = done;
    jobs.user = a;
    a->shrinker->tries++;
    lks_status status = workers_run(&jobs, a->shrinker->err);
    if (status != LKS_OK || spoils_process(&a->verdict))
        stop_engine(a->shrinker);
    return status;
}

static void accept(struct shrinker *s, const struct attempt *a)
{
    s->best = a->specimen;
    s->max_memory = a->max_memory;
    s->verdict = a->verdict;
    s->config = a->verdict.failure.config.threads ? a->verdict.failure.config : a->config;
}

lks_status shrinker_examine(struct shrinker *s)
{
    struct attempt a = {s, s->best, s->config, s->max_memory};
    TRY(attempt_run(&a));
    accept(s, &a);
    return LKS_OK;
}

static bool is_over(const struct shrinker *s)
{
    struct watch watch = watch_start(&(lks_run_options){s->campaign->stop});
    return system_now_ms() > s->deadline_ms || watch_fired(&watch);
}

static bool still_fails(struct shrinker *s, const struct specimen *specimen, struct config config,
                        size_t max_memory)
{
    struct attempt a = {s, *specimen, config, max_memory};
    if (is_over(s) || lend_engine(s) != LKS_OK || attempt_run(&a) != LKS_OK ||
        !same_failure(&s->verdict, &a.verdict))
        return false;
    accept(s, &a);
    return true;
}

bool shrinker_try(struct shrinker *s, shrink_edit *edit, const void *how)
{
    struct specimen draft;
    lks_model **slot =
        is_over(s) ? nullptr : ARENA_PUSH(&s->arena, s->models, s->model_count, s->err);
    if (!slot)
        return false;
    bool gained = draft_start(&s->best, &draft, s->err) == LKS_OK &&
                  edit(&s->best, how, &draft, s->err) == LKS_OK &&
                  draft_finish(&draft, s->err) == LKS_OK &&
                  still_fails(s, &draft, s->config, s->max_memory);
    *slot = draft.model;
    if (!gained)
        lks_model_free(s->models[--s->model_count]);
    return gained;
}

/* A diagnosis has done this already, but not for a crash or a hang. */
static void shrink_config(struct shrinker *s)
{
    if (s->max_memory)
        still_fails(s, &s->best, s->config, 0);
    for (int threads = 1; threads < s->config.threads; threads += 1 + threads / 4) {
        struct config fewer = s->config;
        fewer.threads = threads;
        still_fails(s, &s->best, fewer, s->max_memory);
    }
    for (int setting = 0; setting < SETTING_FIRST_PASS + PASS_COUNT; setting++) {
        struct config simpler = config_without(s->config, setting);
        if (strcmp(config_text(&simpler).text, config_text(&s->config).text) != 0)
            still_fails(s, &s->best, simpler, s->max_memory);
    }
}

static lks_status keep_one_set(const struct specimen *from, const void *how, struct specimen *draft,
                               lks_error *err)
{
    if (from->set_count == 1)
        return FAIL(err, LKS_INVALID, "there is one set of inputs");
    draft->sets[0] = draft->sets[*(const int *)how];
    draft->set_count = 1;
    return LKS_OK;
}

static lks_status make_precise(const struct specimen *, const void *, struct specimen *draft,
                               lks_error *)
{
    draft->model->fast = false;
    return LKS_OK;
}

lks_status shrinker_run(struct shrinker *s, int seconds)
{
    s->deadline_ms = system_now_ms() + 1e3 * seconds;
    for (bool gained = true; gained;) {
        gained = shrink_nodes(s);
        for (int set = 0; set < 2; set++)
            gained |= shrinker_try(s, keep_one_set, &set);
        if (s->best.model->fast && !s->campaign->sitting.math_given)
            gained |= shrinker_try(s, make_precise, nullptr);
        gained |= shrink_shapes(s);
        shrink_config(s);
    }
    shrink_values(s);
    stop_engine(s);
    struct watch watch = watch_start(&(lks_run_options){s->campaign->stop});
    return watch_check(&watch, s->err);
}

void shrinker_free(struct shrinker *s)
{
    while (s->model_count)
        lks_model_free(s->models[--s->model_count]);
    arena_free(&s->arena);
}
