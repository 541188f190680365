/* Building and reading short texts. */
#ifndef CONFORMANCE_TEXT_H
#define CONFORMANCE_TEXT_H

#include "model/error.h"

/* Adds to the text in a buffer of `size` bytes. What does not fit is cut, and ends in "...". */
void text_add(char *text, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);
#define TEXT_ADD(array, ...) text_add(array, sizeof(array), __VA_ARGS__)

/* Reads decimal digits and moves `*text` past them. False if there are none, or over `most`. */
bool text_number(const char **text, uint64_t most, uint64_t *value);
/* Reads all of a text such as "1x3x224" into at most `capacity` numbers. -1 if it is not one. */
int text_dims(const char *text, int64_t *dims, int capacity);

/* "s", unless there is just one. */
static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
