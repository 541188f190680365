#include "conformance/judge/cut.h"

#include "conformance/judge/family.h"
#include "conformance/judge/spread.h"

#define CUT_BYTES ((size_t)512 << 20)
/* As many as a LayerNormalization that is spelled out has. */
#define MOST_FUSED 10

static bool is_needed(const struct cutting *c, const struct node *node)
{
    return c->court->ref->program.bindings[node->id].needed;
}

static void expose(const lks_model *model, int value, int *exposed, struct cut *cut)
{
    if (value == NO_VALUE || !model->values[value].producer || cut->places[value])
        return;
    exposed[cut->count++] = value;
    cut->places[value] = cut->count;
}

static lks_status run_view(const struct cutting *c, const lks_model *view, struct cut *cut,
                           lks_error *err)
{
    struct setup setup = c->setup;
    void *instance;
    setup.model = view;
    setup.max_memory = 0;
    TRY(ARENA_NEW(&cut->arena, cut->owned, cut->count, err));
    TRY(c->subject->open(c->subject, &setup, &instance, err));
    cut->outputs = cut->owned;
    lks_status status = c->subject->run(instance, c->inputs, cut->owned, NO_POISON,
                                        &(lks_run_options){c->stop}, err);
    c->subject->close(instance);
    return status;
}

lks_status cut_run(const struct cutting *c, int from, int to, struct cut *cut, lks_error *err)
{
    const lks_model *model = c->setup.model;
    const struct graph *graph = &model->graph;
    int *exposed;
    *cut = (struct cut){.from = from, .to = to, .outputs = c->outputs};
    TRY(ARENA_NEW(&cut->arena, exposed, model->value_count + graph->output_count, err));
    TRY(ARENA_NEW(&cut->arena, cut->places, model->value_count, err));
    for (int o = 0; o < graph->output_count; o++) {
        exposed[cut->count++] = graph->outputs[o].value;
        cut->places[graph->outputs[o].value] = cut->count;
    }
    for (const struct node *node = graph->nodes + from; node < graph->nodes + to; node++) {
        for (int i = 0; is_needed(c, node) && i < node_read_count(node); i++)
            expose(model, node_read(node, i), exposed, cut);
        for (int o = 0; is_needed(c, node) && o < node->output_count; o++)
            expose(model, node->outputs[o].value, exposed, cut);
    }
    if (cut->count == graph->output_count)
        return LKS_OK;
    lks_model *view;
    TRY(model_with_outputs(model, exposed, cut->count, &view, err));
    lks_status status = run_view(c, view, cut, err);
    lks_model_free(view);
    return status;
}

void cut_free(struct cut *cut)
{
    tensors_free(cut->owned, cut->count);
    arena_free(&cut->arena);
}

lks_status cut_end(const struct cutting *c, int from, int *to, lks_error *err)
{
    const lks_model *model = c->setup.model;
    lks_tensor *values = memory_alloc(nullptr, (size_t)model->value_count, sizeof *values, err);
    if (!values)
        return error_status(err);
    size_t peak, bytes = 0;
    lks_status status = ref_forecast(c->court->ref, c->inputs, values, &peak, err);
    for (*to = from; status == LKS_OK && *to < model->graph.node_count && bytes < CUT_BYTES;
         ++*to) {
        const struct node *node = &model->graph.nodes[*to];
        for (int o = 0; o < node->output_count; o++)
            if (node->outputs[o].value != NO_VALUE && values[node->outputs[o].value].rank >= 0)
                bytes += lks_tensor_bytes(&values[node->outputs[o].value]);
    }
    memory_free(values);
    return status;
}

static lks_status fetch(const struct cutting *c, const struct cut *cut, int value, lks_tensor *t,
                        lks_error *err)
{
    const lks_model *model = c->setup.model;
    if (value == NO_VALUE)
        return LKS_OK;
    if (model->values[value].weight)
        return weight_load(model->values[value].weight, nullptr, t, err);
    if (model->values[value].producer)
        *t = tensor_borrow(&cut->outputs[cut->places[value] - 1]);
    for (int i = 0; i < model->graph.input_count; i++)
        if (model->graph.inputs[i].value == value)
            *t = tensor_borrow(&c->inputs[i]);
    return LKS_OK;
}

/* A growing list. */
struct fetched {
    struct arena arena;
    lks_tensor *tensors;
    int count;
};

static lks_status fetch_next(const struct cutting *c, const struct cut *cut, int value,
                             struct fetched *f, lks_error *err)
{
    lks_tensor *t = ARENA_PUSH(&f->arena, f->tensors, f->count, err);
    return t ? fetch(c, cut, value, t, err) : error_status(err);
}

static lks_status fetch_reads(const struct cutting *c, const struct cut *cut,
                              const struct node *node, struct fetched *f, lks_error *err)
{
    for (int i = 0; i < node_read_count(node); i++)
        TRY(fetch_next(c, cut, node_read(node, i), f, err));
    return LKS_OK;
}

static void fetched_free(struct fetched *f)
{
    tensors_free(f->tensors, f->count);
    arena_free(&f->arena);
}

static bool reads_narrow_value(const struct cutting *c, const struct node *node,
                               const lks_tensor *inputs)
{
    for (int i = 0; i < node_read_count(node); i++)
        if (dtype_in(inputs[i].dtype, FLOATS) &&
            c->setup.model->values[node_read(node, i)].producer &&
            format_declared(c->court->arithmetic, inputs[i].dtype).unit >
                format_of(LKS_FLOAT32).unit)
            return true;
    return false;
}

/* Whether an engine might compute it a second time, inside a kernel for several nodes. */
static bool is_cheap(const struct cutting *c, const struct node *node)
{
    struct operands o = {node, c->court->ref->program.bindings[node->id]};
    return !node_has_subgraph(node) && family_of(&o) <= FAMILY_SOFTMAX &&
           !op_is_among(node->op, " MatMul GroupedMatMul Gemm Einsum Conv ConvTranspose ") &&
           family_of(&o) != FAMILY_QUANTIZES;
}

static bool feeds(const lks_model *model, const struct node *node, const struct node *reader)
{
    for (int i = 0; i < node_read_count(reader); i++)
        if (node_read(reader, i) != NO_VALUE &&
            model->values[node_read(reader, i)].producer == node)
            return true;
    return false;
}

/*
 * Fills `nodes` from its end: `node`, and the cheap ones that lead to it. If it reads a `narrow`
 * value, also those that feed these, since they may hand over more digits. Gives the first place.
 */
static int find_fused(const struct cutting *c, const struct cut *cut, const struct node *node,
                      bool narrow, const struct node *nodes[MOST_FUSED])
{
    const lks_model *model = c->setup.model;
    int first = MOST_FUSED - 1;
    nodes[first] = node;
    for (int n = (int)(node - model->graph.nodes); first > 0 && n-- > cut->from;) {
        const struct node *earlier = &model->graph.nodes[n];
        bool leads = false;
        for (int i = first; i < MOST_FUSED; i++)
            leads |= feeds(model, earlier, nodes[i]) && (nodes[i] == node || is_cheap(c, nodes[i]));
        if (leads && (narrow || is_cheap(c, earlier)))
            nodes[--first] = earlier;
    }
    return first;
}

/*
 * A fused kernel need not read the values that a cut shows. So a node that is wrong for those may
 * still be right for the inputs of the nodes before it, and then this gives LKS_OK. If the verdict
 * stands it gives LKS_INVALID, and leaves `err` as it is.
 */
static lks_status appeal(const struct cutting *c, const struct cut *cut, const struct node *node,
                         bool narrow, const lks_tensor *outputs, lks_error *err)
{
    const struct node *nodes[MOST_FUSED];
    int first = find_fused(c, cut, node, narrow, nodes), bad;
    if (first == MOST_FUSED - 1 || !(is_cheap(c, node) || strcmp(node->op, "QuantizeLinear") == 0))
        return LKS_INVALID;
    struct spread spread = {
        c->court->ref,   c->court->arithmetic,  node,
        .stop = c->stop, .lead = nodes + first, .lead_count = MOST_FUSED - 1 - first};
    struct ruling ruling;
    struct fetched inputs = {};
    lks_error own;
    lks_status status = fetch_reads(c, cut, node, &inputs, &own);
    for (int n = 0; status == LKS_OK && n < spread.lead_count; n++)
        status = fetch_reads(c, cut, spread.lead[n], &inputs, &own);
    spread.inputs = inputs.tensors;
    if (status == LKS_OK)
        status = spread_apply(&spread, outputs, NO_POISON, true, &ruling, &bad, &own);
    fetched_free(&inputs);
    arena_free(&spread.arena);
    if (status == LKS_INVALID || (status == LKS_OK && ruling.fault))
        return LKS_INVALID;
    *c->court->incident = (struct incident){};
    if (status == LKS_OK)
        accuracy_add(c->court->accuracy, &ruling.accuracy);
    else
        *err = own;
    return status;
}

static lks_status judge_in_cut(const struct cutting *c, const struct cut *cut,
                               const struct node *node, bool suspect, lks_error *err)
{
    struct fetched inputs = {}, outputs = {};
    lks_status status = fetch_reads(c, cut, node, &inputs, err);
    for (int o = 0; status == LKS_OK && o < node->output_count; o++)
        status = fetch_next(c, cut, node->outputs[o].value, &outputs, err);
    bool narrow = status == LKS_OK && reads_narrow_value(c, node, inputs.tensors);
    if (status == LKS_OK && (suspect || !narrow))
        status = judge_node(c->court, node, inputs.tensors, outputs.tensors,
                            cut->owned ? NO_POISON : c->poison, err);
    if (status == LKS_INVALID && c->court->incident->fault == FAULT_WRONG)
        status = appeal(c, cut, node, narrow, outputs.tensors, err);
    fetched_free(&inputs);
    fetched_free(&outputs);
    return status;
}

lks_status cut_judge(const struct cutting *c, const struct cut *cut, bool suspect, lks_error *err)
{
    for (int n = cut->from; n < cut->to; n++)
        if (is_needed(c, &c->setup.model->graph.nodes[n]))
            TRY(judge_in_cut(c, cut, &c->setup.model->graph.nodes[n], suspect, err));
    return LKS_OK;
}
