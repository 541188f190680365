#include "optimized/ops/finishing.h"

/* The register of the result so far, before instruction i. */
static int result_before(int i)
{
    return i == 0 ? KERNEL_RESULT : FIRST_INSTRUCTION + i - 1;
}

static bool is_float_operand(const struct step *step, int reg)
{
    return reg >= FIRST_OPERAND && reg < FIRST_INSTRUCTION &&
           slot_dtype(step_operand(step, reg)) == LKS_FLOAT32;
}

/* The operand that instruction i combines by `op` with the result so far, or 0. */
static int other_operand(const struct step *step, int i, enum map_op op)
{
    const struct instruction *instruction = &step->expression.code[i];
    int other = instruction->args[instruction->args[0] == result_before(i)];
    return instruction->op == op && is_float_operand(step, other) ? other : 0;
}

/* Whether a register is an operand that has its channels side by side. */
static bool has_channels(const struct step *step, int reg, bool same_for_all_pixels)
{
    if (!is_float_operand(step, reg))
        return false;
    const struct slot *operand = step_operand(step, reg);
    for (int d = 0; d < operand->rank; d++)
        if (d == step->unit_axis
                ? !slot_is_unit(operand, d)
                : same_for_all_pixels && operand->dims[d] > 1 && operand->strides[d])
            return false;
    return true;
}

static int channel_operand(const struct step *step, int i, enum map_op op, bool same_for_all_pixels)
{
    int reg = other_operand(step, i, op);
    return has_channels(step, reg, same_for_all_pixels) ? reg : 0;
}

/* Whether instructions i and i + 1 are a norm's end, by channel. */
static bool absorb_norm(struct finishing *f, const struct step *step, int i)
{
    const struct instruction *sub = &step->expression.code[i], *fma = sub + 1;
    if (sub->op != MAP_sub || sub->args[0] != result_before(i) || fma->op != MAP_fma ||
        fma->args[0] != result_before(i + 1) || !has_channels(step, sub->args[1], true) ||
        !has_channels(step, fma->args[1], true) || !has_channels(step, fma->args[2], true))
        return false;
    f->centre = sub->args[1];
    f->gain = fma->args[1];
    f->shift = fma->args[2];
    return true;
}

static bool known_bound(const struct step *step, int i, enum map_op op, float *bound)
{
    int reg = other_operand(step, i, op);
    double value;
    if (!reg || step->expression.code[i].args[1] != reg ||
        !known_scalar(step_operand(step, reg), &value))
        return false;
    *bound = (float)value;
    return true;
}

int finishing_absorb(struct finishing *f, const struct step *step, int count)
{
    int n = 0;
    f->scale = n < count ? channel_operand(step, n, MAP_mul, true) : 0;
    n += f->scale != 0;
    f->bias = n < count ? channel_operand(step, n, MAP_add, true) : 0;
    n += f->bias != 0;
    n += n + 1 < count && absorb_norm(f, step, n) ? 2 : 0;
    f->addend = n < count ? channel_operand(step, n, MAP_add, false) : 0;
    f->finish.has_addend = f->addend != 0;
    n += f->finish.has_addend;
    f->finish.relu = n < count && step->expression.code[n].op == MAP_relu;
    n += f->finish.relu;
    f->finish.raises = n < count && known_bound(step, n, MAP_at_least, &f->finish.low);
    n += f->finish.raises;
    f->finish.lowers = n < count && known_bound(step, n, MAP_at_most, &f->finish.high);
    n += f->finish.lowers;
    f->finish.silu = n < count && step->expression.code[n].op == MAP_silu;
    return n + f->finish.silu;
}

static const float *first_channel(const struct task *task, int reg)
{
    return reg ? slot_at(step_operand(task->step, reg), task->box.lo) : nullptr;
}

struct tile_finish finishing_for(const struct finishing *f, const struct task *task)
{
    struct tile_finish finish = f->finish;
    finish.scale = first_channel(task, f->scale);
    finish.bias = first_channel(task, f->bias);
    finish.centre = first_channel(task, f->centre);
    finish.gain = first_channel(task, f->gain);
    finish.shift = first_channel(task, f->shift);
    return finish;
}
