/* The optimized engine: the reference's bits, fast, on any number of threads. */
#ifndef LOCKSTEP_ENGINE_H
#define LOCKSTEP_ENGINE_H

#include "lockstep/model.h"

#ifdef __cplusplus
extern "C" {
#endif

#define LKS_MAX_THREADS 1024

/* A NULL pointer or a zeroed struct gives the defaults. No option changes an output bit. */
typedef struct lks_engine_options {
    int threads;       /* 0 follows the affinity mask and the CPU quota */
    const char *isa;   /* a name from lks_engine_isa, or NULL for the fastest */
    size_t max_memory; /* bounds weights + working in lks_footprint; 0 is what is available */
    /* With either of these the workers do all the work, and the caller's thread only sleeps. */
    bool background; /* workers run only when the processor is otherwise idle */
    const int *cpus; /* workers run only on these processors */
    int cpu_count;
} lks_engine_options;

/* The memory that a run needs, in bytes. */
typedef struct lks_footprint {
    size_t inputs, outputs;
    size_t weights; /* the engine's packed or computed copies */
    size_t mapped;  /* weights used where they lie in the model */
    size_t working; /* intermediate values and scratch space */
    bool partial;   /* some shapes depend on data; only the work before them is counted */
} lks_footprint;

/* One thread at a time may use an engine. Several engines may share a model. */
typedef struct lks_engine lks_engine;

/* The instruction sets that this processor runs, fastest first; NULL past the last. */
LKS_API const char *lks_engine_isa(int index);

/* Refuses an unsupported model, listing every missing operator. The model must outlive it. */
LKS_API lks_status lks_engine_create(const lks_model *model, const lks_engine_options *options,
                                     lks_engine **engine, lks_error *err);
LKS_API void lks_engine_free(lks_engine *engine);

/*
 * Plans a run without doing it, and refuses one that cannot fit. An input needs `data` only if its
 * values decide a shape. Each of `outputs` gets a dtype and shape with no data, or a rank of -1 if
 * its shape is known only by running. `outputs` and `footprint` may be NULL.
 */
LKS_API lks_status lks_engine_plan(lks_engine *engine, const lks_tensor *inputs,
                                   lks_tensor *outputs, lks_footprint *footprint, lks_error *err);

/*
 * Runs the model, planning again if the shapes have changed. An output with `data` is written in
 * place: it must have the right dtype and shape, and overlap no input or other output. One with
 * NULL `data` is allocated, and the caller frees it with lks_tensor_free.
 *
 * On success every output byte is written. After a failure the caller's buffers hold no result,
 * nothing is left to free, and the engine is still usable. Either way no thread touches the
 * caller's memory once this returns.
 */
LKS_API lks_status lks_engine_run(lks_engine *engine, const lks_tensor *inputs, lks_tensor *outputs,
                                  const lks_run_options *options, lks_error *err);

/*
 * From now on the engine keeps that output, and leaves its entry in `outputs` alone. While it holds
 * a value, that is the input, whose entry in `inputs` is ignored. A cache that its model appends to
 * grows where it lies. A run that fails can be tried again. What is kept is outside the budget.
 */
LKS_API lks_status lks_engine_keep(lks_engine *engine, int output, int input, lks_error *err);
/* A copy of the value that it holds, which the caller frees with lks_tensor_free. */
LKS_API lks_status lks_engine_kept(const lks_engine *engine, int output, lks_tensor *copy,
                                   lks_error *err);
/* Drops all that it holds, so that the next run reads those inputs again. */
LKS_API void lks_engine_forget(lks_engine *engine);

#ifdef __cplusplus
}
#endif
#endif
