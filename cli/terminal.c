#include "cli/terminal.h"

#include "conformance/report/escape.h"
#include "model/system.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool progress_wanted;
static double progress_shown_ms; /* 0 while the line is clear */

static bool is_terminal(FILE *stream)
{
    const char *term = getenv("TERM");
    return isatty(fileno(stream)) && !(term && strcmp(term, "dumb") == 0);
}

bool terminal_colour(FILE *out)
{
    const char *no_colour = getenv("NO_COLOR");
    return is_terminal(out) && !(no_colour && no_colour[0]);
}

void progress_begin(void)
{
    progress_wanted = is_terminal(stderr);
}

void progress_show(const char *format, ...)
{
    if (!progress_wanted || system_now_ms() - progress_shown_ms < 50)
        return;
    char line[79];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fputs("\r", stderr);
    print_plain(stderr, "%.*s", (int)strcspn(line, "\n"), line);
    fputs("\033[K", stderr);
    progress_shown_ms = system_now_ms();
}

void progress_clear(void)
{
    if (progress_wanted)
        fputs("\r\033[K", stderr);
    progress_shown_ms = 0;
}
