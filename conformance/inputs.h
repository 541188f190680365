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
    struct size size; /* of the picture inputs that have neither; zero if not given */
    uint64_t seed;
    int64_t side, length; /* where to start looking for open picture sides and other dimensions */
};

/* Fills one tensor per input of the reference's model. After a failure they are zeroed. */
lks_status inputs_make(const lks_ref *ref, const struct input_request *request, lks_tensor *inputs,
                       lks_error *err);
/* The same, but large generated inputs get no data. */
lks_status inputs_shape(const lks_ref *ref, const struct input_request *request, lks_tensor *inputs,
                        lks_error *err);

/* Whether an input is a picture, and if so its height's axis; its width's is the next. */
bool picture_axis(const lks_type *type, int *axis);

/* Such as "640x480", or "ids=1x16 mask=1x16" if there is no picture. */
struct shape_text inputs_label(const lks_model *model, const lks_tensor *inputs);

#endif
