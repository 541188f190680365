/* Protobuf messages, read in place with nanopb's stream calls. */
#ifndef MODEL_FORMATS_WIRE_H
#define MODEL_FORMATS_WIRE_H

#include "model/memory.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are used as they lie");

struct span {
    const uint8_t *bytes;
    size_t size;
};

/* A repeated number may be packed or not, so it has two wire types. */
enum field_kind { UNUSED, VARINT, FIXED32, DELIMITED, VARINTS, FIXED32S, FIXED64S };

#define FIELD_NUMBERS 26

struct schema {
    const char *name;
    uint8_t kinds[FIELD_NUMBERS];
};

/* The content of a number is its own encoding, so packed and unpacked lists read alike. */
struct field {
    uint32_t number;
    int wire_type;
    struct span content;
};

/* Takes the first field off `rest`. False, with `rest` unchanged, unless it starts with one. */
bool field_take(struct span *rest, struct field *field);
/* The same for one varint. */
bool varint_take(struct span *rest, uint64_t *value);

/* A message whose fields are known to be whole and of the right wire types. */
struct message {
    struct span all;
    int counts[FIELD_NUMBERS];
    struct span last[FIELD_NUMBERS]; /* the content of each field's last occurrence */
};

lks_status message_open(struct span bytes, const struct schema *schema, struct message *message,
                        lks_error *err);

/* Takes the content of the next field of that number off `rest`, which starts as `all`. */
bool message_next(struct span *rest, int number, struct span *content);

/*
 * The contents of every occurrence of a field, in order. That is what protobuf means by a list of
 * numbers or a single message in several parts. Only then does it copy, into `arena`.
 */
lks_status message_join(const struct message *message, int number, struct arena *arena,
                        struct span *joined, lks_error *err);

/* An absent field gives 0. */
int64_t message_int(const struct message *message, int number);

/* How many numbers a VARINTS field holds, and the low `width` bytes of each. */
size_t message_varint_count(const struct message *message, int number);
lks_status message_varints(const struct message *message, int number, void *values, size_t width,
                           lks_error *err);

#endif
