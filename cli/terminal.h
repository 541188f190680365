/* What only a terminal gets: colour, and a progress line. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include "model/error.h"

#include <stdio.h>

bool terminal_colour(FILE *out);

void progress_begin(void);
/* Replaces the progress line, if standard error is a terminal. Cheap enough to call per case. */
void progress_show(const char *format, ...) PRINTF_LIKE(1, 2);
void progress_clear(void);

#endif
