#include "model/formats/base64.h"

#include <stdint.h>
#include <string.h>

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_write(FILE *out, const void *bytes, size_t size)
{
    const uint8_t *in = bytes;
    char text[1024];
    size_t length = 0;
    for (size_t i = 0; i < size; i += 3) {
        uint32_t group = 0;
        for (size_t j = 0; j < 3; j++)
            group = group << 8 | (i + j < size ? in[i + j] : 0);
        for (size_t j = 0; j < 4; j++)
            text[length++] = i + j <= size ? alphabet[group >> (18 - 6 * j) & 63] : '=';
        if (length == sizeof text || i + 3 >= size) {
            fwrite(text, 1, length, out);
            length = 0;
        }
    }
}

bool base64_decode(const char *text, void *bytes, size_t size)
{
    enum { NOT_A_DIGIT = 64 };
    uint8_t digits[256], *out = bytes;
    memset(digits, NOT_A_DIGIT, sizeof digits);
    for (uint8_t i = 0; i < 64; i++)
        digits[(uint8_t)alphabet[i]] = i;
    for (size_t i = 0; i < size; i += 3, text += 4) {
        uint32_t group = 0;
        for (size_t j = 0; j < 4; j++) {
            uint8_t digit = digits[(uint8_t)text[j]];
            if (i + j <= size ? digit == NOT_A_DIGIT : text[j] != '=')
                return false;
            group = group << 6 | (digit & 63);
        }
        for (size_t j = 0; j < 3 && i + j < size; j++)
            out[i + j] = (uint8_t)(group >> (16 - 8 * j));
    }
    return true;
}
