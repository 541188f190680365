#include "conformance/shrink/draft.h"

#include "conformance/crop.h"
#include "ref/interpreter.h"

#include <assert.h>
#include <string.h>

/* A copy that ARENA_PUSH can grow. */
static lks_status copy_list(struct arena *arena, void *list, int count, size_t size, lks_error *err)
{
    const char *from;
    char *to = nullptr;
    memcpy((void *)&from, list, sizeof from);
    for (int copied = 0; copied < count;) {
        void *item = arena_push(arena, (void *)&to, &copied, size, err);
        if (!item)
            return error_status(err);
        memcpy(item, from + (size_t)(copied - 1) * size, size);
    }
    memcpy(list, (const void *)&to, sizeof to);
    return LKS_OK;
}

#define COPY_LIST(list, count) copy_list(arena, (void *)&(list), count, sizeof *(list), err)

/* Gives a graph its own copy of everything that linking or an edit writes to. */
static lks_status own_graph(struct arena *arena, struct graph *graph, lks_error *err)
{
    TRY(COPY_LIST(graph->inputs, graph->input_count));
    TRY(COPY_LIST(graph->outputs, graph->output_count));
    TRY(COPY_LIST(graph->weights, graph->weight_count));
    TRY(COPY_LIST(graph->nodes, graph->node_count));
    for (int n = 0; n < graph->node_count; n++) {
        struct node *node = &graph->nodes[n];
        TRY(COPY_LIST(node->inputs, node->input_count));
        TRY(COPY_LIST(node->outputs, node->output_count));
        TRY(COPY_LIST(node->attrs, node->attr_count));
        for (int a = 0; a < node->attr_count; a++) {
            if (node->attrs[a].kind != ATTR_GRAPH)
                continue;
            TRY(COPY_LIST(node->attrs[a].graph, 1));
            TRY(own_graph(arena, node->attrs[a].graph, err));
        }
    }
    return LKS_OK;
}

lks_status draft_start(const struct specimen *from, struct specimen *draft, lks_error *err)
{
    *draft = *from;
    TRY(model_create(from->model->name, &draft->model, err));
    lks_model *model = draft->model;
    struct arena *arena = &model->arena;
    model->graph = from->model->graph;
    model->fast = from->model->fast;
    model->opsets = from->model->opsets;
    model->opset_count = from->model->opset_count;
    TRY(COPY_LIST(model->opsets, model->opset_count));
    for (int set = 0; set < draft->set_count; set++)
        TRY(COPY_LIST(draft->sets[set], model->graph.input_count));
    return own_graph(arena, &model->graph, err);
}

static void free_kept(void *tensor)
{
    lks_tensor_free(tensor);
}

/* Makes the draft the owner of a tensor's data, or frees it. */
static lks_status adopt(lks_model *model, lks_tensor *t, lks_error *err)
{
    lks_tensor *kept = arena_alloc(&model->arena, 1, sizeof *kept, err);
    struct cleanup *cleanup =
        kept ? ARENA_PUSH(&model->arena, model->cleanups, model->cleanup_count, err) : nullptr;
    if (!cleanup) {
        lks_tensor_free(t);
        return error_status(err);
    }
    *kept = *t;
    *cleanup = (struct cleanup){free_kept, kept};
    t->owner = nullptr;
    return LKS_OK;
}

static lks_status add_weight(lks_model *model, const char *name, const lks_tensor *t,
                             lks_error *err)
{
    struct graph *graph = &model->graph;
    struct weight *weight = ARENA_PUSH(&model->arena, graph->weights, graph->weight_count, err);
    if (!weight)
        return error_status(err);
    TRY(weight_from_tensor(t, &model->arena, weight, err));
    weight->name = name;
    return LKS_OK;
}

static lks_status add_input(struct specimen *draft, const char *name, const lks_tensor sets[2],
                            lks_error *err)
{
    struct arena *arena = &draft->model->arena;
    struct graph *graph = &draft->model->graph;
    lks_type type = type_of_rank(&sets[0]);
    for (int d = 0; d < type.rank; d++)
        if (sets[0].dims[d] == sets[draft->set_count - 1].dims[d])
            type.dims[d] = sets[0].dims[d];
    for (int set = 0; set < draft->set_count; set++) {
        int count = graph->input_count;
        if (!ARENA_PUSH(arena, draft->sets[set], count, err))
            return error_status(err);
        draft->sets[set][count - 1] = sets[set];
    }
    if (!ARENA_PUSH(arena, graph->inputs, graph->input_count, err))
        return error_status(err);
    graph->inputs[graph->input_count - 1] = (struct terminal){name, type};
    return LKS_OK;
}

/* Gives the draft the reference's results for the outputs of `ref`, as inputs or weights. */
static lks_status supply(const struct specimen *from, const lks_ref *ref, struct specimen *draft,
                         lks_error *err)
{
    const struct graph *view = &ref->program.model->graph;
    assert(from->set_count == 1 || from->set_count == 2);
    lks_tensor *results[2] = {0};
    for (int set = 0; set < from->set_count; set++) {
        TRY(ARENA_NEW(&draft->model->arena, results[set], view->output_count, err));
        TRY(lks_ref_run(ref, from->sets[set], results[set], nullptr, err));
        lks_status status = LKS_OK;
        for (int i = 0; i < view->output_count; i++)
            if (adopt(draft->model, &results[set][i], err) != LKS_OK)
                status = error_status(err);
        TRY(status);
    }
    for (int i = 0; i < view->output_count; i++) {
        lks_tensor sets[2] = {results[0][i], results[from->set_count - 1][i]};
        enum origin origin = ref->program.values[view->outputs[i].value].origin;
        bool fixed = origin == FROM_WEIGHTS || (origin == FROM_SHAPES && from->set_count == 1);
        TRY(fixed && sets[0].kind == LKS_TENSOR
                ? add_weight(draft->model, view->outputs[i].name, &sets[0], err)
                : add_input(draft, view->outputs[i].name, sets, err));
    }
    return LKS_OK;
}

static lks_status supply_values(const struct specimen *from, const int *values, int count,
                                struct specimen *draft, lks_error *err)
{
    lks_model *view;
    lks_ref *ref = nullptr;
    TRY(model_with_outputs(from->model, values, count, &view, err));
    lks_status status = lks_ref_create(view, 0, &ref, err);
    if (status == LKS_OK)
        status = supply(from, ref, draft, err);
    lks_ref_free(ref);
    lks_model_free(view);
    return status;
}

/* The place of the node that makes a value of the main graph, or -1. */
static int maker_of(const lks_model *model, int value)
{
    const struct node *producer = value == NO_VALUE ? nullptr : model->values[value].producer;
    return producer ? (int)(producer - model->graph.nodes) : -1;
}

lks_status draft_cut(const struct specimen *from, int first, int end, struct specimen *draft,
                     lks_error *err)
{
    const lks_model *model = from->model;
    if (first >= end)
        return FAIL(err, LKS_INVALID, "there is no node to cut");
    struct arena *arena = &draft->model->arena;
    struct graph *graph = &draft->model->graph;
    bool *crosses;
    int *needed, needed_count = 0, kept = 0;
    TRY(ARENA_NEW(arena, crosses, model->value_count, err));
    TRY(ARENA_NEW(arena, needed, model->value_count, err));
    for (int i = 0; i < graph->output_count; i++) {
        int maker = maker_of(model, graph->outputs[i].value);
        if (maker >= first && maker < end)
            continue;
        crosses[graph->outputs[i].value] = true;
        graph->outputs[kept++] = graph->outputs[i];
    }
    graph->output_count = kept;
    for (int n = first; n < graph->node_count; n++) {
        for (int i = 0; i < node_read_count(&graph->nodes[n]); i++) {
            int value = node_read(&graph->nodes[n], i), maker = maker_of(model, value);
            if (maker < 0 || crosses[value] || (n < end) == (maker >= first && maker < end))
                continue;
            crosses[value] = true;
            if (n >= end)
                needed[needed_count++] = value;
            else if (ARENA_PUSH(arena, graph->outputs, graph->output_count, err))
                graph->outputs[graph->output_count - 1] =
                    (struct terminal){model->values[value].name, {.rank = -1}, value};
            else
                return error_status(err);
        }
    }
    for (int n = end; n < graph->node_count; n++)
        graph->nodes[n - end + first] = graph->nodes[n];
    graph->node_count -= end - first;
    return needed_count ? supply_values(from, needed, needed_count, draft, err) : LKS_OK;
}

void draft_redirect(struct specimen *draft, const char *from, const char *to)
{
    const struct graph *graph = &draft->model->graph;
    for (int n = 0; n < graph->node_count; n++)
        for (int i = 0; i < graph->nodes[n].input_count; i++)
            if (strcmp(graph->nodes[n].inputs[i].name, from) == 0)
                graph->nodes[n].inputs[i].name = to;
}

int operand_count(const struct specimen *s)
{
    return s->model->graph.input_count + s->model->graph.weight_count;
}

const lks_tensor *operand_shape(const struct specimen *s, int operand)
{
    const struct graph *graph = &s->model->graph;
    return operand < graph->input_count ? &s->sets[0][operand]
                                        : &graph->weights[operand - graph->input_count].shape;
}

static lks_status replace(lks_model *model, lks_tensor *t, const struct change *change,
                          lks_error *err)
{
    lks_tensor part = tensor_like(t, t->dtype);
    for (int d = 0; change->dims && d < part.rank; d++)
        part.dims[d] = min64(part.dims[d], change->dims[d]);
    TRY(tensor_crop(t, (const int64_t[LKS_MAX_RANK]){0}, &part, err));
    TRY(adopt(model, &part, err));
    if (change->write)
        change->write(&part, change->user);
    *t = part;
    return LKS_OK;
}

lks_status draft_change(struct specimen *draft, int operand, const struct change *change,
                        lks_error *err)
{
    lks_model *model = draft->model;
    struct graph *graph = &model->graph;
    if (operand_shape(draft, operand)->kind != LKS_TENSOR)
        return LKS_OK;
    if (operand >= graph->input_count) {
        struct weight *weight = &graph->weights[operand - graph->input_count];
        lks_tensor t;
        TRY(weight_load(weight, nullptr, &t, err));
        TRY(adopt(model, &t, err));
        TRY(replace(model, &t, change, err));
        return weight_from_tensor(&t, &model->arena, weight, err);
    }
    for (int set = 0; set < draft->set_count; set++)
        TRY(replace(model, &draft->sets[set][operand], change, err));
    lks_type *type = &graph->inputs[operand].type;
    for (int d = 0; d < type->rank; d++) {
        type->symbols[d] = nullptr;
        if (type->dims[d] >= 0)
            type->dims[d] = draft->sets[0][operand].dims[d];
    }
    return LKS_OK;
}

static void drop_unused(struct specimen *draft, const struct program *program)
{
    struct graph *graph = &draft->model->graph;
    int kept = 0;
    for (int n = 0; n < graph->node_count; n++)
        if (program->bindings[graph->nodes[n].id].needed)
            graph->nodes[kept++] = graph->nodes[n];
    graph->node_count = kept;
    /* The main graph's weights are the first values. */
    kept = 0;
    for (int i = 0; i < graph->weight_count; i++)
        if (program->values[i].used)
            graph->weights[kept++] = graph->weights[i];
    graph->weight_count = kept;
    kept = 0;
    for (int i = 0; i < graph->input_count; i++) {
        if (!program->values[graph->inputs[i].value].used)
            continue;
        for (int set = 0; set < draft->set_count; set++)
            draft->sets[set][kept] = draft->sets[set][i];
        graph->inputs[kept++] = graph->inputs[i];
    }
    graph->input_count = kept;
}

lks_status draft_finish(struct specimen *draft, lks_error *err)
{
    struct program program;
    TRY(model_link(draft->model, err));
    /* An edit can complete a pattern, which a replay of the saved case would rewrite. */
    if (draft->model->fast)
        TRY(lks_model_set_math(draft->model, LKS_MATH_FAST, err));
    TRY(program_create(&program, draft->model, err));
    drop_unused(draft, &program);
    program_free(&program);
    if (draft->model->graph.node_count == 0)
        return FAIL(err, LKS_INVALID, "no node is left");
    return model_link(draft->model, err);
}
