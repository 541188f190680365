/* Copies between any two layouts. */
#include "optimized/kernels/parts.h"

#include <string.h>

SPECIALIZED char *element(struct sheet s, int64_t row, int64_t i, int64_t size)
{
    return s.data + (row * s.row_stride + i * s.stride) * size;
}

SPECIALIZED void copy_singly(struct sheet to, struct sheet from, int64_t rows, int64_t length,
                             int64_t size)
{
    for (int64_t r = 0; r < rows; r++)
        for (int64_t i = 0; i < length; i++)
            memcpy(element(to, r, i, size), element(from, r, i, size), (size_t)size);
}

/* Rows that are contiguous in `to`, from rows that are contiguous or one repeated word. */
SPECIALIZED void copy_rows(struct sheet to, struct sheet from, int64_t rows, int64_t length,
                           bool repeated)
{
    int rest = (int)(length % LANES);
    to.stride = from.stride = 1;
    for (int64_t r = 0; r < rows; r++) {
        float word;
        memcpy(&word, element(from, r, 0, 4), sizeof word);
        int64_t i = 0;
        for (; i + LANES <= length; i += LANES)
            v_store(element(to, r, i, 4), repeated ? v_set(word) : v_load(element(from, r, i, 4)));
        if (rest)
            v_store_part(element(to, r, i, 4),
                         repeated ? v_set(word) : v_load_part(element(from, r, i, 4), rest), rest);
    }
}

SPECIALIZED void transpose_block(struct sheet to, struct sheet from, int rows, int length)
{
    vf block[LANES];
    UNROLL
    for (int i = 0; i < LANES; i++)
        block[i] = i < length ? v_load_part(from.data + i * from.stride * 4, rows) : v_set(0);
    v_transpose(block);
    UNROLL
    for (int r = 0; r < LANES; r++)
        if (r < rows)
            v_store_part(to.data + r * to.row_stride * 4, block[r], length);
}

/* A block's rows are too many for the processor to see them as streams. */
SPECIALIZED void fetch_rows(const char *first, int64_t stride, int64_t lines_ahead)
{
    UNROLL
    for (int k = 0; k < LANES; k++)
        fetch((uintptr_t)first + (uintptr_t)(k * stride * 4 + lines_ahead * LINE_BYTES));
}

/* Words that are contiguous along rows in `to`, and across them in `from`. */
static void transpose(struct sheet to, struct sheet from, int64_t rows, int64_t length)
{
    for (int64_t r = 0; r < rows; r += LANES) {
        for (int64_t i = 0; i < length; i += LANES) {
            struct sheet a = {element(to, r, i, 4), to.row_stride, 1};
            struct sheet b = {element(from, r, i, 4), 1, from.stride};
            if (r % LINE_FLOATS == 0)
                fetch_rows(b.data, from.stride, 1);
            if (i % LINE_FLOATS == 0)
                fetch_rows(a.data, to.row_stride, 2);
            if (r + LANES <= rows && i + LANES <= length)
                transpose_block(a, b, LANES, LANES);
            else
                transpose_block(a, b, (int)min64(LANES, rows - r), (int)min64(LANES, length - i));
        }
    }
}

static struct sheet flipped(struct sheet s)
{
    return (struct sheet){s.data, s.stride, s.row_stride};
}

/* Below this many elements a side, plain loops are faster. */
#define SHORTEST 3

static bool copy_words(struct sheet to, struct sheet from, int64_t rows, int64_t length)
{
    if (to.stride != 1 || length < SHORTEST)
        return false;
    if (from.stride == 1)
        copy_rows(to, from, rows, length, false);
    else if (from.stride == 0)
        copy_rows(to, from, rows, length, true);
    else if (from.row_stride == 1 && min64(rows, length) >= max64(SHORTEST, LANES * 3 / 8) &&
             rows * length >= LANES * 4)
        transpose(to, from, rows, length);
    else
        return false;
    return true;
}

void ISA(copy)(struct sheet to, struct sheet from, int64_t rows, int64_t length, size_t size)
{
    if (size == 4 && (copy_words(to, from, rows, length) ||
                      copy_words(flipped(to), flipped(from), length, rows)))
        return;
    if (to.stride == 1 && from.stride == 1 && length >= 8) {
        for (int64_t r = 0; r < rows; r++)
            memcpy(element(to, r, 0, (int64_t)size), element(from, r, 0, (int64_t)size),
                   (size_t)length * size);
    } else if (length < 8 && rows > length) {
        ISA(copy)(flipped(to), flipped(from), length, rows, size);
    } else if (size == 1) {
        copy_singly(to, from, rows, length, 1);
    } else if (size == 2) {
        copy_singly(to, from, rows, length, 2);
    } else if (size == 4) {
        copy_singly(to, from, rows, length, 4);
    } else {
        copy_singly(to, from, rows, length, 8);
    }
}
