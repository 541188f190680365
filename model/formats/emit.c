#include "model/formats/emit.h"

#include <string.h>

/* The stream remembers a failure, for whoever closes it. */
static bool write_bytes(pb_ostream_t *stream, const pb_byte_t *bytes, size_t size)
{
    fwrite(bytes, 1, size, stream->state);
    return true;
}

void emit_rewind(struct emitter *e, FILE *out)
{
    e->stream = (pb_ostream_t){out ? write_bytes : nullptr, out, SIZE_MAX};
    e->out = out;
    e->next = 0;
    if (!out) {
        e->sizes = nullptr;
        e->size_count = 0;
    }
}

void emit_int(struct emitter *e, int field, int64_t value)
{
    pb_encode_tag(&e->stream, PB_WT_VARINT, (uint32_t)field);
    pb_encode_varint(&e->stream, (uint64_t)value);
}

void emit_float(struct emitter *e, int field, float value)
{
    pb_encode_tag(&e->stream, PB_WT_32BIT, (uint32_t)field);
    pb_write(&e->stream, (const pb_byte_t *)&value, sizeof value);
}

static void emit_length(struct emitter *e, int field, size_t size)
{
    pb_encode_tag(&e->stream, PB_WT_STRING, (uint32_t)field);
    pb_encode_varint(&e->stream, size);
}

void emit_text(struct emitter *e, int field, const char *text)
{
    emit_length(e, field, strlen(text));
    pb_write(&e->stream, (const pb_byte_t *)text, strlen(text));
}

void emit_bytes_head(struct emitter *e, int field, size_t size)
{
    emit_length(e, field, size);
    e->stream.bytes_written += size;
}

struct open_message emit_begin(struct emitter *e, int field)
{
    if (e->out)
        emit_length(e, field, e->sizes[e->next]);
    else if (e->status == LKS_OK && !ARENA_PUSH(&e->arena, e->sizes, e->size_count, e->err))
        e->status = error_status(e->err);
    return (struct open_message){field, e->next++, e->stream.bytes_written};
}

void emit_end(struct emitter *e, struct open_message message)
{
    if (e->out || e->status != LKS_OK)
        return;
    e->sizes[message.slot] = e->stream.bytes_written - message.start;
    emit_length(e, message.field, e->sizes[message.slot]);
}
