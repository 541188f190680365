/* Filling in an lks_error and passing a failure up. */
#ifndef MODEL_ERROR_H
#define MODEL_ERROR_H

#include "lockstep/model.h"

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

void error_set(lks_error *err, lks_status status, const char *format, ...) PRINTF_LIKE(3, 4);

/* Records a failure and gives its status. A macro, so that analyzers see it is never LKS_OK. */
#define FAIL(err, status, ...) (error_set(err, status, __VA_ARGS__), (lks_status)(status))

/* Puts "context: " before the message. */
void error_prefix(lks_error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds to the end of the message. A message that overflows ends in "...". */
void error_append(lks_error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* The status of the failure recorded in `err`, for calls that report one by returning NULL. */
static inline lks_status error_status(const lks_error *err)
{
    return err->status == LKS_OK ? LKS_INVALID : err->status;
}

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        lks_status try_status = (call);                                                            \
        if (try_status != LKS_OK)                                                                  \
            return try_status;                                                                     \
    } while (0)

#endif
