#include "ref/rules/bands.h"

#include <assert.h>

/* The bands of the outputs phase, phase + stride, phase + 2 * stride and so on. */
static lks_status cut_phase(const struct call *c, const struct window *w, int d, int64_t phase,
                            struct arena *arena, struct banded_axis *axis)
{
    int64_t first = 0, limit = min64(w->kernel[d], axis->tap_step);
    while (first < limit && (phase - window_source(w, d, 0, first)) % w->stride[d] != 0)
        first++;
    int64_t taps = first < limit ? ceil_div(w->kernel[d] - first, axis->tap_step) : 0;
    int64_t in = (phase - window_source(w, d, 0, first)) / w->stride[d];

    struct band *band = nullptr;
    for (int64_t out = phase; out < w->out[d]; out += w->stride[d], in++) {
        struct range t = range_inside(w->in[d] - 1 - in, axis->in_step, taps, w->in[d]);
        struct band next = {out, 0, first + t.begin * axis->tap_step, t.end - t.begin,
                            in - t.begin * axis->in_step};
        if (!band || band->tap != next.tap || band->taps != next.taps) {
            band = ARENA_PUSH(arena, axis->bands, axis->count, c->err);
            if (!band)
                return error_status(c->err);
            *band = next;
        }
        band->count++;
    }
    return call_poll(c);
}

lks_status bands_of(const struct call *c, const struct window *w, int d, struct arena *arena,
                    struct banded_axis *axis)
{
    int64_t common = greatest_common_divisor(w->stride[d], w->dilation[d]);
    *axis = (struct banded_axis){w->stride[d] / common, w->dilation[d] / common};
    assert(axis->in_step > 0);
    for (int64_t phase = 0; phase < min64(w->stride[d], w->out[d]); phase++)
        TRY(cut_phase(c, w, d, phase, arena, axis));
    return LKS_OK;
}
