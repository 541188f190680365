/* The moves that simplify a graph: fewer nodes, outputs, operands and attributes. */
#include "conformance/shrink/draft.h"
#include "conformance/shrink/shrink.h"
#include "model/integers.h"

#include <string.h>

/* A run of nodes, or an item of one node. */
struct place {
    int node, item;
};

static void remove_item(void *list, int *count, size_t size, int index)
{
    char *item = (char *)list + (size_t)index * size;
    memmove(item, item + size, (size_t)(--*count - index) * size);
}

static lks_status cut(const struct specimen *from, const void *how, struct specimen *draft,
                      lks_error *err)
{
    const struct place *p = how;
    return draft_cut(from, p->node, p->node + p->item, draft, err);
}

static lks_status drop_output(const struct specimen *from, const void *how, struct specimen *draft,
                              lks_error *err)
{
    struct graph *graph = &draft->model->graph;
    if (from->model->graph.output_count == 1)
        return FAIL(err, LKS_INVALID, "there is one output");
    remove_item(graph->outputs, &graph->output_count, sizeof *graph->outputs, *(const int *)how);
    return LKS_OK;
}

/* Has the readers of a node's first output read one of its inputs. */
static lks_status bypass(const struct specimen *from, const void *how, struct specimen *draft,
                         lks_error *err)
{
    const struct place *p = how;
    const struct node *node = &from->model->graph.nodes[p->node];
    int value = node->inputs[p->item].value;
    if (value == NO_VALUE || !from->model->values[value].producer)
        return FAIL(err, LKS_INVALID, "a cut does as much");
    draft_redirect(draft, node->outputs[0].name, node->inputs[p->item].name);
    struct graph *graph = &draft->model->graph;
    remove_item(graph->nodes, &graph->node_count, sizeof *graph->nodes, p->node);
    return LKS_OK;
}

static lks_status drop_input(const struct specimen *from, const void *how, struct specimen *draft,
                             lks_error *err)
{
    const struct place *p = how;
    if (from->model->graph.nodes[p->node].inputs[p->item].value == NO_VALUE)
        return FAIL(err, LKS_INVALID, "it is absent already");
    draft->model->graph.nodes[p->node].inputs[p->item].name = "";
    return LKS_OK;
}

static lks_status drop_attr(const struct specimen *, const void *how, struct specimen *draft,
                            lks_error *)
{
    const struct place *p = how;
    struct node *node = &draft->model->graph.nodes[p->node];
    remove_item(node->attrs, &node->attr_count, sizeof *node->attrs, p->item);
    return LKS_OK;
}

static const struct graph *graph_of(const struct shrinker *s)
{
    return &s->best.model->graph;
}

/* Halves, then quarters, and so on down to single nodes, from the end. */
static bool cut_runs(struct shrinker *s)
{
    bool gained = false;
    for (int length = graph_of(s)->node_count; length > 1;) {
        length = (length + 1) / 2;
        for (int end = graph_of(s)->node_count; end > 0; end -= length) {
            end = (int)min64(end, graph_of(s)->node_count);
            int first = (int)max64(end - length, 0);
            gained |= shrinker_try(s, cut, &(struct place){first, end - first});
        }
    }
    return gained;
}

/* Tries an edit on each input or attribute of each node. A gain may renumber them all. */
static bool edit_items(struct shrinker *s, shrink_edit *edit)
{
    bool gained = false;
    for (struct place p = {0}; p.node < graph_of(s)->node_count;) {
        const struct node *node = &graph_of(s)->nodes[p.node];
        if (p.item >= (edit == drop_attr ? node->attr_count : node->input_count))
            p = (struct place){p.node + 1};
        else if (shrinker_try(s, edit, &p))
            gained = true;
        else
            p.item++;
    }
    return gained;
}

bool shrink_nodes(struct shrinker *s)
{
    bool gained = cut_runs(s);
    for (int output = graph_of(s)->output_count - 1; output >= 0; output--)
        gained |= shrinker_try(s, drop_output, &output);
    gained |= edit_items(s, bypass);
    gained |= edit_items(s, drop_input);
    gained |= edit_items(s, drop_attr);
    return gained;
}
