#include "optimized/plan/growth.h"

#include "optimized/steps/builder.h"

#include <xxhash.h>

static void note_value(struct workshop *shop, int value)
{
    struct value_state *state = &shop->values[value];
    const lks_tensor *t = &shop->frame.values[value];
    if (t->kind != LKS_TENSOR)
        return;
    uint64_t outline = XXH3_64bits(t->dims, (size_t)t->rank * sizeof *t->dims);
    if (state->folded && t->data)
        outline = XXH3_64bits_withSeed(t->data, lks_tensor_bytes(t), outline);
    if (outline != state->outline)
        state->changed_in = shop->runs;
    state->outline = outline;
}

void growth_start(struct workshop *shop)
{
    const struct graph *graph = &shop->program.model->graph;
    shop->runs++;
    for (int i = 0; shop->carries && i < graph->input_count; i++)
        note_value(shop, graph->inputs[i].value);
}

void growth_note(struct workshop *shop, const struct node *node)
{
    if (!shop->carries || shop->program.bindings[node->id].origin == FROM_WEIGHTS)
        return;
    for (int i = 0; i < node->output_count; i++)
        if (node->outputs[i].value != NO_VALUE)
            note_value(shop, node->outputs[i].value);
}

/* Under a budget only one plan lives at a time, so none would last. */
bool growth_admits(const struct workshop *shop, struct intake *taken, const struct node *node)
{
    const struct binding *binding = &shop->program.bindings[node->id];
    if (!shop->carries || shop->memory.limit || !binding->needed || binding->origin == FROM_WEIGHTS)
        return true;
    bool changes = false, heavy = false;
    for (int i = 0; i < node->input_count; i++) {
        int value = node->inputs[i].value;
        if (value == NO_VALUE)
            continue;
        changes |= shop->values[value].changed_in == shop->runs;
        heavy |= shop->program.values[value].origin == FROM_WEIGHTS &&
                 tensor_count(&shop->frame.values[value]) > SMALL_CONSTANT;
    }
    bool lasts = heavy && !changes && binding->origin == FROM_DATA;
    if (changes ? taken->lasts : lasts && taken->changes)
        return false;
    taken->changes |= changes;
    taken->lasts |= lasts;
    return true;
}
