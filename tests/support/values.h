/* Tensors, sequences and empty optionals as JSON, for tests to state and to print. */
#ifndef TESTS_SUPPORT_VALUES_H
#define TESTS_SUPPORT_VALUES_H

#include "model/formats/json_tensor.h"

lks_status tensor_from_json(const cJSON *json, lks_tensor *tensor, lks_error *err);
/* Free the result with free. */
char *tensor_to_json(const lks_tensor *tensor);

#endif
