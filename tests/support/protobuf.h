/* Assembles protobuf bytes from text, with no help from the code under test. */
#ifndef TESTS_SUPPORT_PROTOBUF_H
#define TESTS_SUPPORT_PROTOBUF_H

#include "model/error.h"

struct assembly {
    size_t size;
    uint8_t bytes[16384];
};

/*
 * Takes a printf format. Each field is its number and then `:-5` for a varint, `f1.5` or `d1.5` for
 * a float or a double, `'text'`, `<01ff>` for bytes, or `{...}` for a message. A value with the
 * number 0 has no tag, which makes packed lists.
 */
struct assembly assemble(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
