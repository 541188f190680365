/* The reference as the conformance suite uses it: with an observer, and a forecast. */
#ifndef REF_INTERPRETER_H
#define REF_INTERPRETER_H

#include "lockstep/ref.h"
#include "ref/frame.h"

struct lks_ref {
    struct program program;
    size_t max_memory;
};

/* lks_ref_run, showing each node to `observer`, which may be NULL. */
lks_status ref_run(const lks_ref *ref, const lks_tensor *inputs, lks_tensor *outputs,
                   const lks_run_options *options, const struct observer *observer, lks_error *err);

/*
 * Works out shapes without running: `peak` is the most bytes that a run's tensors take at once.
 * `values`, if not NULL, gets every value's dtype and shape, by value number, with a rank of -1
 * where that depends on data, or on constants that take long to compute. Inputs need no data.
 */
lks_status ref_forecast(const lks_ref *ref, const lks_tensor *inputs, lks_tensor *values,
                        size_t *peak, lks_error *err);
/* The same for any program, which fails if the shape arithmetic is over these bounds. */
lks_status program_forecast(const struct program *program, size_t max_memory,
                            const struct watch *watch, const lks_tensor *inputs, lks_tensor *values,
                            size_t *peak, lks_error *err);

/* One step of a forecast: shapes a node's outputs, or evaluates it if a shape depends on it. */
lks_status frame_foresee(struct frame *frame, const struct node *node, lks_error *err);

#endif
