/* The files beside a model that hold its weights, each mapped once. */
#ifndef MODEL_FORMATS_EXTERNAL_H
#define MODEL_FORMATS_EXTERNAL_H

#include "model/file.h"
#include "model/graph.h"
#include "model/names.h"

/* Set the first three fields, and zero the rest. */
struct external_files {
    lks_model *model; /* keeps the mappings */
    struct arena *scratch;
    const char *path;      /* of the model, or NULL if it came from memory */
    struct names cleanups; /* from a location or a real path to the cleanup that holds its file */
};

/* Maps a file until the model is freed. */
lks_status model_map_file(lks_model *model, const char *path, const struct mapped_file **file,
                          lks_error *err);

/* Adds to the model's sources. */
lks_status model_note_source(lks_model *model, const char *location, const void *bytes, size_t size,
                             lks_error *err);

/*
 * The file at `location`, which must lead into the model's folder or the folder of the model's real
 * path. `location` must live as long as the scratch arena.
 */
lks_status external_file(struct external_files *files, const char *location,
                         const struct mapped_file **file, lks_error *err);

#endif
