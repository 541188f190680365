/* XXH3-128 digests of tensors and models. Goldens store them, so they never change. */
#ifndef MODEL_FORMATS_DIGEST_H
#define MODEL_FORMATS_DIGEST_H

#include "model/graph.h"

/* 32 hexadecimal digits. Compare with strcmp. */
struct digest {
    char text[33];
};

/* Covers the kind, type, shape and elements. All NaNs count as one; -0 differs from +0. */
struct digest tensor_digest(const lks_tensor *t);
/* Of several tensors in order, such as a run's outputs. */
struct digest tensors_digest(const lks_tensor *tensors, int count);

/* The tensor_digest of a weight's values, in constant memory. */
struct digest weight_digest(const struct weight *weight);

/*
 * Covers the inputs, the outputs' names, the nodes and the weights' values, and is the same for
 * every encoding of them. The order of nodes, weights and attributes does not count, nor do the
 * names of nodes, graphs and dimensions.
 */
struct digest model_digest(const lks_model *model);

#endif
