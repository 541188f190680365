/* Reading a matrix where it lies: into panels for the tile, or straight into one row's sums. */
#include "optimized/kernels/parts.h"

#include <string.h>

/* Vectors of columns whose chains advance together, to hide the latency of a multiply-add. */
#define SPAN 4
/* Rows that are added to the sums in one pass over them. */
#define DEPTH LEAST_ROW_BLOCK
/* How far along a column the next lines are asked for. */
#define AHEAD_BYTES 256

/* What a function is compiled for. */
struct form {
    lks_dtype dtype;
    int bits;
    bool has_zeros, multiplies;
};

/* Where the elements go: into `out` as panels or, multiplied by x, into `out` as sums. */
struct sink {
    float *out;
    const float *x;
    int64_t width;
};

typedef uint16_t halves __attribute__((vector_size(2 * LANES)));

SPECIALIZED bool is_coded(struct form f)
{
    return !dtype_in(f.dtype, FLOAT32 | HALVES);
}

SPECIALIZED bool is_signed(struct form f)
{
    return f.dtype == LKS_INT8 || f.dtype == LKS_INT4;
}

/* The bytes behind one vector: of floats, or of words that each hold several codes. */
SPECIALIZED int64_t vector_bytes(lks_dtype dtype)
{
    return (int64_t)LANES * (dtype_in(dtype, HALVES) ? 2 : 4);
}

SPECIALIZED vf load(lks_dtype dtype, const char *p)
{
    if (!dtype_in(dtype, HALVES))
        return v_load(p);
    halves bits;
    memcpy(&bits, p, sizeof bits);
    if (dtype == LKS_BFLOAT16)
        return (vf)(__builtin_convertvector(bits, vu) << 16);
#ifdef VECTOR_FLOAT16
    return v_load_float16(p);
#else
    uint16_t codes[LANES];
    float values[LANES];
    memcpy(codes, p, sizeof codes);
    ISA(widen)(values, codes, dtype, LANES);
    return v_load(values);
#endif
}

/* The address need not be within any object. */
SPECIALIZED void prefetch(const char *p, int64_t offset)
{
    __builtin_prefetch((const void *)((uintptr_t)p + (uintptr_t)offset), 0, 3); /* NOLINT */
}

static float *panel_row(struct sink s, const struct stored_part *p, int64_t column)
{
    int64_t terms = p->terms.end - p->terms.begin;
    return s.out + column / s.width * terms * s.width + column % s.width;
}

/* One vector of codes that lie side by side. */
SPECIALIZED vf load_codes(struct form f, const char *p)
{
    vu spread = {0}, starts;
    UNROLL
    for (int i = 0; i < LANES; i++)
        starts[i] = (uint32_t)(i * f.bits);
    UNROLL
    for (int at = 0; at < LANES * f.bits / 8; at += 4) {
        uint32_t word = 0;
        memcpy(&word, p + at, LANES * f.bits < 32 ? 2 : 4);
        spread |= word & (vu)(starts / 32 == (uint32_t)at / 4);
    }
    vu top = spread << ((uint32_t)(32 - f.bits) - starts % 32);
    return __builtin_convertvector(
        is_signed(f) ? (vi)top >> (32 - f.bits) : (vi)(top >> (32 - f.bits)), vf);
}

/* Up to DEPTH rows of one block, from some column on. */
struct band {
    const char *from;
    int64_t pitch;
    const float *scales, *zeros;
    int count;
};

/* Passes one vector of columns to the sink. Its parameters are at `column`. */
SPECIALIZED void pass_rows(struct form f, struct sink s, float *out, struct band band,
                           int64_t column, const vf *x, int lanes)
{
    vf sum = f.multiplies ? v_load_part(out, lanes) : v_set(0);
    vf scale = is_coded(f) ? v_load_part(band.scales + column, lanes) : sum;
    vf zero = f.has_zeros ? v_load_part(band.zeros + column, lanes) : sum;
    UNROLL
    for (int i = 0; i < band.count; i++, band.from += band.pitch) {
        vf w = is_coded(f) ? load_codes(f, band.from) : load(f.dtype, band.from);
        if (is_coded(f))
            w = v_mul(f.has_zeros ? v_sub(w, zero) : w, scale);
        if (f.multiplies)
            sum = v_fma(x[i], w, sum);
        else
            v_store(out + i * s.width, w);
    }
    if (f.multiplies)
        v_store_part(out, sum, lanes);
}

/* The processor follows so few rows better by itself than with hints. */
SPECIALIZED void sweep_rows(struct form f, const struct stored_part *p, struct sink s, int64_t term,
                            int count)
{
    const int64_t columns = p->columns, at = (term >> p->block_shift) * p->parameter_pitch;
    const int64_t panel_step = (p->terms.end - p->terms.begin - 1) * s.width;
    struct band band = {p->matrix.data + term * p->matrix.pitch, p->matrix.pitch,
                        is_coded(f) ? p->scales + at : nullptr,
                        f.has_zeros ? p->zeros + at : nullptr, count};
    float *out = f.multiplies ? s.out : s.out + (term - p->terms.begin) * s.width;
    vf x[DEPTH];
    UNROLL
    for (int i = 0; i < count; i++)
        x[i] = v_set(f.multiplies ? s.x[term + i] : 0);
    int64_t c = 0;
    for (int64_t panel_end = s.width; c + LANES <= columns; c += LANES, out += LANES) {
        pass_rows(f, s, out, band, c, x, LANES);
        band.from += LANES * f.bits / 8;
        if (!f.multiplies && c + LANES == panel_end)
            panel_end += s.width, out += panel_step;
    }
    if (c == columns)
        return;
    char rest[DEPTH][LANES * 4] = {0};
    for (int i = 0; i < count; i++)
        memcpy(rest[i], band.from + i * band.pitch, (size_t)ceil_div((columns - c) * f.bits, 8));
    band.from = (const char *)rest;
    band.pitch = sizeof rest[0];
    pass_rows(f, s, out, band, c, x, (int)(columns - c));
}

SPECIALIZED void by_rows(struct form f, const struct stored_part *p, struct sink s)
{
    int64_t term = p->terms.begin;
    if (f.multiplies)
        memset(s.out, 0, (size_t)p->columns * sizeof *s.out);
    for (; term + DEPTH <= p->terms.end; term += DEPTH)
        sweep_rows(f, p, s, term, DEPTH);
    for (; term < p->terms.end; term++)
        sweep_rows(f, p, s, term, 1);
}

SPECIALIZED void turn_as(lks_dtype dtype, vf *to, const char *from, int64_t pitch, int64_t ahead)
{
    vf block[LANES];
    UNROLL
    for (int i = 0; i < LANES; i++) {
        block[i] = load(dtype, from + i * pitch);
        prefetch(from, i * pitch + ahead);
    }
    v_transpose(block);
    UNROLL
    for (int i = 0; i < LANES; i++)
        to[i] = block[i];
}

/* Turns one vector from each of `columns` columns across. Each has `bytes` left to read. */
[[gnu::noinline]] static void turn(lks_dtype dtype, vf *to, const char *from, int64_t pitch,
                                   int64_t columns, int64_t bytes, int64_t ahead)
{
    char edge[LANES][LANES * 4];
    if (columns < LANES || bytes < vector_bytes(dtype)) {
        memset(edge, 0, sizeof edge);
        for (int64_t i = 0; i < min64(columns, LANES); i++)
            memcpy(edge[i], from + i * pitch, (size_t)min64(bytes, vector_bytes(dtype)));
        from = (const char *)edge;
        pitch = sizeof edge[0];
    }
    if (dtype == LKS_FLOAT16)
        turn_as(LKS_FLOAT16, to, from, pitch, ahead);
    else if (dtype == LKS_BFLOAT16)
        turn_as(LKS_BFLOAT16, to, from, pitch, ahead);
    else
        turn_as(LKS_FLOAT32, to, from, pitch, ahead);
}

/*
 * (code - zero) * scale, for code number `i` of each word. A code is left where it is in its half
 * of the word, under the exponent that makes its lowest bit worth 1.
 */
SPECIALIZED vf decode(struct form f, vf word, int i, const float *scales, const float *zeros)
{
    const int shift = i * f.bits % 16;
    const float base = (float)(1 << (23 - shift));
    vu half = (vu)word >> (i * f.bits - shift);
    vf x = (vf)((half & ((1U << f.bits) - 1) << shift) | (vu)v_set(base));
    x = f.has_zeros ? v_sub(v_sub(x, v_set(base)), v_load(zeros))
                    : v_sub(x, v_set(base + (float)(1 << (f.bits - 1))));
    return v_mul(x, v_load(scales));
}

/* Some vectors of columns, on their way down the terms. */
struct group {
    vf sums[SPAN];
    float *out[SPAN];
    int64_t column;
    int vectors;
};

/* Passes `count` terms from `term` on, which one word of each column holds, to the sink. */
SPECIALIZED void pass_word(struct form f, const struct stored_part *p, struct sink s,
                           struct group *g, const vf *words, int64_t term, int64_t count)
{
    int64_t at = is_coded(f) ? (term >> p->block_shift) * p->parameter_pitch + g->column : 0;
    const int each = is_coded(f) ? 32 / f.bits : 1;
    UNROLL
    for (int i = 0; i < each; i++) {
        if (i >= count)
            break;
        UNROLL
        for (int64_t v = 0; v < g->vectors; v++) {
            vf w = words[v * LANES];
            if (is_coded(f))
                w = decode(f, w, i, p->scales + at + v * LANES,
                           f.has_zeros ? p->zeros + at + v * LANES : nullptr);
            if (f.multiplies)
                g->sums[v] = v_fma(v_set(s.x[term + i]), w, g->sums[v]);
            else
                v_store(g->out[v] + (term + i - p->terms.begin) * s.width, w);
        }
    }
}

SPECIALIZED void sweep_columns(struct form f, const struct stored_part *p, struct sink s,
                               struct group *g)
{
    const int64_t each = is_coded(f) ? 32 / f.bits : 1, pitch = p->matrix.pitch, end = p->terms.end;
    const int64_t first = p->terms.begin * f.bits / 8, bytes = ceil_div(end * f.bits, 8);
    const int64_t lead = min64(AHEAD_BYTES, bytes - first);
    vf words[SPAN * LANES];
    for (int64_t term = p->terms.begin; term < end;) {
        int64_t at = term * f.bits / 8;
        int64_t ahead =
            at + lead < bytes ? lead : lead - (bytes - first) + pitch * g->vectors * LANES;
        for (int64_t v = 0; v < g->vectors; v++) {
            int64_t column = min64(g->column + v * LANES, p->columns - 1);
            turn(f.dtype, words + v * LANES, p->matrix.data + column * pitch + at, pitch,
                 p->columns - column, bytes - at, ahead);
        }
        for (int j = 0; j < LANES && term < end; j++, term += each)
            pass_word(f, p, s, g, words + j, term, end - term);
    }
}

/*
 * Unpacking has no chain to hide, and floats take longer to turn than to add. Columns are often a
 * power of two apart, so more than eight at a time would evict each other from the cache.
 */
SPECIALIZED void by_columns(struct form f, const struct stored_part *part, struct sink s)
{
    const struct stored_part p = *part;
    struct group g = {.vectors = !f.multiplies ? 1 : is_coded(f) ? SPAN : (LANES + 7) / LANES};
    for (; g.column < p.columns; g.column += (int64_t)g.vectors * LANES) {
        UNROLL
        for (int64_t v = 0; v < g.vectors; v++) {
            g.sums[v] = v_set(0);
            g.out[v] = f.multiplies ? nullptr : panel_row(s, &p, g.column + v * LANES);
        }
        sweep_columns(f, &p, s, &g);
        UNROLL
        for (int64_t v = 0; v < g.vectors; v++) {
            int64_t column = g.column + v * LANES;
            if (f.multiplies && column < p.columns)
                v_store_part(s.out + column, g.sums[v], (int)min64(p.columns - column, LANES));
        }
    }
}

SPECIALIZED void read_either_way(struct form f, const struct stored_part *p, struct sink s)
{
    if (f.bits == 2 || (p->matrix.by_column && !is_signed(f)))
        by_columns(f, p, s);
    else
        by_rows(f, p, s);
}

SPECIALIZED void read_codes(struct form f, const struct stored_part *p, struct sink s)
{
    if (p->zeros)
        read_either_way((struct form){f.dtype, f.bits, true, f.multiplies}, p, s);
    else
        read_either_way(f, p, s);
}

/* One function for each type and sink, so that the compiler allots registers to each apart. */
#define READERS(name, how, dtype, bits)                                                            \
    [[gnu::noinline]] static void multiply_##name(const struct stored_part *p, struct sink s)      \
    {                                                                                              \
        how((struct form){dtype, bits, .multiplies = true}, p, s);                                 \
    }                                                                                              \
    [[gnu::noinline]] static void unpack_##name(const struct stored_part *p, struct sink s)        \
    {                                                                                              \
        how((struct form){dtype, bits}, p, s);                                                     \
    }

READERS(float32, read_either_way, LKS_FLOAT32, 32)
READERS(float16, read_either_way, LKS_FLOAT16, 16)
READERS(bfloat16, read_either_way, LKS_BFLOAT16, 16)
READERS(uint8, read_codes, LKS_UINT8, 8)
READERS(uint4, read_codes, LKS_UINT4, 4)
READERS(int8, read_codes, LKS_INT8, 8)
READERS(int4, read_codes, LKS_INT4, 4)
READERS(uint2, read_codes, LKS_UINT2, 2)

static const struct {
    void (*multiply)(const struct stored_part *, struct sink);
    void (*unpack)(const struct stored_part *, struct sink);
} readers[] = {
    [LKS_FLOAT32] = {multiply_float32, unpack_float32},
    [LKS_FLOAT16] = {multiply_float16, unpack_float16},
    [LKS_BFLOAT16] = {multiply_bfloat16, unpack_bfloat16},
    [LKS_UINT8] = {multiply_uint8, unpack_uint8},
    [LKS_UINT4] = {multiply_uint4, unpack_uint4},
    [LKS_INT8] = {multiply_int8, unpack_int8},
    [LKS_INT4] = {multiply_int4, unpack_int4},
    [LKS_UINT2] = {multiply_uint2, unpack_uint2},
};

void ISA(unpack)(float *panels, int64_t width, const struct stored_part *part)
{
    readers[part->matrix.dtype].unpack(part, (struct sink){panels, .width = width});
}

void ISA(multiply_row)(float *y, const float *x, const struct stored_part *part)
{
    readers[part->matrix.dtype].multiply(part, (struct sink){y, x});
}
