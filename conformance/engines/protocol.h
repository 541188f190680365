/* The lines and values that pass between Lockstep and an engine's process (docs/engines.md). */
#ifndef CONFORMANCE_ENGINES_PROTOCOL_H
#define CONFORMANCE_ENGINES_PROTOCOL_H

#include "model/tensor.h"

#define PROTOCOL_VERSION 1
/* Starts each reply. Whatever an engine prints before it is passed over. */
#define REPLY_MARK "@lockstep "
#define MAX_LINE 2048

/* Set the first group of fields. A broken or garbled stream gives LKS_INVALID. */
struct channel {
    int in, out;
    /* Returns once `in` can be read or, with `writing`, `out` written. NULL just blocks. */
    lks_status (*wait)(void *user, bool writing, lks_error *err);
    void *user;

    bool ended; /* the other side has closed its end */
    size_t start, end;
    char buffer[1 << 14];
};

/* A line without its end. What does not fit is dropped. */
struct line {
    char text[MAX_LINE];
};

lks_status channel_read_line(struct channel *channel, struct line *line, lks_error *err);
/* The rest of the line that follows the next REPLY_MARK. */
lks_status channel_read_reply(struct channel *channel, struct line *line, lks_error *err);
lks_status channel_read(struct channel *channel, void *bytes, size_t size, lks_error *err);
/* A value as a new tensor, which the caller frees, also after a failure. */
lks_status channel_read_value(struct channel *channel, bool with_data, lks_tensor *value,
                              lks_error *err);

/* Adds the end of the line, and turns any other into a space. */
lks_status channel_write_line(struct channel *channel, lks_error *err, const char *format, ...)
    PRINTF_LIKE(3, 4);
lks_status channel_write(struct channel *channel, const void *bytes, size_t size, lks_error *err);
/* Without data, anything but a tensor is written as "none". */
lks_status channel_write_value(struct channel *channel, const lks_tensor *value, bool with_data,
                               lks_error *err);

/* If `*text` starts with the word, moves past it and the space after it. */
bool take_word(const char **text, const char *word);
/* The same for a whole number of at most `most`. */
bool take_number(const char **text, uint64_t most, uint64_t *number);

#endif
