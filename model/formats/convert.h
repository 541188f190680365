/* Gives a value from a file the element type that a model declares, where nothing is guessed. */
#ifndef MODEL_FORMATS_CONVERT_H
#define MODEL_FORMATS_CONVERT_H

#include "model/tensor.h"

/*
 * Replaces a tensor, or the items of a sequence. One floating-point type rounds to another but must
 * not overflow; every other conversion must be exact. A type outside ANY_TYPE changes nothing.
 */
lks_status convert_value(lks_tensor *value, lks_dtype dtype, lks_error *err);

#endif
