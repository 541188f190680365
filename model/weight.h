/* Constant tensors, which stay in their file, or as a seed, until something needs them. */
#ifndef MODEL_WEIGHT_H
#define MODEL_WEIGHT_H

#include "model/random.h"

struct weight {
    const char *name;
    lks_tensor shape; /* dtype and dims; no data */
    bool is_seeded;
    struct seeded seeded;
    /* Otherwise weight_size bytes at any alignment, laid out as ONNX's raw_data. */
    const void *bytes;
};

/* The size of a tensor's elements in a file, where narrow types are packed low bits first. */
size_t weight_size(const lks_tensor *shape);
/* Writes `t` in that layout. */
void weight_pack(const lks_tensor *t, void *bytes);

/* Whether the bytes are the elements as they would be in memory, but for their alignment. */
bool weight_is_verbatim(const struct weight *weight);
/* Whether weight_load borrows the bytes as they lie. */
bool weight_is_direct(const struct weight *weight);
/* Gives the values, borrowed if possible. Free the result with lks_tensor_free. */
lks_status weight_load(const struct weight *weight, struct memory *memory, lks_tensor *tensor,
                       lks_error *err);
/* The same, never borrowed. */
lks_status weight_copy(const struct weight *weight, struct memory *memory, lks_tensor *tensor,
                       lks_error *err);
/* Gives `count` elements from `first`, which is a multiple of 8. */
void weight_read(const struct weight *weight, int64_t first, int64_t count, void *elements);

/* Sets all but the name. Borrows the data of `t`, unless a narrow type is packed into `arena`. */
lks_status weight_from_tensor(const lks_tensor *t, struct arena *arena, struct weight *weight,
                              lks_error *err);

#endif
