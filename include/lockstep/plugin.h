/*
 * Kernel plug-ins: a shared library that runs some nodes of a model, while the reference runs the
 * rest. It defines lockstep_plugin and links against nothing of Lockstep's.
 *
 *     cc -shared -fPIC -I lockstep/include kernel.c -o kernel.so
 *     lockstep conform --engine ./kernel.so
 */
#ifndef LOCKSTEP_PLUGIN_H
#define LOCKSTEP_PLUGIN_H

#include "lockstep/model.h"

#ifdef __cplusplus
extern "C" {
#endif

#define LKS_PLUGIN_VERSION 1

/* An attribute, with ONNX's default filled in. Read the field that suits its kind. */
typedef struct lks_attribute {
    const char *name;
    int64_t i;
    float f;
    const char *s;
    int count; /* of a list; 0 if the node has none */
    const int64_t *ints;
    const float *floats;
} lks_attribute;

/*
 * The geometry of a convolution or pool along each spatial axis, with auto_pad and the defaults
 * resolved. Tap k of output o reads input o * stride + k * dilation - pad_begin. For ConvTranspose,
 * input and output swap roles.
 */
typedef struct lks_window {
    int rank;
    const int64_t *kernel, *stride, *dilation, *pad_begin, *pad_end;
} lks_window;

/* One piece of a parallel loop. No two tasks with the same `worker` run at once. */
typedef void lks_task(void *argument, int64_t task, int worker);

/* One node, valid and with its shapes worked out. It and all that it points to last for one call.
 */
typedef struct lks_call lks_call;
struct lks_call {
    const char *name, *domain, *op;
    int opset;
    int input_count, output_count;
    /* An absent input has the type LKS_UNDEFINED and no data. The first 12 may always be read. */
    const lks_tensor *in;
    const bool *constant;     /* by input: it is a weight, and the same in every run */
    const lks_tensor *out;    /* these have `data` only in `run`, and at least one is not empty */
    const lks_window *window; /* or NULL */
    int threads;
    void *packed; /* what `pack` gave for this node */

    /* NULL if the operator has no such attribute at this opset. */
    const lks_attribute *(*attribute)(const lks_call *call, const char *name);
    /*
     * Runs tasks 0 to count - 1 in any order, on workers 0 to threads - 1, and returns when all
     * are done. Two tasks of one loop must not write the same output element. Loops do not nest.
     */
    void (*parallel_for)(const lks_call *call, int64_t count, lks_task *task, void *argument);
    /* Uninitialized, aligned to 64 bytes and freed after `run`. NULL if memory has run out. */
    void *(*scratch)(const lks_call *call, size_t bytes);
};

typedef struct lks_plugin {
    int version; /* LKS_PLUGIN_VERSION */
    const char *name;
    /* Whether to run this node. Asked before each run, since shapes may change. */
    bool (*takes)(const lks_call *call);
    /* Writes every output element. Gives NULL, or the reason why it could not. */
    const char *(*run)(const lks_call *call);

    /* The rest may be NULL. */

    /* Called once for a node, before its first run, to copy constant inputs into another layout. */
    void *(*pack)(const lks_call *call);
    void (*release)(void *packed);
    const char *arithmetic; /* such as "winograd" or "bfloat16": see docs/judge.md */
} lks_plugin;

/* `option` is what follows a colon in `--engine kernel.so:OPTION`, or "". NULL refuses it. */
LKS_API const lks_plugin *lockstep_plugin(const char *option);

#ifdef __cplusplus
}
#endif
#endif
