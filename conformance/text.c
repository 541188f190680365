#include "conformance/text.h"

#include "model/limits.h"

#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <string.h>

void text_add(char *text, size_t size, const char *format, ...)
{
    size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    int added = vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
    if (added >= 0 && (size_t)added >= size - used)
        memcpy(text + size - sizeof "...", "...", sizeof "...");
}

bool text_number(const char **text, uint64_t most, uint64_t *value)
{
    const char *start = *text;
    for (*value = 0; **text >= '0' && **text <= '9'; ++*text)
        if (ckd_mul(value, *value, 10) || ckd_add(value, *value, **text - '0'))
            return false;
    return *text > start && *value <= most;
}

int text_dims(const char *text, int64_t *dims, int capacity)
{
    for (int count = 0; count < capacity; text++) {
        uint64_t value;
        if (!text_number(&text, MAX_ELEMENTS, &value))
            return -1;
        dims[count++] = (int64_t)value;
        if (!*text)
            return count;
        if (*text != 'x' && *text != 'X')
            return -1;
    }
    return -1;
}
