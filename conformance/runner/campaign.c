#include "conformance/runner/campaign.h"

#include "model/system.h"

#include <string.h>

struct running {
    const struct campaign *campaign;
    const struct case_list *cases;
    struct report *report;
    const char **replay;
    bool cut_short;
};

static void work(void *user, int job, void *note, struct verdict *verdict)
{
    const struct running *r = user;
    r->cases->run(r->cases->list, job, &r->campaign->sitting, note, verdict);
}

static void fail_skip(struct verdict *verdict)
{
    char reason[sizeof verdict->message];
    memcpy(reason, verdict->message, sizeof reason);
    verdict_fail(verdict, FAULT_ERROR, nullptr, "skipped, which --no-skips forbids: %s", reason);
}

static lks_status done(void *user, int job, struct verdict *verdict, lks_error *err)
{
    struct running *r = user;
    const struct campaign *campaign = r->campaign;
    const char **words = r->replay + campaign->replay_count;
    memset(words, 0, MAX_CASE_WORDS * sizeof *words);
    const char *name = job < r->cases->count ? r->cases->describe(r->cases->list, job, words)
                                             : "(a worker, between cases)";
    if (campaign->no_skips && verdict->outcome == OUTCOME_SKIPPED)
        fail_skip(verdict);
    TRY(report_add(r->report, job, name, r->replay, verdict, err));
    if (campaign->progress)
        campaign->progress(r->report, r->cases->count);
    r->cut_short = campaign->fail_fast && verdict->outcome == OUTCOME_FAILED;
    return r->cut_short ? FAIL(err, LKS_CANCELLED, "a case failed") : LKS_OK;
}

struct jobs campaign_jobs(const struct campaign *campaign, int count)
{
    return (struct jobs){.count = count,
                         .workers = campaign->workers,
                         .timeout_ms = campaign->timeout_ms,
                         .max_memory = system_available_memory() / 8 * 7,
                         .stop = campaign->stop};
}

lks_status campaign_run(const struct campaign *campaign, const struct case_list *cases,
                        struct report *report, lks_error *err)
{
    struct running running = {campaign, cases, report};
    TRY(ARENA_NEW(&report->arena, running.replay, campaign->replay_count + MAX_CASE_WORDS + 1,
                  err));
    for (int i = 0; i < campaign->replay_count; i++)
        running.replay[i] = campaign->replay[i];
    struct jobs jobs = campaign_jobs(campaign, cases->count);
    jobs.work = work;
    jobs.done = done;
    jobs.user = &running;
    lks_status status = workers_run(&jobs, err);
    return running.cut_short ? LKS_OK : status;
}
