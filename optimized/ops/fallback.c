/* A step that has the reference run one node, on the engine's buffers. */
#include "optimized/ops/table.h"

/* The reference's scratch space is not known in advance, so it gets this and two floats an element.
 */
#define LEAST_RESERVE 65536

/* For each slot of the step, the value that it stands for, and what the frame had there. */
struct stand_in {
    int value;
    lks_tensor saved;
};

static lks_status run_reference(const struct step *step, struct frame *frame, lks_error *err)
{
    static const int64_t origin[LKS_MAX_RANK];
    struct stand_in *stand_ins = step->params;
    for (int i = 0; i < step_slot_count(step); i++) {
        lks_tensor *value = &frame->values[stand_ins[i].value];
        stand_ins[i].saved = *value;
        *value = slot_shape(&step->out[i]);
        value->data = slot_at(&step->out[i], origin);
    }
    lks_status status = frame_run(frame, step->node, err);
    for (int i = step_slot_count(step) - 1; i >= 0; i--)
        frame->values[stand_ins[i].value] = stand_ins[i].saved;
    return status;
}

static const struct kernel reference_kernel = {"reference", .serial = run_reference};

static double reserve_for(const struct slot *s)
{
    return 2 * sizeof(float) * (double)slot_count(s);
}

void lower_to_reference(struct builder *b)
{
    const struct node *node = b->node;
    struct slot *slots = NEW(b, struct slot, node->output_count + node->input_count);
    struct stand_in *stand_ins = NEW(b, struct stand_in, node->output_count + node->input_count);
    int count = 0;
    double reserve = LEAST_RESERVE;
    for (int i = 0; i < node->output_count; i++) {
        if (node->outputs[i].value == NO_VALUE)
            continue;
        stand_ins[count].value = node->outputs[i].value;
        slots[count++] = b->out[i] = new_slot(b, &b->call->out[i], nullptr);
        reserve += reserve_for(&b->out[i]);
    }
    int outputs = count;
    for (int i = 0; i < node->input_count; i++) {
        if (!b->in[i])
            continue;
        stand_ins[count].value = node->inputs[i].value;
        slots[count++] = row_major(b, *b->in[i]);
        if (!(op_input_at(b->call->op, i)->flags & AS_STORED))
            reserve += reserve_for(b->in[i]);
    }
    add_step(b, &reference_kernel, stand_ins, outputs, slots, count - outputs, slots + outputs)
        ->reserve = reserve < (double)(SIZE_MAX / 2) ? (size_t)reserve : SIZE_MAX / 2;
}
