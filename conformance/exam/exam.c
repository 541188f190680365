#include "conformance/exam/exam.h"

#include "conformance/exam/diagnose.h"
#include "conformance/exam/trial.h"
#include "conformance/text.h"
#include "model/fpmode.h"

#include <string.h>

static void add_tally(struct verdict *verdict, const char *op, bool compared)
{
    int t = 0;
    while (t < verdict->tally_count && strcmp(verdict->tallies[t].op, op) != 0)
        t++;
    if (t == MAX_TALLIES)
        return;
    if (t == verdict->tally_count) {
        TEXT_ADD(verdict->tallies[t].op, "%s", op);
        verdict->tally_count++;
    }
    verdict->tallies[t].compared += compared;
    verdict->tallies[t].uncompared += !compared;
}

static void count_nodes(const struct scenes *scenes, const enum node_fate *fates,
                        struct verdict *verdict)
{
    const struct graph *graph = &scenes->exam->model->graph;
    for (int n = 0; n < graph->node_count; n++) {
        enum node_fate fate = fates[graph->nodes[n].id];
        if (!scenes->ref->program.bindings[graph->nodes[n].id].needed)
            continue;
        verdict->nodes_compared += fate == NODE_KERNEL;
        verdict->nodes_folded += fate == NODE_FOLDED;
        verdict->nodes_fallback += fate == NODE_FALLBACK;
        if (fate != NODE_UNUSED)
            add_tally(verdict, graph->nodes[n].op, fate == NODE_KERNEL);
    }
}

/* A failure is in the verdict. A refusal ends the trials, and is returned. */
static lks_status run_trials(struct scenes *scenes, enum node_fate *fates, struct verdict *verdict,
                             lks_error *err)
{
    const struct exam *exam = scenes->exam;
    struct finding finding = {0};
    for (int i = 0; i < exam->config_count && i < MAX_TRIALS; i++) {
        struct trial *trial = &verdict->trials[verdict->trial_count];
        trial->config = exam->configs[i];
        if (trial_run(scenes, &(struct trial_watch){fates}, trial, &finding)) {
            verdict->trial_count++;
        } else if (finding.fault != FAULT_NONE) {
            verdict->trial_count++;
            if (verdict->outcome != OUTCOME_FAILED)
                diagnose(scenes, &trial->config, &finding, verdict);
            if (finding.fault == FAULT_WEIGHT)
                break;
        } else if (finding.err.status != LKS_LIMIT || config_is_plain(&trial->config) ||
                   (i + 1 == exam->config_count && !verdict->trial_count)) {
            *err = finding.err;
            return error_status(err);
        }
    }
    return LKS_OK;
}

static lks_status conduct(struct scenes *scenes, const struct exam *exam, struct verdict *verdict,
                          lks_error *err)
{
    enum node_fate *fates;
    TRY(scenes_open(scenes, exam, err));
    TRY(ARENA_NEW(&scenes->arena, fates, exam->model->node_count, err));
    lks_status status = run_trials(scenes, fates, verdict, err);
    const struct scene *scene = &scenes->main;
    count_nodes(scenes, fates, verdict);
    verdict->elements = scene->elements;
    verdict->elements_compared = verdict->trial_count ? scene->compared : 0;
    verdict->windows = scene->windows;
    verdict->reference_ms = scene->reference_ms;
    if (!scene->awaits_windows)
        verdict->digest = tensors_digest(scene->expected, scenes->output_count);
    for (int i = 0; exam->expected && !scene->awaits_windows && i < scenes->output_count; i++)
        exam->expected[i] =
            tensor_share(scene->reference ? &scene->reference[i] : &scene->expected[i]);
    verdict->judgement = scenes->judgement;
    return status;
}

void examine(const struct exam *exam, struct verdict *verdict)
{
    verdict_clear(verdict);
    for (int i = 0; exam->expected && i < exam->model->graph.output_count; i++)
        exam->expected[i] = (lks_tensor){0};
    struct scenes scenes;
    lks_error err;
    fenv_t mode = fpmode_enter();
    lks_status status = conduct(&scenes, exam, verdict, &err);
    fpmode_leave(&mode);
    scenes_close(&scenes);
    if (status != LKS_OK)
        verdict_skip(verdict, &err);
    else if (verdict->outcome == OUTCOME_FAILED)
        return;
    else if (verdict->nodes_compared == 0)
        TEXT_ADD(verdict->message, "nothing was compared: the engine ran no node itself");
    else if (verdict->elements_compared == 0)
        TEXT_ADD(verdict->message, "nothing was compared: the outputs are empty");
    else
        verdict->outcome = OUTCOME_PASSED;
}
