#include "ref/rules/winograd.h"

#include "ref/frame.h"
#include "ref/scalar.h"

#include "ref/transforms.h"

#define LEAST_CHANNELS 8
#define MOST_INPUTS 4096
/* In multiply-adds: fetching one weight, and transforming one point of one channel. */
#define FETCH_COST 8.0
#define TRANSFORM_COST 8.0
/* Tiles whose chains advance side by side. This changes no bit. */
#define BUNDLE 32

bool is_plain_3x3(const struct convolution *conv)
{
    const struct window *w = &conv->window;
    bool plain = w->rank == 2 && conv->groups == 1;
    for (int d = 0; plain && d < 2; d++)
        plain = w->kernel[d] == 3 && w->stride[d] == 1 && w->dilation[d] == 1;
    return plain;
}

int winograd_side(const struct call *c, const struct convolution *conv)
{
    const struct observer *observer = c->frame->observer;
    if (observer && observer->tile_sides && observer->tile_sides[c->node->id] >= 0)
        return observer->tile_sides[c->node->id];
    const struct window *w = &conv->window;
    bool fits = c->frame->program->model->fast && c->in[0]->dtype != LKS_FLOAT64 &&
                is_plain_3x3(conv) && min64(conv->inputs, conv->outputs) >= LEAST_CHANNELS &&
                conv->inputs <= MOST_INPUTS;
    double pairs = (double)conv->inputs * (double)conv->outputs;
    double least = 9 * pairs * ((double)w->out_count + FETCH_COST);
    int best = 0;
    for (int side = 2; fits && side <= WINOGRAD_SIDE; side += 2) {
        double tiles = (double)(ceil_div(w->out[0], side) * ceil_div(w->out[1], side));
        double cost = (side + 2) * (side + 2) *
                      (pairs * (tiles + FETCH_COST) +
                       tiles * (double)(conv->inputs + conv->outputs) * TRANSFORM_COST);
        if (cost < least) {
            least = cost;
            best = side;
        }
    }
    return best;
}

typedef float square[WINOGRAD_SPAN][WINOGRAD_SPAN];
enum stage { FILTER, INPUT, OUTPUT };

/* Transforms each of the rows, and leaves the results as columns. Twice does both axes. */
static void transform_rows(enum stage stage, int side, int rows, square s)
{
    square turned = {{0}};
    for (int i = 0; i < rows; i++) {
        float result[WINOGRAD_SPAN] = {0};
        if (stage == FILTER)
            v_transform_filter(side, s[i], result);
        else if (stage == INPUT)
            v_transform_input(side, s[i], result);
        else
            v_transform_output(side, s[i], result);
        for (int j = 0; j < WINOGRAD_SPAN; j++)
            turned[j][i] = result[j];
    }
    memcpy(s, turned, sizeof turned);
}

static void transform(enum stage stage, int side, square s)
{
    transform_rows(stage, side, stage == FILTER ? 3 : side + 2, s);
    transform_rows(stage, side, stage == OUTPUT ? side : side + 2, s);
}

struct bundle {
    float tile[BUNDLE];
};

struct tiling {
    const struct convolution *conv;
    int side, span, points;
    int64_t across, first, count; /* tiles in a row, and those of the present bundle */
    float *u;                     /* [output][point][input] */
    struct bundle *v;             /* [point][input] */
};

static void transform_weights(const struct tiling *t, const float *weights)
{
    int64_t inputs = t->conv->inputs;
    for (int64_t pair = 0; pair < t->conv->outputs * inputs; pair++) {
        square s = {};
        for (int tap = 0; tap < 9; tap++)
            s[tap / 3][tap % 3] = weights[pair * 9 + tap];
        transform(FILTER, t->side, s);
        for (int p = 0; p < t->points; p++)
            t->u[(pair / inputs * t->points + p) * inputs + pair % inputs] =
                s[p / t->span][p % t->span];
    }
}

static void transform_tile(const struct tiling *t, int64_t tile, int64_t channel, const float *x)
{
    const struct window *w = &t->conv->window;
    int64_t top = (t->first + tile) / t->across * t->side - w->pad_begin[0];
    int64_t left = (t->first + tile) % t->across * t->side - w->pad_begin[1];
    square s = {{0}};
    for (int64_t i = max64(top, 0); i < min64(top + t->span, w->in[0]); i++)
        for (int64_t j = max64(left, 0); j < min64(left + t->span, w->in[1]); j++)
            s[i - top][j - left] = x[channel * w->in_count + i * w->in[1] + j];
    transform(INPUT, t->side, s);
    for (int i = 0; i < t->span; i++)
        for (int j = 0; j < t->span; j++)
            t->v[(i * t->span + j) * t->conv->inputs + channel].tile[tile] = s[i][j];
}

static struct bundle chain(const float *u, const struct bundle *v, int64_t count)
{
    struct bundle sums = {{0}};
    for (int64_t i = 0; i < count; i++)
        for (int tile = 0; tile < BUNDLE; tile++)
            sums.tile[tile] = fmaf(u[i], v[i].tile[tile], sums.tile[tile]);
    return sums;
}

static void finish_channel(const struct tiling *t, int64_t channel, float *y)
{
    const struct window *w = &t->conv->window;
    int64_t inputs = t->conv->inputs;
    struct bundle sums[WINOGRAD_SPAN * WINOGRAD_SPAN] = {};
    for (int p = 0; p < t->points; p++)
        sums[p] = chain(t->u + (channel * t->points + p) * inputs, t->v + p * inputs, inputs);
    for (int64_t tile = 0; tile < t->count; tile++) {
        int64_t top = (t->first + tile) / t->across * t->side;
        int64_t left = (t->first + tile) % t->across * t->side;
        square s = {};
        for (int i = 0; i < t->span; i++)
            for (int j = 0; j < t->span; j++)
                s[i][j] = sums[i * t->span + j].tile[tile];
        transform(OUTPUT, t->side, s);
        for (int64_t i = top; i < min64(top + t->side, w->out[0]); i++)
            for (int64_t j = left; j < min64(left + t->side, w->out[1]); j++)
                y[channel * w->out_count + i * w->out[1] + j] = s[i - top][j - left];
    }
}

lks_status winograd_convolve(const struct call *c, const struct convolution *conv, int side,
                             const float *x, const float *weights, float *y)
{
    const struct window *w = &conv->window;
    struct tiling t = {conv, side, side + 2, (side + 2) * (side + 2), ceil_div(w->out[1], side)};
    int64_t tiles = t.across * ceil_div(w->out[0], side);
    TRY(SCRATCH(c, t.u, conv->outputs * t.points * conv->inputs));
    TRY(SCRATCH(c, t.v, t.points * conv->inputs));
    transform_weights(&t, weights);
    for (int64_t n = 0; n < conv->batch; n++) {
        for (t.first = 0; t.first < tiles; t.first += BUNDLE) {
            TRY(call_poll(c));
            t.count = min64(BUNDLE, tiles - t.first);
            for (int64_t channel = 0; channel < conv->inputs; channel++)
                for (int64_t tile = 0; tile < t.count; tile++)
                    transform_tile(&t, tile, channel, x + n * conv->inputs * w->in_count);
            for (int64_t channel = 0; channel < conv->outputs; channel++)
                finish_channel(&t, channel, y + n * conv->outputs * w->out_count);
        }
    }
    return LKS_OK;
}
