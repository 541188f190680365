#include "conformance/runner/generated_case.h"

#include "conformance/runner/workers.h"

/* The status of one run in a fresh instance. */
static lks_status run_once(const struct subject *subject, const struct paper *paper,
                           const struct config *config, lks_error *err)
{
    struct setup setup = {paper->model, *config};
    int count = paper->model->graph.output_count;
    struct arena arena = {0};
    lks_tensor *outputs;
    void *instance;
    TRY(ARENA_NEW(&arena, outputs, count, err));
    lks_status status = subject->open(subject, &setup, &instance, err);
    if (status == LKS_OK) {
        status = subject->run(instance, paper->sets[0], outputs, NO_POISON, nullptr, err);
        subject->close(instance);
    }
    if (status == LKS_OK)
        tensors_free(outputs, count);
    arena_free(&arena);
    return status;
}

static void expect_refusal(const struct subject *subject, const struct paper *paper,
                           const struct config *config, struct verdict *verdict)
{
    lks_error err;
    worker_note(paper->note, config);
    lks_status status = run_once(subject, paper, config, &err);
    if (status == LKS_OK)
        verdict_fail(verdict, FAULT_WRONG, config, "the engine %s accepts inputs that are invalid",
                     subject->name);
    else if (status != LKS_INVALID)
        sitting_error(verdict, &err);
}

static void examine_refusals(const struct sitting *sitting, const struct paper *paper,
                             struct verdict *verdict)
{
    struct config configs[MAX_TRIALS];
    int count = sitting_configs(sitting, paper, configs);
    if (sitting->subject->foreign) {
        lks_error why = {LKS_UNSUPPORTED, "ONNX does not say what these invalid inputs must give"};
        verdict_skip(verdict, &why);
        return;
    }
    sitting_pass(verdict);
    expect_refusal(&ref_subject, paper, &(struct config){1}, verdict);
    for (int c = 0; c < count && verdict->outcome == OUTCOME_PASSED; c++)
        expect_refusal(sitting->subject, paper, &configs[c], verdict);
}

void generated_case_run(const struct sitting *sitting, const struct generated_case *c, void *note,
                        struct verdict *verdict)
{
    struct specimen specimen;
    lks_error err;
    lks_math math = sitting_math(sitting, c->sweep->traits & SWEEP_FAST);
    if (case_build(c, sitting->seed, &specimen, &err) != LKS_OK ||
        lks_model_set_math(specimen.model, math, &err) != LKS_OK) {
        sitting_error(verdict, &err);
        lks_model_free(specimen.model);
        return;
    }
    struct paper paper = {c->name,
                          specimen.model,
                          (const lks_tensor *const *)specimen.sets,
                          specimen.set_count,
                          c->sweep->traits,
                          .note = note};
    if (c->sweep->traits & SWEEP_REFUSED)
        examine_refusals(sitting, &paper, verdict);
    else
        sitting_examine(sitting, &paper, verdict);
    lks_model_free(specimen.model);
}
