/* The ways of feeding one text to a decoder, each of which must give every token the same logits.
 */
#ifndef CONFORMANCE_DECODE_FEEDINGS_H
#define CONFORMANCE_DECODE_FEEDINGS_H

#include "conformance/decode/generation.h"

enum feeding {
    FEEDING_DECODED, /* as it was generated */
    FEEDING_PREFILLED,
    FEEDING_CHUNKED,
    FEEDING_BATCHED,
    FEEDING_RIGHT_PADDED,
    FEEDING_LEFT_PADDED, /* which moves each term of a long sum to another lane, and so may drift */
    FEEDING_COUNT
};

const char *feeding_name(enum feeding feeding);

struct decoding_exam {
    const struct generation *expected; /* with its logits */
    const struct subject *subject;
    const struct config *configs;
    int config_count;
    size_t max_memory;
    void (*on_config)(void *user, const struct config *config);
    void *user;
};

/*
 * Feeds the expected text that way under each configuration. Logits that differ are a failure where
 * bits are promised, or if they are too far off for any rounding. Elsewhere the verdict is a skip
 * that says how far they drift. That skip, and one for a way that the model does not allow, has no
 * `refusal`.
 */
void examine_feeding(const struct decoding_exam *exam, enum feeding feeding,
                     struct verdict *verdict);

#endif
