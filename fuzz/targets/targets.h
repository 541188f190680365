/* The libFuzzer targets, as plain functions, so that tests can replay a corpus through them. */
#ifndef FUZZ_TARGETS_TARGETS_H
#define FUZZ_TARGETS_TARGETS_H

#include "conformance/verdict.h"

/* Gives whether the input was accepted. A fault aborts. */
typedef bool fuzz_target(const uint8_t *data, size_t size);

/* One for each reader. */
fuzz_target onnx_target, json_target, npy_target, pb_target, picture_target, golden_target,
    config_target, pt2_target, ptl_target;
/* A model or tensor file: written in each format and read back. */
fuzz_target round_trip_target;
/* A model file: run on both engines, within a budget and a deadline. */
fuzz_target run_target;
/* The generator's choices: a valid graph, on both engines. */
fuzz_target graph_target;

/* Aborts with the message unless `condition` holds. */
void demand(bool condition, const char *format, ...) PRINTF_LIKE(2, 3);
/* A refusal must have its status and a message. Gives whether the call succeeded. */
bool accepted(lks_status status, const lks_error *err);
/* Links and reads in full what a reader made with `status`, and frees it. */
bool finish_model(lks_model *model, lks_status status, lks_error *err);
void demand_no_failure(const struct verdict *verdict);

/* Whether all the weights together are small enough to make, as seeded ones may not be. */
bool weights_are_small(const lks_model *model);

#endif
