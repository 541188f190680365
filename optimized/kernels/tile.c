/* The register tile behind products, convolutions and pools. */
#include "optimized/kernels/parts.h"

#include <math.h>

#define ROWS 6
/* Cache lines fetched for so many terms: enough for half the bytes that those take. */
#define FETCH_TERMS 4
#define FETCH_LINES (PANEL_VECTORS * LANES / 8)

/* A tile's constant shape, and how many lanes of its last vector are in use. */
struct form {
    enum tile_kind kind;
    int rows, vectors, last;
    bool full;
};

typedef vf sums_t[MAX_TILE_ROWS][PANEL_VECTORS];

SPECIALIZED vf load_vector(struct form f, const float *row, int64_t v)
{
    return v == f.vectors - 1 ? v_load_part(row + v * LANES, f.last) : v_load(row + v * LANES);
}

SPECIALIZED void start(struct form f, const struct tile *t, sums_t sums)
{
    UNROLL
    for (int r = 0; r < f.rows; r++) {
        UNROLL
        for (int v = 0; v < f.vectors; v++)
            sums[r][v] = v_set(f.kind == TILE_MAXIMUM ? -INFINITY : 0);
    }
    if (!t->resume)
        return;
    UNROLL
    for (int r = 0; r < f.rows; r++) {
        const float *row = t->out[r < t->rows ? r : 0] + t->column;
        UNROLL
        for (int v = 0; v < f.vectors; v++)
            sums[r][v] = load_vector(f, row, v);
    }
}

/* Otherwise GCC moves sums into the registers of spent terms, and ends up spilling some. */
SPECIALIZED void hold([[maybe_unused]] struct form f, [[maybe_unused]] vf term)
{
#ifdef VECTOR_HOLD
    if (f.kind == TILE_PRODUCT)
        v_hold(term);
#endif
}

/* Each row's term is one number, which meets a row of b. */
SPECIALIZED void add_term(struct form f, const struct stretch *stretch, int64_t k, const float *b,
                          sums_t sums)
{
    vf weights[PANEL_VECTORS];
    UNROLL
    for (int64_t v = 0; v < f.vectors; v++)
        weights[v] = v_load(b + v * LANES);
    UNROLL
    for (int r = 0; r < f.rows; r++) {
        vf a = v_set(stretch->a[r][k]);
        UNROLL
        for (int v = 0; v < f.vectors; v++)
            sums[r][v] = f.kind == TILE_PAIRS ? v_dot_pairs(a, weights[v], sums[r][v])
                                              : v_fma(a, weights[v], sums[r][v]);
        hold(f, a);
    }
    UNROLL
    for (int v = 0; v < f.vectors; v++)
        hold(f, weights[v]);
}

/* Most time goes to the full tile, whose loop spends few instructions on anything else. */
SPECIALIZED void add_products(struct form f, const struct tile *t, sums_t sums)
{
    const float *b = t->b;
    int64_t b_stride = f.full ? PANEL_VECTORS * LANES : t->b_stride;
    uintptr_t ahead = t->ahead, ahead_step = (uintptr_t)t->ahead_step * FETCH_TERMS / FETCH_LINES;
    for (int s = 0; s < t->stretch_count; s++) {
        const struct stretch *stretch = &t->stretches[s];
        int64_t k = t->a_shift, end = k + stretch->length;
        if (t->ahead_pitch)
            ahead = t->ahead + (uintptr_t)(s * t->ahead_pitch);
        while (f.full && k + FETCH_TERMS <= end) {
            if (ahead_step) {
                UNROLL
                for (int line = 0; line < FETCH_LINES; line++, ahead += ahead_step)
                    fetch(ahead);
            }
            UNROLL
            for (int i = 0; i < FETCH_TERMS; i++, k++, b += b_stride)
                add_term(f, stretch, k, b, sums);
        }
        for (; k < end; k++, b += b_stride)
            add_term(f, stretch, k, b, sums);
    }
}

/* Each row's term is a vector, with a lane for each column. */
SPECIALIZED void add_lanes(struct form f, const struct tile *t, sums_t sums)
{
    for (int s = 0; s < t->stretch_count; s++) {
        UNROLL
        for (int r = 0; r < f.rows; r++) {
            const float *row = t->stretches[s].a[r] + t->a_shift;
            UNROLL
            for (int64_t v = 0; v < f.vectors; v++) {
                vf a = load_vector(f, row, v);
                sums[r][v] = f.kind == TILE_MAXIMUM
                                 ? v_max(sums[r][v], a)
                                 : v_fma(a, v_load(t->b + s * t->b_stride + v * LANES), sums[r][v]);
            }
        }
    }
}

/* Sets each sum to `value`, which may use x, r and v. */
#define UPDATE(value)                                                                              \
    UNROLL for (int r = 0; r < f.rows; r++) UNROLL for (int v = 0; v < f.vectors; v++)             \
    {                                                                                              \
        vf x = sums[r][v];                                                                         \
        sums[r][v] = (value);                                                                      \
    }

SPECIALIZED void finish(struct form f, const struct tile *t, sums_t sums)
{
    const struct tile_finish *how = t->finish;
    if (how->scale)
        UPDATE(v_mul(x, load_vector(f, how->scale + t->column, v)))
    if (how->bias)
        UPDATE(v_add(x, load_vector(f, how->bias + t->column, v)))
    if (how->centre)
        UPDATE(v_fma(v_sub(x, load_vector(f, how->centre + t->column, v)),
                     load_vector(f, how->gain + t->column, v),
                     load_vector(f, how->shift + t->column, v)))
    if (how->has_addend)
        UPDATE(v_add(x, load_vector(f, t->addend[r < t->rows ? r : 0] + t->column, v)))
    if (how->relu)
        UPDATE(v_relu(x))
    if (how->raises)
        UPDATE(v_at_least(x, v_set(how->low)))
    if (how->lowers)
        UPDATE(v_at_most(x, v_set(how->high)))
}

SPECIALIZED void compute(enum tile_kind kind, int rows, int vectors, bool full,
                         const struct tile *t)
{
    struct form f = {kind, rows, vectors, full ? LANES : t->columns - (vectors - 1) * LANES, full};
    sums_t sums;
    start(f, t, sums);
    if (kind == TILE_PRODUCT || kind == TILE_PAIRS)
        add_products(f, t, sums);
    else
        add_lanes(f, t, sums);
    if (t->finish && kind != TILE_PAIRS)
        finish(f, t, sums);
    int used = t->rows;
    int64_t column = t->column;
    UNROLL
    for (int r = 0; r < rows; r++) {
        if (r >= used)
            break;
        float *row = t->out[r] + column;
        UNROLL
        for (int64_t v = 0; v < vectors - 1; v++)
            v_store(row + v * LANES, sums[r][v]);
        v_store_part(row + (int64_t)(vectors - 1) * LANES, sums[r][vectors - 1], f.last);
    }
}

/* One function for each kind and height, so that the compiler allots registers to each apart. */
#define TILE_FUNCTION(name, kind, rows)                                                            \
    [[gnu::noinline]] static void name(const struct tile *t)                                       \
    {                                                                                              \
        any_width(kind, rows, t);                                                                  \
    }

SPECIALIZED bool fits(int rows, int vectors)
{
    return vectors <= PANEL_VECTORS && rows * vectors <= ACCUMULATORS;
}

SPECIALIZED void any_width(enum tile_kind kind, int rows, const struct tile *t)
{
    bool full = rows == ROWS && t->columns == PANEL_VECTORS * LANES &&
                (t->b_stride == t->columns || kind == TILE_DEPTHWISE || kind == TILE_MAXIMUM);
    if (!IN_REGISTERS)
        compute(kind, rows, (t->columns + LANES - 1) / LANES, full, t);
    else if (full)
        compute(kind, rows, PANEL_VECTORS, true, t);
    else if (fits(rows, 4) && t->columns > 3 * LANES)
        compute(kind, rows, 4, false, t);
    else if (fits(rows, 3) && t->columns > 2 * LANES)
        compute(kind, rows, 3, false, t);
    else if (fits(rows, 2) && t->columns > LANES)
        compute(kind, rows, 2, false, t);
    else
        compute(kind, rows, 1, false, t);
}

TILE_FUNCTION(product_row, TILE_PRODUCT, 1)
TILE_FUNCTION(product_half, TILE_PRODUCT, ROWS / 2)
TILE_FUNCTION(product_full, TILE_PRODUCT, ROWS)
TILE_FUNCTION(product_tall, TILE_PRODUCT, MAX_TILE_ROWS)
TILE_FUNCTION(pairs_row, TILE_PAIRS, 1)
TILE_FUNCTION(pairs_full, TILE_PAIRS, ROWS)
TILE_FUNCTION(depthwise, TILE_DEPTHWISE, ROWS)
TILE_FUNCTION(maximum, TILE_MAXIMUM, ROWS)

/* A narrow product has too few sums to hide the latency of a multiply-add, unless it is tall. */
int ISA(tile_rows)(enum tile_kind kind, int columns)
{
    bool tall = kind == TILE_PRODUCT && fits(MAX_TILE_ROWS, (columns + LANES - 1) / LANES);
    return tall ? MAX_TILE_ROWS : ROWS;
}

/* This needs more registers than the sums leave, so it works on what they have just written. */
[[gnu::noinline]] static void apply_silu(const struct tile *t)
{
    for (int at = 0; at < t->columns; at += LANES) {
        int lanes = (int)min64(LANES, t->columns - at);
        for (int r = 0; r < t->rows; r++) {
            float *y = t->out[r] + t->column + at;
            v_store_part(y, v_silu(v_load_part(y, lanes)), lanes);
        }
    }
}

void ISA(tile)(enum tile_kind kind, const struct tile *tile)
{
    int rows = tile->rows;
    if (kind == TILE_PRODUCT)
        (rows > ROWS       ? product_tall
         : rows > ROWS / 2 ? product_full
         : rows > 1        ? product_half
                           : product_row)(tile);
    else if (kind == TILE_PAIRS)
        (rows > 1 ? pairs_full : pairs_row)(tile);
    else
        (kind == TILE_DEPTHWISE ? depthwise : maximum)(tile);
    if (tile->finish && tile->finish->silu)
        apply_silu(tile);
}
