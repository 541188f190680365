/* The reference's values for parts of a picture that is too large for it to run whole. */
#ifndef CONFORMANCE_WINDOWS_H
#define CONFORMANCE_WINDOWS_H

#include "ref/interpreter.h"

/* Says why if the model is not spatially local. Otherwise gives its outputs' shapes. */
lks_status windows_possible(const lks_ref *ref, const lks_tensor *inputs, lks_tensor *shapes,
                            lks_error *err);

struct windowing {
    const lks_ref *ref;
    const lks_tensor *inputs;
    const double *seams; /* as fractions of the width */
    int seam_count;
    const lks_stop *stop;
};

/*
 * Runs the reference on windows at the corners, the borders, the centre and each seam, and writes
 * all that is exact in them over `outputs`. Counts the windows, and the distinct elements written.
 */
lks_status windows_overlay(const struct windowing *windowing, lks_tensor *outputs, int *windows,
                           int64_t *elements, lks_error *err);

#endif
