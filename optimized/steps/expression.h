/* Elementwise work in float32, over slots of any layout and of any type that kernels convert. */
#ifndef OPTIMIZED_STEPS_EXPRESSION_H
#define OPTIMIZED_STEPS_EXPRESSION_H

#include "optimized/kernels/kernels.h"
#include "optimized/steps/slot.h"

#define MAX_OPERANDS 16
#define MAX_INSTRUCTIONS 32
/* The registers: a kernel's result, the operands, and each instruction's result. */
#define KERNEL_RESULT 0
#define FIRST_OPERAND 1
#define FIRST_INSTRUCTION (FIRST_OPERAND + MAX_OPERANDS)
#define REGISTERS (FIRST_INSTRUCTION + MAX_INSTRUCTIONS)

/* An argument that `op` does not use repeats the first. */
struct instruction {
    uint8_t op, args[3];
};

/* With no instructions it converts, or copies elements of any type. */
struct expression {
    int count, result;
    struct instruction code[MAX_INSTRUCTIONS];
};

/* The scratch bytes needed for a box of up to `elements`. */
size_t expression_scratch(const struct expression *e, int operand_count, int64_t elements);
/* Computes a box of `out`. `result` may be NULL. */
void expression_run(const struct expression *e, const struct slot *out, const struct slot *result,
                    const struct slot *operands, const struct box *box,
                    const struct kernels *kernels, void *scratch);

#endif
