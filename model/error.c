#include "model/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

PRINTF_LIKE(3, 0)
static void write_at(lks_error *err, size_t at, const char *format, va_list args)
{
    size_t room = sizeof err->message - at;
    if ((size_t)vsnprintf(err->message + at, room, format, args) >= room)
        memcpy(err->message + sizeof err->message - sizeof "...", "...", sizeof "...");
}

void error_set(lks_error *err, lks_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    err->status = status;
    write_at(err, 0, format, args);
    va_end(args);
}

void error_append(lks_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_at(err, strlen(err->message), format, args);
    va_end(args);
}

void error_prefix(lks_error *err, const char *format, ...)
{
    lks_error cause = *err;
    va_list args;
    va_start(args, format);
    write_at(err, 0, format, args);
    va_end(args);
    error_append(err, ": %s", cause.message);
}
