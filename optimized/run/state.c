#include "optimized/run/state.h"

#include "ref/rules/copy.h"

#include <string.h>

/* A value can grow where it lies if the node that makes its successor alone reads its elements. */
static bool may_grow(const struct program *program, int input, int output)
{
    const struct graph *graph = &program->model->graph;
    int readers = 0;
    for (int n = 0; n < graph->node_count; n++) {
        const struct node *node = &graph->nodes[n];
        for (int i = 0; i < node_read_count(node); i++)
            readers += node_read(node, i) == input &&
                       !(binding_flags(&program->bindings[node->id], node, i) & SHAPE_ONLY);
    }
    return readers == 1 && program->values[input].last_use && !program->values[input].shaping &&
           !program->values[output].shaping;
}

struct carry *state_of_output(const struct workshop *shop, int output)
{
    for (struct carry *carry = shop->carries; carry; carry = carry->next)
        if (carry->output == output)
            return carry;
    return nullptr;
}

lks_status state_pair(struct workshop *shop, struct arena *arena, int output, int input,
                      lks_error *err)
{
    const struct graph *graph = &shop->program.model->graph;
    if (output < 0 || output >= graph->output_count || input < 0 || input >= graph->input_count)
        return FAIL(err, LKS_INVALID, "cannot keep output %d as input %d: the model has %d and %d",
                    output, input, graph->output_count, graph->input_count);
    struct carry *carry;
    for (carry = shop->carries; carry; carry = carry->next)
        if (carry->output == output || carry->input == input)
            return FAIL(err, LKS_INVALID, "the output '%s' is kept as the input '%s' already",
                        graph->outputs[carry->output].name, graph->inputs[carry->input].name);
    if (!shop->inputs)
        TRY(ARENA_NEW(arena, shop->inputs, graph->input_count, err));
    TRY(ARENA_NEW(arena, carry, 1, err));
    int from = graph->outputs[output].value, to = graph->inputs[input].value;
    *carry = (struct carry){shop->carries, output, input};
    shop->carries = carry;
    if (!shop->values[from].grown_by && may_grow(&shop->program, to, from))
        shop->values[from].grown_by = carry;
    return LKS_OK;
}

void state_forget(struct workshop *shop)
{
    for (struct carry *carry = shop->carries; carry; carry = carry->next)
        lks_tensor_free(&carry->held.value);
}

const lks_tensor *state_inputs(struct workshop *shop, const lks_tensor *given)
{
    if (!shop->carries)
        return given;
    memcpy(shop->inputs, given, (size_t)shop->program.model->graph.input_count * sizeof *given);
    for (const struct carry *carry = shop->carries; carry; carry = carry->next)
        if (carry->held.value.dtype)
            shop->inputs[carry->input] = carry->held.value;
    return shop->inputs;
}

static int input_value(const struct workshop *shop, const struct carry *carry)
{
    return shop->program.model->graph.inputs[carry->input].value;
}

void state_bind(struct workshop *shop)
{
    for (const struct carry *carry = shop->carries; carry; carry = carry->next)
        if (carry->held.value.dtype && carry->held.room.dtype)
            shop->values[input_value(shop, carry)].room = &carry->held.room;
}

lks_status state_provide(struct workshop *shop, const struct buffer *export, lks_error *err)
{
    struct value_state *state = &shop->values[export->value];
    lks_tensor block = export->shape, *t = &shop->frame.values[export->value];
    if (export->in_place)
        block = tensor_share(&state->grown_by->held.value);
    else
        TRY(tensor_allocate(&block, nullptr, err));
    t->data = block.data;
    t->owner = block.owner;
    state->room = export->has_room ? &export->shape : nullptr;
    return LKS_OK;
}

lks_status dense_copy(const lks_tensor *t, const lks_tensor *room, lks_tensor *copy, lks_error *err)
{
    if (!room || !room->dtype)
        return tensor_copy(t, nullptr, copy, err);
    struct view view = {t->rank};
    memcpy(view.dims, t->dims, sizeof t->dims);
    tensor_strides(room, view.strides);
    *copy = tensor_like(t, t->dtype);
    TRY(tensor_allocate(copy, nullptr, err));
    copy_view(copy, t, &view);
    return LKS_OK;
}

lks_status state_compact(struct workshop *shop, int value, lks_error *err)
{
    lks_tensor dense;
    if (value == NO_VALUE || !shop->values[value].room)
        return LKS_OK;
    TRY(dense_copy(&shop->frame.values[value], shop->values[value].room, &dense, err));
    value_drop(shop, value);
    shop->frame.values[value] = dense;
    return LKS_OK;
}

lks_status state_prepare(struct workshop *shop, lks_error *err)
{
    for (struct carry *carry = shop->carries; carry; carry = carry->next) {
        int value = shop->program.model->graph.outputs[carry->output].value;
        const struct value_state *state = &shop->values[value];
        lks_tensor made;
        TRY(frame_get(&shop->frame, value, &made, err));
        if (state->room && state->grown_by == carry) {
            carry->next_held = (struct held){made, *state->room};
            continue;
        }
        bool own = made.owner && made.kind == LKS_TENSOR && !state->room;
        carry->next_held = (struct held){own ? tensor_share(&made) : (lks_tensor){0}};
        lks_status status =
            own ? LKS_OK : dense_copy(&made, state->room, &carry->next_held.value, err);
        lks_tensor_free(&made);
        TRY(status);
    }
    return LKS_OK;
}

void state_commit(struct workshop *shop, bool succeeded)
{
    for (struct carry *carry = shop->carries; carry; carry = carry->next) {
        lks_tensor_free(succeeded ? &carry->held.value : &carry->next_held.value);
        if (succeeded)
            carry->held = carry->next_held;
        carry->next_held = (struct held){0};
    }
}
