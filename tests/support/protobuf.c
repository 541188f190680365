#include "tests/support/protobuf.h"

#include "tests/support/expect.h"

#include <stdio.h>
#include <stdlib.h>

static void put(struct assembly *out, const void *bytes, size_t size)
{
    assert_true(size <= sizeof out->bytes - out->size);
    memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
}

static void put_varint(struct assembly *out, uint64_t value)
{
    for (; value > 127; value >>= 7)
        put(out, &(uint8_t){(uint8_t)(value | 128)}, 1);
    put(out, &(uint8_t){(uint8_t)value}, 1);
}

static void put_fields(struct assembly *out, char **text);

static void put_delimited(struct assembly *out, char opening, char **text)
{
    struct assembly content = {0};
    if (opening == '{')
        put_fields(&content, text);
    for (; opening == '\'' && **text != '\''; ++*text)
        put(&content, *text, 1);
    for (; opening == '<' && **text != '>'; *text += 2)
        put(&content, &(uint8_t){(uint8_t)strtol((char[]){(*text)[0], (*text)[1], 0}, nullptr, 16)},
            1);
    assert_true(*(*text)++);
    put_varint(out, content.size);
    put(out, content.bytes, content.size);
}

static void put_fields(struct assembly *out, char **text)
{
    while (*(*text += strspn(*text, " ")) && **text != '}') {
        uint64_t number = strtoull(*text, text, 10);
        char kind = *(*text)++;
        if (number)
            put_varint(out, number << 3 | (kind == ':'   ? 0
                                           : kind == 'd' ? 1
                                           : kind == 'f' ? 5
                                                         : 2));
        if (kind == ':')
            put_varint(out, strtoull(*text, text, 10));
        else if (kind == 'f')
            put(out, &(float){strtof(*text, text)}, sizeof(float));
        else if (kind == 'd')
            put(out, &(double){strtod(*text, text)}, sizeof(double));
        else
            put_delimited(out, kind, text);
    }
}

struct assembly assemble(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    assert_true(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    struct assembly out = {0};
    char *rest = text;
    put_fields(&out, &rest);
    assert_string_equal(rest, "");
    free(text);
    return out;
}
