/* Weighted sums of neighbouring rows, which is one pass of a resize. */
#include "optimized/kernels/parts.h"

/* The sums that are under way at once. */
#define VECTOR_CHAINS 4
#define CHAINS 8

/* One output row's taps. From tap `wrap` on they lie `span` elements earlier. */
struct row_taps {
    const float *x, *weights;
    int64_t count, stride, wrap, span;
};

SPECIALIZED const float *tap(const struct row_taps *taps, int64_t t)
{
    return taps->x + (t * taps->stride - (t >= taps->wrap ? taps->span : 0));
}

SPECIALIZED struct row_taps taps_of(struct sheet from, const struct filter *f, int64_t row)
{
    int64_t first = f->taps[row].first;
    int64_t at = (first - f->origin) * from.row_stride - (first >= f->wrap ? f->wrap_span : 0);
    return (struct row_taps){(const float *)from.data + at,
                             f->weights + row * f->pitch,
                             f->taps[row].count,
                             from.row_stride,
                             f->wrap - first,
                             first >= f->wrap ? 0 : f->wrap_span};
}

SPECIALIZED void sum_vectors(float *y, const struct row_taps *taps, int64_t i, int64_t vectors)
{
    vf sums[VECTOR_CHAINS] = {0};
    for (int64_t t = 0; t < taps->count; t++) {
        const float *x = tap(taps, t) + i;
        UNROLL
        for (int64_t v = 0; v < vectors; v++)
            sums[v] = v_fma(v_set(taps->weights[t]), v_load(x + v * LANES), sums[v]);
    }
    UNROLL
    for (int64_t v = 0; v < vectors; v++)
        v_store(y + i + v * LANES, sums[v]);
}

/* The last vector of a row overlaps the one before it. */
static void filter_vectors(struct sheet to, struct sheet from, const struct filter *f, int64_t rows,
                           int64_t length)
{
    for (int64_t r = 0; r < rows; r++) {
        struct row_taps taps = taps_of(from, f, r);
        float *y = (float *)to.data + r * to.row_stride;
        int64_t i = 0;
        for (const int group = VECTOR_CHAINS * LANES; i + group <= length; i += group)
            sum_vectors(y, &taps, i, VECTOR_CHAINS);
        for (; i < length; i += LANES)
            sum_vectors(y, &taps, min64(i, length - LANES), 1);
    }
}

/* Elements i up to i + width of every row. */
SPECIALIZED void filter_singly(struct sheet to, struct sheet from, const struct filter *f,
                               int64_t rows, int64_t i, int width)
{
    for (int64_t r = 0; r < rows; r++) {
        struct row_taps taps = taps_of(from, f, r);
        float *y = (float *)to.data + r * to.row_stride, sums[CHAINS] = {0};
        for (int64_t t = 0; t < taps.count; t++) {
            const float *x = tap(&taps, t);
            UNROLL
            for (int k = 0; k < width; k++)
                sums[k] = __builtin_fmaf(taps.weights[t], x[(i + k) * from.stride], sums[k]);
        }
        UNROLL
        for (int k = 0; k < width; k++)
            y[(i + k) * to.stride] = sums[k];
    }
}

void ISA(filter)(struct sheet to, struct sheet from, const struct filter *filter, int64_t rows,
                 int64_t length)
{
    const struct filter f = *filter;
    if (to.stride == 1 && from.stride == 1 && length >= LANES)
        filter_vectors(to, from, &f, rows, length);
    else if (length == 1)
        filter_singly(to, from, &f, rows, 0, 1);
    else if (length < CHAINS)
        for (int64_t i = 0; i < length; i += 2)
            filter_singly(to, from, &f, rows, min64(i, length - 2), 2);
    else
        for (int64_t i = 0; i < length; i += CHAINS)
            filter_singly(to, from, &f, rows, min64(i, length - CHAINS), CHAINS);
}
