/* Writes a JSON document as a stream, minding commas and indentation. */
#ifndef CONFORMANCE_REPORT_JSON_WRITER_H
#define CONFORMANCE_REPORT_JSON_WRITER_H

#include "model/tensor.h"

#include <stdio.h>

struct json_writer {
    FILE *out;
    int depth;
    int inline_from; /* the depth from which all stays on one line; 0 if none */
    bool fresh;      /* nothing is in the innermost object or array yet */
    bool is_report;  /* so it is all UTF-8, even where that changes a name's bytes */
};

/* Opens the document, with the version of its format, Lockstep's version and the command. */
struct json_writer json_start(FILE *out, const char *command);

/* `key` is NULL within an array. `bracket` is '{' or '['. */
void json_open(struct json_writer *w, const char *key, char bracket);
void json_open_inline(struct json_writer *w, const char *key, char bracket);
/* `bracket` is '}' or ']'. The last one ends the document. */
void json_close(struct json_writer *w, char bracket);

/* NULL is null. */
void json_put_text(struct json_writer *w, const char *key, const char *text);
void json_put_int(struct json_writer *w, const char *key, int64_t value);
void json_put_bool(struct json_writer *w, const char *key, bool value);
/* To six digits. A negative one was not taken, and is null. */
void json_put_measure(struct json_writer *w, const char *key, double value);
void json_put_ints(struct json_writer *w, const char *key, const int64_t *values, int count);
/* The keys "type" and "shape"; an unknown shape is null. */
void json_put_shape(struct json_writer *w, const lks_tensor *t);

#endif
