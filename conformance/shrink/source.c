#include "conformance/shrink/source.h"

#include "conformance/job.h"
#include "conformance/runner/stored.h"
#include "conformance/shrink/evidence.h"
#include "conformance/text.h"
#include "model/file.h"

#include <unistd.h>

/* Each set is tried in turn, with the next for the scenarios that change inputs. */
static lks_status find_failure(struct shrinker *s, lks_model *model, lks_tensor **sets, int count)
{
    for (int set = 0; set < count && s->verdict.outcome != OUTCOME_FAILED; set++) {
        s->best = (struct specimen){model, count > 1 ? 2 : 1, {sets[set], sets[(set + 1) % count]}};
        TRY(shrinker_examine(s));
    }
    return LKS_OK;
}

static lks_status shrink_sets(const struct shrink_request *request, lks_model *model,
                              lks_tensor **sets, int count, struct shrinker *s,
                              struct report *report)
{
    char name[PATH_MAX + 128] = "";
    TRY(find_failure(s, model, sets, count));
    if (s->verdict.outcome != OUTCOME_FAILED && s->verdict.refusal == LKS_INVALID)
        return FAIL(s->err, LKS_INVALID, "%s", s->verdict.message);
    if (s->verdict.outcome != OUTCOME_FAILED)
        return report_add(report, 0, request->name, (const char *[]){nullptr}, &s->verdict, s->err);
    lks_status status = shrinker_run(s, request->seconds);
    if (status != LKS_CANCELLED)
        TRY(status);
    int nodes = s->best.model->graph.node_count;
    TEXT_ADD(name, "%d node%s of %d, after %d tries, in %s", nodes, plural(nodes),
             model->graph.node_count, s->tries, request->folder);
    return evidence_add(s, request->folder, name, report);
}

static lks_status shrink_source(const struct shrink_request *request, struct stored *stored,
                                struct job *job, struct shrinker *s, struct report *report)
{
    lks_math math = request->campaign->sitting.math;
    if (tree_is_folder(request->name)) {
        TRY(stored_open(stored, request->name, s->err));
        TRY(lks_model_set_math(stored->model, math, s->err));
        TRY(stored_read_sets(stored, s->err));
        return shrink_sets(request, stored->model, stored->inputs, stored->sets.count, s, report);
    }
    TRY(job_prepare(job, request->name, math, &request->inputs, s->err));
    return shrink_sets(request, job->model, &job->inputs, 1, s, report);
}

lks_status shrink_named(const struct shrink_request *request, struct report *report, lks_error *err)
{
    if (access(request->folder, F_OK) == 0)
        return FAIL(err, LKS_INVALID, "%s exists already; name a new folder with --output",
                    request->folder);
    const struct campaign *campaign = request->campaign;
    struct stored stored = {0};
    struct job job = {0};
    struct shrinker s = {campaign, .max_memory = campaign->sitting.max_memory, .err = err};
    lks_status status = shrink_source(request, &stored, &job, &s, report);
    shrinker_free(&s);
    stored_close(&stored);
    job_close(&job);
    return status;
}
