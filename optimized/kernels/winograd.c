/* Winograd's transforms of one tile, a vector of channels at a time. Each fetches the next tile. */
#include "optimized/kernels/parts.h"

#include "optimized/kernels/pair_transforms.h"
#include "ref/transforms.h"

/* Calls `f` with the side and type of `points` as its first, constant arguments. */
#define BY_FORM(points, f, ...)                                                                    \
    ((points).pairs       ? f(2, true, __VA_ARGS__)                                                \
     : (points).side == 6 ? f(6, false, __VA_ARGS__)                                               \
     : (points).side == 4 ? f(4, false, __VA_ARGS__)                                               \
                          : f(2, false, __VA_ARGS__))
/* One stage's transform along an axis, where `side` and `pairs` are in scope. */
#define ALONG(stage, ...)                                                                          \
    (pairs ? pairs_transform_##stage(__VA_ARGS__) : v_transform_##stage(side, __VA_ARGS__))

/* The results of the pass along the rows, by column. */
typedef vf halfway[WINOGRAD_SPAN][WINOGRAD_SPAN];

SPECIALIZED void store_column(int side, struct points to, int column, int64_t at, const vf *values)
{
    UNROLL
    for (int i = 0; i < side + 2; i++)
        v_store(to.data + (i * (side + 2) + column) * to.stride + at, values[i]);
}

SPECIALIZED void filters(int side, bool pairs, struct points to, const float *taps, int64_t stride)
{
    for (int64_t at = 0; at < to.count; at += LANES) {
        halfway columns;
        vf u[WINOGRAD_SPAN];
        for (int64_t i = 0; i < 3; i++) {
            const float *row = taps + 3 * i * stride + at;
            ALONG(filter, (vf[]){v_load(row), v_load(row + stride), v_load(row + 2 * stride)}, u);
            UNROLL
            for (int j = 0; j < side + 2; j++)
                columns[j][i] = u[j];
        }
        for (int j = 0; j < side + 2; j++) {
            ALONG(filter, columns[j], u);
            store_column(side, to, j, at, u);
        }
    }
}

void ISA(transform_filters)(struct points to, const float *taps, int64_t stride)
{
    BY_FORM(to, filters, to, taps, stride);
}

SPECIALIZED void input_vector(int side, bool pairs, bool whole, struct points to,
                              const struct patch *from, int64_t at, int lanes)
{
    halfway columns;
    vf d[WINOGRAD_SPAN], v[WINOGRAD_SPAN];
    int64_t stride = from->stride;
    for (int i = 0; i < side + 2; i++) {
        const float *row = from->rows[i];
        UNROLL
        for (int j = 0; j < side + 2; j++)
            d[j] = whole ? v_load(row + j * stride + at)
                   : row && j >= from->first && j < from->end
                       ? v_load_part(row + (j - from->first) * stride + at, lanes)
                       : v_set(0);
        if (whole && at % LINE_FLOATS == 0) {
            UNROLL
            for (int j = 2; j < side + 2; j++)
                fetch((uintptr_t)(row + at) +
                      (uintptr_t)((j + side) * stride * (int64_t)sizeof(float)));
        }
        ALONG(input, d, v);
        UNROLL
        for (int j = 0; j < side + 2; j++)
            columns[j][i] = v[j];
    }
    for (int j = 0; j < side + 2; j++) {
        if (whole && at % LINE_FLOATS == 0) {
            UNROLL
            for (int i = 0; i < side + 2; i++)
                fetch((uintptr_t)(to.data + (i * (side + 2) + j) * to.stride + at) +
                      2 * LINE_BYTES);
        }
        ALONG(input, columns[j], v);
        store_column(side, to, j, at, v);
    }
}

SPECIALIZED bool is_whole(const struct patch *patch, int size)
{
    return patch->rows[0] && patch->rows[size - 1] && patch->first == 0 && patch->end == size;
}

SPECIALIZED void input(int side, bool pairs, struct points to, const struct patch *from)
{
    int64_t at = 0;
    for (bool whole = is_whole(from, side + 2); whole && at + LANES <= to.count; at += LANES)
        input_vector(side, pairs, true, to, from, at, LANES);
    for (; at < to.count; at += LANES)
        input_vector(side, pairs, false, to, from, at, (int)min64(LANES, to.count - at));
}

void ISA(transform_input)(struct points to, const struct patch *from)
{
    BY_FORM(to, input, to, from);
}

/* Each finite sum adds 0 to what this gives, and any other a NaN. */
SPECIALIZED vf output_vector(int side, bool pairs, bool whole, const struct patch *to,
                             int64_t channel, const float *sums, int64_t stride,
                             const struct tile_finish how, int lanes)
{
    halfway columns;
    vf m[WINOGRAD_SPAN], y[WINOGRAD_SPAN], trouble = v_set(0);
    vf bias = how.bias ? v_load_part(how.bias + channel, lanes) : v_set(-0.0f);
    for (int i = 0; i < side + 2; i++) {
        UNROLL
        for (int j = 0; j < side + 2; j++)
            m[j] = v_load(sums + (i * (side + 2) + j) * stride);
        ALONG(output, m, y);
        UNROLL
        for (int j = 0; j < side; j++)
            columns[j][i] = y[j];
    }
    for (int j = to->first; j < to->end; j++) {
        int64_t at = (j - to->first) * to->stride + channel;
        ALONG(output, columns[j], y);
        vf total = y[0];
        UNROLL
        for (int i = 0; i < side; i++) {
            total = i == 0 ? total : v_add(total, y[i]);
            if (!whole && !to->rows[i])
                continue;
            if (whole && channel % LINE_FLOATS == 0)
                fetch((uintptr_t)(to->rows[i] + at) +
                      (uintptr_t)(side * to->stride * (int64_t)sizeof(float)));
            vf x = how.scale ? v_mul(y[i], v_load_part(how.scale + channel, lanes)) : y[i];
            x = pairs ? pairs_unscale(x) : v_add(x, bias);
            if (how.centre)
                x = v_fma(v_sub(x, v_load_part(how.centre + channel, lanes)),
                          v_load_part(how.gain + channel, lanes),
                          v_load_part(how.shift + channel, lanes));
            if (how.has_addend)
                x = v_add(
                    x, v_load_part(to->addends[i] + (j - to->first) * to->addend_stride + channel,
                                   lanes));
            x = how.relu ? v_relu(x) : x;
            x = how.raises ? v_at_least(x, v_set(how.low)) : x;
            x = how.lowers ? v_at_most(x, v_set(how.high)) : x;
            x = how.silu ? v_silu(x) : x;
            v_store_part(to->rows[i] + at, x, lanes);
        }
        trouble = pairs ? trouble : v_fma(total, v_set(0), trouble);
    }
    return trouble;
}

SPECIALIZED bool output(int side, bool pairs, const struct patch *to, struct points from,
                        const struct tile_finish *finish)
{
    const struct tile_finish usual = {.bias = pairs ? nullptr : finish->bias, .relu = !pairs};
    bool is_usual = finish->relu == usual.relu && !finish->has_addend && !finish->raises &&
                    !finish->lowers && !finish->scale && !finish->centre && !finish->silu &&
                    is_whole(to, side);
    vf trouble = v_set(0);
    for (int64_t at = 0; at < from.count; at += LANES) {
        int lanes = (int)min64(LANES, from.count - at);
        const float *sums = from.data + at;
        trouble = v_add(
            trouble,
            is_usual && lanes == LANES
                ? output_vector(side, pairs, true, to, at, sums, from.stride, usual, LANES)
                : output_vector(side, pairs, false, to, at, sums, from.stride, *finish, lanes));
    }
    vi differs = trouble != v_set(0);
    int32_t any = 0;
    for (int i = 0; i < LANES; i++)
        any |= differs[i];
    return !any;
}

bool ISA(transform_output)(const struct patch *to, struct points from,
                           const struct tile_finish *finish)
{
    return BY_FORM(from, output, to, from, finish);
}
