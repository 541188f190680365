#include "optimized/steps/builder.h"

#include <string.h>
#include <xxhash.h>

#define MOVE_COST 0.08
#define MAP_COST 0.03

void must(struct builder *b, lks_status status)
{
    if (status != LKS_OK)
        longjmp(b->escape, 1);
}

void *must_have(struct builder *b, void *allocated)
{
    if (!allocated)
        longjmp(b->escape, 1);
    return allocated;
}

struct slot new_slot(struct builder *b, const lks_tensor *shape, const int *order)
{
    must(b, tensor_validate(shape, b->err));
    struct buffer *buffer = NEW(b, struct buffer, 1);
    buffer_lay_out(buffer, shape, order);
    *PUSH(b, b->buffers, b->buffer_count) = buffer;
    return slot_of(buffer);
}

struct slot new_slot_along(struct builder *b, const lks_tensor *shape, int axis)
{
    int order[LKS_MAX_RANK] = {0};
    for (int d = 0; d < shape->rank; d++)
        order[d] = d == shape->rank - 1 ? axis : d + (d >= axis);
    return new_slot(b, shape, order);
}

/* Which axis of its buffer each axis of a slot is. False unless it is a plain permutation. */
static bool find_permutation(const struct slot *s, int *perm)
{
    const struct buffer *buffer = s->buffer;
    unsigned taken = 0;
    if (s->rank != buffer->shape.rank)
        return false;
    for (int d = 0; d < s->rank; d++) {
        perm[d] = -1;
        for (int a = 0; a < s->rank && s->dims[d] > 1; a++)
            if (s->dims[d] == buffer->shape.dims[a] && s->strides[d] == buffer->strides[a])
                perm[d] = a;
        if (s->dims[d] > 1 && (perm[d] < 0 || taken >> perm[d] & 1))
            return false;
        taken |= s->dims[d] > 1 ? 1U << perm[d] : 0;
    }
    for (int d = 0; d < s->rank; d++) {
        if (perm[d] < 0)
            perm[d] = __builtin_ctz(~taken);
        taken |= 1U << perm[d];
    }
    return true;
}

struct slot new_slot_after(struct builder *b, const lks_tensor *shape, const int *order,
                           const struct slot *source)
{
    int perm[LKS_MAX_RANK] = {0}, renamed[LKS_MAX_RANK] = {0};
    if (source->buffer->storage != STORE_WORKING || !find_permutation(source, perm))
        return new_slot(b, shape, order);
    lks_tensor stored = *shape;
    for (int d = 0; d < shape->rank; d++) {
        stored.dims[perm[d]] = shape->dims[d];
        renamed[d] = perm[order[d]];
    }
    return slot_permute(new_slot(b, &stored, renamed), perm);
}

/* Axes along which `like` says nothing keep their places, and the others are sorted as in it. */
struct slot new_slot_like(struct builder *b, const lks_tensor *shape, const struct slot *like)
{
    int sorted[LKS_MAX_RANK], order[LKS_MAX_RANK], next = 0;
    slot_order(like, sorted);
    for (int d = 0; d < shape->rank; d++)
        next += like->dims[d] == 1 || like->strides[d] == 0;
    for (int d = 0; d < shape->rank; d++)
        order[d] = like->dims[d] == 1 || like->strides[d] == 0 ? d : sorted[next++];
    return new_slot_after(b, shape, order, like);
}

struct slot fixed_slot(struct builder *b, const lks_tensor *t, enum origin origin)
{
    struct slot s = new_slot(b, t, nullptr);
    s.buffer->storage = STORE_FIXED;
    s.buffer->origin = origin;
    s.buffer->data = t->data;
    s.buffer->unaligned = (uintptr_t)t->data % (size_t)s.buffer->element_size != 0;
    s.buffer->signature = tensor_count(t) <= SMALL_CONSTANT ? XXH3_64bits(t->data, s.buffer->bytes)
                                                            : (uintptr_t)t->data;
    return s;
}

struct slot scalar(struct builder *b, float value)
{
    float *data = NEW(b, float, 1);
    *data = value;
    return fixed_slot(b, &(lks_tensor){LKS_FLOAT32, .data = data}, FROM_WEIGHTS);
}

/* How many different elements it shows. */
static int64_t distinct_count(const struct slot *s)
{
    int64_t count = 1;
    for (int d = 0; d < s->rank; d++)
        count *= s->strides[d] || s->dims[d] == 0 ? s->dims[d] : 1;
    return count;
}

bool known_scalar(const struct slot *s, double *value)
{
    if (s->buffer->storage != STORE_FIXED || distinct_count(s) != 1)
        return false;
    *value = element_double(slot_dtype(s), s->buffer->data + s->offset * s->buffer->element_size);
    return true;
}

bool known_uniform(const struct slot *s, double *value)
{
    if (s->buffer->storage != STORE_FIXED || slot_count(s) == 0)
        return false;
    struct box box = slot_box(s), at = box;
    const void *first = slot_at(s, at.lo);
    while (box_next(&box, 0, at.lo))
        if (memcmp(first, slot_at(s, at.lo), (size_t)s->buffer->element_size) != 0)
            return false;
    *value = element_double(slot_dtype(s), first);
    return true;
}

static struct buffer *aligned_copy(struct builder *b, struct buffer *buffer)
{
    if (!buffer->aligned) {
        struct slot copy = new_slot(b, &buffer->shape, nullptr);
        copy_into(b, copy, slot_of(buffer));
        buffer->aligned = copy.buffer;
    }
    return buffer->aligned;
}

struct step *add_step(struct builder *b, const struct kernel *kernel, void *params, int out_count,
                      const struct slot *out, int in_count, const struct slot *in)
{
    struct step *step = NEW(b, struct step, 1);
    *step = (struct step){.kernel = kernel,
                          .params = params,
                          .node = b->node,
                          .last_node = b->node,
                          .out = NEW(b, struct slot, out_count + in_count),
                          .out_count = out_count,
                          .in_count = in_count,
                          .first_operand = kernel ? in_count : 0,
                          .own = *out,
                          .unit_axis = -1,
                          .cost = MOVE_COST,
                          .axes = {-1, -1}};
    step->in = step->out + out_count;
    if (kernel)
        step->signature = (uint64_t)b->node->id << 32 | (uint32_t)++b->kernel_steps;
    enum origin origin = b->floor;
    for (int i = 0; i < in_count; i++) {
        step->in[i] = in[i];
        if (kernel && in[i].buffer->unaligned && !(i < 32 && kernel->unaligned_inputs >> i & 1))
            step->in[i].buffer = aligned_copy(b, in[i].buffer);
        if (step->in[i].buffer->origin > origin)
            origin = step->in[i].buffer->origin;
    }
    for (int i = 0; i < out_count; i++) {
        step->out[i] = out[i];
        out[i].buffer->last_writer = step;
        if (origin > out[i].buffer->origin)
            out[i].buffer->origin = origin;
    }
    step_cut_like(step, out);
    *PUSH(b, b->steps, b->step_count) = step;
    return step;
}

static struct step *add_expression(struct builder *b, struct slot out, int count, struct slot *in)
{
    for (int i = 0; i < count; i++)
        in[i] = slot_broadcast(in[i], out.rank, out.dims);
    struct step *step = add_step(b, nullptr, nullptr, 1, &out, count, in);
    step->has_expression = true;
    step->expression.result = FIRST_OPERAND;
    return step;
}

/* The result is laid out like an operand that fills it, and a computed one if there is a choice. */
static struct slot map(struct builder *b, enum map_op op, int count, struct slot *in)
{
    lks_tensor shape = {.dtype = LKS_FLOAT32};
    for (int i = 0; i < count; i++) {
        lks_tensor operand = slot_shape(&in[i]);
        must(b, broadcast_shape(b->call, &shape, &operand));
    }
    const struct slot *like = nullptr;
    for (int i = 0; i < count; i++)
        if (in[i].rank == shape.rank && distinct_count(&in[i]) == tensor_count(&shape) &&
            (!like || like->buffer->storage != STORE_WORKING))
            like = &in[i];
    struct slot out = like ? new_slot_like(b, &shape, like) : new_slot(b, &shape, nullptr);
    struct step *step = add_expression(b, out, count, in);
    step->expression = (struct expression){1, FIRST_INSTRUCTION, {{(uint8_t)op}}};
    for (int i = 0; i < 3; i++)
        step->expression.code[0].args[i] = (uint8_t)(FIRST_OPERAND + (i < count ? i : 0));
    step->cost += MAP_COST * (op >= MAP_log ? 60 : op >= MAP_exp ? 5 : 1);
    return out;
}

struct slot map1(struct builder *b, enum map_op op, struct slot x)
{
    return map(b, op, 1, &x);
}

static bool is_sigmoid_of(const struct slot *y, const struct slot *x)
{
    const struct step *writer = y->buffer->last_writer;
    return writer && writer->expression.count == 1 && writer->expression.code->op == MAP_sigmoid &&
           slot_equal(writer->out, y) && slot_equal(writer->in, x);
}

/* Exporters spell SiLU in two nodes. As one function it reads its operand once, and so fuses. */
struct slot map2(struct builder *b, enum map_op op, struct slot x, struct slot y)
{
    if (op == MAP_mul && (is_sigmoid_of(&y, &x) || is_sigmoid_of(&x, &y)))
        return map1(b, MAP_silu, is_sigmoid_of(&y, &x) ? x : y);
    return map(b, op, 2, (struct slot[]){x, y});
}

struct slot map3(struct builder *b, enum map_op op, struct slot x, struct slot y, struct slot z)
{
    return map(b, op, 3, (struct slot[]){x, y, z});
}

void copy_into(struct builder *b, struct slot to, struct slot from)
{
    if (slot_count(&to) > 0)
        add_expression(b, to, 1, &from);
}

static struct slot copied(struct builder *b, struct slot to, struct slot from)
{
    copy_into(b, to, from);
    return to;
}

struct slot converted(struct builder *b, struct slot x, lks_dtype dtype)
{
    lks_tensor shape = tensor_of(dtype, x.rank, x.dims);
    if (slot_dtype(&x) == dtype)
        return x;
    struct slot y = copied(b, new_slot_like(b, &shape, &x), x);
    if (dtype == LKS_FLOAT32 && dtype_in(slot_dtype(&x), HALVES) && slot_is_whole(&x))
        y.buffer->narrow = x.buffer;
    return y;
}

struct slot row_major(struct builder *b, struct slot x)
{
    lks_tensor shape = slot_shape(&x);
    return slot_is_row_major(&x) ? x : copied(b, new_slot(b, &shape, nullptr), x);
}

struct slot with_unit_axis(struct builder *b, struct slot x, int axis)
{
    lks_tensor shape = slot_shape(&x);
    return slot_is_unit(&x, axis) ? x : copied(b, new_slot_along(b, &shape, axis), x);
}

static bool is_channels_last(const struct buffer *buffer)
{
    return buffer->shape.rank == 4 && buffer->shape.dims[1] > 1 && buffer->strides[1] == 1;
}

/* A copy is made through the old shape. Pixels that are shuffled within a map stay channels-last.
 */
struct slot reshaped(struct builder *b, struct slot x, int rank, const int64_t *dims)
{
    if (slot_reshape(&x, rank, dims))
        return x;
    lks_tensor shape = tensor_of(slot_dtype(&x), rank, dims);
    bool stays = rank == 4 && is_channels_last(x.buffer);
    struct slot result = new_slot_along(b, &shape, stays ? 1 : rank - 1), through = result;
    if (!slot_reshape(&through, x.rank, x.dims)) {
        through = result = new_slot(b, &shape, nullptr);
        slot_reshape(&through, x.rank, x.dims);
    }
    copy_into(b, through, x);
    return result;
}

static bool is_own_past(const struct builder *b, const struct buffer *past, int value)
{
    for (int i = 0; past->has_room && past->heir == value && i < b->node->input_count; i++)
        if (b->node->inputs[i].value == past->value)
            return true;
    return false;
}

/* Room doubles, so that the copies of a growing cache add up to less than twice its size. */
struct slot extended(struct builder *b, int output, const struct slot *past,
                     const lks_tensor *shape, int axis)
{
    bool grows = b->growing >> output & 1;
    int value = grows ? b->node->outputs[output].value : NO_VALUE;
    bool in_place = grows && past && is_own_past(b, past->buffer, value);
    for (int d = 0; in_place && d < shape->rank; d++)
        in_place = shape->dims[d] <= past->buffer->shape.dims[d];
    lks_tensor room = in_place ? past->buffer->shape : *shape;
    if (grows && !in_place && (!past || past->dims[axis] < shape->dims[axis]))
        room.dims[axis] *= 2;
    struct slot y = slot_within(new_slot(b, &room, nullptr), shape);
    if (grows) {
        y.buffer->storage = STORE_FRAME;
        y.buffer->origin = FROM_DATA;
        y.buffer->value = value;
        y.buffer->has_room = true;
        y.buffer->in_place = in_place;
        y.buffer->heir = NO_VALUE;
    }
    if (past && !in_place)
        copy_into(b, slot_slice(y, axis, 0, 1, past->dims[axis]), *past);
    return y;
}
