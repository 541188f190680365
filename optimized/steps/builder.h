/*
 * What lowering a node is written in. Each call adds the steps that it needs, and gives slots.
 *
 * Nothing here returns on failure: all memory belongs to an arena, so planning jumps to `escape`.
 * Later passes fuse steps, run those on constants only once, and drop those that nothing reads.
 */
#ifndef OPTIMIZED_STEPS_BUILDER_H
#define OPTIMIZED_STEPS_BUILDER_H

#include "optimized/steps/step.h"

#include <setjmp.h>

struct builder {
    struct arena *arena;
    const struct kernels *kernels;
    bool packs; /* the node may keep a packed copy of its weights */
    struct step **steps;
    struct buffer **buffers;
    int step_count, buffer_count;

    /* The node being lowered. Only SHAPING inputs of the call have data. */
    const struct node *node;
    const struct call *call;
    const struct slot **in; /* NULL where absent, up to MAX_OP_INPUTS at least */
    /*
     * Lowering sets one for each output. A float32 result is converted to the declared type, so
     * for an integer type it must be whole, in range and never -0.
     */
    struct slot *out;
    unsigned growing;  /* bit i: output i is kept for the next run, and may take spare room */
    int code;          /* from the lowering's row */
    int kernel_steps;  /* that it has had so far */
    enum origin floor; /* what its steps depend on besides their inputs */

    lks_error *err;
    jmp_buf escape;
};

void must(struct builder *b, lks_status status);
void *must_have(struct builder *b, void *allocated);
/* Zeroed, and kept as long as the plan. */
#define NEW(b, type, count)                                                                        \
    ((type *)must_have(b, arena_alloc((b)->arena, (size_t)(count), sizeof(type), (b)->err)))
#define PUSH(b, array, count)                                                                      \
    ((typeof(array))must_have(b, ARENA_PUSH((b)->arena, array, count, (b)->err)))

/* Room for a result. `order` lists its axes outermost first; NULL is row-major. */
struct slot new_slot(struct builder *b, const lks_tensor *shape, const int *order);
/* The same, row-major but for `axis`, which is innermost. */
struct slot new_slot_along(struct builder *b, const lks_tensor *shape, int axis);
/* The same in a given order, with the rows and columns of `source` even if that is a transpose. */
struct slot new_slot_after(struct builder *b, const lks_tensor *shape, const int *order,
                           const struct slot *source);
/* The same, laid out like a slot of that rank. */
struct slot new_slot_like(struct builder *b, const lks_tensor *shape, const struct slot *like);
/* Constants with at most this many elements are known by their values, and others by address. */
#define SMALL_CONSTANT 64
/* A tensor whose data outlives the plan and, if it is large and FROM_WEIGHTS, the engine. */
struct slot fixed_slot(struct builder *b, const lks_tensor *t, enum origin origin);
struct slot scalar(struct builder *b, float value);
/* Whether all of `s` is one element that is known while planning, and if so its value. */
bool known_scalar(const struct slot *s, double *value);
/* The same if all its elements are known, and equal. */
bool known_uniform(const struct slot *s, double *value);

/* A step that is cut as step_cut_like(out) says, and may write any layout, until told otherwise. */
struct step *add_step(struct builder *b, const struct kernel *kernel, void *params, int out_count,
                      const struct slot *out, int in_count, const struct slot *in);

/* Elementwise functions, broadcast together. The result is float32. */
struct slot map1(struct builder *b, enum map_op op, struct slot x);
struct slot map2(struct builder *b, enum map_op op, struct slot x, struct slot y);
struct slot map3(struct builder *b, enum map_op op, struct slot x, struct slot y, struct slot z);

/* Broadcasts `from` into `to`, converting by way of float32 if their types differ. */
void copy_into(struct builder *b, struct slot to, struct slot from);

/*
 * Room for that output of the node, of that shape, which holds `past` at the start of `axis`. The
 * caller writes the rest. `past` may be NULL. A growing output takes the place of its past, if it
 * fits.
 */
struct slot extended(struct builder *b, int output, const struct slot *past,
                     const lks_tensor *shape, int axis);

/* Each of these gives `x` itself, or a view of it, if that will do. */
struct slot converted(struct builder *b, struct slot x, lks_dtype dtype);
struct slot row_major(struct builder *b, struct slot x);
struct slot with_unit_axis(struct builder *b, struct slot x, int axis);
struct slot reshaped(struct builder *b, struct slot x, int rank, const int64_t *dims);

#endif
