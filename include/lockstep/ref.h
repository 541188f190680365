/* The reference interpreter: plain, single-threaded, and the definition of every bit. */
#ifndef LOCKSTEP_REF_H
#define LOCKSTEP_REF_H

#include "lockstep/model.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum lks_math {
    LKS_MATH_PRECISE, /* the default, whose bits never change */
    LKS_MATH_FAST     /* other arithmetic, still equal in both engines; may change in a release */
} lks_math;

/* Chooses what a model computes. Call it first: it may rewrite the graph. Free it on failure. */
LKS_API lks_status lks_model_set_math(lks_model *model, lks_math math, lks_error *err);

typedef struct lks_ref lks_ref;

/*
 * Refuses an unsupported model, listing every missing operator. `max_memory` bounds the bytes that
 * a run allocates; 0 means what the system has available. The model must outlive the reference.
 */
LKS_API lks_status lks_ref_create(const lks_model *model, size_t max_memory, lks_ref **ref,
                                  lks_error *err);
LKS_API void lks_ref_free(lks_ref *ref);

/*
 * Overwrites `outputs` with new tensors, which the caller frees with lks_tensor_free; after a
 * failure they are zeroed. Several threads may run one reference at once.
 */
LKS_API lks_status lks_ref_run(const lks_ref *ref, const lks_tensor *inputs, lks_tensor *outputs,
                               const lks_run_options *options, lks_error *err);

#ifdef __cplusplus
}
#endif
#endif
