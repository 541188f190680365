#include "conformance/judge/cut.h"

#define CUT_BYTES ((size_t)512 << 20)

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

static lks_status judge_in_cut(const struct cutting *c, const struct cut *cut,
                               const struct node *node, bool suspect, lks_error *err)
{
    int reads = node_read_count(node), count = reads + node->output_count;
    struct arena arena = {0};
    lks_tensor *values;
    TRY(ARENA_NEW(&arena, values, count, err));
    lks_status status = LKS_OK;
    for (int i = 0; status == LKS_OK && i < count; i++)
        status = fetch(c, cut, i < reads ? node_read(node, i) : node->outputs[i - reads].value,
                       &values[i], err);
    if (status == LKS_OK && (suspect || !reads_narrow_value(c, node, values)))
        status = judge_node(c->court, node, values, values + reads,
                            cut->owned ? NO_POISON : c->poison, err);
    tensors_free(values, count);
    arena_free(&arena);
    return status;
}

lks_status cut_judge(const struct cutting *c, const struct cut *cut, bool suspect, lks_error *err)
{
    for (int n = cut->from; n < cut->to; n++)
        if (is_needed(c, &c->setup.model->graph.nodes[n]))
            TRY(judge_in_cut(c, cut, &c->setup.model->graph.nodes[n], suspect, err));
    return LKS_OK;
}
