/* Models and tensors from JSON text, in which ' stands for ". A failure fails the test. */
#ifndef TESTS_SUPPORT_MODELS_H
#define TESTS_SUPPORT_MODELS_H

#include "model/graph.h"

/* Takes a printf format. Free the result with lks_model_free. */
lks_model *model_from_text(const char *format, ...) PRINTF_LIKE(1, 2);
/* For a text that may be refused. */
lks_status model_try_text(const char *text, lks_model **model, lks_error *err);

/* Such as "{'type': 'int64', 'shape': [2], 'values': [1, -1]}". Free it with lks_tensor_free. */
lks_tensor tensor_from_text(const char *format, ...) PRINTF_LIKE(1, 2);

/* Asserts that `tensor` has the type, shape and bits of tensor_from_text(text), and frees it. */
void expect_tensor(lks_tensor *tensor, const char *text);

#endif
