/* The models built into the command, and opening a MODEL argument. */
#ifndef CONFORMANCE_BUILTIN_H
#define CONFORMANCE_BUILTIN_H

#include "conformance/inputs.h"

/* The built-in models' names in alphabetical order; NULL past the last. */
const char *builtin_name(int index);

/* Loads the built-in model of that name, in any letter case, whatever files exist. */
lks_status builtin_load(const char *name, lks_model **model, lks_error *err);

/* Whether builtin_open takes `argument` as a built-in model. A file of that name comes first. */
bool builtin_chosen(const char *argument);

/*
 * Loads a file or a built-in model. If `argument` is neither, the message lists the names.
 * `request` has the inputs that are already chosen, which a .ptl file needs to know, or is NULL.
 */
lks_status builtin_open(const char *argument, const struct input_request *request,
                        lks_model **model, lks_error *err);

#endif
