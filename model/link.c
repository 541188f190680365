/* Turns a graph of names into a sorted graph of numbered values. */
#include "model/graph.h"

#include "model/limits.h"
#include "model/names.h"

#include <assert.h>

struct linker {
    lks_model *model;
    struct arena scratch;
    lks_error *err;
};

/* The names visible in one graph. */
struct scope {
    struct names names;
    struct scope *outer;
    struct node *owner;     /* the node of `outer` that this graph belongs to */
    struct names *captured; /* by all of the owner's graphs */
    int depth;
};

static lks_status define(struct linker *l, struct scope *scope, struct value value, int *id)
{
    if (!*value.name)
        return FAIL(l->err, LKS_INVALID, "a graph input or weight has no name");
    if (names_get(&scope->names, value.name) >= 0)
        return FAIL(l->err, LKS_INVALID, "the value '%s' is defined twice", value.name);
    struct value *slot =
        ARENA_PUSH(&l->model->arena, l->model->values, l->model->value_count, l->err);
    if (!slot)
        return error_status(l->err);
    *slot = value;
    *id = l->model->value_count - 1;
    return names_put(&scope->names, &l->scratch, value.name, *id, l->err);
}

static lks_status resolve(struct linker *l, struct scope *scope, const char *name, int *id)
{
    *id = names_get(&scope->names, name);
    if (*id >= 0)
        return LKS_OK;
    if (!scope->outer)
        return FAIL(l->err, LKS_INVALID, "no input, weight or node defines the value '%s'", name);
    TRY(resolve(l, scope->outer, name, id));
    if (names_get(scope->captured, name) >= 0)
        return LKS_OK;
    int *capture =
        ARENA_PUSH(&l->model->arena, scope->owner->captures, scope->owner->capture_count, l->err);
    if (!capture)
        return error_status(l->err);
    *capture = *id;
    return names_put(scope->captured, &l->scratch, name, *id, l->err);
}

/* A name that is both input and weight is a weight in the main graph, and an input elsewhere. */
static lks_status define_sources(struct linker *l, struct scope *scope, struct graph *graph)
{
    int first_weight = l->model->value_count, kept = 0;
    for (int i = 0, id; i < graph->weight_count; i++)
        TRY(define(l, scope, (struct value){graph->weights[i].name, &graph->weights[i]}, &id));
    for (int i = 0; i < graph->input_count; i++) {
        struct terminal input = graph->inputs[i];
        int id = names_get(&scope->names, input.name);
        assert(id < 0 || l->model->values);
        if (id >= first_weight && l->model->values[id].weight) {
            if (!scope->outer)
                continue;
            l->model->values[id].weight = nullptr;
            input.value = id;
        } else {
            TRY(define(l, scope, (struct value){input.name}, &input.value));
        }
        graph->inputs[kept++] = input;
    }
    graph->input_count = kept;
    return LKS_OK;
}

static lks_status define_outputs(struct linker *l, struct scope *scope, struct node *node)
{
    for (int i = 0; i < node->output_count; i++) {
        struct port *port = &node->outputs[i];
        port->value = NO_VALUE;
        if (*port->name)
            TRY(define(l, scope, (struct value){port->name, .producer = node}, &port->value));
    }
    return LKS_OK;
}

static lks_status link_graph(struct linker *l, struct scope *scope, struct graph *graph);

static lks_status resolve_reads(struct linker *l, struct scope *scope, struct node *node)
{
    while (node->input_count && !*node->inputs[node->input_count - 1].name)
        node->input_count--;
    for (int i = 0; i < node->input_count; i++) {
        struct port *port = &node->inputs[i];
        port->value = NO_VALUE;
        if (*port->name)
            TRY(resolve(l, scope, port->name, &port->value));
    }
    struct names captured = {0};
    node->captures = nullptr;
    node->capture_count = 0;
    for (int i = 0; i < node->attr_count; i++) {
        struct scope inner = {
            .outer = scope, .owner = node, .captured = &captured, .depth = scope->depth + 1};
        if (node->attrs[i].kind == ATTR_GRAPH)
            TRY(link_graph(l, &inner, node->attrs[i].graph));
    }
    return LKS_OK;
}

/* The position in `graph` of the node that makes `value`, or -1. */
static int producer_in(const lks_model *model, const struct graph *graph, int value)
{
    uintptr_t producer = value == NO_VALUE ? 0 : (uintptr_t)model->values[value].producer;
    uintptr_t index = (producer - (uintptr_t)graph->nodes) / sizeof *graph->nodes;
    return producer && index < (uintptr_t)graph->node_count ? (int)index : -1;
}

/* A depth-first search on its own stack, since chains can be longer than the thread's. */
static lks_status sort_nodes(struct linker *l, struct graph *graph)
{
    struct visit {
        enum { UNSEEN, OPEN, PLACED } state;
        int reads_done;
    } *visits;
    int *stack, placed = 0;
    struct node *sorted;
    TRY(ARENA_NEW(&l->scratch, visits, graph->node_count, l->err));
    TRY(ARENA_NEW(&l->scratch, stack, graph->node_count, l->err));
    TRY(ARENA_NEW(&l->scratch, sorted, graph->node_count, l->err));
    for (int root = 0; root < graph->node_count; root++) {
        int depth = 0;
        if (visits[root].state == UNSEEN)
            stack[depth++] = root;
        while (depth) {
            const struct node *node = &graph->nodes[stack[depth - 1]];
            struct visit *visit = &visits[stack[depth - 1]];
            visit->state = OPEN;
            if (visit->reads_done == node_read_count(node)) {
                visit->state = PLACED;
                sorted[placed++] = *node;
                depth--;
                continue;
            }
            int next = producer_in(l->model, graph, node_read(node, visit->reads_done++));
            if (next >= 0 && visits[next].state == OPEN)
                return FAIL(l->err, LKS_INVALID, "node '%s' (%s) depends on its own output",
                            node_label(node), node->op);
            if (next >= 0 && visits[next].state == UNSEEN)
                stack[depth++] = next;
        }
    }
    for (int i = 0; i < graph->node_count; i++)
        graph->nodes[i] = sorted[i];
    return LKS_OK;
}

static lks_status number_nodes(struct linker *l, struct graph *graph)
{
    lks_model *model = l->model;
    if (graph->node_count > MAX_NODES - model->node_count)
        return FAIL(l->err, LKS_LIMIT, "the model has more than %d nodes", MAX_NODES);
    for (int i = 0; i < graph->node_count; i++) {
        struct node *node = &graph->nodes[i];
        node->id = model->node_count;
        const struct node **slot =
            ARENA_PUSH(&model->arena, model->nodes, model->node_count, l->err);
        if (!slot)
            return error_status(l->err);
        *slot = node;
        for (int o = 0; o < node->output_count; o++)
            if (node->outputs[o].value != NO_VALUE)
                model->values[node->outputs[o].value].producer = node;
    }
    return LKS_OK;
}

static lks_status each_node(struct linker *l, struct scope *scope, struct graph *graph,
                            lks_status (*step)(struct linker *, struct scope *, struct node *))
{
    for (int i = 0; i < graph->node_count; i++) {
        if (step(l, scope, &graph->nodes[i]) != LKS_OK) {
            node_blame(&graph->nodes[i], l->err);
            return error_status(l->err);
        }
    }
    return LKS_OK;
}

static lks_status link_graph(struct linker *l, struct scope *scope, struct graph *graph)
{
    if (scope->depth > MAX_NESTING)
        return FAIL(l->err, LKS_LIMIT, "subgraphs nest more than %d deep", MAX_NESTING);
    TRY(define_sources(l, scope, graph));
    TRY(each_node(l, scope, graph, define_outputs));
    TRY(each_node(l, scope, graph, resolve_reads));
    for (int i = 0; i < graph->output_count; i++)
        TRY(resolve(l, scope, graph->outputs[i].name, &graph->outputs[i].value));
    TRY(sort_nodes(l, graph));
    return number_nodes(l, graph);
}

lks_status model_link(lks_model *model, lks_error *err)
{
    struct linker linker = {.model = model, .err = err};
    model->values = nullptr;
    model->nodes = nullptr;
    model->value_count = model->node_count = 0;
    lks_status status = link_graph(&linker, &(struct scope){0}, &model->graph);
    arena_free(&linker.scratch);
    return status;
}
