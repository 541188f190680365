/* The last step of a norm. Values that hold for a whole run stay in registers. */
#include "optimized/ops/lines.h"

enum { X, CENTRE, GAIN, BIAS, INPUTS };

/* A shorter run gains nothing over an expression. */
#define SHORTEST_RUN 48

static void run(const struct task *task)
{
    const struct slot *in = task->step->in;
    const struct slot *slots[] = {task->out, &in[X], &in[CENTRE], &in[GAIN], &in[BIAS]};
    unsigned held = 0;
    int64_t length = box_merge(&task->box, task->step->unit_axis, slots, COUNT_OF(slots), &held);
    struct box at = task->box;
    do {
        const float *values[INPUTS];
        for (int i = 0; i < INPUTS; i++)
            values[i] = slot_at(&in[i], at.lo);
        task->kernels->rescale(slot_at(task->out, at.lo), values[X], length, *values[CENTRE],
                               *values[GAIN], *values[BIAS]);
    } while (box_next(&task->box, held, at.lo));
}

static const struct kernel rescale_kernel = {"rescale", .run = run, .local = true};

struct slot rescaled(struct builder *b, struct slot x, struct slot centre, struct slot gain,
                     struct slot bias)
{
    struct slot in[] = {x, centre, gain, bias};
    int order[LKS_MAX_RANK];
    slot_order(&x, order);
    int axis = order[x.rank - 1];
    bool suits = x.strides[axis] == 1;
    for (int i = CENTRE; i < INPUTS; i++) {
        in[i] = slot_broadcast(in[i], x.rank, x.dims);
        suits &= in[i].strides[axis] == 0;
    }
    struct box all = slot_box(&x);
    unsigned held = 0;
    const struct slot *slots[] = {&in[X], &in[CENTRE], &in[GAIN], &in[BIAS]};
    if (!suits || box_merge(&all, axis, slots, INPUTS, &held) < SHORTEST_RUN)
        return map3(b, MAP_fma, map2(b, MAP_sub, x, centre), gain, bias);
    lks_tensor shape = slot_shape(&x);
    struct slot out = new_slot_after(b, &shape, order, &x);
    struct step *step = add_step(b, &rescale_kernel, nullptr, 1, &out, INPUTS, in);
    step->unit_axis = axis;
    step->cost = 0.2;
    return out;
}
