/* Evaluates one node: gathers and checks its inputs, shapes its outputs, and runs its row. */
#include "ref/frame.h"

#include <assert.h>

static lks_status check_input(const struct call *c, int i)
{
    const struct op_input *input = op_input_at(c->op, i);
    const lks_tensor *t = c->in[i];
    lks_kind kind = input->flags & SEQUENCE ? LKS_SEQUENCE : LKS_TENSOR;
    REQUIRE(c, input->flags & ANY_KIND || t->kind == kind, "input %d (%s) is %s, and must be a %s",
            i, input->name, tensor_text(t).text, kind == LKS_SEQUENCE ? "sequence" : "tensor");
    if (t->kind != LKS_TENSOR)
        return LKS_OK;
    REQUIRE(c, dtype_in(t->dtype, input->types), "input %d (%s) cannot have the type %s", i,
            input->name, lks_dtype_name(t->dtype));
    if (input->flags & SAME_TYPE && c->in[0])
        REQUIRE(c, t->dtype == c->in[0]->dtype, "input %d (%s) is %s, but input 0 is %s", i,
                input->name, lks_dtype_name(t->dtype), lks_dtype_name(c->in[0]->dtype));
    return LKS_OK;
}

/* Weights are loaded only if their values will be read. */
static lks_status gather_inputs(struct call *c, bool running)
{
    for (int i = 0; i < c->in_count; i++) {
        int value = c->node->inputs[i].value;
        if (value == NO_VALUE)
            continue;
        unsigned flags = op_input_at(c->op, i)->flags;
        const struct weight *weight = c->frame->program->model->values[value].weight;
        if (running && flags & AS_STORED && weight && weight_is_verbatim(weight) &&
            !c->frame->values[value].data) {
            c->held[i] = weight->shape;
            c->held[i].data = (void *)weight->bytes;
        } else if (flags & SHAPING || (running && !(flags & SHAPE_ONLY))) {
            TRY(frame_get(c->frame, value, &c->held[i], c->err));
        } else {
            c->held[i] = tensor_share(&c->frame->values[value]);
        }
        c->in[i] = &c->held[i];
        TRY(check_input(c, i));
    }
    return LKS_OK;
}

static lks_status open_call(struct frame *frame, const struct node *node, struct arena *arena,
                            bool running, struct call *c, lks_error *err)
{
    const struct binding *binding = &frame->program->bindings[node->id];
    *c = (struct call){.op = binding->row.f32,
                       .node = node,
                       .attrs = binding->attrs,
                       .in_count = node->input_count,
                       .out_count = node->output_count,
                       .declared = c,
                       .scratch = arena,
                       .frame = frame,
                       .err = err};
    TRY(SCRATCH(c, c->in, max64(c->in_count, MAX_OP_INPUTS)));
    TRY(SCRATCH(c, c->held, c->in_count));
    TRY(SCRATCH(c, c->out, c->out_count));
    TRY(gather_inputs(c, running));
    if (!c->op->shape)
        return LKS_OK;
    TRY(c->op->shape(c));
    for (int i = 0; i < c->out_count; i++)
        c->out[i].data = c->out[i].owner = nullptr; /* a rule may have copied an input whole */
    for (int i = 0; i < c->out_count; i++)
        TRY(tensor_validate(&c->out[i], err));
    return LKS_OK;
}

void call_close(struct call *call)
{
    tensors_free(call->held, call->in_count);
}

lks_status call_open(struct frame *frame, const struct node *node, struct arena *arena,
                     struct call *call, lks_error *err)
{
    lks_status status = open_call(frame, node, arena, false, call, err);
    if (status != LKS_OK) {
        node_blame(node, err);
        call_close(call);
    }
    return status;
}

static bool uses_float64(const struct call *c)
{
    for (int i = 0; i < c->in_count; i++)
        if (c->in[i] && c->in[i]->dtype == LKS_FLOAT64)
            return true;
    for (int i = 0; i < c->out_count; i++)
        if (c->out[i].dtype == LKS_FLOAT64)
            return true;
    return false;
}

/* Points `wide` at `t`, or at room for it in the type `real`. */
static lks_status widen(const struct call *c, const lks_tensor *t, lks_dtype real, lks_tensor *wide)
{
    *wide = tensor_borrow(t);
    if (t->kind != LKS_TENSOR || t->dtype == real || !dtype_in(t->dtype, FLOATS) || !t->data)
        return LKS_OK;
    wide->dtype = real;
    wide->data = arena_alloc(c->scratch, lks_tensor_bytes(wide), 1, c->err);
    return wide->data ? LKS_OK : error_status(c->err);
}

/* Runs the row on floats of one width, and rounds each output once to its own type. */
static lks_status run_widened(const struct call *c, const struct op *op, lks_dtype real)
{
    struct call wide = *c;
    wide.op = op;
    TRY(SCRATCH(c, wide.in, max64(c->in_count, MAX_OP_INPUTS)));
    TRY(SCRATCH(c, wide.held, c->in_count));
    TRY(SCRATCH(c, wide.out, c->out_count));
    for (int i = 0; i < c->in_count; i++) {
        if (!c->in[i])
            continue;
        wide.in[i] = op_input_at(op, i)->flags & AS_STORED ? c->in[i] : &wide.held[i];
        if (wide.in[i] == c->in[i])
            continue;
        TRY(widen(c, c->in[i], real, &wide.held[i]));
        if (wide.in[i]->dtype != c->in[i]->dtype)
            tensor_convert(c->in[i], wide.in[i]);
    }
    for (int i = 0; i < c->out_count; i++)
        TRY(widen(c, &c->out[i], real, &wide.out[i]));
    TRY(op->run(&wide));
    for (int i = 0; i < c->out_count; i++)
        if (wide.out[i].dtype != c->out[i].dtype)
            tensor_convert(&wide.out[i], &c->out[i]);
    return LKS_OK;
}

static lks_status run_call(struct call *c)
{
    if (!c->op->shape || c->out[0].kind != LKS_TENSOR)
        return c->op->run(c);
    bool empty = true;
    for (int i = 0; i < c->out_count; i++) {
        int value = c->node->outputs[i].value;
        if (value != NO_VALUE && c->frame->values[value].data) {
            assert(tensor_same_shape(&c->out[i], &c->frame->values[value]));
            c->out[i] = tensor_share(&c->frame->values[value]);
        } else {
            TRY(tensor_allocate(&c->out[i], c->frame->memory, c->err));
        }
        empty &= tensor_count(&c->out[i]) == 0;
    }
    if (empty)
        return LKS_OK;
    struct op_row row = c->frame->program->bindings[c->node->id].row;
    bool is_double = uses_float64(c);
    const struct op *op = is_double ? row.f64 : row.f32;
    if (!op->opaque)
        return run_widened(c, op, is_double ? LKS_FLOAT64 : LKS_FLOAT32);
    c->op = op;
    return op->run(c);
}

/* Moves the call's outputs into the frame. */
static void store_outputs(struct call *c)
{
    for (int i = 0; i < c->out_count; i++) {
        int value = c->node->outputs[i].value;
        if (value == NO_VALUE) {
            lks_tensor_free(&c->out[i]);
            continue;
        }
        lks_tensor_free(&c->frame->values[value]);
        c->frame->values[value] = c->out[i];
    }
}

static lks_status evaluate(struct frame *frame, const struct node *node, bool running,
                           lks_error *err)
{
    struct arena scratch = {frame->memory};
    struct call call;
    lks_status status = open_call(frame, node, &scratch, running, &call, err);
    if (status == LKS_OK && running && (status = run_call(&call)) != LKS_OK)
        tensors_free(call.out, call.out_count);
    if (status == LKS_OK)
        store_outputs(&call);
    else if (status != LKS_CANCELLED)
        node_blame(node, err);
    call_close(&call);
    arena_free(&scratch);
    return status;
}

lks_status frame_shape(struct frame *frame, const struct node *node, lks_error *err)
{
    return evaluate(frame, node, false, err);
}

lks_status frame_run(struct frame *frame, const struct node *node, lks_error *err)
{
    return evaluate(frame, node, true, err);
}
