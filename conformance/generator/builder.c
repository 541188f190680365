#include "conformance/generator/builder.h"

#include <string.h>

lks_status builder_start(struct builder *b, const char *name, uint64_t seed, lks_error *err)
{
    lks_model *model;
    TRY(model_create(name, &model, err));
    *b = (struct builder){.specimen = {model, 1},
                          .arena = &model->arena,
                          .graph = &model->graph,
                          .opset = USUAL_OPSET,
                          .random = {seed},
                          .err = err};
    model->graph.name = "case";
    return LKS_OK;
}

lks_status builder_name(struct builder *b, const char *hint, const char **name)
{
    *name = hint;
    for (size_t n = b->readers.count; names_get(&b->readers, *name) >= 0; n++)
        if (!(*name = arena_format(b->arena, b->err, "%s_%zu", hint, n)))
            return error_status(b->err);
    return names_put(&b->readers, b->arena, *name, 0, b->err);
}

static lks_status realize(struct builder *b, const struct tensor_plan *plan, int set, lks_tensor *t)
{
    uint64_t seed = random_next(&b->random);
    *t = plan->sets[set];
    TRY(tensor_validate(t, b->err));
    if (t->data)
        return LKS_OK;
    if (!(t->data = arena_alloc(b->arena, (size_t)tensor_count(t), dtype_size(t->dtype), b->err)))
        return error_status(b->err);
    data_fill(&plan->data, seed, t);
    return LKS_OK;
}

static lks_status add_terminal(struct builder *b, struct terminal **list, int *count,
                               const char *name, const lks_type *type)
{
    struct terminal *terminal = ARENA_PUSH(b->arena, *list, *count, b->err);
    if (!terminal)
        return error_status(b->err);
    *terminal = (struct terminal){name, *type};
    return LKS_OK;
}

lks_status builder_input(struct builder *b, const char *name, const struct tensor_plan *plan)
{
    const lks_tensor *first = &plan->sets[0];
    const lks_tensor *second = &plan->sets[1];
    lks_type type = {first->dtype, first->rank};
    for (int d = 0; d < first->rank; d++)
        type.dims[d] = first->dims[d] == second->dims[d] ? first->dims[d] : -1;
    if (!tensor_same_shape(first, second) ||
        (first->data && memcmp(first->data, second->data, lks_tensor_bytes(first)) != 0))
        b->specimen.set_count = 2;

    for (int set = 0; set < 2; set++) {
        lks_tensor *t = ARENA_PUSH(b->arena, b->specimen.sets[set], b->set_sizes[set], b->err);
        if (!t)
            return error_status(b->err);
        if (set < b->specimen.set_count)
            TRY(realize(b, plan, set, t));
        else
            *t = b->specimen.sets[0][b->set_sizes[0] - 1];
    }
    struct graph *main_graph = &b->specimen.model->graph;
    return add_terminal(b, &main_graph->inputs, &main_graph->input_count, name, &type);
}

lks_status builder_parameter(struct builder *b, const char *name, const lks_type *type)
{
    return add_terminal(b, &b->graph->inputs, &b->graph->input_count, name, type);
}

lks_status builder_constant(struct builder *b, const struct tensor_plan *plan,
                            struct weight *weight)
{
    lks_tensor t;
    TRY(realize(b, plan, 0, &t));
    *weight = (struct weight){.name = "", .shape = tensor_like(&t, t.dtype), .bytes = t.data};
    if (dtype_traits(t.dtype)->bits >= 8)
        return LKS_OK;
    unsigned char *packed;
    TRY(ARENA_NEW(b->arena, packed, weight_size(&t), b->err));
    weight_pack(&t, packed);
    weight->bytes = packed;
    return LKS_OK;
}

lks_status builder_weight(struct builder *b, const char *name, const struct tensor_plan *plan)
{
    struct weight *weight = ARENA_PUSH(b->arena, b->graph->weights, b->graph->weight_count, b->err);
    if (!weight)
        return error_status(b->err);
    TRY(builder_constant(b, plan, weight));
    weight->name = name;
    return LKS_OK;
}

static lks_status count_read(struct builder *b, const char *name)
{
    return names_put(&b->readers, b->arena, name, 1, b->err);
}

static lks_status import(struct builder *b, const char *domain, int version)
{
    lks_model *model = b->specimen.model;
    for (int i = 0; i < model->opset_count; i++)
        if (strcmp(model->opsets[i].domain, domain) == 0)
            return LKS_OK;
    struct opset *opset = ARENA_PUSH(b->arena, model->opsets, model->opset_count, b->err);
    if (!opset)
        return error_status(b->err);
    *opset = (struct opset){domain, version};
    return LKS_OK;
}

lks_status builder_node(struct builder *b, const struct node *node)
{
    struct node *added = ARENA_PUSH(b->arena, b->graph->nodes, b->graph->node_count, b->err);
    if (!added)
        return error_status(b->err);
    *added = *node;
    added->name = "";
    added->domain = node->domain ? node->domain : "";
    added->opset = node->domain ? 1 : b->opset;
    TRY(import(b, added->domain, added->opset));
    for (int i = 0; i < node->input_count; i++)
        TRY(count_read(b, node->inputs[i].name));
    return LKS_OK;
}

lks_status builder_output(struct builder *b, const char *name)
{
    TRY(count_read(b, name));
    return add_terminal(b, &b->graph->outputs, &b->graph->output_count, name,
                        &(lks_type){.rank = -1});
}

lks_status builder_output_unread(struct builder *b)
{
    for (int n = 0; n < b->graph->node_count; n++) {
        const struct node *node = &b->graph->nodes[n];
        for (int i = 0; i < node->output_count; i++)
            if (*node->outputs[i].name && names_get(&b->readers, node->outputs[i].name) == 0)
                TRY(builder_output(b, node->outputs[i].name));
    }
    return LKS_OK;
}

lks_type type_of_rank(const lks_tensor *t)
{
    lks_type type = {t->dtype, t->kind == LKS_TENSOR ? t->rank : -1,
                     .sequence = t->kind == LKS_SEQUENCE, .optional = t->kind == LKS_NONE};
    for (int d = 0; d < type.rank; d++)
        type.dims[d] = -1;
    return type;
}

void builder_shuffle(struct builder *b)
{
    struct node *nodes = b->graph->nodes;
    for (int n = b->graph->node_count - 1; n > 0; n--) {
        int64_t other = random_between(&b->random, 0, n);
        struct node held = nodes[n];
        nodes[n] = nodes[other];
        nodes[other] = held;
    }
}

lks_status builder_finish(struct builder *b)
{
    TRY(import(b, "", b->opset));
    return model_link(b->specimen.model, b->err);
}
