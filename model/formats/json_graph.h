/* Lockstep's JSON form of a graph, in and out. */
#ifndef MODEL_FORMATS_JSON_GRAPH_H
#define MODEL_FORMATS_JSON_GRAPH_H

#include "model/formats/json.h"
#include "model/graph.h"

#define JSON_GRAPH_VERSION 1

/* Fills in an empty model, which borrows nothing from the text and is still to be linked. */
lks_status json_read_model(const void *text, size_t size, lks_model *model, lks_error *err);

/* The model must have passed check_writable. */
void json_write_model(FILE *out, const lks_model *model);

/* The key that spells out an attribute's kind, as in {"floats": []}; NULL for an unknown kind. */
const char *json_attr_tag(enum attr_kind kind);

#endif
