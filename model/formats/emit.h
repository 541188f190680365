/*
 * Writes protobuf messages to a stream with nanopb's calls. A message's length comes before it, so
 * the same calls are made twice: once to measure, and once, after emit_rewind, to write.
 */
#ifndef MODEL_FORMATS_EMIT_H
#define MODEL_FORMATS_EMIT_H

#include "model/memory.h"

#include <pb_encode.h>
#include <stdio.h>

/* Zero it, set `err`, and it is measuring. It ends with arena_free on its arena. */
struct emitter {
    pb_ostream_t stream;
    FILE *out; /* NULL while measuring */
    struct arena arena;
    size_t *sizes; /* of each message, in the order in which they begin */
    int size_count, next;
    lks_status status; /* the first failure to measure */
    lks_error *err;
};

/* Starts again: to write to `out` or, if that is NULL, to measure. */
void emit_rewind(struct emitter *e, FILE *out);

void emit_int(struct emitter *e, int field, int64_t value);
void emit_float(struct emitter *e, int field, float value);
void emit_text(struct emitter *e, int field, const char *text);
/* The start of a field of `size` bytes, which the caller writes to `out`, unless that is NULL. */
void emit_bytes_head(struct emitter *e, int field, size_t size);

struct open_message {
    int field, slot;
    size_t start;
};
struct open_message emit_begin(struct emitter *e, int field);
void emit_end(struct emitter *e, struct open_message message);

#endif
