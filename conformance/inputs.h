/* A model's inputs: read from files where given, and otherwise generated so that they make sense.
 */
#ifndef CONFORMANCE_INPUTS_H
#define CONFORMANCE_INPUTS_H

#include "ref/interpreter.h"

struct size {
    int64_t width, height;
};

/* Zeroed, it asks for modest shapes that the model accepts. */
struct input_request {
    const char *const *files;  /* "NAME=FILE"; NAME may be left out if there is one input */
    const char *const *shapes; /* "NAME=1x3x224x224", likewise */
    int file_count, shape_count;
    struct size size; /* of generated pictures and picture files; zero if not given */
    uint64_t seed;
    /* Where to start looking for what is still open: pictures' sides, and other dimensions. */
    struct size near;
    int64_t length;
};

/* Fills one tensor per input of the reference's model. After a failure they are zeroed. */
lks_status inputs_make(const lks_ref *ref, const struct input_request *request, lks_tensor *inputs,
                       lks_error *err);
/* The same, but a generated input gets data only if its values decide a shape. */
lks_status inputs_shape(const lks_ref *ref, const struct input_request *request, lks_tensor *inputs,
                        lks_error *err);

/* A picture's size, such as "640x480", or else an input's shape, such as "[1,16]". */
struct shape_text inputs_label(const lks_model *model, const lks_tensor *inputs);

/* The input that the "NAME=VALUE" of an option is for, and its value. */
lks_status inputs_find(const struct graph *graph, const char *option, const char *text, int *index,
                       const char **value, lks_error *err);

#endif
