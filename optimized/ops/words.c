#include "optimized/ops/words.h"

#include <string.h>

/* Most elements go through a loop of this fixed length, which the compiler vectorizes. */
#define GROUP 32

enum { VALUES, ZERO };

struct params {
    int axis, across;              /* the second is the next axis in memory */
    int64_t groups, length, words; /* the last two in a group */
    uint8_t flip;                  /* makes an int8 unsigned, by adding 128 */
};

static void write_pairs(int16_t *restrict to, const uint8_t *restrict from, const struct params *p,
                        int zero)
{
    int64_t i = 0, length = p->length;
    uint8_t flip = p->flip;
    for (; i + GROUP <= length; i += GROUP)
        for (int j = 0; j < GROUP; j++)
            to[i + j] = (int16_t)((from[i + j] ^ flip) - zero);
    for (; i < length; i++)
        to[i] = (int16_t)((from[i] ^ flip) - zero);
    if (length % 2)
        to[length] = 0;
}

static void gather(const struct task *task)
{
    const struct params *p = task->step->params;
    const struct slot *values = &task->step->in[VALUES], *zeros = &task->step->in[ZERO];
    int64_t count = task->box.hi[p->across] - task->box.lo[p->across];
    struct box at = task->box;
    do {
        const uint8_t *from = slot_at(values, at.lo);
        const float *zero = slot_at(zeros, at.lo);
        uint32_t *to = slot_at(task->out, at.lo);
        for (int64_t i = 0; i < count; i++) {
            for (int64_t g = 0; g < p->groups; g++) {
                void *words = to + i * task->out->strides[p->across] + g * p->words;
                const uint8_t *bytes = from + i * values->strides[p->across] + g * p->length;
                write_pairs(words, bytes, p, (int)zero[i * zeros->strides[p->across]] + p->flip);
            }
        }
    } while (box_next(&task->box, 1U << p->axis | 1U << p->across, at.lo));
}

static const struct kernel gather_kernel = {"integer words", .run = gather, .local = true};

struct slot to_pairs(struct builder *b, struct slot bytes, struct slot zero, int axis,
                     int64_t groups)
{
    struct params *p = NEW(b, struct params, 1);
    int64_t length = bytes.dims[axis] / groups;
    *p = (struct params){.axis = axis,
                         .across = bytes.rank - 1 - (axis == bytes.rank - 1),
                         .groups = groups,
                         .length = length,
                         .words = ceil_div(length, 2),
                         .flip = slot_dtype(&bytes) == LKS_INT8 ? 0x80 : 0};
    lks_tensor shape = tensor_of(LKS_FLOAT32, bytes.rank, bytes.dims);
    shape.dims[axis] = groups * p->words;
    struct slot in[] = {with_unit_axis(b, bytes, axis),
                        slot_broadcast(converted(b, zero, LKS_FLOAT32), shape.rank, shape.dims)};
    struct slot out = new_slot_along(b, &shape, axis);
    struct step *step = add_step(b, &gather_kernel, p, 1, &out, 2, in);
    step->unit_axis = axis;
    step->whole_axes = 1U << axis;
    step->grain[axis] = shape.dims[axis];
    step->cost = 0.2 + 4.0 / (double)p->words;
    return out;
}

static void copy_bits(const struct task *task)
{
    int axis = task->step->unit_axis;
    size_t bytes = (size_t)(task->box.hi[axis] - task->box.lo[axis]) * sizeof(uint32_t);
    struct box at = task->box;
    do
        memcpy(slot_at(task->out, at.lo), slot_at(task->step->in, at.lo), bytes);
    while (box_next(&task->box, 1U << axis, at.lo));
}

static const struct kernel bits_kernel = {"integer words", .run = copy_bits, .local = true,
                                          .unaligned_inputs = 1};

struct slot reinterpreted(struct builder *b, struct slot x, lks_dtype dtype)
{
    int order[LKS_MAX_RANK];
    if (x.rank == 0)
        x = slot_insert_axis(x, 0);
    slot_order(&x, order);
    int axis = order[x.rank - 1];
    x = with_unit_axis(b, x, axis);
    lks_tensor shape = tensor_of(dtype, x.rank, x.dims);
    struct slot out = new_slot_along(b, &shape, axis);
    add_step(b, &bits_kernel, nullptr, 1, &out, 1, &x)->unit_axis = axis;
    return out;
}
