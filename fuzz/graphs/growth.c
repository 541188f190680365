#include "fuzz/graphs/growth.h"

#include "conformance/generator/script.h"
#include "lockstep/ref.h"

#include <math.h>
#include <string.h>

#define STEP_MEMORY ((size_t)16 << 20)
#define LARGEST_VALUE 1e4

/* A step as a model of its own, which gives every value that its nodes make. */
struct probe {
    lks_model *model;
    lks_ref *ref;
    lks_tensor *inputs[2], *outputs[2];
    int first_input; /* of the main graph's, the first that the step added */
};

static lks_status add_terminal(struct probe *p, struct terminal **list, int *count,
                               const char *name, lks_error *err)
{
    struct terminal *terminal = ARENA_PUSH(&p->model->arena, *list, *count, err);
    if (!terminal)
        return error_status(err);
    *terminal = (struct terminal){name, {.rank = -1}};
    return LKS_OK;
}

static lks_status add_input(struct probe *p, const struct known *value, lks_error *err)
{
    struct graph *graph = &p->model->graph;
    for (int set = 0; set < 2; set++)
        p->inputs[set][graph->input_count] = value->sets[set];
    return add_terminal(p, &graph->inputs, &graph->input_count, value->name, err);
}

static struct known input_at(const struct specimen *s, int i)
{
    return (struct known){
        s->model->graph.inputs[i].name, {s->sets[0][i], s->sets[1][i]}, true, true};
}

static lks_status probe_build(struct probe *p, const struct builder *b, const struct graph *step,
                              const struct known *x, const struct known *o)
{
    int last_input = b->specimen.model->graph.input_count;
    TRY(model_create("step", &p->model, b->err));
    struct graph *graph = &p->model->graph;
    *graph = *step;
    graph->output_count = 0;
    for (int set = 0; set < 2; set++)
        TRY(ARENA_NEW(&p->model->arena, p->inputs[set], last_input - p->first_input + 2, b->err));
    if (x)
        TRY(add_input(p, x, b->err));
    if (o && o != x)
        TRY(add_input(p, o, b->err));
    for (int i = p->first_input; i < last_input; i++) {
        struct known input = input_at(&b->specimen, i);
        TRY(add_input(p, &input, b->err));
    }
    for (const struct node *node = step->nodes; node < step->nodes + step->node_count; node++)
        for (int i = 0; i < node->output_count; i++)
            if (*node->outputs[i].name)
                TRY(add_terminal(p, &graph->outputs, &graph->output_count, node->outputs[i].name,
                                 b->err));
    TRY(model_link(p->model, b->err));
    return lks_ref_create(p->model, STEP_MEMORY, &p->ref, b->err);
}

static void probe_free(struct probe *p)
{
    for (int set = 0; p->model && set < 2; set++)
        tensors_free(p->outputs[set], p->model->graph.output_count);
    lks_ref_free(p->ref);
    lks_model_free(p->model);
}

static bool is_lively(const lks_tensor *t)
{
    int64_t count = tensor_count(t);
    bool varied = count == 1, is_float = dtype_is_float(t->dtype);
    double first = count ? tensor_double(t, 0) : 0;
    for (int64_t i = 0; i < count && (is_float || !varied); i++) {
        double value = t->dtype == LKS_FLOAT32 ? ((float *)t->data)[i] : tensor_double(t, i);
        if (is_float && !(fabs(value) <= LARGEST_VALUE))
            return false;
        varied |= value != first;
    }
    return varied;
}

/* Whether later steps may build on an output of the probe, and the graph may give it. */
static bool is_usable(const struct growth *g, const struct probe *p, int output)
{
    /* An optional that holds a tensor is just that tensor here, but to ONNX it is another type. */
    const struct node *maker = p->model->values[p->model->graph.outputs[output].value].producer;
    if (strcmp(maker->op, "Optional") == 0)
        return false;
    for (int set = 0; set < g->builder.specimen.set_count; set++) {
        const lks_tensor *t = &p->outputs[set][output];
        if (t->kind != LKS_TENSOR || !dtype_in(t->dtype, NUMBERS | BOOLS) || t->rank > TOP_RANK ||
            t->rank != p->outputs[0][output].rank || tensor_count(t) > g->max_elements ||
            !(g->any_values || is_lively(t)))
            return false;
    }
    return true;
}

static bool is_result(const struct graph *step, const char *name)
{
    for (int i = 0; i < step->output_count; i++)
        if (strcmp(step->outputs[i].name, name) == 0)
            return true;
    return false;
}

static lks_status probe_run(struct probe *p, const struct growth *g, const struct graph *step)
{
    const struct graph *graph = &p->model->graph;
    lks_error *err = g->builder.err;
    for (int set = 0; set < g->builder.specimen.set_count; set++) {
        TRY(ARENA_NEW(&p->model->arena, p->outputs[set], graph->output_count, err));
        TRY(lks_ref_run(p->ref, p->inputs[set], p->outputs[set], nullptr, err));
    }
    for (int i = 0; i < graph->output_count; i++)
        if (is_result(step, graph->outputs[i].name) && !is_usable(g, p, i))
            return FAIL(err, LKS_INVALID, "%s is too large or dull", graph->outputs[i].name);
    return LKS_OK;
}

static lks_status remember(struct growth *g, struct known value)
{
    struct known *slot = ARENA_PUSH(g->builder.arena, g->values, g->value_count, g->builder.err);
    if (!slot)
        return error_status(g->builder.err);
    *slot = value;
    for (int set = 0; set < 2; set++)
        slot->sets[set] = tensor_share(&value.sets[set]);
    return LKS_OK;
}

static bool node_reads(const struct node *node, int value)
{
    for (int i = 0; i < node_read_count(node); i++)
        if (node_read(node, i) == value)
            return true;
    return false;
}

static void mark_reads(struct growth *g, const struct graph *probe)
{
    for (int i = 0; i < probe->input_count; i++)
        for (int v = 0; v < g->value_count; v++)
            for (int n = 0; g->values[v].name == probe->inputs[i].name && n < probe->node_count;
                 n++)
                g->values[v].read |= node_reads(&probe->nodes[n], probe->inputs[i].value);
}

static lks_status keep(struct growth *g, const struct probe *p, const struct graph *step)
{
    struct builder *b = &g->builder;
    struct graph *graph = b->graph;
    mark_reads(g, &p->model->graph);
    for (int i = p->first_input; i < graph->input_count; i++)
        if (tensor_count(&b->specimen.sets[0][i]) <= g->max_elements)
            TRY(remember(g, input_at(&b->specimen, i)));
    for (int i = 0; i < p->model->graph.output_count; i++) {
        const char *name = p->model->graph.outputs[i].name;
        struct known value = {name,
                              {p->outputs[0][i], p->outputs[b->specimen.set_count - 1][i]},
                              .read = !is_result(step, name)};
        if (!value.read || is_usable(g, p, i))
            TRY(remember(g, value));
    }
    for (int i = 0; i < step->weight_count; i++) {
        if (!ARENA_PUSH(b->arena, graph->weights, graph->weight_count, b->err))
            return error_status(b->err);
        graph->weights[graph->weight_count - 1] = step->weights[i];
    }
    for (int i = 0; i < step->node_count; i++) {
        if (!ARENA_PUSH(b->arena, graph->nodes, graph->node_count, b->err))
            return error_status(b->err);
        graph->nodes[graph->node_count - 1] = step->nodes[i];
    }
    return LKS_OK;
}

static lks_status try_step(struct growth *g, struct probe *p, struct graph *step,
                           const char *script, const struct known *x, const struct known *o)
{
    struct builder *b = &g->builder;
    struct graph *graph = b->graph;
    const char *text = arena_format(b->arena, b->err, "%s%s; %s%s; %s", o ? "o = " : "",
                                    o ? o->name : "", x ? "x = " : "", x ? x->name : "", script);
    if (!text)
        return error_status(b->err);
    b->graph = step;
    lks_status status = script_continue(b, text);
    b->graph = graph;
    TRY(status);
    if (step->node_count == 0 || graph->node_count + step->node_count > MAX_GROWN_NODES ||
        !vocabulary_covers(g->vocabulary, step))
        return FAIL(b->err, LKS_INVALID, "the step's nodes are not wanted");
    TRY(probe_build(p, b, step, x, o));
    return probe_run(p, g, step);
}

lks_status growth_add(struct growth *g, const char *script, const struct known *x,
                      const struct known *o)
{
    struct builder *b = &g->builder;
    lks_model *model = b->specimen.model;
    struct probe probe = {.first_input = model->graph.input_count};
    struct graph step = {.name = "step"};
    int opset_count = model->opset_count;
    lks_status status = try_step(g, &probe, &step, script, x, o);
    if (status == LKS_OK) {
        status = keep(g, &probe, &step);
    } else if (status != LKS_RESOURCES) {
        model->graph.input_count = b->set_sizes[0] = b->set_sizes[1] = probe.first_input;
        model->opset_count = opset_count;
        status = LKS_INVALID;
    }
    probe_free(&probe);
    return status;
}

void growth_free(struct growth *g)
{
    for (int i = 0; i < g->value_count; i++)
        tensors_free(g->values[i].sets, 2);
}
