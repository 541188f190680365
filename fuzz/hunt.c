#include "fuzz/hunt.h"

#include "fuzz/findings.h"
#include "fuzz/quarry.h"
#include "model/system.h"

#include <inttypes.h>
#include <math.h>

/* Graphs run in rounds, each of which is finished, so those examined are always the first so many.
 */
#define FIRST_ROUND 8
#define ROUND_MS 4000
#define LONGEST_ROUND 1000000
#define SKIPS_LISTED 40

struct running {
    struct hunt *hunt;
    struct report *report;
    struct findings findings;
    struct names skips;
    int64_t start; /* how many graphs of this shard came before the round */
    int count;     /* in the round */
};

static uint64_t number_of(const struct running *r, int job)
{
    const struct hunt *hunt = r->hunt;
    return hunt->first + (uint64_t)((r->start + job) * hunt->shard_count + hunt->shard_index);
}

static void work(void *user, int job, void *note, struct verdict *verdict)
{
    const struct running *r = user;
    const struct sitting *sitting = &r->hunt->campaign->sitting;
    struct choices choices = graph_choices(sitting->seed, number_of(r, job));
    struct quarry quarry;
    lks_error err;
    if (quarry_make(r->hunt->vocabulary, sitting, &choices, &quarry, &err) == LKS_OK)
        quarry_examine(&quarry, sitting, note, verdict);
    else
        sitting_error(verdict, &err);
    lks_model_free(quarry.specimen.model);
}

/* The first graph that is skipped for each reason stands for the others. */
static lks_status add_skip(struct running *r, uint64_t number, const struct verdict *verdict,
                           lks_error *err)
{
    struct report *report = r->report;
    struct signature reason = {""};
    signature_add_gist(&reason, verdict->message);
    if (r->skips.count == SKIPS_LISTED || names_get(&r->skips, reason.text) >= 0)
        return report_count(report, verdict, err);
    char name[48];
    snprintf(name, sizeof name, "graph %" PRIu64 " and any like it", number);
    TRY(report_add(report, report->entry_count, name, (const char *[]){nullptr}, verdict, err));
    const char *key = arena_format(&report->arena, err, "%s", reason.text);
    return key ? names_put(&r->skips, &report->arena, key, 0, err) : error_status(err);
}

static lks_status done(void *user, int job, struct verdict *verdict, lks_error *err)
{
    struct running *r = user;
    struct hunt *hunt = r->hunt;
    uint64_t number = job < r->count ? number_of(r, job) : NO_GRAPH;
    hunt->graphs += job < r->count;
    int64_t nodes = verdict->nodes_compared + verdict->nodes_folded + verdict->nodes_fallback;
    hunt->nodes += nodes;
    hunt->graphs_run += nodes > 0;
    if (hunt->progress)
        hunt->progress(hunt->graphs, r->findings.count);
    if (verdict->outcome == OUTCOME_FAILED)
        return findings_add(&r->findings, number, verdict, err);
    if (verdict->outcome == OUTCOME_SKIPPED)
        return add_skip(r, number, verdict, err);
    return report_count(r->report, verdict, err);
}

static int round_size(const struct running *r)
{
    const struct hunt *hunt = r->hunt;
    double ms = hunt->seconds ? fmin(1e3 * hunt->seconds - hunt->ms, ROUND_MS) : ROUND_MS;
    if (ms <= 0 || (hunt->campaign->fail_fast && r->findings.count))
        return 0;
    /* It grows by steps, since the first few graphs say little about the rate. */
    double size = r->start ? fmin(ms / hunt->ms, 4) * (double)r->start : FIRST_ROUND;
    int64_t left = hunt->cases
                       ? ceil_div(hunt->cases - hunt->shard_index, hunt->shard_count) - r->start
                       : INT32_MAX;
    /* Each round starts an engine anew, and a plain count has no need to look up between rounds. */
    if (!hunt->seconds && !hunt->campaign->fail_fast)
        size = LONGEST_ROUND;
    return (int)min64(left, (int64_t)size + hunt->campaign->workers);
}

static lks_status run_rounds(struct running *r, lks_error *err)
{
    double start = system_now_ms();
    for (; (r->count = round_size(r)) > 0; r->start += r->count) {
        struct jobs jobs = campaign_jobs(r->hunt->campaign, r->count);
        jobs.work = work;
        jobs.done = done;
        jobs.user = r;
        lks_status status = workers_run(&jobs, err);
        r->hunt->ms = system_now_ms() - start;
        TRY(status);
    }
    return LKS_OK;
}

lks_status hunt_run(struct hunt *hunt, struct report *report, lks_error *err)
{
    struct running r = {hunt, report, {hunt}};
    lks_error later;
    lks_status status = run_rounds(&r, err);
    if (findings_report(&r.findings, report, &later) != LKS_OK) {
        *err = later;
        status = error_status(err);
    }
    arena_free(&r.findings.arena);
    return status;
}
