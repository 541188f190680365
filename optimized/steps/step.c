#include "optimized/steps/step.h"

void step_cut_like(struct step *step, const struct slot *layout)
{
    slot_order(layout, step->order);
    for (int d = 0; d < layout->rank; d++)
        step->grain[d] = 1;
    /* Tasks that share a cache line would fight over it. */
    if (layout->rank > 0)
        step->grain[step->order[layout->rank - 1]] = LINE_FLOATS;
}

void step_cut_first(struct step *step, int axis)
{
    int at = 0;
    while (step->order[at] != axis)
        at++;
    for (; at > 0; at--)
        step->order[at] = step->order[at - 1];
    step->order[0] = axis;
}

static size_t kernel_scratch(const struct step *step)
{
    return (size_t)round_up((int64_t)step->scratch, 64);
}

static size_t result_scratch(const struct step *step)
{
    if (!step->kernel || !step->has_expression)
        return 0;
    int64_t elements = min64(slot_count(step->out), TASK_ELEMENTS);
    return (size_t)round_up(elements * step->own.buffer->element_size, 64);
}

size_t step_scratch(const struct step *step)
{
    size_t bytes = kernel_scratch(step) + result_scratch(step);
    if (step->has_expression)
        bytes += expression_scratch(&step->expression, step->in_count - step->first_operand,
                                    slot_count(step->out));
    return bytes;
}

static void run_box(const struct step *step, const struct box *box, const struct kernels *kernels,
                    char *scratch)
{
    struct task task = {step, step->out, *box, scratch, kernels};
    if (!step->has_expression) {
        step->kernel->run(&task);
        return;
    }
    struct buffer buffer;
    struct slot result;
    if (step->kernel) {
        buffer = (struct buffer){.shape.dtype = slot_dtype(&step->own),
                                 .element_size = step->own.buffer->element_size,
                                 .data = scratch + kernel_scratch(step)};
        result = slot_for_box(&buffer, &step->own, box);
        task.out = &result;
        step->kernel->run(&task);
    }
    expression_run(&step->expression, step->out, step->kernel ? &result : nullptr,
                   step->in + step->first_operand, box, kernels,
                   scratch + kernel_scratch(step) + result_scratch(step));
}

/* The first index after `from` at which a slot of the step wraps around its ring, or `end`. */
static int64_t next_wrap(const struct step *step, int64_t from, int64_t end)
{
    for (int i = 0; i < step_slot_count(step); i++) {
        const struct slot *s = &step->out[i];
        const struct track *rows = &s->tracks[ROWS];
        if (!s->ring || rows->axis < 0 || (s == step->in && step->kernel && step->kernel->reach))
            continue;
        int64_t left = s->ring - (rows->start + from * rows->scale) % s->ring;
        end = min64(end, from + ceil_div(left, rows->scale));
    }
    return end;
}

void step_run(const struct step *step, struct box box, const struct kernels *kernels, void *scratch)
{
    int axis = step->axes[ROWS];
    if (axis < 0) {
        run_box(step, &box, kernels, scratch);
        return;
    }
    for (int64_t end = box.hi[axis]; box.lo[axis] < end; box.lo[axis] = box.hi[axis]) {
        box.hi[axis] = next_wrap(step, box.lo[axis], end);
        run_box(step, &box, kernels, scratch);
    }
}
