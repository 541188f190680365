/*
 * Integers as words: elements of a float32 slot that are only bits. Copies keep them, and the
 * integer tiles and maps compute on them.
 */
#ifndef OPTIMIZED_OPS_WORDS_H
#define OPTIMIZED_OPS_WORDS_H

#include "optimized/steps/builder.h"

enum word_form {
    WORD_PAIR,          /* two int16, each a value minus its zero point */
    WORD_UNSIGNED_QUAD, /* four uint8; an int8 gains 128 */
    WORD_SIGNED_QUAD,   /* four int8; a uint8 loses 128 */
};

/*
 * Gathers 8-bit values into words along `axis`, each group's filled up with zeros. `zero`
 * broadcasts over them, and does not vary along that axis.
 */
struct slot to_words(struct builder *b, struct slot bytes, struct slot zero, int axis,
                     int64_t groups, enum word_form form);
/* The same bits as another 32-bit type. */
struct slot reinterpreted(struct builder *b, struct slot x, lks_dtype dtype);
/* The word that holds this byte four times. */
float repeated_byte(int byte);

#endif
