/* Walks the graph, folding what depends only on shapes and turning the rest into steps. */
#include "optimized/ops/table.h"
#include "optimized/plan/growth.h"
#include "optimized/plan/packing.h"
#include "optimized/plan/planner.h"

#include <string.h>

static const struct binding *binding_of(const struct planner *p, const struct node *node)
{
    return &p->shop->program.bindings[node->id];
}

static const struct value *value_of(const struct planner *p, int value)
{
    return &p->shop->program.model->values[value];
}

static enum origin origin_of(const struct planner *p, int value)
{
    return p->shop->program.values[value].origin;
}

static bool is_constant(const struct planner *p, int value)
{
    return value_of(p, value)->weight || p->shop->values[value].folded;
}

static bool takes_tensors(const struct frame *frame, const struct node *node)
{
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i].value != NO_VALUE &&
            frame->values[node->inputs[i].value].kind != LKS_TENSOR)
            return false;
    return frame->program->bindings[node->id].row.f32->shape;
}

bool node_is_unplannable(const struct frame *frame, const struct node *node)
{
    return frame->program->bindings[node->id].origin == FROM_DATA && !takes_tensors(frame, node);
}

static struct slot *slot_made(const struct planner *p, int value)
{
    const struct value_state *state = &p->shop->values[value];
    return state->slot_plan == p->plan->number ? state->slot : nullptr;
}

static void set_slot(struct planner *p, int value, struct slot slot)
{
    struct value_state *state = &p->shop->values[value];
    state->slot = NEW(&p->b, struct slot, 1);
    *state->slot = slot;
    state->slot_plan = p->plan->number;
}

static struct slot frame_slot(int value, struct slot slot)
{
    slot.buffer->storage = STORE_FRAME;
    slot.buffer->origin = FROM_DATA;
    slot.buffer->value = value;
    return slot;
}

/* A kept value, among its spare room. */
static struct slot roomy_slot(struct planner *p, int value)
{
    const struct workshop *shop = p->shop;
    const struct graph *graph = &shop->program.model->graph;
    struct slot s = frame_slot(value, new_slot(&p->b, shop->values[value].room, nullptr));
    s.buffer->has_room = true;
    s.buffer->heir = NO_VALUE;
    for (const struct carry *carry = shop->carries; carry; carry = carry->next)
        if (graph->inputs[carry->input].value == value)
            s.buffer->heir = graph->outputs[carry->output].value;
    return slot_within(s, &shop->frame.values[value]);
}

static bool is_small(const lks_tensor *t)
{
    return tensor_count(t) <= SMALL_CONSTANT;
}

/* A plan holds its own copy of such a value, and so outlasts the plan that folded it. */
static bool is_noted_by_value(const struct planner *p, int value)
{
    const lks_tensor *t = &p->shop->frame.values[value];
    return origin_of(p, value) == FROM_SHAPES && p->shop->values[value].folded &&
           t->kind == LKS_TENSOR && t->data && is_small(t);
}

static lks_tensor own_copy(struct planner *p, const lks_tensor *t)
{
    lks_tensor copy = tensor_like(t, t->dtype);
    copy.data = memcpy(NEW(&p->b, char, lks_tensor_bytes(t) + 1), t->data, lks_tensor_bytes(t));
    return copy;
}

static const struct slot *input_slot(struct planner *p, int value)
{
    if (slot_made(p, value))
        return slot_made(p, value);
    lks_tensor held = p->shop->frame.values[value];
    if (is_noted_by_value(p, value))
        held = own_copy(p, &held);
    const lks_tensor *t = &held;
    if (value_of(p, value)->weight)
        set_slot(p, value, weight_slot(&p->b, value_of(p, value)->weight));
    else if (p->shop->values[value].folded)
        set_slot(p, value, fixed_slot(&p->b, t, origin_of(p, value)));
    else if (p->shop->values[value].room)
        set_slot(p, value, roomy_slot(p, value));
    else
        set_slot(p, value, frame_slot(value, new_slot(&p->b, t, nullptr)));
    return slot_made(p, value);
}

/* Notes what the node takes from before the plan: a shape, and for a SHAPING input its values. */
static void note_imports(struct planner *p, const struct node *node)
{
    struct plan *plan = p->plan;
    for (int i = 0; i < node->input_count; i++) {
        int value = node->inputs[i].value;
        if (value == NO_VALUE || origin_of(p, value) == FROM_WEIGHTS)
            continue;
        const struct node *producer = value_of(p, value)->producer;
        if (producer && producer >= p->shop->program.model->graph.nodes + plan->first)
            continue;
        struct value_state *state = &p->shop->values[value];
        const lks_tensor *t = &p->shop->frame.values[value];
        bool by_value = is_noted_by_value(p, value);
        if (state->import_plan != plan->number) {
            *PUSH(&p->b, plan->imports, plan->import_count) = (struct import){
                value, tensor_like(t, t->dtype), state->room ? *state->room : (lks_tensor){0},
                origin_of(p, value) == FROM_SHAPES && !by_value ? state->planned_in : 0};
            state->import_plan = plan->number;
            state->import = plan->import_count - 1;
        }
        lks_tensor *seen = &plan->imports[state->import].seen;
        bool shapes = binding_flags(binding_of(p, node), node, i) & SHAPING &&
                      origin_of(p, value) == FROM_DATA;
        if (!seen->data && (by_value || shapes))
            *seen = own_copy(p, t);
    }
}

static void close_call(struct planner *p)
{
    call_close(&p->call);
    p->call = (struct call){0};
    arena_free(&p->call_arena);
}

/* Whether the open call is too small to be worth steps, or needs only shapes. */
static bool is_worth_folding(const struct planner *p, const struct node *node)
{
    bool small = pass_is_on(p->shop, PASS_FOLD), reads = false;
    for (int i = 0; i < node->input_count; i++) {
        if (!p->call.in[i] || binding_flags(binding_of(p, node), node, i) & SHAPE_ONLY)
            continue;
        reads = true;
        small &= is_constant(p, node->inputs[i].value) && is_small(p->call.in[i]);
    }
    for (int i = 0; i < node->output_count; i++)
        small &= is_small(&p->call.out[i]);
    return binding_of(p, node)->origin != FROM_DATA && (small || !reads);
}

static bool is_folded(const struct planner *p, const struct node *node)
{
    for (int i = 0; i < node->output_count; i++)
        if (node->outputs[i].value != NO_VALUE)
            return p->shop->values[node->outputs[i].value].folded;
    return false;
}

static void fold(struct planner *p, const struct node *node)
{
    must(&p->b, frame_run(&p->shop->frame, node, p->b.err));
    for (int i = 0; i < node->output_count; i++)
        if (node->outputs[i].value != NO_VALUE)
            p->shop->values[node->outputs[i].value].folded = true;
    p->shop->reports[node->id] = (struct node_report){NODE_FOLDED};
}

static bool accepts(const struct lowering *row, const struct call *c)
{
    if (!row || !c->in[0])
        return false;
    for (int i = 0; i < c->out_count; i++)
        if (tensor_count(&c->out[i]) == 0)
            return false;
    for (int i = 0; i < c->in_count; i++)
        if (c->in[i] && tensor_count(c->in[i]) == 0 && !row->takes_empty &&
            !(op_input_at(c->op, i)->flags & SHAPING))
            return false;
    lks_dtype dtype = c->in[0]->dtype;
    return dtype_in(!c->op->opaque && dtype_in(dtype, HALVES) ? LKS_FLOAT32 : dtype,
                    row->types ? row->types : FLOAT32);
}

static bool lower_with(struct builder *b, const struct lowering *row)
{
    const struct call *c = b->call;
    const struct slot **declared = b->in;
    b->in = (const struct slot **)NEW(b, struct slot *, max64(c->in_count, MAX_OP_INPUTS));
    for (int i = 0; i < c->in_count; i++) {
        b->in[i] = declared[i];
        if (!declared[i] || c->op->opaque || row->takes_halves ||
            !dtype_in(slot_dtype(declared[i]), HALVES))
            continue;
        struct slot *wide = NEW(b, struct slot, 1);
        *wide = converted(b, *declared[i], LKS_FLOAT32);
        b->in[i] = wide;
    }
    b->code = row->code;
    bool lowered = row->lower(b);
    b->in = declared;
    for (int i = 0; lowered && i < c->out_count; i++)
        if (b->node->outputs[i].value != NO_VALUE)
            b->out[i] = converted(b, b->out[i], c->out[i].dtype);
    return lowered;
}

static void gather_slots(struct planner *p, const struct node *node)
{
    struct builder *b = &p->b;
    enum origin base = pass_is_on(p->shop, PASS_FOLD) ? FROM_WEIGHTS : FROM_DATA, floor = base;
    b->node = node;
    b->call = &p->call;
    b->floor = base;
    b->in = (const struct slot **)NEW(b, struct slot *, max64(node->input_count, MAX_OP_INPUTS));
    b->out = NEW(b, struct slot, node->output_count);
    for (int i = 0; i < node->input_count; i++) {
        int value = node->inputs[i].value;
        unsigned flags = binding_flags(binding_of(p, node), node, i);
        if (value == NO_VALUE || flags & SHAPE_ONLY)
            continue;
        b->in[i] = input_slot(p, value);
        if (flags & SHAPING && origin_of(p, value) != FROM_WEIGHTS && floor == FROM_WEIGHTS)
            floor = FROM_SHAPES;
    }
    b->floor = floor;
    b->packs = packing_covers(p->shop->program.model, p->packing, node);
    b->kernel_steps = 0;
    b->growing = 0;
    for (int i = 0; p->shop->carries && i < node->output_count && i < 32; i++) {
        int value = node->outputs[i].value;
        if (value != NO_VALUE && p->shop->values[value].grown_by &&
            origin_of(p, value) == FROM_DATA)
            b->growing |= 1U << i;
    }
}

static const char *name_of_work(const struct builder *b, int first_step)
{
    const char *name = "view";
    for (int i = first_step; i < b->step_count; i++)
        if (b->steps[i]->kernel)
            return b->steps[i]->kernel->name;
    for (int i = first_step; i < b->step_count; i++)
        if (!step_is_copy(b->steps[i]))
            return "elementwise";
        else
            name = "copy";
    return name;
}

/* Lowers the open call. */
static void lower(struct planner *p, const struct node *node)
{
    struct builder *b = &p->b;
    const struct lowering *row = lowering_for(p->call.op);
    gather_slots(p, node);
    int first_step = b->step_count;
    bool lowered = accepts(row, &p->call) && lower_with(b, row);
    if (!lowered)
        lower_to_reference(b);
    p->shop->reports[node->id] =
        lowered ? (struct node_report){NODE_KERNEL, name_of_work(b, first_step)}
                : (struct node_report){NODE_FALLBACK};
    for (int i = 0; i < node->output_count; i++) {
        int value = node->outputs[i].value;
        if (value == NO_VALUE)
            continue;
        if (!p->shop->frame.values[value].data) /* or it is an output that an earlier plan made */
            p->shop->frame.values[value] = p->call.out[i];
        set_slot(p, value,
                 pass_is_on(p->shop, PASS_LAYOUT) || b->out[i].buffer->has_room
                     ? b->out[i]
                     : row_major(b, b->out[i]));
    }
}

static void open_call(struct planner *p, const struct node *node)
{
    must(&p->b, call_open(&p->shop->frame, node, &p->call_arena, &p->call, p->b.err));
}

/* The producer of an input that an earlier plan computed from constants, and did not hand on. */
static const struct node *earlier_constant(const struct planner *p, const struct node *node)
{
    for (int i = 0; i < node->input_count; i++) {
        int value = node->inputs[i].value;
        if (value != NO_VALUE && origin_of(p, value) != FROM_DATA && !is_constant(p, value) &&
            !slot_made(p, value) && !(binding_flags(binding_of(p, node), node, i) & SHAPE_ONLY))
            return value_of(p, value)->producer;
    }
    return nullptr;
}

/* Each plan lowers the constants that it needs, so that it can keep them in its own layout. */
static void lower_earlier_constants(struct planner *p, const struct node *node)
{
    struct waiting {
        const struct node *node;
        struct waiting *below;
    } bottom = {node}, *top = &bottom;
    for (;;) {
        const struct node *needed = earlier_constant(p, top->node);
        if (needed) {
            struct waiting *above = NEW(&p->b, struct waiting, 1);
            *above = (struct waiting){needed, top};
            top = above;
        } else if (top->below) {
            open_call(p, top->node);
            lower(p, top->node);
            close_call(p);
            top = top->below;
        } else {
            return;
        }
    }
}

/* False if the plan has to end before this node. */
static bool visit(struct planner *p, const struct node *node)
{
    const struct binding *binding = binding_of(p, node);
    struct frame *frame = &p->shop->frame;
    if (!binding->needed || (binding->origin == FROM_WEIGHTS && is_folded(p, node)))
        return true;
    bool must_fold =
        binding->origin != FROM_DATA && (binding->shaping || !takes_tensors(frame, node));
    if (!must_fold && (node_is_unplannable(frame, node) || !frame_can_shape(frame, node)))
        return false;
    note_imports(p, node);
    for (int i = 0; i < node->output_count; i++) {
        if (node->outputs[i].value == NO_VALUE)
            continue;
        value_drop(p->shop, node->outputs[i].value);
        p->shop->values[node->outputs[i].value].planned_in = p->plan->number;
    }
    if (must_fold) {
        fold(p, node);
        return true;
    }
    lower_earlier_constants(p, node);
    open_call(p, node);
    if (is_worth_folding(p, node))
        fold(p, node);
    else
        lower(p, node);
    close_call(p);
    return true;
}

/* A result that is dense already is computed straight into the frame's tensor. */
static void export(struct planner *p, const struct node *node, int value)
{
    struct slot slot = *slot_made(p, value), dense = slot;
    const lks_tensor *shape = &p->shop->frame.values[value];
    bool placed = slot.buffer->has_room && slot.buffer->value == value;
    if (!placed && (slot.buffer->storage != STORE_WORKING || slot.buffer->origin != FROM_DATA ||
                    !slot_is_whole(&slot) || !slot_is_row_major(&slot))) {
        p->b.node = node;
        p->b.floor = FROM_DATA;
        dense = new_slot(&p->b, shape, nullptr);
        copy_into(&p->b, dense, slot);
    }
    *PUSH(&p->b, p->plan->exports, p->plan->export_count) = frame_slot(value, dense).buffer;
}

void lower_nodes(struct planner *p)
{
    const struct graph *graph = &p->shop->program.model->graph;
    struct plan *plan = p->plan;
    for (struct intake taken = {0}; plan->end < graph->node_count; plan->end++) {
        const struct node *node = &graph->nodes[plan->end];
        if (!growth_admits(p->shop, &taken, node) || !visit(p, node))
            break;
        growth_note(p->shop, node);
        must(&p->b, watch_check(p->shop->frame.watch, p->b.err));
    }
    for (const struct node *node = graph->nodes + plan->first; node < graph->nodes + plan->end;
         node++) {
        for (int i = 0; i < node->output_count; i++) {
            int value = node->outputs[i].value;
            if (value != NO_VALUE && slot_made(p, value) && !p->shop->values[value].folded &&
                value_outlives(p->shop, value, plan->end) &&
                (origin_of(p, value) == FROM_DATA || p->shop->values[value].output))
                export(p, node, value);
        }
    }
}
