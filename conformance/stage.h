/* The buffers that a subject is handed: copied inputs and poisoned outputs, between guard pages. */
#ifndef CONFORMANCE_STAGE_H
#define CONFORMANCE_STAGE_H

#include "model/guard.h"
#include "model/tensor.h"

/* Zero it to start. Only tensors get a mapping; the subject allocates other outputs itself. */
struct stage {
    lks_tensor *inputs, *outputs;
    int input_count, output_count;
    struct slot *slots; /* inputs, then outputs */
    int poison;
    struct arena arena;
};

/* Maps room for tensors like these. Free the stage even after a failure. */
lks_status stage_create(struct stage *stage, const lks_tensor *inputs, int input_count,
                        const lks_tensor *outputs, int output_count, lks_error *err);
void stage_free(struct stage *stage);

/*
 * Copies the inputs in and poisons all else. Each buffer touches a guard page at `side`, and has
 * poison up to one at its other end.
 */
lks_status stage_set(struct stage *stage, const lks_tensor *inputs, enum guard_side side,
                     int poison, lks_error *err);

/* The first slot beside whose buffer the poison has changed, or -1. */
int stage_overrun(const struct stage *stage);
/* The first input that no longer has the same bytes, or -1. */
int stage_changed_input(const struct stage *stage, const lks_tensor *inputs);

/* Overwrites the inputs and unmaps them. After this the stage cannot be set again. */
void stage_drop_inputs(struct stage *stage);

#endif
