#include "ref/frame.h"

lks_status frame_create(struct frame *frame, const struct program *program, struct memory *memory,
                        lks_error *err)
{
    const lks_model *model = program->model;
    *frame = (struct frame){.program = program, .memory = memory};
    frame->values = memory_alloc(nullptr, (size_t)model->value_count, sizeof *frame->values, err);
    if (!frame->values)
        return error_status(err);
    for (int v = 0; v < model->value_count; v++)
        frame->values[v] =
            model->values[v].weight ? model->values[v].weight->shape : (lks_tensor){0};
    return LKS_OK;
}

void frame_free(struct frame *frame)
{
    if (frame->values)
        tensors_free(frame->values, frame->program->model->value_count);
    memory_free(frame->values);
    frame->values = nullptr;
}

lks_status frame_get(struct frame *frame, int value, lks_tensor *tensor, lks_error *err)
{
    const struct weight *weight = frame->program->model->values[value].weight;
    if (weight && !frame->values[value].data)
        return weight_load(weight, frame->memory, tensor, err);
    *tensor = tensor_share(&frame->values[value]);
    return LKS_OK;
}

bool frame_can_shape(const struct frame *frame, const struct node *node)
{
    const struct binding *binding = &frame->program->bindings[node->id];
    for (int i = 0; i < node->input_count; i++) {
        int value = node->inputs[i].value;
        if (value != NO_VALUE && binding_flags(binding, node, i) & SHAPING &&
            !frame->values[value].data && !frame->program->model->values[value].weight)
            return false;
    }
    return binding->row.f32->shape;
}

static void retire_value(struct frame *frame, const struct node *node, int value)
{
    if (value != NO_VALUE && frame->program->values[value].last_use == node &&
        !frame->program->model->values[value].weight)
        lks_tensor_free(&frame->values[value]);
}

void frame_retire(struct frame *frame, const struct node *node)
{
    for (int i = 0; i < node_read_count(node); i++)
        retire_value(frame, node, node_read(node, i));
    for (int i = 0; i < node->output_count; i++)
        retire_value(frame, node, node->outputs[i].value);
}

static lks_status observe(struct frame *frame, const struct node *node, lks_error *err)
{
    lks_tensor *outputs = memory_alloc(nullptr, (size_t)node->output_count, sizeof *outputs, err);
    if (!outputs)
        return error_status(err);
    for (int i = 0; i < node->output_count; i++) {
        int value = node->outputs[i].value;
        outputs[i] = value == NO_VALUE ? (lks_tensor){0} : frame->values[value];
    }
    lks_status status = frame->observer->on_node(frame->observer->user, node, outputs, err);
    memory_free(outputs);
    return status;
}

static lks_status run_nodes(struct frame *frame, const struct graph *graph, lks_tensor *outputs,
                            lks_error *err)
{
    const struct observer *observer = frame->observer;
    bool is_main = graph == &frame->program->model->graph;
    for (int n = 0; n < graph->node_count; n++) {
        const struct node *node = &graph->nodes[n];
        if (!frame->program->bindings[node->id].needed)
            continue;
        TRY(watch_check(frame->watch, err));
        TRY(observer && observer->evaluate ? observer->evaluate(observer->user, frame, node, err)
                                           : frame_run(frame, node, err));
        if (is_main && observer && observer->on_node)
            TRY(observe(frame, node, err));
        if (is_main)
            watch_progress(frame->watch, (n + 1.0) / graph->node_count);
        frame_retire(frame, node);
    }
    for (int i = 0; i < graph->output_count; i++)
        TRY(frame_get(frame, graph->outputs[i].value, &outputs[i], err));
    return LKS_OK;
}

static void forget_graph(struct frame *frame, const struct graph *graph)
{
    for (int i = 0; i < graph->input_count; i++)
        lks_tensor_free(&frame->values[graph->inputs[i].value]);
    for (int n = 0; n < graph->node_count; n++)
        for (int i = 0; i < graph->nodes[n].output_count; i++)
            if (graph->nodes[n].outputs[i].value != NO_VALUE)
                lks_tensor_free(&frame->values[graph->nodes[n].outputs[i].value]);
}

lks_status frame_run_graph(struct frame *frame, const struct graph *graph, const lks_tensor *inputs,
                           lks_tensor *outputs, lks_error *err)
{
    for (int i = 0; i < graph->input_count; i++)
        frame->values[graph->inputs[i].value] =
            inputs[i].owner ? tensor_share(&inputs[i]) : tensor_borrow(&inputs[i]);
    for (int i = 0; i < graph->output_count; i++)
        outputs[i] = (lks_tensor){0};

    lks_status status = run_nodes(frame, graph, outputs, err);

    if (status != LKS_OK)
        tensors_free(outputs, graph->output_count);
    forget_graph(frame, graph);
    return status;
}

void frame_shape_graph(struct frame *frame, const struct graph *graph, const lks_tensor *inputs,
                       lks_tensor *outputs)
{
    for (int i = 0; i < graph->input_count; i++)
        frame->values[graph->inputs[i].value] = tensor_share(&inputs[i]);
    for (int n = 0; n < graph->node_count; n++) {
        const struct node *node = &graph->nodes[n];
        bool known = frame->program->bindings[node->id].needed && frame_can_shape(frame, node);
        for (int i = 0; i < node->input_count; i++)
            known &= node->inputs[i].value == NO_VALUE ||
                     frame->values[node->inputs[i].value].dtype != LKS_UNDEFINED;
        lks_error ignored;
        if (known)
            frame_shape(frame, node, &ignored);
    }
    for (int i = 0; i < graph->output_count; i++) {
        const lks_tensor *t = &frame->values[graph->outputs[i].value];
        outputs[i] = t->kind == LKS_TENSOR ? tensor_like(t, t->dtype) : (lks_tensor){0};
    }
    forget_graph(frame, graph);
}
