/* Greedy decoding: a prompt in one run, and then a run for each new token. */
#ifndef CONFORMANCE_DECODE_GENERATION_H
#define CONFORMANCE_DECODE_GENERATION_H

#include "conformance/decode/dialogue.h"

/* Zero it, and set the first group of fields. Free it even after a failure. */
struct generation {
    const struct decoder *decoder;
    const struct subject *subject;
    int steps; /* the tokens to choose */
    bool keeps_logits;
    const lks_stop *stop;

    struct arena arena;
    int64_t *tokens;     /* the prompt, then those chosen */
    int64_t fed;         /* all of them but the last */
    lks_tensor *logits;  /* by position, if kept; with no data where the model gives none */
    double open_ms, *ms; /* the second by step; the first step is the prompt's */
    size_t engine_memory;
};

lks_status generation_run(struct generation *g, const struct setup *setup, lks_error *err);
void generation_free(struct generation *g);

#endif
