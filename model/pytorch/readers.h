/* Reads PyTorch's own files into the graph (docs/pytorch.md). */
#ifndef MODEL_PYTORCH_READERS_H
#define MODEL_PYTORCH_READERS_H

#include "model/formats/examples.h"
#include "model/pytorch/archive.h"

/* Reads a zip archive of either kind, or says what else it is. Weights stay in `file`. */
lks_status pytorch_read_model(struct mapped_file file, struct example_source source,
                              lks_model *model, lks_error *err);

/* An archive of torch.export.save. */
lks_status exported_read(struct archive *archive, lks_model *model, lks_error *err);
/* An archive for the lite interpreter. */
lks_status lite_read(struct archive *archive, struct example_source source, lks_model *model,
                     lks_error *err);

#endif
