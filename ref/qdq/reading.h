/* What a graph says, before it runs, about its constants and its quantized values. */
#ifndef REF_QDQ_READING_H
#define REF_QDQ_READING_H

#include "model/graph.h"

#define MOST_CHANNELS (1 << 20)

/* A QuantizeLinear or DequantizeLinear whose parameters are constants of the usual kind. */
struct encoding {
    const struct node *node;
    lks_dtype dtype; /* of the integers */
    int64_t count;   /* of scales: one, or one for each position along `axis` */
    int64_t axis;
    float *scales;
    double *zeros;
};

struct reader {
    const lks_model *model;
    struct arena *arena; /* for what is read */
    lks_status status;   /* once memory has run out, nothing is recognized */
    lks_error *err;
};

/* The node that makes `value`, if it is that operator of the default domain. */
const struct node *made_by(const lks_model *model, int value, const char *op);
int input_value(const struct node *node, int i);

/* An initializer or a Constant's tensor, also behind Identity. Otherwise NULL. */
const struct weight *constant_of(const lks_model *model, int value);
/* Its elements, or NULL unless it holds integers or float32. */
double *constant_values(struct reader *r, const struct weight *weight);

/* Accepts a NULL node, which is no encoding. */
bool encoding_of(struct reader *r, const struct node *node, struct encoding *e);
/* The same for 8 bits with one scale, as activations have. */
bool activation_encoding(struct reader *r, const struct node *node, struct encoding *e);
/* Whether the scales are one for all, or lie along that axis of `shape`. */
bool encoding_fits(const struct encoding *e, const lks_tensor *shape, int axis);
/* For each position along the axis, the sum of |integer - zero point|. NULL for other weights. */
double *absolute_totals(struct reader *r, const struct weight *weight, const struct encoding *e,
                        int axis);
/* The integer that an encoding with one scale gives to `x`. */
double encode(const struct encoding *e, float x);

#endif
