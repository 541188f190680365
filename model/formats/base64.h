/* Base64, as in RFC 4648. */
#ifndef MODEL_FORMATS_BASE64_H
#define MODEL_FORMATS_BASE64_H

#include <stdio.h>

void base64_write(FILE *out, const void *bytes, size_t size);

/* The number of characters that encode `size` bytes. */
static inline size_t base64_length(size_t size)
{
    return (size + 2) / 3 * 4;
}

/* False unless `text`, of base64_length(size) characters, encodes exactly `size` bytes. */
bool base64_decode(const char *text, void *bytes, size_t size);

#endif
