/* Brings weights into a plan. */
#include "optimized/ops/table.h"

#define READ_GRAIN 64

static void read_weight(const struct task *task)
{
    weight_read(task->step->params, task->box.lo[0], box_count(&task->box),
                slot_at(task->out, task->box.lo));
}

static const struct kernel read_kernel = {"read", .run = read_weight};

struct slot weight_slot(struct builder *b, const struct weight *weight)
{
    lks_tensor t = weight->shape;
    int64_t count = tensor_count(&t);
    if (count <= SMALL_CONSTANT) {
        t.data = NEW(b, int64_t, count + 1);
        weight_read(weight, 0, count, t.data);
        return fixed_slot(b, &t, FROM_WEIGHTS);
    }
    if (weight_is_verbatim(weight)) {
        t.data = (void *)weight->bytes;
        return fixed_slot(b, &t, FROM_WEIGHTS);
    }
    struct slot values = new_slot(b, &t, nullptr), list = values;
    slot_reshape(&list, 1, &count);
    struct step *step = add_step(b, &read_kernel, (void *)weight, 1, &list, 0, nullptr);
    step->signature = (uintptr_t)weight;
    step->unit_axis = 0;
    step->grain[0] = READ_GRAIN;
    step->cost = 2;
    return values;
}
