#include "fuzz/findings.h"

#include "conformance/shrink/evidence.h"
#include "conformance/text.h"
#include "fuzz/quarry.h"
#include "model/file.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* A crash names no operator, so several with one signature are shrunk to tell them apart. */
#define BLIND_SAMPLES 6
/* How often a failure that comes and goes is given the chance to show. */
#define RETRIES 5

lks_status findings_add(struct findings *findings, uint64_t number, const struct verdict *verdict,
                        lks_error *err)
{
    struct signature signature = signature_of(verdict);
    struct group *group = nullptr;
    int alike = 0;
    for (int i = 0; !findings->hunt->list_only && i < findings->count; i++) {
        if (strcmp(findings->groups[i].signature.text, signature.text) == 0) {
            group = &findings->groups[i];
            alike++;
        }
    }
    bool blind = !verdict->failure.op[0] && !verdict->failure.hider[0];
    if (!group || (blind && alike < BLIND_SAMPLES)) {
        if (!(group = ARENA_PUSH(&findings->arena, findings->groups, findings->count, err)))
            return error_status(err);
        *group = (struct group){signature, NO_GRAPH};
        TRY(ARENA_NEW(&findings->arena, group->verdict, 1, err));
    }
    group->count++;
    /* Workers finish in any order, and the graph that is shrunk should not depend on it. */
    if (number <= group->number) {
        group->number = number;
        memcpy(group->verdict, verdict, verdict_size(verdict));
    }
    return LKS_OK;
}

/* A report's entry, with the count of all the groups that shrank to its graph. */
struct saved {
    struct group group;
    const char *key; /* the signature, with the operators of that graph */
    const char *where;
    int entry;
};

struct reporting {
    const struct hunt *hunt;
    struct report *report;
    struct saved *saved;
    int saved_count;
    lks_error *err;
};

static const char *group_name(const struct reporting *r, const struct group *group,
                              const char *more)
{
    char others[48] = "";
    if (group->count > 1)
        TEXT_ADD(others, " and %" PRId64 " like it", group->count - 1);
    if (group->number == NO_GRAPH)
        return "(a worker, between graphs)";
    return arena_format(&r->report->arena, r->err, "graph %" PRIu64 "%s%s", group->number, others,
                        more);
}

/* Also for a failure with no graph to show: the generator's own, or the reference's within it. */
static lks_status add_unsaved(struct reporting *r, const struct group *group)
{
    const char **words, *name = group_name(r, group, "");
    char first[24] = "";
    int count = r->hunt->replay_count;
    if (!name)
        return error_status(r->err);
    TRY(ARENA_NEW(&r->report->arena, words, count + 5, r->err));
    memcpy((void *)words, (const void *)r->hunt->replay, (size_t)count * sizeof *words);
    TEXT_ADD(first, "%" PRIu64, group->number);
    if (group->number != NO_GRAPH)
        memcpy((void *)(words + count),
               (const void *)(const char *[]){"--first", first, "--cases", "1"}, 4 * sizeof *words);
    return report_add(r->report, r->report->entry_count, name, words, group->verdict, r->err);
}

static lks_status add_to_saved(struct reporting *r, struct saved *saved, const struct group *group)
{
    saved->group.count += group->count;
    const char *name = group_name(r, &saved->group, saved->where);
    if (!name)
        return error_status(r->err);
    r->report->entries[saved->entry].name = name;
    return report_count(r->report, group->verdict, r->err);
}

static lks_status add_saved(struct reporting *r, const struct group *group,
                            const struct shrinker *s)
{
    struct arena *arena = &r->report->arena;
    const lks_model *model = s->best.model;
    const char *key =
        arena_format(arena, r->err, "%s %s", signature_of(&s->verdict).text, ops_text(model).text);
    if (!key)
        return error_status(r->err);
    for (int i = 0; i < r->saved_count; i++)
        if (strcmp(r->saved[i].key, key) == 0)
            return add_to_saved(r, &r->saved[i], group);

    char folder[PATH_MAX];
    for (int copy = 1; copy == 1 || access(folder, F_OK) == 0; copy++)
        TRY(path_format(folder, r->err, "%s/%s-%s-%d", r->hunt->folder,
                        fault_name(s->verdict.failure.fault), ops_text(model).text, copy));
    const char *where = arena_format(arena, r->err, ", as %d node%s in %s", model->graph.node_count,
                                     plural(model->graph.node_count), folder);
    struct saved *saved = where ? ARENA_PUSH(arena, r->saved, r->saved_count, r->err) : nullptr;
    if (!saved)
        return error_status(r->err);
    *saved = (struct saved){*group, key, where, r->report->entry_count};
    const char *name = group_name(r, group, where);
    return name ? evidence_add(s, folder, name, r->report) : error_status(r->err);
}

static lks_status shrink(struct shrinker *s, struct quarry *quarry, const struct group *group)
{
    for (int attempt = 0; attempt < RETRIES; attempt++) {
        do {
            s->config = quarry->config;
            s->max_memory = quarry->max_memory;
            TRY(shrinker_examine(s));
        } while (quarry_relent(quarry, &s->verdict));
        if (s->verdict.outcome == OUTCOME_FAILED)
            return shrinker_run(s, SHRINK_SECONDS);
    }
    s->verdict = *group->verdict;
    TEXT_ADD(s->verdict.message, "; it passed %d times in a fresh process", RETRIES);
    return LKS_OK;
}

static lks_status add_group(struct reporting *r, const struct group *group)
{
    const struct campaign *campaign = r->hunt->campaign;
    for (int64_t i = 1; i < group->count; i++)
        TRY(report_count(r->report, &(struct verdict){OUTCOME_FAILED}, r->err));
    if (r->hunt->list_only || group->number == NO_GRAPH || !group->verdict->failure.config.threads)
        return add_unsaved(r, group);
    struct choices choices = graph_choices(campaign->sitting.seed, group->number);
    struct quarry quarry;
    TRY(quarry_make(r->hunt->vocabulary, &campaign->sitting, &choices, &quarry, r->err));
    struct shrinker s = {campaign, quarry.specimen, .err = r->err, .verdict = *group->verdict};
    lks_status status = shrink(&s, &quarry, group);
    if (status == LKS_CANCELLED && s.verdict.outcome != OUTCOME_FAILED)
        s.verdict = *group->verdict;
    if (status == LKS_OK || status == LKS_CANCELLED)
        status = add_saved(r, group, &s);
    shrinker_free(&s);
    lks_model_free(quarry.specimen.model);
    return status;
}

lks_status findings_report(const struct findings *findings, struct report *report, lks_error *err)
{
    struct reporting r = {findings->hunt, report, .err = err};
    for (int i = 0; i < findings->count; i++)
        TRY(add_group(&r, &findings->groups[i]));
    return LKS_OK;
}
