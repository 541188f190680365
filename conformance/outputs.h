/* Handing a run's outputs on: to a caller's buffers, or to files. */
#ifndef CONFORMANCE_OUTPUTS_H
#define CONFORMANCE_OUTPUTS_H

#include "model/graph.h"

/* Copies each result to the output that has data, or else moves it there. Frees the results. */
lks_status outputs_deliver(lks_tensor *results, lks_tensor *outputs, int count, lks_error *err);

/* The same, but a result of another form than its buffer takes that buffer's place. */
void outputs_replace(lks_tensor *results, lks_tensor *outputs, int count);

/*
 * A file name for each output, without an extension. It is the output's own name if that is safe.
 * No two are the same, even where letter case is ignored.
 */
lks_status outputs_name_files(const lks_model *model, struct arena *arena, const char ***names,
                              lks_error *err);

/* Writes FOLDER/NAME.npy for each output, or NAME.pb for what .npy cannot hold. */
lks_status outputs_save(const lks_model *model, const lks_tensor *outputs, const char *folder,
                        struct arena *arena, const char ***paths, lks_error *err);

#endif
