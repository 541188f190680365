/*
 * The inner loops, compiled once per instruction set. They never allocate or fail, touch no byte
 * outside what they are given, and give the same bits on every instruction set.
 */
#ifndef OPTIMIZED_KERNELS_KERNELS_H
#define OPTIMIZED_KERNELS_KERNELS_H

#include "model/dtype.h"
#include "ref/rules/window.h"
#include "ref/rules/winograd.h"

#define MAX_TILE_ROWS 12
/* Of the cache. */
#define LINE_BYTES 64
#define LINE_FLOATS 16

/* Terms of a contraction that lie next to each other in memory, for each row of a tile. */
struct stretch {
    const float *a[MAX_TILE_ROWS];
    int64_t length;
};

enum tile_kind {
    TILE_PRODUCT,   /* out[r][c] = chain over terms t of a[r][t] * b[t][c] */
    TILE_PAIRS,     /* the same in int32, where each term is a pair of int16 */
    TILE_DEPTHWISE, /* out[r][c] = chain over stretches s of a[r][c] * b[s][c] */
    TILE_MAXIMUM,   /* out[r][c] = maximum over stretches of a[r][c] */
};

/* What becomes of finished float sums, in this order. */
struct tile_finish {
    const float *scale, *bias;
    const float *centre, *gain, *shift; /* fma(x - centre, gain, shift), as a norm ends */
    bool has_addend, relu, raises, lowers, silu;
    float low, high;
};

/*
 * A few rows by one panel of columns, summed in registers. Rows of `b` are padded to whole vectors.
 * Entries of `a` past `rows`, up to the height that tile_rows gives, must be readable.
 */
struct tile {
    const struct stretch *stretches;
    int stretch_count, rows, columns;
    int64_t a_shift; /* added to every pointer in `a` */
    int64_t column;  /* added to `out`, `addend` and the lists in `finish` */
    const float *b;
    int64_t b_stride;
    /* A full tile of a product fetches from here on, up to half a row of `b` in bytes a term. */
    uintptr_t ahead;
    int64_t ahead_step;
    int64_t ahead_pitch; /* if not 0, each stretch starts fetching so far after the one before */
    bool resume;         /* go on from the sums in `out` */
    const struct tile_finish *finish; /* NULL while terms remain */
    float *out[MAX_TILE_ROWS];
    const float *addend[MAX_TILE_ROWS];
};

/* A square of pixels, each with its channels side by side, of which some may lie outside the map.
 */
struct patch {
    float *rows[WINOGRAD_SPAN];          /* the pixel in column `first`; NULL for a row outside */
    const float *addends[WINOGRAD_SIDE]; /* the same, for an output */
    int first, end;                      /* the columns inside */
    int64_t stride, addend_stride;       /* from one pixel of a row to the next */
};

/* Point p of a transformed tile starts at data + p * stride, and is padded to whole vectors. */
struct points {
    int side; /* of the output tile */
    float *data;
    int64_t stride, count;
    bool pairs; /* the side is 2, inputs and filters are pairs of int16, and sums are int32 */
};

/* y[i] = f(a[i], b[i], c[i]) for i < count. Unused arguments are readable. `y` overlaps none. */
typedef void map_function(float *y, const float *a, const float *b, const float *c, int64_t count);

enum map_op {
#define MAP(name, formula) MAP_##name,
#include "optimized/kernels/formulas.h"
#undef MAP
    MAP_OP_COUNT
};

/* Element (r, i) is at data + r * row_stride + i * stride, in elements. */
struct sheet {
    char *data;
    int64_t row_stride, stride;
};

/* What becomes of a line x, given its centre c. The first four are the reference's long sums. */
enum fold {
    FOLD_SUM,
    FOLD_MAGNITUDES,
    FOLD_SQUARES, /* of x - c */
    FOLD_EXPS,    /* of x - c, where c is the line's maximum */
    FOLD_MAX,
    FOLD_MIN,
    FOLD_FIRST, /* the position of c or of a NaN, in a line of up to 2^24 */
    FOLD_LAST,
    FOLD_PRODUCT
};

#define MAX_BUNDLE 128

/* Up to MAX_BUNDLE lines. Element i of line r is data[r * pitch + i], or data[i * pitch + r]. */
struct bundle {
    const float *data;
    int64_t count, length, pitch;
    bool side_by_side;
};

/* LayerNormalization, or RMSNormalization if it is not `centred`. */
struct layer {
    bool centred;
    float epsilon;
    const float *scale, *bias; /* each as long as a line; `bias` may be NULL */
};

struct filter_taps {
    int32_t first, count;
};

/*
 * Output row r is the chain over taps t of weights[r * pitch + t] * input row taps[r].first + t.
 * The input's sheet starts at row `origin`, and from row `wrap` on lies `wrap_span` elements
 * earlier.
 */
struct filter {
    const struct filter_taps *taps;
    const float *weights;
    int64_t pitch, origin, wrap, wrap_span;
};

/*
 * A matrix [terms, columns] where it lies, at any alignment. It holds FLOAT32, HALVES, or codes
 * with their low bits first: by column unsigned ones of 8, 4 or 2 bits, and by row any of 8 or 4
 * bits.
 */
struct stored {
    const char *data;
    lks_dtype dtype;
    bool by_column; /* a column's terms are neighbours; otherwise a term's columns are */
    int64_t pitch;  /* the bytes from one such run to the next */
};

/* Codes that lie by row come in blocks of at least so many terms. */
#define LEAST_ROW_BLOCK 8

/*
 * Some terms of its first columns; codes begin at a whole word, or by row at such a block. The code
 * of term t and column c stands for (code - zeros[i]) * scales[i], where i = (t >> block_shift) *
 * parameter_pitch + c. By column, both are readable for four whole vectors at a time, and with no
 * `zeros` the middle code stands for 0. By row, 0 then does.
 */
struct stored_part {
    struct stored matrix;
    struct range terms;
    int64_t columns;
    const float *scales, *zeros;
    int64_t parameter_pitch;
    int block_shift;
};

struct kernels {
    const char *isa;
    int lanes, panel; /* floats in a vector, and columns in a tile */
    int (*tile_rows)(enum tile_kind kind, int columns); /* the height of a full tile */
    void (*tile)(enum tile_kind kind, const struct tile *tile);
    /* Winograd's transforms. Tap t of the filters starts at taps + t * stride. */
    void (*transform_filters)(struct points to, const float *taps, int64_t stride);
    void (*transform_input)(struct points to, const struct patch *from);
    /* False, with the output undefined, if a sum may not be finite. */
    bool (*transform_output)(const struct patch *to, struct points from,
                             const struct tile_finish *finish);
    /* Writes [panels, terms, width], each row padded to whole vectors. So is `width`. */
    void (*unpack)(float *panels, int64_t width, const struct stored_part *part);
    /* y[c] = chain over the part's terms t of x[t] * matrix[t][c] */
    void (*multiply_row)(float *y, const float *x, const struct stored_part *part);
    map_function *const *map; /* by enum map_op */
    /* Copies elements of `size` bytes, at any alignment. */
    void (*copy)(struct sheet to, struct sheet from, int64_t rows, int64_t length, size_t size);
    /* From HALVES, SHORT_INTEGERS, TINY_INTEGERS or INDICES, rounding to nearest. */
    void (*widen)(float *to, const void *from, lks_dtype dtype, int64_t count);
    /* To HALVES, rounding to nearest, or to those small integers, from whole values in range. */
    void (*narrow)(void *to, lks_dtype dtype, const float *from, int64_t count);
    /* Both arrays have MAX_BUNDLE entries, and all centres are set. Totals are not yet rounded. */
    void (*fold)(enum fold fold, const struct bundle *x, const float *centres, double *totals);
    /* `y` lies as `x` does, and may be it. `scratch` holds `x` with its runs padded to 16 floats.
     */
    void (*softmax)(float *y, int64_t y_pitch, const struct bundle *x, float *scratch);
    /* Of contiguous lines. */
    void (*normalize)(float *y, int64_t y_pitch, const struct bundle *x, const struct layer *layer);
    /* y[i] = fma(x[i] - centre, gain, bias). They do not overlap. */
    void (*rescale)(float *y, const float *x, int64_t count, float centre, float gain, float bias);
    void (*filter)(struct sheet to, struct sheet from, const struct filter *filter, int64_t rows,
                   int64_t length);
};

#define FLOAT32 TYPE(LKS_FLOAT32)
#define HALVES (TYPE(LKS_FLOAT16) | TYPE(LKS_BFLOAT16))
/* The integer types whose every value is a float32. */
#define SHORT_INTEGERS (BOOLS | BYTES | TYPE(LKS_INT16) | TYPE(LKS_UINT16))

/* The kernels for the instruction sets that this processor has, fastest first; NULL past the last.
 */
const struct kernels *kernels_at(int index);

#endif
