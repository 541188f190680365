/* Finds cases that are stored in the layout of ONNX's backend tests, and reads them. */
#ifndef CONFORMANCE_RUNNER_STORED_H
#define CONFORMANCE_RUNNER_STORED_H

#include "conformance/runner/tree.h"

/*
 * Appends every case at or under `folder`, in order of name. A case is a folder with model.onnx,
 * or with test_data_set* folders. Refuses a folder that holds none.
 */
lks_status stored_find(const char *folder, struct arena *arena, struct paths *cases,
                       lks_error *err);

/* Zero it before stored_open, and close it whatever that gives. */
struct stored {
    struct arena arena;
    lks_model *model;
    double rtol, atol;
    struct paths sets;
    lks_tensor **inputs, **outputs; /* by set */
};

/* Reads the model and the tolerances. */
lks_status stored_open(struct stored *stored, const char *folder, lks_error *err);
/* Reads every data set. */
lks_status stored_read_sets(struct stored *stored, lks_error *err);
void stored_close(struct stored *stored);

#endif
