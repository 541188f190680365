/* Feeding tokens to one instance of a decoder, run after run, with its cache carried along. */
#ifndef CONFORMANCE_DECODE_DIALOGUE_H
#define CONFORMANCE_DECODE_DIALOGUE_H

#include "conformance/decode/decoder.h"
#include "conformance/subject.h"

/* In place of a token id: a position that the mask hides. */
#define PADDING (-1)

/* Set the first group of fields. */
struct dialogue {
    const struct decoder *decoder;
    const struct subject *subject;
    const int64_t *tokens; /* [batch][capacity], which need be set only as far as they are fed */
    int64_t batch, capacity;
    int poison;
    const lks_stop *stop;

    struct arena arena;
    void *instance;
    lks_tensor *inputs, *outputs;
    int64_t length; /* fed so far */
    double ms;      /* of the last run */
};

/* Close it even after a failure. */
lks_status dialogue_open(struct dialogue *d, const struct setup *setup, lks_error *err);
void dialogue_close(struct dialogue *d);
/* Runs the next `count` tokens of every sample. */
lks_status dialogue_feed(struct dialogue *d, int64_t count, lks_error *err);

/*
 * The logits for a position of the last run, borrowed until the next. Their data is NULL if the
 * model gives only those of a run's last position.
 */
lks_tensor dialogue_logits(const struct dialogue *d, int64_t sample, int64_t position);
/* The first of the highest. */
int64_t greedy_token(const lks_tensor *logits);

#endif
