/* Rotary position embedding: which pairs turn, and by which row of the tables. */
#ifndef REF_RULES_ROTATION_H
#define REF_RULES_ROTATION_H

#include "ref/rules/attention.h"

enum row_source {
    ROWS_IN_ORDER,   /* the tables have a row for each token */
    ROWS_LISTED,     /* int64 for each token; a negative one counts from the end */
    ROWS_FROM_FIRST, /* one int64, the row of every sample's first token */
    ROWS_FROM_ZERO,
    ROWS_TO_LAST /* int32 for each sample, the row of its last token */
};

struct rotation {
    int cosines, sines, positions; /* the inputs; the last is -1 if the source needs none */
    enum row_source source;
    int64_t samples, length; /* of the tokens that have rows; one sample may serve all */
    int64_t rows, pairs;     /* of the tables */
    bool interleaved;
};

/* For RotaryEmbedding, of ONNX or of ONNX Runtime. */
lks_status rotary_of(const struct call *c, struct heads *x, struct rotation *r);
/* For GroupQueryAttention. `pairs` is 0 if it does not rotate. */
lks_status group_rotation_of(const struct call *c, const struct attention *a, struct rotation *r);

/* Refuses positions outside the tables. */
lks_status check_rotation(const struct rotation *r, const void *positions, lks_error *err);
int64_t rotation_row(const struct rotation *r, const void *positions, int64_t sample,
                     int64_t token);

#endif
