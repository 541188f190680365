#include "conformance/exam/diagnose.h"

#include "conformance/difference.h"
#include "conformance/exam/culprit.h"
#include "conformance/exam/trial.h"
#include "conformance/text.h"

#include <inttypes.h>
#include <string.h>

/* How often a fault that comes and goes is given the chance to show. */
#define RETRIES 3

struct inquiry {
    struct scenes *scenes;
    struct config config;
    struct finding finding; /* under `config` */
};

static bool passes(const struct inquiry *q, const struct config *config, struct finding *finding)
{
    struct trial trial = {*config};
    return trial_run(q->scenes, &(struct trial_watch){0}, &trial, finding);
}

/* Takes `config` if it shows the same fault. */
static bool still_fails(struct inquiry *q, struct config config)
{
    struct finding finding;
    if (passes(q, &config, &finding) || finding.fault != q->finding.fault)
        return false;
    q->config = config;
    q->finding = finding;
    return true;
}

static bool recurs(struct inquiry *q)
{
    for (int i = 0; i < RETRIES; i++)
        if (still_fails(q, q->config))
            return true;
    return false;
}

static void minimize(struct inquiry *q)
{
    for (int threads = 1; threads < q->config.threads; threads += 1 + threads / 32 * 8) {
        struct config fewer = q->config;
        fewer.threads = threads;
        still_fails(q, fewer);
    }
    for (int setting = 0; setting < SETTING_FIRST_PASS + PASS_COUNT; setting++) {
        struct config simpler = config_without(q->config, setting);
        if (strcmp(config_text(&simpler).text, config_text(&q->config).text) != 0)
            still_fails(q, simpler);
    }
    /* Only an audit can say which of a plug-in's tasks left a gap. */
    const struct foreign *foreign = q->scenes->exam->subject->foreign;
    if (foreign && foreign->by_node && q->finding.fault == FAULT_UNWRITTEN &&
        q->config.threads > 1) {
        struct config audited = q->config;
        audited.audit = true;
        still_fails(q, audited);
    }
}

static void try_cure(const struct inquiry *q, const struct config *config, const char *key,
                     const char *value, struct failure *failure)
{
    struct finding finding;
    if (passes(q, config, &finding))
        TEXT_ADD(failure->cures, "%s%s=%s", failure->cures[0] ? "; " : "", key, value);
}

static void find_cures(const struct inquiry *q, struct failure *failure)
{
    struct config config = q->config;
    config.threads = 1;
    if (q->config.threads > 1)
        try_cure(q, &config, "threads", "1", failure);
    if (!q->scenes->exam->subject->tunable)
        return;
    for (int i = 0; lks_engine_isa(i); i++) {
        config = config_without(q->config, SETTING_ISA);
        TEXT_ADD(config.isa, "%s", lks_engine_isa(i));
        if (strcmp(config.isa, q->config.isa[0] ? q->config.isa : lks_engine_isa(0)) != 0)
            try_cure(q, &config, "isa", config.isa, failure);
    }
    for (int pass = 0; pass < PASS_COUNT; pass++) {
        config = q->config;
        config.passes_off |= 1U << pass;
        if (config.passes_off != q->config.passes_off)
            try_cure(q, &config, "off", pass_name(pass), failure);
    }
}

struct tile_search {
    const struct node *node;
    const struct difference *difference;
    bool found;
    struct task_record record;
};

/* Looks for a task whose tile holds every bad element, and is not the whole tensor. */
static void see_task(void *user, const struct task_record *record)
{
    struct tile_search *search = user;
    const struct difference *d = search->difference;
    if (search->found || record->node != search->node || record->rank != d->shape.rank)
        return;
    bool whole = true;
    for (int axis = 0; axis < record->rank; axis++) {
        if (record->lo[axis] > d->lo[axis] || record->hi[axis] < d->hi[axis])
            return;
        whole &= record->hi[axis] - record->lo[axis] == d->shape.dims[axis];
    }
    search->found = !whole;
    search->record = *record;
}

static void find_tile(const struct inquiry *q, const struct node *node, struct failure *failure)
{
    struct tile_search search = {node, &failure->difference};
    struct trial trial = {config_without(q->config, SETTING_SCENARIO)};
    struct finding finding;
    trial_run(q->scenes, &(struct trial_watch){.on_task = see_task, .user = &search}, &trial,
              &finding);
    if (!search.found)
        return;
    TEXT_ADD(failure->where, "; all in the tile of task %" PRId64 ", ", search.record.task);
    for (int axis = 0; axis < search.record.rank; axis++)
        TEXT_ADD(failure->where, "%s%" PRId64 ":%" PRId64, axis ? "," : "[", search.record.lo[axis],
                 search.record.hi[axis]);
    TEXT_ADD(failure->where, "]");
}

static void describe_value(const char *name, const struct difference *difference,
                           struct failure *failure)
{
    TEXT_ADD(failure->value, "%s", name);
    failure->difference = *difference;
    difference_locate(difference, failure->where, sizeof failure->where);
}

static void find_node(const struct inquiry *q, struct failure *failure)
{
    const lks_model *model = q->scenes->exam->model;
    struct culprit culprit;
    culprit_find(q->scenes, &q->config, &q->finding, &culprit);
    describe_value(model->values[culprit.value].name, &culprit.difference, failure);
    failure->fault = culprit.fault;
    if (culprit.hidden != NO_VALUE)
        TEXT_ADD(failure->hidden, "%s", model->values[culprit.hidden].name);
    const struct node *node = model->values[culprit.value].producer;
    if (!node)
        return;
    TEXT_ADD(failure->node, "%s", node_label(node));
    TEXT_ADD(failure->op, "%s", node->op);
    if (culprit.difference.bad && node->outputs[0].value == culprit.value)
        find_tile(q, node, failure);
}

static void describe_incident(const struct incident *incident, struct failure *failure)
{
    if (incident->node) {
        TEXT_ADD(failure->node, "%s", node_label(incident->node));
        TEXT_ADD(failure->op, "%s", incident->node->op);
    }
    if (incident->value)
        describe_value(incident->value, &incident->difference, failure);
    if (incident->hider) {
        TEXT_ADD(failure->hidden, "%s", incident->hider->outputs[0].name);
        TEXT_ADD(failure->hider, "%s", incident->hider->op);
    }
}

void diagnose(struct scenes *scenes, const struct config *config, const struct finding *finding,
              struct verdict *verdict)
{
    struct inquiry q = {scenes, *config, *finding};
    const lks_model *model = scenes->exam->model;
    /* It takes two configurations to show bits that vary, so no single one replays it. */
    if (finding->fault == FAULT_VARIES) {
        verdict_fail(verdict, FAULT_VARIES, nullptr, "%s", finding->err.message);
        return;
    }
    /* Changed weights spoil every later run, and at a size that needs windows each takes long. */
    bool can_repeat = finding->fault != FAULT_WEIGHT && !scenes->main.windows;
    bool repeats = can_repeat && recurs(&q);
    if (repeats)
        minimize(&q);
    verdict_fail(verdict, q.finding.fault, &q.config, "%s", q.finding.err.message);
    struct failure *failure = &verdict->failure;
    if (repeats)
        find_cures(&q, failure);
    else if (can_repeat)
        TEXT_ADD(verdict->message, "; it did not recur in %d more tries, so suspect a race%s",
                 RETRIES,
                 q.finding.fault == FAULT_CRASH ? ", or damage that an earlier case did" : "");
    describe_incident(&q.finding.incident, failure);
    if (q.finding.output < 0)
        return;
    if (repeats)
        find_node(&q, failure);
    else
        describe_value(model->graph.outputs[q.finding.output].name, &q.finding.difference, failure);
    if (scenes->main.windows)
        TEXT_ADD(verdict->message, "; outside the reference's windows the first run's values are "
                                   "expected; to find the node, check a smaller size");
}
