/* Values for inputs that the user did not give: ids within their table, masks, positions, noise. */
#ifndef CONFORMANCE_GENERATE_H
#define CONFORMANCE_GENERATE_H

#include "ref/interpreter.h"

/*
 * Allocates and fills each of `inputs` that has a shape and no data; with `shaping_only`, just
 * those whose values decide a shape. An input that is declared a sequence becomes one.
 */
lks_status generate_values(const lks_ref *ref, uint64_t seed, bool shaping_only, lks_tensor *inputs,
                           lks_error *err);

#endif
