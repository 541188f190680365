/*
 * The chain of fused multiply-adds behind every contraction.
 *
 * Each contraction is a matrix product y[row][lane] = sum over term of a[row][term] *
 * b[term][lane], taken a strip of columns at a time. The strip is the innermost loop, so its chains
 * advance side by side and the compiler can vectorize them without reordering any one of them.
 */
#ifndef REF_OPS_CHAIN_H
#define REF_OPS_CHAIN_H

#include "ref/real.h"

#include <string.h>

/* These three sizes keep the work in registers and caches. They change no bit of any result. */
#define STRIP (256 / (int)sizeof(real))
#define PANEL_TERMS 128
#define PANEL_ROWS 64

static_assert(CHAIN_TERMS % PANEL_TERMS == 0, "a chain restarts between panels");

struct strip {
    alignas(64) real lane[STRIP];
};

struct product {
    int64_t rows, terms;
    const real *a;
    int64_t row_step, term_step; /* the strides of a */
    /* Writes b[term] into a zeroed strip. */
    void (*gather)(const void *context, int64_t term, real *restrict b);
    /* Takes y[row]. */
    void (*store)(const void *context, int64_t row, const real *restrict y);
    const void *context;
};

/* to[j * to_step] = from[j * from_step], for gathering and storing. */
static inline void copy_strided(real *restrict to, int64_t to_step, const real *restrict from,
                                int64_t from_step, int64_t count)
{
    if (to_step == 1 && from_step == 1)
        memcpy(to, from, (size_t)count * sizeof *to);
    else
        for (int64_t j = 0; j < count; j++)
            to[j * to_step] = from[j * from_step];
}

/*
 * Adds `count` terms to each chain of a strip. Inlined, its sums would not stay in registers. The
 * strips are on its caller's stack, where ThreadSanitizer would spend most of its time in vain.
 */
__attribute__((noinline, no_sanitize("thread"))) static void
chain_extend(struct strip *restrict chain, const real *restrict a, int64_t a_step,
             const struct strip *restrict b, int64_t count)
{
    for (int64_t t = 0; t < count; t++) {
        /* gcc keeps a strip in registers only if an unrolled loop goes over its vectors. */
#pragma GCC unroll 8
        for (int first = 0; first < STRIP; first += STRIP / 8)
            for (int j = first; j < first + STRIP / 8; j++)
                chain->lane[j] = real_fma(a[t * a_step], b[t].lane[j], chain->lane[j]);
    }
}

/* One chain from +0 over the terms [begin, end), for `rows` rows from `first` on. */
static inline void chain_rows(const struct product *p, int64_t first, int64_t rows, int64_t begin,
                              int64_t end, struct strip *chains)
{
    struct strip b[PANEL_TERMS];
    for (int64_t r = 0; r < rows; r++)
        chains[r] = (struct strip){0};
    for (int64_t term = begin; term < end; term += PANEL_TERMS) {
        int64_t count = min64(PANEL_TERMS, end - term);
        memset(b, 0, (size_t)count * sizeof *b);
        for (int64_t t = 0; t < count; t++)
            p->gather(p->context, term + t, b[t].lane);
        for (int64_t r = 0; r < rows; r++)
            chain_extend(&chains[r], p->a + (first + r) * p->row_step + term * p->term_step,
                         p->term_step, b, count);
    }
}

/* Every row of one strip. The chain restarts every CHAIN_TERMS terms, and the parts add in order.
 */
static inline void product_strip(const struct product *p)
{
    struct strip total[PANEL_ROWS], part[PANEL_ROWS];
    for (int64_t first = 0; first < p->rows; first += PANEL_ROWS) {
        int64_t rows = min64(PANEL_ROWS, p->rows - first);
        chain_rows(p, first, rows, 0, min64(CHAIN_TERMS, p->terms), total);
        for (int64_t term = CHAIN_TERMS; term < p->terms; term += CHAIN_TERMS) {
            chain_rows(p, first, rows, term, min64(term + CHAIN_TERMS, p->terms), part);
            for (int64_t r = 0; r < rows; r++)
                for (int j = 0; j < STRIP; j++)
                    total[r].lane[j] += part[r].lane[j];
        }
        for (int64_t r = 0; r < rows; r++)
            p->store(p->context, first + r, total[r].lane);
    }
}

#endif
