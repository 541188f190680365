/* Writes a case in the layout of ONNX's backend tests. */
#ifndef CONFORMANCE_SHRINK_SAVE_H
#define CONFORMANCE_SHRINK_SAVE_H

#include "conformance/generator/builder.h"

/*
 * Runs the reference on each set of inputs, and declares the model's outputs as what it gives. With
 * a folder, writes a test_data_set there for each.
 */
lks_status specimen_settle(const struct specimen *specimen, const char *folder, lks_error *err);

/*
 * Writes model.onnx, model.json, the data sets and, unless `note` is NULL, failure.txt. The folder
 * appears whole or not at all, and must not be there yet unless it is empty.
 */
lks_status specimen_save(const struct specimen *specimen, const char *note, const char *folder,
                         lks_error *err);

#endif
