#include "ref/qdq/rewrite.h"

#include "model/names.h"
#include "ref/qdq/pattern.h"

#include <string.h>

/* Patterns are found in the model as it was, and `edited` gathers what takes its place. */
struct rewriter {
    lks_model *model;
    struct arena scratch;
    struct graph edited;
    int *readers;       /* by value */
    bool *gone;         /* by node of the main graph */
    struct names taken; /* of values */
    int added, rewritten;
    lks_error *err;
};

static int place_of(const struct rewriter *w, const struct node *node)
{
    return (int)(node - w->model->graph.nodes);
}

static lks_status add_input(struct rewriter *w, struct node *node, struct port port)
{
    struct port *slot = ARENA_PUSH(&w->model->arena, node->inputs, node->input_count, w->err);
    if (!slot)
        return error_status(w->err);
    *slot = port;
    return LKS_OK;
}

/* A new weight of the shape and type of `t` becomes the node's next input. */
static lks_status add_constant(struct rewriter *w, struct node *node, lks_tensor t,
                               const double *values)
{
    struct arena *arena = &w->model->arena;
    const char *name;
    do
        name = arena_format(arena, w->err, "qdq.%d", w->added++);
    while (name && names_get(&w->taken, name) >= 0);
    struct weight *weight = ARENA_PUSH(arena, w->edited.weights, w->edited.weight_count, w->err);
    t.data = arena_alloc(arena, (size_t)tensor_count(&t), dtype_size(t.dtype), w->err);
    if (!name || !weight || !t.data)
        return error_status(w->err);
    for (int64_t i = 0; i < tensor_count(&t); i++)
        tensor_set_double(&t, i, values[i]);
    TRY(weight_from_tensor(&t, arena, weight, w->err));
    weight->name = name;
    return add_input(w, node, (struct port){name, NO_VALUE});
}

static lks_status add_parameters(struct rewriter *w, struct node *node, const struct encoding *e)
{
    TRY(add_input(w, node, e->node->inputs[1]));
    if (input_value(e->node, 2) != NO_VALUE)
        return add_input(w, node, e->node->inputs[2]);
    lks_tensor zero = {.dtype = e->dtype, .rank = e->count > 1, .dims = {e->count}};
    return add_constant(w, node, zero, e->zeros);
}

static lks_status add_bias(struct rewriter *w, struct node *node, const struct pattern *p)
{
    lks_tensor bias = {.dtype = LKS_INT32, .rank = 1, .dims = {p->channels}};
    return p->bias ? add_constant(w, node, bias, p->bias)
                   : add_input(w, node, (struct port){"", NO_VALUE});
}

static lks_status add_inputs(struct rewriter *w, struct node *node, const struct pattern *p)
{
    if (p->form == FORM_MOVED) {
        for (int i = 0; i < p->core->input_count; i++)
            TRY(add_input(w, node, i ? p->core->inputs[i] : p->operands[0].node->inputs[0]));
        return LKS_OK;
    }
    if (p->form == FORM_JOINED)
        TRY(add_parameters(w, node, &p->y));
    for (int i = 0; i < p->operand_count; i++) {
        TRY(add_input(w, node, p->operands[i].node->inputs[0]));
        TRY(add_parameters(w, node, &p->operands[i]));
    }
    if (p->form == FORM_GEMM)
        TRY(add_bias(w, node, p));
    if (p->form != FORM_JOINED)
        TRY(add_parameters(w, node, &p->y));
    return p->form == FORM_CONV ? add_bias(w, node, p) : LKS_OK;
}

static lks_status import_domain(struct rewriter *w, const char *domain)
{
    lks_model *model = w->model;
    for (int i = 0; i < model->opset_count; i++)
        if (strcmp(model->opsets[i].domain, domain) == 0)
            return LKS_OK;
    struct opset *opsets;
    TRY(ARENA_NEW(&model->arena, opsets, model->opset_count + 1, w->err));
    for (int i = 0; i < model->opset_count; i++)
        opsets[i] = model->opsets[i];
    opsets[model->opset_count++] = (struct opset){domain, 1};
    model->opsets = opsets;
    return LKS_OK;
}

static lks_status replace_core(struct rewriter *w, const struct pattern *p)
{
    const struct node *core = p->core;
    struct node *node = &w->edited.nodes[place_of(w, core)];
    int opset = p->domain[0] ? 1 : p->form == FORM_MOVED ? core->opset : p->y.node->opset;
    *node = (struct node){
        core->name, p->domain,         p->op,
        opset,      .output_count = 1, .outputs = p->clamps ? core->outputs : p->y.node->outputs};
    TRY(ARENA_NEW(&w->model->arena, node->attrs, core->attr_count, w->err));
    for (int i = 0; i < core->attr_count; i++)
        if (p->form != FORM_GEMM || strcmp(core->attrs[i].name, "beta") != 0)
            node->attrs[node->attr_count++] = core->attrs[i];
    TRY(import_domain(w, p->domain));
    return add_inputs(w, node, p);
}

/* What is left for the quantizer to do, if anything, is to clamp or to pass on its integers. */
static lks_status replace_quantizer(struct rewriter *w, const struct pattern *p)
{
    const struct node *quantizer = p->y.node;
    struct node *node = &w->edited.nodes[place_of(w, quantizer)];
    w->gone[place_of(w, quantizer)] = p->core && !p->clamps;
    *node = (struct node){quantizer->name,
                          "",
                          p->clamps ? "Clip" : "Identity",
                          quantizer->opset,
                          .output_count = 1,
                          .outputs = quantizer->outputs};
    TRY(add_input(w, node, p->core ? p->core->outputs[0] : p->operands[0].node->inputs[0]));
    if (!p->clamps)
        return LKS_OK;
    TRY(add_constant(w, node, (lks_tensor){.dtype = p->y.dtype}, &p->low));
    return add_constant(w, node, (lks_tensor){.dtype = p->y.dtype}, &p->high);
}

static lks_status rewrite_at(struct rewriter *w, const struct node *quantizer, struct arena *arena)
{
    struct reader reader = {w->model, arena, .err = w->err};
    struct pattern p;
    if (!pattern_at(&reader, w->readers, quantizer, &p))
        return reader.status;
    w->rewritten++;
    if (p.clamp)
        w->gone[place_of(w, p.clamp)] = true;
    if (p.core)
        TRY(replace_core(w, &p));
    return replace_quantizer(w, &p);
}

static void count_readers(struct rewriter *w)
{
    memset(w->readers, 0, (size_t)w->model->value_count * sizeof *w->readers);
    for (int i = 0; i < w->edited.output_count; i++)
        w->readers[w->edited.outputs[i].value]++;
    for (int n = 0; n < w->edited.node_count; n++)
        for (int i = 0; !w->gone[n] && i < node_read_count(&w->edited.nodes[n]); i++)
            if (node_read(&w->edited.nodes[n], i) != NO_VALUE)
                w->readers[node_read(&w->edited.nodes[n], i)]++;
}

static lks_status start(struct rewriter *w)
{
    lks_model *model = w->model;
    const struct graph *graph = &model->graph;
    w->edited = *graph;
    w->edited.weights = nullptr;
    w->edited.weight_count = 0;
    TRY(ARENA_NEW(&w->scratch, w->readers, model->value_count, w->err));
    TRY(ARENA_NEW(&w->scratch, w->gone, graph->node_count, w->err));
    TRY(ARENA_NEW(&model->arena, w->edited.nodes, graph->node_count, w->err));
    memcpy(w->edited.nodes, graph->nodes, (size_t)graph->node_count * sizeof *graph->nodes);
    for (int i = 0; i < graph->weight_count; i++) {
        if (!ARENA_PUSH(&model->arena, w->edited.weights, w->edited.weight_count, w->err))
            return error_status(w->err);
        w->edited.weights[i] = graph->weights[i];
    }
    for (int i = 0; i < model->value_count; i++)
        TRY(names_put(&w->taken, &w->scratch, model->values[i].name, i, w->err));
    count_readers(w);
    return LKS_OK;
}

/* Drops the dequantizers that nothing reads any more. */
static lks_status finish(struct rewriter *w)
{
    count_readers(w);
    int kept = 0;
    for (int n = 0; n < w->edited.node_count; n++) {
        const struct node *node = &w->edited.nodes[n];
        int value = node->output_count == 1 ? node->outputs[0].value : NO_VALUE;
        if (!w->gone[n] && !(made_by(w->model, value, "DequantizeLinear") && !w->readers[value]))
            w->edited.nodes[kept++] = *node;
    }
    w->edited.node_count = kept;
    w->model->graph = w->edited;
    return model_link(w->model, w->err);
}

static lks_status rewrite(struct rewriter *w)
{
    const struct graph *graph = &w->model->graph;
    for (const struct node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (node->domain[0] || strcmp(node->op, "QuantizeLinear") != 0)
            continue;
        if (!w->edited.nodes)
            TRY(start(w));
        struct arena arena = {0};
        lks_status status = rewrite_at(w, node, &arena);
        arena_free(&arena);
        TRY(status);
    }
    return w->rewritten ? finish(w) : LKS_OK;
}

lks_status qdq_rewrite(lks_model *model, lks_error *err)
{
    struct rewriter w = {model, .err = err};
    lks_status status = rewrite(&w);
    arena_free(&w.scratch);
    return status;
}
