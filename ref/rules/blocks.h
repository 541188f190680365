/* The block-quantized weights of MatMulNBits and GatherBlockQuantized. */
#ifndef REF_RULES_BLOCKS_H
#define REF_RULES_BLOCKS_H

#include "ref/op.h"

enum { NBITS_CODES = 1, NBITS_SCALES, NBITS_ZEROS, NBITS_GROUPS, NBITS_BIAS };

/*
 * A matrix [terms, columns], stored a column at a time as `count` whole blocks of codes, low bits
 * first. Each column has a scale for each block, and may have zero points: floats, or codes that
 * are packed likewise and filled up to a byte.
 */
struct blocks {
    int64_t terms, columns, block, count;
    int bits;
};

/* Checks the attributes, and the size of every input. */
lks_status blocks_of(const struct call *c, struct blocks *b);

#define TABLE_INDICES 1
/* The same for GatherBlockQuantized, whose table has a row for each of `columns`. */
lks_status table_blocks_of(const struct call *c, struct blocks *b);

/* Code number `i` of those that begin at `bytes`. */
static inline int packed_code(const uint8_t *bytes, int bits, int64_t i)
{
    return bytes[i * bits / 8] >> (i * bits % 8) & ((1 << bits) - 1);
}

#endif
