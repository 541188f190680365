#include "conformance/engines/kernel.h"

#include "conformance/caller_mode.h"
#include "conformance/clock.h"
#include "conformance/engines/tasks.h"
#include "conformance/stage.h"
#include "model/fpmode.h"
#include "ref/rules/window.h"

#include <stdio.h>
#include <string.h>

#define SCRATCH_ALIGNMENT 64
/* How long an unwritten output is watched for a write that comes late. */
#define LATE_WATCH_MS 300
#define LATE_TICK_MS 10

struct offer {
    lks_call call; /* first, so that the plug-in's pointer leads back here */
    const struct delegation *delegation;
    const struct node *node;
    struct arena arena;
    lks_tensor *in, *out;
    lks_attribute attributes[MAX_OP_ATTRS];
    struct window window;
    lks_window geometry;
    struct stage stage;
    struct loops loops;
    struct guarded *scratches;
    int scratch_count;
    lks_error *err;
};

static const lks_attribute *find_attribute(const lks_call *call, const char *name)
{
    const struct offer *offer = (const struct offer *)call;
    for (int a = 0; a < MAX_OP_ATTRS && offer->attributes[a].name; a++)
        if (strcmp(offer->attributes[a].name, name) == 0)
            return &offer->attributes[a];
    return nullptr;
}

static void parallel_for(const lks_call *call, int64_t count, lks_task *task, void *argument)
{
    loops_run(&((struct offer *)call)->loops, count, task, argument);
}

static void *give_scratch(const lks_call *call, size_t bytes)
{
    struct offer *offer = (struct offer *)call;
    const struct delegation *d = offer->delegation;
    lks_error *err = &offer->loops.trouble;
    struct guarded *room = ARENA_PUSH(&offer->arena, offer->scratches, offer->scratch_count, err);
    if (!room || memory_require(nullptr, bytes, err) != LKS_OK)
        return nullptr;
    bytes = (size_t)round_up(max64((int64_t)bytes, 1), SCRATCH_ALIGNMENT);
    if (d->poison == NO_POISON)
        return room->data = memory_alloc(nullptr, bytes, 1, err);
    return guarded_alloc(room, bytes, d->side, err) == LKS_OK ? memset(room->data, d->poison, bytes)
                                                              : nullptr;
}

static void describe_attributes(struct offer *offer, const struct call *c)
{
    for (int a = 0; a < MAX_OP_ATTRS && c->op->attrs[a].name; a++) {
        const struct attr *attr = &c->attrs[a];
        offer->attributes[a] = (lks_attribute){
            c->op->attrs[a].name, attr->i, attr->f, attr->s, attr->count, attr->ints, attr->floats};
    }
}

static lks_status describe_window(struct offer *offer, const struct call *c)
{
    const char *op = offer->node->op;
    struct window *w = &offer->window;
    if (!attr_find(c, "auto_pad") || offer->node->domain[0])
        return LKS_OK;
    const lks_tensor *weights =
        strstr(op, "Conv") ? c->in[strcmp(op, "QLinearConv") ? 1 : 3] : nullptr;
    TRY((strcmp(op, "ConvTranspose") ? window_of : window_transposed)(c, c->in[0], weights, w));
    offer->geometry =
        (lks_window){w->rank, w->kernel, w->stride, w->dilation, w->pad_begin, w->pad_end};
    offer->call.window = &offer->geometry;
    return LKS_OK;
}

/* `*suits` is false for what a plug-in is never offered: sequences, and nothing to compute. */
static lks_status describe(struct offer *offer, const struct call *c, bool *suits)
{
    const struct node *node = offer->node;
    int room = (int)max64(node->input_count, MAX_OP_INPUTS);
    bool *constant;
    TRY(ARENA_NEW(&offer->arena, offer->in, room, offer->err));
    TRY(ARENA_NEW(&offer->arena, offer->out, node->output_count, offer->err));
    TRY(ARENA_NEW(&offer->arena, constant, room, offer->err));
    for (int o = 0; o < node->output_count; o++) {
        offer->out[o] = c->out[o];
        *suits |= c->out[o].kind == LKS_TENSOR && tensor_count(&c->out[o]) > 0;
    }
    for (int i = 0; i < node->input_count; i++) {
        int value = node->inputs[i].value;
        if (value == NO_VALUE)
            continue;
        TRY(frame_get(c->frame, value, &offer->in[i], offer->err));
        constant[i] = c->frame->program->model->values[value].weight != nullptr;
        *suits &= offer->in[i].kind == LKS_TENSOR;
    }
    offer->call = (lks_call){.name = node_label(node),
                             .domain = node->domain,
                             .op = node->op,
                             .opset = node->opset,
                             .input_count = node->input_count,
                             .output_count = node->output_count,
                             .in = offer->in,
                             .constant = constant,
                             .out = offer->out,
                             .threads = offer->delegation->setup->config.threads,
                             .attribute = find_attribute,
                             .parallel_for = parallel_for,
                             .scratch = give_scratch};
    offer->loops = (struct loops){&offer->delegation->setup->config, .arena = &offer->arena};
    describe_attributes(offer, c);
    return describe_window(offer, c);
}

static lks_status allocate_outputs(struct offer *offer)
{
    for (int o = 0; o < offer->node->output_count; o++)
        TRY(tensor_allocate(&offer->out[o], nullptr, offer->err));
    return LKS_OK;
}

/* Points the call at copies of the inputs and at poisoned outputs. */
static lks_status set_stage(struct offer *offer)
{
    const struct delegation *d = offer->delegation;
    struct stage *stage = &offer->stage;
    int room = (int)max64(offer->node->input_count, MAX_OP_INPUTS);
    lks_tensor *staged;
    TRY(ARENA_NEW(&offer->arena, staged, room, offer->err));
    TRY(stage_create(stage, offer->in, offer->node->input_count, offer->out,
                     offer->node->output_count, offer->err));
    TRY(stage_set(stage, offer->in, d->side, d->poison, offer->err));
    for (int i = 0; i < stage->input_count; i++)
        if (offer->in[i].dtype != LKS_UNDEFINED)
            staged[i] = stage->inputs[i];
    offer->call.in = staged;
    offer->call.out = stage->outputs;
    return LKS_OK;
}

/* The fault's words are in `err` already. */
static lks_status blame(const struct offer *offer, enum fault fault)
{
    struct incident *incident = offer->delegation->setup->incident;
    if (incident)
        *incident = (struct incident){fault, offer->node};
    node_blame(offer->node, offer->err);
    return LKS_INVALID;
}

#define BLAME(offer, fault, ...)                                                                   \
    (error_set((offer)->err, LKS_INVALID, __VA_ARGS__), blame(offer, fault))

static void remark(const struct offer *offer, const char *step, bool guarded)
{
    const struct delegation *d = offer->delegation;
    if (d->setup->remark)
        snprintf(d->setup->remark, REMARK_SIZE, "in the plug-in's %s for node '%s' (%s)%s", step,
                 node_label(offer->node), offer->node->op,
                 !guarded               ? ""
                 : d->side == GUARD_END ? ", with an inaccessible page after each buffer"
                                        : ", with an inaccessible page before each buffer");
}

static lks_status call_plugin(struct offer *offer, struct kernel *kernel)
{
    const lks_plugin *plugin = offer->delegation->plugin;
    lks_call *call = &offer->call;
    offer->loops.outputs = call->out;
    offer->loops.output_count = call->output_count;
    fenv_t saved = fpmode_enter();
    uint64_t mode = mode_controls();
    if (plugin->pack && !kernel->is_packed) {
        remark(offer, "pack", offer->stage.slots);
        kernel->packed = plugin->pack(call);
        kernel->is_packed = true;
    }
    call->packed = kernel->packed;
    remark(offer, "run", offer->stage.slots);
    double start = system_now_ms();
    const char *reason = plugin->run(call);
    kernel->report = (struct node_report){NODE_KERNEL, plugin->name, system_now_ms() - start};
    bool mode_changed = mode_controls() != mode;
    fpmode_leave(&saved);
    if (offer->loops.trouble.status != LKS_OK) {
        *offer->err = offer->loops.trouble;
        return offer->err->status == LKS_INVALID ? blame(offer, FAULT_OVERLAP) : offer->err->status;
    }
    if (reason)
        return BLAME(offer, FAULT_ERROR, "the kernel failed: %s", reason);
    return mode_changed ? BLAME(offer, FAULT_MODE,
                                "the kernel left the caller's floating-point mode changed")
                        : LKS_OK;
}

static lks_status check_buffers(const struct offer *offer)
{
    const struct stage *stage = &offer->stage;
    int i = stage_changed_input(stage, offer->in);
    if (i >= 0)
        return BLAME(offer, offer->call.constant[i] ? FAULT_WEIGHT : FAULT_INPUT,
                     "the kernel changed its input %d, '%s'", i, offer->node->inputs[i].name);
    if ((i = stage_overrun(stage)) < 0)
        return LKS_OK;
    bool is_input = i < stage->input_count;
    return BLAME(offer, FAULT_OVERRUN, "the kernel wrote outside the buffer of its %s %d",
                 is_input ? "input" : "output", is_input ? i : i - stage->input_count);
}

static bool outputs_have_changed(const struct offer *offer)
{
    for (int o = 0; o < offer->stage.output_count; o++)
        if (memcmp(offer->out[o].data, offer->stage.outputs[o].data,
                   lks_tensor_bytes(&offer->out[o])) != 0)
            return true;
    return false;
}

static void explain_unwritten(const struct offer *offer, struct incident *incident)
{
    atomic_bool *is_prompt = offer->delegation->is_prompt;
    for (int waited = 0; !*is_prompt && waited < LATE_WATCH_MS; waited += LATE_TICK_MS) {
        bool changed = outputs_have_changed(offer);
        sleep_ms(LATE_TICK_MS); /* lets a late writer finish before its buffers are unmapped */
        if (changed) {
            incident->fault = FAULT_LATE;
            error_append(offer->err, "; it was still being written after the kernel had returned");
            return;
        }
    }
    *is_prompt = true;
    for (int o = 0; o < offer->node->output_count; o++)
        if (offer->node->outputs[o].name == incident->value)
            loops_explain_gap(&offer->loops, o, incident->difference.first, offer->err);
}

static lks_status run_offer(struct offer *offer, struct kernel *kernel)
{
    const struct delegation *d = offer->delegation;
    const struct setup *setup = d->setup;
    if (d->poison != NO_POISON)
        TRY(set_stage(offer));
    TRY(allocate_outputs(offer));
    TRY(call_plugin(offer, kernel));
    for (int o = 0; o < offer->stage.output_count; o++)
        memcpy(offer->out[o].data, offer->stage.outputs[o].data, lks_tensor_bytes(&offer->out[o]));
    if (d->poison != NO_POISON)
        TRY(check_buffers(offer));
    if (!setup->on_node)
        return LKS_OK;
    lks_status status =
        setup->on_node(setup->witness, offer->node, offer->in, offer->out, d->poison, offer->err);
    if (status == LKS_INVALID && setup->incident->fault == FAULT_UNWRITTEN)
        explain_unwritten(offer, setup->incident);
    return status;
}

static void close_offer(struct offer *offer)
{
    tensors_free(offer->in, offer->node->input_count);
    tensors_free(offer->out, offer->node->output_count);
    stage_free(&offer->stage);
    for (int i = 0; i < offer->scratch_count; i++) {
        if (offer->scratches[i].mapping)
            guarded_free(&offer->scratches[i]);
        else
            memory_free(offer->scratches[i].data);
    }
    arena_free(&offer->arena);
    if (offer->delegation->setup->remark)
        offer->delegation->setup->remark[0] = 0;
}

lks_status kernel_offer(const struct delegation *delegation, struct frame *frame,
                        const struct node *node, struct kernel *kernel, bool *taken, lks_error *err)
{
    *taken = false;
    if (!frame_can_shape(frame, node))
        return LKS_OK;
    struct offer offer = {.delegation = delegation, .node = node, .err = err};
    struct call call;
    lks_status status = call_open(frame, node, &offer.arena, &call, err);
    if (status == LKS_OK) {
        status = describe(&offer, &call, taken);
        call_close(&call);
    }
    if (status == LKS_OK && *taken) {
        remark(&offer, "takes", false);
        *taken = delegation->plugin->takes(&offer.call);
    }
    if (status == LKS_OK && *taken)
        status = run_offer(&offer, kernel);
    for (int o = 0; status == LKS_OK && *taken && o < node->output_count; o++) {
        if (node->outputs[o].value == NO_VALUE)
            continue;
        lks_tensor_free(&frame->values[node->outputs[o].value]);
        frame->values[node->outputs[o].value] = tensor_share(&offer.out[o]);
    }
    close_offer(&offer);
    return status;
}
