/* Finds everything in a model that Lockstep cannot run. */
#include "ref/program.h"

#include "model/formats/rules.h"
#include "model/names.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

struct search {
    struct arena *arena;
    struct names seen;
    struct gap *gaps;
    int count;
    lks_error *err;
};

static lks_status note(struct search *s, const char *what, const char *first)
{
    int index = names_get(&s->seen, what);
    if (index >= 0) {
        assert(s->gaps);
        s->gaps[index].count++;
        return LKS_OK;
    }
    const char *copy = arena_string(s->arena, what, strlen(what), s->err);
    struct gap *gap = copy ? ARENA_PUSH(s->arena, s->gaps, s->count, s->err) : nullptr;
    if (!gap)
        return error_status(s->err);
    *gap = (struct gap){copy, first, 1};
    return names_put(&s->seen, s->arena, copy, s->count - 1, s->err);
}

static lks_status search_type(struct search *s, lks_dtype dtype, const char *user)
{
    if (dtype == LKS_UNDEFINED || dtype_in(dtype, ANY_TYPE))
        return LKS_OK;
    char what[64];
    snprintf(what, sizeof what, "type %s", lks_dtype_name(dtype));
    return note(s, what, user);
}

static lks_status search_graph(struct search *s, const struct graph *graph);

static lks_status search_node(struct search *s, const struct node *node)
{
    if (node_is_unlowered(node)) {
        TRY(note(s, node->op, node_label(node)));
    } else if (!op_lookup(node->domain, node->op, node->opset).f32) {
        char what[256];
        snprintf(what, sizeof what, "%.100s%s%.100s (opset %d)", node->domain,
                 *node->domain ? "." : "", node->op, node->opset);
        TRY(note(s, what, node_label(node)));
    }
    for (int i = 0; i < node->attr_count; i++) {
        const struct attr *attr = &node->attrs[i];
        if (attr->kind == ATTR_TENSOR)
            TRY(search_type(s, attr->tensor->shape.dtype, node_label(node)));
        if (attr->kind == ATTR_GRAPH)
            TRY(search_graph(s, attr->graph));
    }
    return LKS_OK;
}

static lks_status search_graph(struct search *s, const struct graph *graph)
{
    for (int i = 0; i < graph->input_count; i++)
        TRY(search_type(s, graph->inputs[i].type.dtype, graph->inputs[i].name));
    for (int i = 0; i < graph->weight_count; i++)
        TRY(search_type(s, graph->weights[i].shape.dtype, graph->weights[i].name));
    for (int i = 0; i < graph->node_count; i++)
        TRY(search_node(s, &graph->nodes[i]));
    for (int i = 0; i < graph->output_count; i++)
        TRY(search_type(s, graph->outputs[i].type.dtype, graph->outputs[i].name));
    return LKS_OK;
}

lks_status program_gaps(const lks_model *model, struct arena *arena, struct gap **gaps, int *count,
                        lks_error *err)
{
    struct search search = {.arena = arena, .err = err};
    TRY(search_graph(&search, &model->graph));
    *gaps = search.gaps;
    *count = search.count;
    return LKS_OK;
}
