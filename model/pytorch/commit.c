/* Turns the drafts that a trace's outputs need into the model's graph. */
#include "model/pytorch/trace.h"

#include <stdlib.h>
#include <string.h>

struct commit {
    struct trace *t;
    lks_model *model;
    struct names taken;
    struct draft **needed;
    int needed_count, serial;
};

static void *keep(struct commit *c, const void *bytes, int64_t count, size_t size)
{
    void *copy = trace_have(c->t, arena_alloc(&c->model->arena, (size_t)count, size, c->t->err));
    return bytes && count ? memcpy(copy, bytes, (size_t)count * size) : copy;
}

static const char *keep_text(struct commit *c, const char *text)
{
    return text ? keep(c, text, (int64_t)strlen(text) + 1, 1) : nullptr;
}

static const char *unique_name(struct commit *c, const char *wish, bool numbered)
{
    const char *name = wish;
    for (; numbered || !*name || names_get(&c->taken, name) >= 0; numbered = false)
        name = trace_text(c->t, "%.200s_%d", wish, ++c->serial);
    name = keep_text(c, name);
    trace_try(c->t, names_put(&c->taken, &c->t->arena, name, 0, c->t->err));
    return name;
}

/* Depth first, with each draft pointing at the one that waits for it: chains can be very long. */
static void visit(struct commit *c, struct wire *root)
{
    struct draft *d = root->producer;
    while (d && !d->order) {
        if (d->visited_inputs == d->input_count) {
            *TRACE_PUSH(c->t, c->needed, c->needed_count) = d;
            d->order = c->needed_count;
            d = d->visitor;
            continue;
        }
        struct wire *input = d->inputs[d->visited_inputs++];
        if (input && input->producer && !input->producer->order) {
            input->producer->visitor = d;
            d = input->producer;
        }
    }
}

/* The order in which one lowering made its drafts depends on the compiler, so it is not used. */
static int by_program_order(const void *left, const void *right)
{
    const struct draft *a = *(struct draft *const *)left, *b = *(struct draft *const *)right;
    return a->call != b->call ? a->call - b->call : a->order - b->order;
}

static const char *name_of(struct commit *c, struct wire *w)
{
    if (!w || w->name)
        return w ? w->name : "";
    if (!w->weight)
        return w->name = unique_name(c, w->producer->stem, true);
    struct graph *graph = &c->model->graph;
    struct weight *weight = trace_have(
        c->t, ARENA_PUSH(&c->model->arena, graph->weights, graph->weight_count, c->t->err));
    *weight = *w->weight;
    if (w->transient)
        weight->bytes = keep(c, weight->bytes, (int64_t)weight_size(&weight->shape), 1);
    return w->name = weight->name =
               unique_name(c, weight->name ? weight->name : "constant", !weight->name);
}

static struct port *ports(struct commit *c, struct wire *const *wires, int count)
{
    struct port *list = keep(c, nullptr, count, sizeof *list);
    for (int i = 0; i < count; i++)
        list[i].name = name_of(c, wires[i]);
    return list;
}

static void make_node(struct commit *c, const struct draft *d, struct node *node)
{
    *node = (struct node){keep_text(c, d->label ? d->label : ""),
                          "",
                          keep_text(c, d->op),
                          TRACE_OPSET,
                          d->input_count,
                          d->output_count,
                          d->attr_count};
    node->inputs = ports(c, d->inputs, d->input_count);
    node->outputs = ports(c, d->outputs, d->output_count);
    node->attrs = keep(c, d->attrs, d->attr_count, sizeof *d->attrs);
    for (int i = 0; i < d->attr_count; i++) {
        struct attr *attr = &node->attrs[i];
        attr->s = keep_text(c, attr->s);
        if (attr->kind == ATTR_INTS)
            attr->ints = keep(c, attr->ints, attr->count, sizeof *attr->ints);
    }
}

static struct terminal *terminals(struct commit *c, struct trace_terminal *given, int count)
{
    struct terminal *list = keep(c, nullptr, count, sizeof *list);
    for (int i = 0; i < count; i++) {
        given[i].wire->name = unique_name(c, given[i].name, false);
        list[i] = (struct terminal){given[i].wire->name, given[i].type};
        for (int d = 0; d < list[i].type.rank; d++)
            list[i].type.symbols[d] = keep_text(c, list[i].type.symbols[d]);
    }
    return list;
}

/* Each output gets a node's result to itself, and the first one waits for the guards. */
static void settle_outputs(struct trace *t)
{
    for (int i = 0; i < t->missing_count; i++)
        *TRACE_PUSH(t, t->outputs, t->output_count) =
            (struct trace_terminal){t->missing[i]->producer->stem, {.rank = -1}, t->missing[i]};
    if (t->output_count == 0)
        REFUSE(t, LKS_INVALID, "the model gives no tensor");
    t->call++;
    t->stem = "result";
    if (t->guards) {
        struct wire *first = t->outputs[0].wire;
        struct wire *shape = NODE(t, "Add", NODE(t, "Shape", first), t->guards);
        t->outputs[0].wire = wire_int(t, NODE(t, "Reshape", first, shape), "allowzero", 1);
    }
    for (int i = 0; i < t->output_count; i++) {
        struct trace_terminal *output = &t->outputs[i];
        if (!output->wire->producer || output->wire->name)
            output->wire = NODE(t, "Identity", output->wire);
        output->wire->name = output->name;
    }
}

static void commit(struct trace *t, void *model)
{
    struct commit c = {t, model};
    struct graph *graph = &c.model->graph;
    settle_outputs(t);
    t->missing_count = 0;
    graph->inputs = terminals(&c, t->inputs, graph->input_count = t->input_count);
    graph->outputs = terminals(&c, t->outputs, graph->output_count = t->output_count);
    for (int i = 0; i < t->output_count; i++)
        visit(&c, t->outputs[i].wire);
    if (c.needed)
        qsort((void *)c.needed, (size_t)c.needed_count, sizeof *c.needed, by_program_order);
    graph->nodes = keep(&c, nullptr, graph->node_count = c.needed_count, sizeof *graph->nodes);
    for (int i = 0; c.needed && i < c.needed_count; i++)
        make_node(&c, c.needed[i], &graph->nodes[i]);
    c.model->opsets = keep(&c, &(struct opset){"", TRACE_OPSET}, 1, sizeof(struct opset));
    c.model->opset_count = 1;
}

lks_status trace_commit(struct trace *t, lks_model *model)
{
    t->op = nullptr;
    return trace_run(t, commit, model);
}
