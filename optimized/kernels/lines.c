/* Sums, extremes, softmaxes and norms of lines, whichever way they lie. */
#include "optimized/kernels/parts.h"

#include "ref/sums.h"

#define SUM_VECTORS (SUM_LANES / LANES)
/* Lines that lie side by side are read at this many places at once. */
#define STREAMS 8

static const float lane_numbers[SUM_LANES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/* Two more folds serve the softmax. One is a maximum that may drop NaN and the sign of zero. */
enum { FOLD_BOUND = FOLD_PRODUCT + 1, FOLD_KEPT_EXPS };

SPECIALIZED bool is_sum(int fold)
{
    return fold <= FOLD_EXPS || fold == FOLD_KEPT_EXPS;
}

SPECIALIZED vf neutral(int fold)
{
    return v_set(is_sum(fold) ? 0 : fold == FOLD_MIN || fold == FOLD_FIRST ? INFINITY : -INFINITY);
}

SPECIALIZED vf term(int fold, vf x, vf centre, vf position)
{
    if (fold == FOLD_MAGNITUDES)
        return v_abs(x);
    if (fold == FOLD_SQUARES)
        return v_mul(v_sub(x, centre), v_sub(x, centre));
    if (fold == FOLD_EXPS || fold == FOLD_KEPT_EXPS)
        return v_exp_nonpositive(v_sub(x, centre));
    if (fold == FOLD_FIRST || fold == FOLD_LAST)
        return v_if_equal(x, x, v_if_equal(x, centre, position, neutral(fold)), position);
    return x;
}

SPECIALIZED vf join(int fold, vf a, vf b)
{
    return is_sum(fold)         ? v_add(a, b)
           : fold == FOLD_MAX   ? v_max(a, b)
           : fold == FOLD_MIN   ? v_min(a, b)
           : fold == FOLD_FIRST ? v_at_most(a, b)
                                : v_at_least(a, b);
}

static void add_block(const vf *lanes, int count, double *totals, bool first)
{
    const float *terms = (const float *)lanes;
    double block[LANES] = {0};
    for (int k = 0; k < count; k++, terms += LANES) {
        UNROLL
        for (int r = 0; r < LANES; r++)
            block[r] += terms[r];
    }
    UNROLL
    for (int r = 0; r < LANES; r++)
        totals[r] = first ? block[r] : totals[r] + block[r];
}

/* Joins one block of LANES lines to their totals. lanes[k] holds lane k of each line. */
SPECIALIZED void close_block(int fold, const vf *lanes, int count, double *totals, bool first)
{
    if (is_sum(fold)) {
        add_block(lanes, count, totals, first);
        return;
    }
    vf extreme = neutral(fold);
    for (int r = 0; !first && r < LANES; r++)
        extreme[r] = (float)totals[r];
    for (int k = 0; k < count; k++)
        extreme = join(fold, extreme, lanes[k]);
    float extremes[LANES];
    v_store(extremes, extreme);
    for (int r = 0; r < LANES; r++)
        totals[r] = extremes[r];
}

/* Kept terms lie as the lines do, with each contiguous run padded to whole vectors. */
static int64_t kept_pitch(const struct bundle *x)
{
    return round_up(x->side_by_side ? x->count : x->length, LANES);
}

/* The terms of `count` elements from element i of a contiguous line. */
SPECIALIZED vf terms_along(int fold, const float *x, int64_t i, int count, vf centre, float *kept)
{
    vf numbers = v_load(lane_numbers);
    vf t = term(fold, v_load_part(x + i, count), centre, v_add(numbers, v_set((float)i)));
    if (fold == FOLD_KEPT_EXPS)
        v_store(kept + i, t);
    return count == LANES ? t : v_if_less(numbers, v_set((float)count), t, neutral(fold));
}

/* Sets every LANES-th entry of `lanes`, from one block of a contiguous line. */
SPECIALIZED void block_along(int fold, const float *x, int64_t i, int64_t end, vf centre,
                             float *kept, vf *lanes)
{
    vf sums[SUM_VECTORS];
    UNROLL
    for (int v = 0; v < SUM_VECTORS; v++)
        sums[v] = neutral(fold);
    for (; i + SUM_LANES <= end; i += SUM_LANES) {
        UNROLL
        for (int64_t v = 0; v < SUM_VECTORS; v++)
            sums[v] = join(fold, sums[v], terms_along(fold, x, i + v * LANES, LANES, centre, kept));
    }
    UNROLL
    for (int64_t v = 0; v < SUM_VECTORS; v++, i += LANES) {
        if (i < end)
            sums[v] = join(fold, sums[v],
                           terms_along(fold, x, i, (int)min64(end - i, LANES), centre, kept));
        lanes[v * LANES] = sums[v];
    }
}

static void transpose_lanes(vf lanes[SUM_LANES], int count)
{
    for (int k = 0; k < count; k += LANES)
        v_transpose(lanes + k);
}

SPECIALIZED void fold_along(int fold, const struct bundle *x, const float *centres, double *totals,
                            float *kept)
{
    int used = (int)min64(x->length, SUM_LANES);
    int64_t pitch = kept_pitch(x);
    vf lanes[SUM_LANES] = {0};
    for (int64_t first = 0; first < x->count; first += LANES) {
        for (int64_t i = 0; i < x->length; i += SUM_BLOCK) {
            for (int64_t r = first; r < min64(first + LANES, x->count); r++)
                block_along(fold, x->data + r * x->pitch, i, min64(i + SUM_BLOCK, x->length),
                            v_set(centres[r]), fold == FOLD_KEPT_EXPS ? kept + r * pitch : nullptr,
                            lanes + (r - first));
            transpose_lanes(lanes, used);
            close_block(fold, lanes, used, totals + first, i == 0);
        }
    }
}

/* Joins to one lane of every line its terms from i up to `end`. */
SPECIALIZED void lane_across(int fold, const struct bundle *x, int64_t i, int64_t end,
                             const float *centres, float *kept, vf *lane)
{
    const float *data = x->data;
    int64_t lines = x->count, pitch = x->pitch, width = kept_pitch(x);
    bool fresh = i % SUM_BLOCK < SUM_LANES;
    for (int64_t r = 0; r < lines; r += LANES, lane += SUM_LANES) {
        int count = (int)min64(lines - r, LANES);
        vf sum = fresh ? neutral(fold) : *lane, centre = v_load(centres + r);
        for (int64_t at = i; at < end; at += SUM_LANES) {
            vf t = term(fold, v_load_part(data + at * pitch + r, count), centre, v_set((float)at));
            if (fold == FOLD_KEPT_EXPS)
                v_store(kept + at * width + r, t);
            sum = join(fold, sum, t);
        }
        *lane = sum;
    }
}

SPECIALIZED void fold_across(int fold, const struct bundle *x, const float *centres, double *totals,
                             float *kept)
{
    const int64_t stretch = (int64_t)STREAMS * SUM_LANES;
    vf lanes[MAX_BUNDLE / LANES * SUM_LANES];
    for (int64_t block = 0; block < x->length; block += SUM_BLOCK) {
        int64_t end = min64(block + SUM_BLOCK, x->length);
        for (int64_t i = block; i < end; i += stretch)
            for (int64_t k = 0; k < min64(end - i, SUM_LANES); k++)
                lane_across(fold, x, i + k, min64(i + stretch, end), centres, kept, lanes + k);
        for (int64_t r = 0; r < x->count; r += LANES)
            close_block(fold, lanes + r / LANES * SUM_LANES, (int)min64(end - block, SUM_LANES),
                        totals + r, block == 0);
    }
}

SPECIALIZED void fold_with(int fold, const struct bundle *x, const float *centres, double *totals,
                           float *kept)
{
    if (x->side_by_side)
        fold_across(fold, x, centres, totals, kept);
    else
        fold_along(fold, x, centres, totals, kept);
}

static void multiply(const struct bundle *x, double *totals)
{
    int64_t between = x->side_by_side ? 1 : x->pitch, within = x->side_by_side ? x->pitch : 1;
    for (int64_t r = 0; r < x->count; r++)
        totals[r] = 1;
    for (int64_t i = 0; i < x->length; i++)
        for (int64_t r = 0; r < x->count; r++)
            totals[r] *= x->data[r * between + i * within];
}

void ISA(fold)(enum fold fold, const struct bundle *x, const float *centres, double *totals)
{
#define CASE(constant)                                                                             \
    case constant:                                                                                 \
        fold_with(constant, x, centres, totals, nullptr);                                          \
        break
    switch (fold) {
        CASE(FOLD_SUM);
        CASE(FOLD_MAGNITUDES);
        CASE(FOLD_SQUARES);
        CASE(FOLD_EXPS);
        CASE(FOLD_MAX);
        CASE(FOLD_MIN);
        CASE(FOLD_FIRST);
        CASE(FOLD_LAST);
    case FOLD_PRODUCT:
        multiply(x, totals);
    }
}

/* y[i] = e[i] * factors[i], or one factor for all. The last vector overlaps the one before it. */
SPECIALIZED void scale(float *y, const float *e, const float *factors, bool one, int64_t count)
{
    vf factor = one ? v_set(*factors) : v_load(factors);
    if (count < LANES) {
        v_store_part(y, v_mul(v_load(e), factor), (int)count);
        return;
    }
    int64_t last = count - LANES;
    for (int64_t i = 0; i < last; i += LANES)
        v_store(y + i, v_mul(v_load(e + i), one ? factor : v_load(factors + i)));
    v_store(y + last, v_mul(v_load(e + last), one ? factor : v_load(factors + last)));
}

/* A NaN that the maximum drops still reaches the sum, and so every result. */
void ISA(softmax)(float *y, int64_t y_pitch, const struct bundle *x, float *scratch)
{
    float values[MAX_BUNDLE] = {0};
    double totals[MAX_BUNDLE] = {0};
    int64_t pitch = kept_pitch(x);
    fold_with(FOLD_BOUND, x, values, totals, nullptr);
    for (int64_t r = 0; r < x->count; r++)
        values[r] = (float)totals[r];
    fold_with(FOLD_KEPT_EXPS, x, values, totals, scratch);
    for (int64_t r = 0; r < x->count; r++)
        values[r] = 1 / (float)totals[r];
    if (x->side_by_side)
        for (int64_t i = 0; i < x->length; i++)
            scale(y + i * y_pitch, scratch + i * pitch, values, false, x->count);
    else
        for (int64_t r = 0; r < x->count; r++)
            scale(y + r * y_pitch, scratch + r * pitch, values + r, true, x->length);
}

SPECIALIZED void normalize_part(float *y, const float *x, struct layer layer, vf mean, vf inverse,
                                int64_t i, int count)
{
    vf unit = v_mul(v_sub(v_load_part(x + i, count), mean), inverse);
    vf gain = v_load_part(layer.scale + i, count);
    v_store_part(y + i,
                 layer.bias ? v_fma(unit, gain, v_load_part(layer.bias + i, count))
                            : v_mul(unit, gain),
                 count);
}

void ISA(normalize)(float *y, int64_t y_pitch, const struct bundle *x, const struct layer *layer)
{
    const struct layer l = *layer;
    const int64_t length = x->length;
    float means[MAX_BUNDLE] = {0};
    double totals[MAX_BUNDLE] = {0};
    if (l.centred) {
        ISA(fold)(FOLD_SUM, x, means, totals);
        for (int64_t r = 0; r < x->count; r++)
            means[r] = average(totals[r], length);
    }
    ISA(fold)(FOLD_SQUARES, x, means, totals);
    for (int64_t r = 0; r < x->count; r++, y += y_pitch) {
        const float *line = x->data + r * x->pitch;
        vf mean = v_set(means[r]),
           inverse = v_set(1 / sqrtf(average(totals[r], length) + l.epsilon));
        int64_t i = 0;
        for (; i + LANES <= length; i += LANES)
            normalize_part(y, line, l, mean, inverse, i, LANES);
        if (i < length)
            normalize_part(y, line, l, mean, inverse, i, (int)(length - i));
    }
}

void ISA(rescale)(float *y, const float *x, int64_t count, float centre, float gain, float bias)
{
    int64_t last = max64(count - LANES, 0);
    for (int64_t i = 0; i < count; i += LANES) {
        int64_t at = min64(i, last);
        int part = (int)min64(count, LANES);
        vf centred = v_sub(v_load_part(x + at, part), v_set(centre));
        v_store_part(y + at, v_fma(centred, v_set(gain), v_set(bias)), part);
    }
}
