/*
 * An expression joins the step that wrote its operand, if nothing else reads that. The operand then
 * exists only as a register, which is exact for float32 and for the short integer types.
 */
#include "optimized/plan/planner.h"

#include <string.h>

/* Gives a step's slots the axes of `to` in place of those of `from`, a view of the same buffer. */
static bool recast(const struct step *step, const struct slot *from, const struct slot *to,
                   struct slot *slots)
{
    memcpy(slots, step->out, (size_t)step_slot_count(step) * sizeof *slots);
    if (slot_equal(from, to))
        return true;
    int from_order[LKS_MAX_RANK], to_order[LKS_MAX_RANK], back[LKS_MAX_RANK];
    slot_order(from, from_order);
    slot_order(to, to_order);
    struct slot sorted = slot_permute(*to, to_order);
    for (int d = 0; d < to->rank; d++)
        back[to_order[d]] = d;
    for (int i = 0; i < step_slot_count(step); i++) {
        slots[i] = slot_permute(slots[i], from_order);
        if (!slot_reshape(&slots[i], sorted.rank, sorted.dims))
            return false;
        slots[i] = slot_permute(slots[i], back);
    }
    return true;
}

/* The slots and expression of a fused step. */
struct fusion {
    struct slot slots[MAX_STEP_SLOTS];
    int count, first_operand;
    struct expression expression;
};

static int operand_register(struct fusion *f, const struct slot *operand)
{
    int at = 1 + f->first_operand;
    while (at < f->count && !slot_equal(&f->slots[at], operand))
        at++;
    int number = at - 1 - f->first_operand;
    if (number == MAX_OPERANDS)
        return -1;
    if (at == f->count)
        f->slots[f->count++] = *operand;
    return FIRST_OPERAND + number;
}

/* Appends a step's expression, in which `joint` stands for the result so far. */
static bool append(struct fusion *f, const struct step *step, const struct slot *slots,
                   const struct buffer *joint)
{
    const struct expression *e = &step->expression;
    struct expression *to = &f->expression;
    int registers[REGISTERS] = {KERNEL_RESULT};
    if (to->count + e->count > MAX_INSTRUCTIONS)
        return false;
    for (int i = step->first_operand; i < step->in_count; i++) {
        const struct slot *operand = &slots[1 + i];
        int reg = operand->buffer == joint ? to->result : operand_register(f, operand);
        if (reg < 0)
            return false;
        registers[FIRST_OPERAND + i - step->first_operand] = reg;
    }
    for (int i = 0; i < e->count; i++) {
        to->code[to->count] = e->code[i];
        for (int a = 0; a < 3; a++)
            to->code[to->count].args[a] = (uint8_t)registers[e->code[i].args[a]];
        registers[FIRST_INSTRUCTION + i] = FIRST_INSTRUCTION + to->count++;
    }
    to->result = registers[e->result];
    return true;
}

static bool converts_nothing(const struct step *step)
{
    return step->kernel ? !step->has_expression : step_is_copy(step);
}

static bool has_small_boxes(const struct step *step)
{
    int64_t elements = 1;
    for (int d = 0; d < step->out->rank; d++)
        elements *= min64(step->grain[d], step->out->dims[d]);
    return elements <= TASK_ELEMENTS;
}

struct step *sole_writer(const struct step *reader, const struct slot *operand)
{
    const struct buffer *joint = operand->buffer;
    struct step *writer = joint->last_writer;
    int reads = 0;
    for (int i = 0; i < reader->in_count; i++)
        reads += slot_equal(&reader->in[i], operand);
    if (joint->storage != STORE_WORKING || joint->write_count != 1 || joint->read_count != reads ||
        !slot_is_whole(operand) || !slot_is_whole(writer->out))
        return nullptr;
    if (writer->kernel &&
        (!writer->kernel->run || writer->first_operand > MAX_OP_INPUTS || !has_small_boxes(writer)))
        return nullptr;
    bool exact = dtype_in(slot_dtype(operand), FLOAT32 | SHORT_INTEGERS);
    return exact || converts_nothing(writer) || converts_nothing(reader) ? writer : nullptr;
}

static void count_reads(const struct step *step, int change)
{
    for (int i = 0; i < step->in_count; i++)
        step->in[i].buffer->read_count += change;
}

/* A kernel keeps its place if it can, so that its inputs are not held any longer. */
static int fused_position(const struct step *writer, const struct step *reader)
{
    for (int i = 0; i < reader->in_count; i++)
        if (reader->in[i].buffer != writer->out->buffer &&
            reader->in[i].buffer->written_at > writer->position)
            return reader->position;
    return writer->kernel ? writer->position : reader->position;
}

/* The writer becomes the fused step. */
static void replace(struct builder *b, struct step *writer, const struct step *reader,
                    const struct fusion *f)
{
    int position = fused_position(writer, reader);
    count_reads(writer, -1);
    count_reads(reader, -1);
    b->steps[writer->position] = b->steps[reader->position] = nullptr;
    b->steps[position] = writer;
    writer->position = position;
    writer->out =
        memcpy(NEW(b, struct slot, f->count), f->slots, (size_t)f->count * sizeof *f->slots);
    writer->in = writer->out + 1;
    writer->in_count = f->count - 1;
    writer->has_expression = true;
    writer->expression = f->expression;
    writer->last_node = reader->last_node;
    writer->cost += reader->cost / 2;
    if (!writer->kernel) {
        writer->own = *writer->out;
        step_cut_like(writer, writer->out);
    }
    writer->out->buffer->last_writer = writer;
    if (writer->out->buffer->write_count == 1)
        writer->out->buffer->written_at = position;
    count_reads(writer, 1);
}

static bool fuse(struct builder *b, struct step *writer, const struct step *reader,
                 const struct slot *operand)
{
    struct slot recast_slots[MAX_STEP_SLOTS];
    const struct slot *first = writer->out, *second = reader->out;
    if (!writer->kernel && recast(writer, writer->out, operand, recast_slots))
        first = recast_slots;
    else if (recast(reader, operand, writer->out, recast_slots))
        second = recast_slots;
    else
        return false;
    struct fusion f;
    f.slots[0] = second[0];
    f.first_operand = writer->first_operand;
    f.expression = (struct expression){0};
    for (f.count = 1; f.count <= f.first_operand; f.count++)
        f.slots[f.count] = first[f.count];
    if (!append(&f, writer, first, nullptr) || !append(&f, reader, second, operand->buffer))
        return false;
    replace(b, writer, reader, &f);
    return true;
}

/* Takes in another expression or else the latest kernel, and gives the fused step, or NULL. */
static struct step *fuse_once(struct builder *b, const struct step *reader)
{
    struct step *latest = nullptr;
    const struct slot *operand = nullptr;
    for (int i = 0; i < reader->in_count; i++) {
        struct step *writer = sole_writer(reader, &reader->in[i]);
        if (writer && !writer->kernel && fuse(b, writer, reader, &reader->in[i]))
            return writer;
        if (writer && writer->kernel && (!latest || writer->position > latest->position)) {
            latest = writer;
            operand = &reader->in[i];
        }
    }
    return latest && fuse(b, latest, reader, operand) ? latest : nullptr;
}

static bool reads(const struct instruction *instruction, int reg)
{
    return instruction->args[0] == reg || instruction->args[1] == reg ||
           instruction->args[2] == reg;
}

/* How many instructions from the first on each take a result that nothing else needs. */
static int linear_prefix(const struct expression *e)
{
    for (int n = 0; n < e->count; n++) {
        int before = n == 0 ? KERNEL_RESULT : FIRST_INSTRUCTION + n - 1;
        for (int i = n; i < e->count; i++)
            if (reads(&e->code[i], before) != (i == n) || e->result == before)
                return n;
    }
    return e->count;
}

static int without_prefix(int reg, int count)
{
    return reg < FIRST_INSTRUCTION           ? reg
           : reg < FIRST_INSTRUCTION + count ? KERNEL_RESULT
                                             : reg - count;
}

/* Lets the kernel do what it can of the expression, and write to the output itself if that is all.
 */
static void settle(struct step *step)
{
    struct expression *e = &step->expression;
    int taken = step->kernel->absorb ? step->kernel->absorb(step, linear_prefix(e)) : 0;
    e->count -= taken;
    e->result = without_prefix(e->result, taken);
    for (int i = 0; i < e->count; i++) {
        e->code[i] = e->code[i + taken];
        for (int a = 0; a < 3; a++)
            e->code[i].args[a] = (uint8_t)without_prefix(e->code[i].args[a], taken);
    }
    step->has_expression = e->count > 0 || slot_dtype(&step->own) != slot_dtype(step->out) ||
                           (step->unit_axis >= 0 && !slot_is_unit(step->out, step->unit_axis));
}

/* The map that a pool halves then never exists. */
static void fuse_halving(struct builder *b, const struct step *pool)
{
    struct step *writer = sole_writer(pool, pool->in);
    if (!writer || !writer->kernel || writer->has_expression || !writer->kernel->absorb_halving ||
        !slot_equal(writer->out, pool->in) || !writer->kernel->absorb_halving(writer))
        return;
    count_reads(pool, -1);
    b->steps[pool->position] = nullptr;
    writer->own = *writer->out = *pool->out;
    writer->last_node = pool->last_node;
    writer->out->buffer->last_writer = writer;
    writer->out->buffer->written_at = writer->position;
    for (int i = writer->first_operand; i < writer->in_count; i++)
        memcpy(writer->in[i].dims, pool->out->dims, sizeof pool->out->dims);
}

void fuse_steps(struct planner *p)
{
    struct builder *b = &p->b;
    for (int i = 0; i < b->step_count; i++) {
        for (int k = 0; k < b->steps[i]->out_count; k++) {
            struct buffer *out = b->steps[i]->out[k].buffer;
            out->write_count++;
            out->written_at = i;
            out->last_writer = b->steps[i];
        }
    }
    if (!pass_is_on(p->shop, PASS_FUSE))
        return;
    for (int i = 0; i < b->step_count; i++)
        for (const struct step *step = b->steps[i]; step && !step->kernel;)
            step = fuse_once(b, step);
    compact_steps(b);
    for (int i = 0; i < b->step_count; i++) {
        struct step *step = b->steps[i];
        if (step->kernel && step->has_expression)
            settle(step);
        else if (step->kernel && step->kernel->halves)
            fuse_halving(b, step);
    }
    compact_steps(b);
}
