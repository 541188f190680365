#include "conformance/judge/whole.h"

#include "conformance/difference.h"

/* Judges every node. `*same` is whether cutting left the model's outputs as they were. */
static lks_status judge_nodes(const struct cutting *c, bool suspect, bool *same, lks_error *err)
{
    const struct graph *graph = &c->setup.model->graph;
    *same = true;
    for (int from = 0, to; from < graph->node_count; from = to) {
        struct cut cut;
        TRY(cut_end(c, from, &to, err));
        lks_status status = cut_run(c, from, to, &cut, err);
        if (status == LKS_OK)
            status = cut_judge(c, &cut, suspect, err);
        for (int o = 0; status == LKS_OK && o < graph->output_count; o++)
            *same &= tensors_agree(&c->outputs[o], &cut.outputs[o]);
        if (status == LKS_INVALID && cut.owned && !suspect)
            error_prefix(err, "with the values inside the graph made outputs");
        cut_free(&cut);
        TRY(status);
    }
    return LKS_OK;
}

/* Whether the outputs meet the standard once the first `count` nodes are cut. */
static lks_status is_cured(const struct cutting *c, struct spread *spread, int count, bool *cured,
                           lks_error *err)
{
    struct cut cut;
    struct ruling ruling;
    int bad;
    lks_status status = cut_run(c, 0, count, &cut, err);
    if (status == LKS_OK)
        status = spread_apply(spread, cut.outputs, NO_POISON, false, &ruling, &bad, err);
    *cured = status == LKS_OK && !ruling.fault;
    cut_free(&cut);
    return status;
}

/* The first node whose exposure hides the fault, or NULL if cutting them all does not. */
static lks_status find_hider(const struct cutting *c, struct spread *spread,
                             const struct node **hider, lks_error *err)
{
    int faulty = 0, sound = c->setup.model->graph.node_count;
    bool cured;
    TRY(is_cured(c, spread, sound, &cured, err));
    if (!cured)
        return LKS_OK;
    while (sound - faulty > 1) {
        int middle = faulty + (sound - faulty) / 2;
        TRY(is_cured(c, spread, middle, &cured, err));
        *(cured ? &sound : &faulty) = middle;
    }
    *hider = &c->setup.model->graph.nodes[sound - 1];
    return LKS_OK;
}

static lks_status convict(const struct cutting *c, const struct ruling *ruling, int bad,
                          const struct node *hider, lks_error *err)
{
    const char *name = c->setup.model->graph.outputs[bad].name;
    *c->court->incident =
        (struct incident){ruling->fault, nullptr, name, ruling->difference, hider};
    error_set(err, LKS_INVALID, "output '%s' %s", name, ruling->reason);
    if (hider)
        error_append(err,
                     "; cutting the graph after its %s hides the fault, and then each node is "
                     "right",
                     hider->op);
    return LKS_INVALID;
}

/* Whether judging each node is all that there is to judge. */
static bool is_flat(const struct cutting *c)
{
    const lks_model *model = c->setup.model;
    for (int o = 0; o < model->graph.output_count; o++)
        if (!model->values[model->graph.outputs[o].value].producer)
            return false;
    int outputs = 0;
    for (int n = 0; n < model->graph.node_count; n++) {
        const struct node *node = &model->graph.nodes[n];
        for (int o = 0; o < node->output_count; o++)
            outputs += node->outputs[o].value != NO_VALUE;
        for (int i = 0; i < node_read_count(node); i++)
            if (node_read(node, i) != NO_VALUE && model->values[node_read(node, i)].producer)
                return false;
    }
    return outputs == model->graph.output_count;
}

lks_status judge_whole(const struct cutting *c, struct spread *spread, bool thorough,
                       struct accuracy *overall, lks_error *err)
{
    struct ruling ruling;
    const struct node *hider = nullptr;
    bool same = false;
    int bad;
    if (is_flat(c))
        return judge_nodes(c, true, &same, err);
    TRY(spread_apply(spread, c->outputs, c->poison, false, &ruling, &bad, err));
    if (ruling.fault == FAULT_UNWRITTEN || (ruling.fault && !c->setup.model->graph.node_count))
        return convict(c, &ruling, bad, nullptr, err);
    lks_status cutting =
        thorough || ruling.fault ? judge_nodes(c, ruling.fault, &same, err) : LKS_OK;
    bool could_cut = cutting != LKS_UNSUPPORTED && cutting != LKS_LIMIT;
    if (could_cut)
        TRY(cutting);
    if (ruling.fault)
        TRY(spread_apply(spread, c->outputs, c->poison, true, &ruling, &bad, err));
    if (!ruling.fault) {
        accuracy_add(overall, &ruling.accuracy);
        return LKS_OK;
    }
    const lks_model *model = c->setup.model;
    if (!could_cut || !model->values[model->graph.outputs[bad].value].producer)
        return convict(c, &ruling, bad, nullptr, err);
    if (!same)
        TRY(find_hider(c, spread, &hider, err));
    if (hider)
        return convict(c, &ruling, bad, hider, err);
    /* A run that is right in every node misses the standard too, so that cannot decide. */
    overall->undecidable += ruling.difference.bad;
    return LKS_OK;
}
