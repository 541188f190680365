/* Tells a reader what the options say about the inputs, where the file does not declare them. */
#ifndef CONFORMANCE_EXAMPLES_H
#define CONFORMANCE_EXAMPLES_H

#include "conformance/inputs.h"

/* lks_model_load for the inputs that `request`, which may be NULL, asks for. */
lks_status examples_load_model(const char *path, const struct input_request *request,
                               lks_model **model, lks_error *err);

#endif
