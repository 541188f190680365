#include "model/formats/wire.h"

#include <limits.h>
#include <pb_decode.h>
#include <string.h>

static void drop(struct span *span, size_t size)
{
    span->bytes += size;
    span->size -= size;
}

bool varint_take(struct span *rest, uint64_t *value)
{
    pb_istream_t stream = pb_istream_from_buffer(rest->bytes, rest->size);
    if (!pb_decode_varint(&stream, value))
        return false;
    drop(rest, rest->size - stream.bytes_left);
    return true;
}

/* Takes a field's tag and length, and gives the size of its content, which may not be there. */
static bool head_take(struct span *rest, struct field *field, uint64_t *size)
{
    pb_istream_t stream = pb_istream_from_buffer(rest->bytes, rest->size);
    pb_wire_type_t type;
    bool at_end;
    if (!pb_decode_tag(&stream, &type, &field->number, &at_end) || field->number == 0)
        return false;
    drop(rest, rest->size - stream.bytes_left);
    field->wire_type = (int)type;
    if (type == PB_WT_STRING)
        return varint_take(rest, size);
    if (type == PB_WT_VARINT) {
        bool whole = pb_decode_varint(&stream, size);
        *size = rest->size - stream.bytes_left;
        return whole;
    }
    *size = type == PB_WT_32BIT ? 4 : 8;
    return type == PB_WT_32BIT || type == PB_WT_64BIT;
}

bool field_take(struct span *rest, struct field *field)
{
    struct span body = *rest;
    uint64_t size;
    if (!head_take(&body, field, &size) || size > body.size)
        return false;
    field->content = (struct span){body.bytes, (size_t)size};
    drop(&body, (size_t)size);
    *rest = body;
    return true;
}

static bool has_kind(const struct field *field, enum field_kind kind)
{
    size_t size = field->content.size;
    bool packed = field->wire_type == PB_WT_STRING;
    switch (kind) {
    case VARINT:
        return field->wire_type == PB_WT_VARINT;
    case FIXED32:
        return field->wire_type == PB_WT_32BIT;
    case VARINTS:
        return packed ? size == 0 || field->content.bytes[size - 1] < 0x80
                      : field->wire_type == PB_WT_VARINT;
    case FIXED32S:
        return packed ? size % 4 == 0 : field->wire_type == PB_WT_32BIT;
    case FIXED64S:
        return packed ? size % 8 == 0 : field->wire_type == PB_WT_64BIT;
    default:
        return packed;
    }
}

static lks_status broken(struct span rest, const struct schema *schema, lks_error *err)
{
    struct field field;
    uint64_t size;
    if (head_take(&rest, &field, &size) && field.number < FIELD_NUMBERS &&
        schema->kinds[field.number] != UNUSED)
        return FAIL(err, LKS_INVALID, "the ONNX %s is truncated: at least %s is missing",
                    schema->name, size_text((size_t)size - rest.size).text);
    return FAIL(err, LKS_INVALID, "not an ONNX %s, or a truncated or damaged one", schema->name);
}

lks_status message_open(struct span bytes, const struct schema *schema, struct message *message,
                        lks_error *err)
{
    *message = (struct message){.all = bytes};
    for (struct field field; bytes.size > 0;) {
        if (!field_take(&bytes, &field))
            return broken(bytes, schema, err);
        if (field.number >= FIELD_NUMBERS || schema->kinds[field.number] == UNUSED)
            continue;
        if (!has_kind(&field, schema->kinds[field.number]) ||
            message->counts[field.number] == INT_MAX)
            return FAIL(err, LKS_INVALID, "not an ONNX %s, or a damaged one: field %u is malformed",
                        schema->name, field.number);
        message->counts[field.number]++;
        message->last[field.number] = field.content;
    }
    return LKS_OK;
}

bool message_next(struct span *rest, int number, struct span *content)
{
    for (struct field field; field_take(rest, &field);) {
        *content = field.content;
        if (field.number == (uint32_t)number)
            return true;
    }
    return false;
}

lks_status message_join(const struct message *message, int number, struct arena *arena,
                        struct span *joined, lks_error *err)
{
    *joined = message->last[number];
    if (message->counts[number] <= 1)
        return LKS_OK;
    size_t size = 0;
    for (struct span rest = message->all, part; message_next(&rest, number, &part);)
        size += part.size;
    uint8_t *bytes;
    TRY(ARENA_NEW(arena, bytes, size, err));
    *joined = (struct span){bytes, size};
    for (struct span rest = message->all, part; message_next(&rest, number, &part);) {
        memcpy(bytes, part.bytes, part.size);
        bytes += part.size;
    }
    return LKS_OK;
}

int64_t message_int(const struct message *message, int number)
{
    struct span content = message->last[number];
    uint64_t value;
    return varint_take(&content, &value) ? (int64_t)value : 0;
}

size_t message_varint_count(const struct message *message, int number)
{
    size_t count = 0;
    for (struct span rest = message->all, part; message_next(&rest, number, &part);)
        for (size_t i = 0; i < part.size; i++)
            count += part.bytes[i] < 0x80;
    return count;
}

lks_status message_varints(const struct message *message, int number, void *values, size_t width,
                           lks_error *err)
{
    uint8_t *next = values;
    for (struct span rest = message->all, part; message_next(&rest, number, &part);) {
        for (uint64_t value; part.size > 0; next += width) {
            if (!varint_take(&part, &value))
                return FAIL(err, LKS_INVALID, "a number is longer than 64 bits");
            memcpy(next, &value, width);
        }
    }
    return LKS_OK;
}
