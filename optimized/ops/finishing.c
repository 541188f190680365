#include "optimized/ops/finishing.h"

/* The register that instruction i combines by `op` with the result so far, if it is an operand's.
 */
static int other_operand(const struct step *step, int i, enum map_op op)
{
    const struct instruction *instruction = &step->expression.code[i];
    int result = i == 0 ? KERNEL_RESULT : FIRST_INSTRUCTION + i - 1;
    int other = instruction->args[instruction->args[0] == result];
    bool fits = instruction->op == op && other >= FIRST_OPERAND && other < FIRST_INSTRUCTION;
    return fits && slot_dtype(step_operand(step, other)) == LKS_FLOAT32 ? other : 0;
}

/* An operand that instruction i adds, with its channels side by side. */
static int added_operand(const struct step *step, int i, bool same_for_all_pixels)
{
    int reg = other_operand(step, i, MAP_add);
    const struct slot *operand = reg ? step_operand(step, reg) : nullptr;
    for (int d = 0; operand && d < operand->rank; d++)
        if (d == step->unit_axis
                ? !slot_is_unit(operand, d)
                : same_for_all_pixels && operand->dims[d] > 1 && operand->strides[d])
            return 0;
    return reg;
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
    f->bias = n < count ? added_operand(step, n, true) : 0;
    n += f->bias != 0;
    f->addend = n < count ? added_operand(step, n, false) : 0;
    f->finish.has_addend = f->addend != 0;
    n += f->finish.has_addend;
    f->finish.relu = n < count && step->expression.code[n].op == MAP_relu;
    n += f->finish.relu;
    f->finish.raises = n < count && known_bound(step, n, MAP_at_least, &f->finish.low);
    n += f->finish.raises;
    f->finish.lowers = n < count && known_bound(step, n, MAP_at_most, &f->finish.high);
    return n + f->finish.lowers;
}

struct tile_finish finishing_for(const struct finishing *f, const struct task *task)
{
    struct tile_finish finish = f->finish;
    if (f->bias)
        finish.bias = slot_at(step_operand(task->step, f->bias), task->box.lo);
    return finish;
}
