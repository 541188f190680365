/* Choosing the dimensions that a model and its user have left open. */
#ifndef CONFORMANCE_DIMENSIONS_H
#define CONFORMANCE_DIMENSIONS_H

#include "conformance/inputs.h"

/*
 * Gives a shape to each of `inputs` whose rank is -1. Dimensions of one name agree, caches are
 * empty and masks cover them, and the model accepts the shapes if any of those tried will do.
 */
lks_status dimensions_choose(const lks_ref *ref, const struct input_request *request,
                             lks_tensor *inputs, lks_error *err);

#endif
