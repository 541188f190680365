/* Writing text that came from a user, so that it stays text. */
#ifndef CONFORMANCE_REPORT_ESCAPE_H
#define CONFORMANCE_REPORT_ESCAPE_H

#include "model/error.h"

#include <stdio.h>

/* Both write control characters, other than a new line, and broken UTF-8 as \xNN. */
void write_plain(FILE *out, const char *text);
/* For the content or a quoted attribute of XML or HTML. */
void write_markup(FILE *out, const char *text);
/* The bytes in the character at `text`, or 0 if it is not a printable one of UTF-8 and XML. */
int printable_length(const char *text);

/* One word of a shell command, quoted if it needs to be. */
void write_shell_word(FILE *out, const char *word);

/* fprintf through write_plain, for up to a few thousand bytes. */
void print_plain(FILE *out, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
