/* Works out shapes and peak memory without running a model. */
#include "ref/interpreter.h"

#include "model/fpmode.h"
#include "model/limits.h"

/* What a forecast that no run depends on may spend on evaluating the values that decide shapes. */
#define GLANCE_MEMORY ((size_t)64 << 20)
#define GLANCE_LOOP_STEPS 10000

struct forecast {
    struct memory memory;
    struct frame frame;
    lks_tensor *shapes; /* or NULL */
    size_t live, peak;
    bool glancing; /* a value that costs too much leaves its shape unknown */
};

/* Sums saturate, since a model may claim any size. */
static size_t add_sizes(size_t a, size_t b)
{
    return a + b < a ? SIZE_MAX : a + b;
}

static void record(struct forecast *f, int value)
{
    if (!f->shapes)
        return;
    f->shapes[value] = f->frame.values[value];
    f->shapes[value].data = f->shapes[value].owner = nullptr;
}

static void leave_unknown(struct frame *frame, const struct node *node)
{
    for (int i = 0; i < node->output_count; i++)
        if (node->outputs[i].value != NO_VALUE)
            frame->values[node->outputs[i].value] = (lks_tensor){.rank = -1};
}

lks_status frame_foresee(struct frame *frame, const struct node *node, lks_error *err)
{
    const struct binding *binding = &frame->program->bindings[node->id];
    bool known = true, runnable = binding->origin != FROM_DATA;
    for (int i = 0; i < node_read_count(node); i++)
        known &= node_read(node, i) == NO_VALUE || frame->values[node_read(node, i)].rank >= 0;
    if (known && runnable && binding->shaping)
        return frame_run(frame, node, err);
    if (known && frame_can_shape(frame, node))
        return frame_shape(frame, node, err);
    leave_unknown(frame, node);
    return LKS_OK;
}

/* The bytes that a run allocates for a value while it lives. */
static size_t allocation_of(const struct frame *frame, int value)
{
    const lks_tensor *t = &frame->values[value];
    bool borrowed = t->data && !t->owner;
    return frame->program->model->values[value].producer && !borrowed ? lks_tensor_bytes(t) : 0;
}

static void retire(struct forecast *f, const struct node *node, int value)
{
    if (value == NO_VALUE || f->frame.program->values[value].last_use != node ||
        !f->frame.program->model->values[value].producer)
        return;
    if (f->live != SIZE_MAX)
        f->live -= allocation_of(&f->frame, value);
    lks_tensor_free(&f->frame.values[value]);
}

static void account(struct forecast *f, const struct node *node)
{
    size_t loaded = 0;
    for (int i = 0; i < node->input_count; i++) {
        int value = node->inputs[i].value;
        const struct weight *weight =
            value == NO_VALUE ? nullptr : f->frame.program->model->values[value].weight;
        if (weight && !weight_is_direct(weight))
            loaded = add_sizes(loaded, lks_tensor_bytes(&weight->shape));
    }
    for (int i = 0; i < node->output_count; i++) {
        if (node->outputs[i].value == NO_VALUE)
            continue;
        record(f, node->outputs[i].value);
        f->live = add_sizes(f->live, allocation_of(&f->frame, node->outputs[i].value));
    }
    if (add_sizes(f->live, loaded) > f->peak)
        f->peak = add_sizes(f->live, loaded);
    for (int i = 0; i < node_read_count(node); i++)
        retire(f, node, node_read(node, i));
    for (int i = 0; i < node->output_count; i++)
        retire(f, node, node->outputs[i].value);
}

static lks_status walk(struct forecast *f, const lks_tensor *inputs, lks_error *err)
{
    const lks_model *model = f->frame.program->model;
    for (int i = 0; i < model->graph.input_count; i++)
        f->frame.values[model->graph.inputs[i].value] = tensor_borrow(&inputs[i]);
    for (int v = 0; f->shapes && v < model->value_count; v++) {
        record(f, v);
        if (f->shapes[v].dtype == LKS_UNDEFINED && f->shapes[v].kind == LKS_TENSOR)
            f->shapes[v].rank = -1;
    }
    for (int n = 0; n < model->graph.node_count; n++) {
        const struct node *node = &model->graph.nodes[n];
        const struct binding *binding = &f->frame.program->bindings[node->id];
        if (!binding->needed)
            continue;
        lks_status status = frame_foresee(&f->frame, node, err);
        if (status == LKS_LIMIT && f->glancing && binding->shaping && binding->origin != FROM_DATA)
            leave_unknown(&f->frame, node);
        else
            TRY(status);
        account(f, node);
    }
    return LKS_OK;
}

static lks_status forecast(struct forecast *f, const struct program *program, size_t max_memory,
                           const struct watch *watch, const lks_tensor *inputs, size_t *peak,
                           lks_error *err)
{
    f->memory.limit = max_memory;
    TRY(model_check_inputs(program->model, inputs, err));
    TRY(frame_create(&f->frame, program, &f->memory, err));
    f->frame.watch = watch;
    f->frame.loop_steps = f->glancing ? MAX_LOOP_STEPS - GLANCE_LOOP_STEPS : 0;
    fenv_t mode = fpmode_enter();
    lks_status status = walk(f, inputs, err);
    fpmode_leave(&mode);
    frame_free(&f->frame);
    *peak = f->peak;
    return status;
}

lks_status program_forecast(const struct program *program, size_t max_memory,
                            const struct watch *watch, const lks_tensor *inputs, lks_tensor *values,
                            size_t *peak, lks_error *err)
{
    struct forecast f = {.shapes = values};
    return forecast(&f, program, max_memory, watch, inputs, peak, err);
}

lks_status ref_forecast(const lks_ref *ref, const lks_tensor *inputs, lks_tensor *values,
                        size_t *peak, lks_error *err)
{
    struct forecast f = {.shapes = values, .glancing = true};
    bool is_less = ref->max_memory && ref->max_memory < GLANCE_MEMORY;
    return forecast(&f, &ref->program, is_less ? ref->max_memory : GLANCE_MEMORY, nullptr, inputs,
                    peak, err);
}
