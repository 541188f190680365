/*
 * A task takes a few tiles at a time. It transforms their inputs, multiplies at every point, and
 * transforms back. Each point's sums replace the inputs of the point before, which are in cache.
 */
#include "optimized/ops/winograd.h"

#include "optimized/ops/finishing.h"
#include "ref/real.h"

#include <math.h>
#include <string.h>

/* Tiles at a time, for each 8 lanes: wider vectors use up the filters sooner. */
#define LIGHT_TILES 18
#define HEAVY_TILES 24
/* The bound on those, and the count for a side of 2, whose tiles are small. */
#define MOST_TILES 54
/* Transformed weights beyond this come from memory, so they meet more tiles on each visit. */
#define LIGHT_BYTES (3 << 19)
/* Keeps the points of a tile in different cache sets. */
#define SKEW 16
/* With more output channels than this and than inputs, the scratch space would grow. */
#define TASK_CHANNELS 256
/* On less, the integer transforms cost more than they save. */
#define LEAST_PAIRS_CHANNELS 16
#define LEAST_PAIRS_PIXELS 16
/* With so many, 4 times any sum still fits in int32. */
#define MOST_PAIRS_INPUTS (INT32_MAX / (4 * 9 * 255 * 255))

enum { INPUT, FILTERS, WEIGHTS };
enum { SAMPLE, CHANNEL, ROW, COLUMN };

struct params {
    struct window window;
    enum tile_kind kind;
    int side, points, tiles;
    int span; /* outputs along a tile's side: all, or half of them after a pool */
    int64_t inputs, width, channels; /* the last is the most outputs of a task */
    int64_t pitch, stride; /* in the scratch space, from tile to tile and from point to point */
    struct finishing finishing;
};

/* The tiles in hand. */
struct batch {
    const struct task *task;
    const struct params *p;
    struct tile_finish finish;
    float *v, *m;
    int count;
    struct patch outputs[MOST_TILES], unpooled;
    int64_t origins[MOST_TILES][4];
};

/* The square from `origin` on, of which only the rows and columns in `inside` exist. */
static void find_patch(float **rows, struct patch *patch, const struct slot *slot,
                       const int64_t *origin, int size, const struct box *inside)
{
    int64_t at[] = {origin[SAMPLE], inside->lo[CHANNEL], 0,
                    max64(origin[COLUMN], inside->lo[COLUMN])};
    patch->first = (int)min64(at[COLUMN] - origin[COLUMN], size);
    patch->end = (int)clamp64(inside->hi[COLUMN] - origin[COLUMN], patch->first, size);
    for (int i = 0; i < size; i++) {
        at[ROW] = origin[ROW] + i;
        bool exists =
            at[ROW] >= inside->lo[ROW] && at[ROW] < inside->hi[ROW] && patch->first < patch->end;
        rows[i] = exists ? slot_at(slot, at) : nullptr;
    }
}

static void add_tile(struct batch *batch, const int64_t *origin)
{
    const struct params *p = batch->p;
    const struct task *task = batch->task;
    const struct slot *x = &task->step->in[INPUT],
                      *addends = finishing_addends(&p->finishing, task);
    struct patch in = {.stride = x->strides[COLUMN]}, *out = &batch->outputs[batch->count];
    struct box whole = slot_box(x);
    int64_t corner[] = {origin[SAMPLE], 0, origin[ROW] - p->window.pad_begin[0],
                        origin[COLUMN] - p->window.pad_begin[1]};
    find_patch(in.rows, &in, x, corner, p->side + 2, &whole);
    task->kernels->transform_input((struct points){p->side, batch->v + batch->count * p->pitch,
                                                   p->stride, p->inputs, p->kind == TILE_PAIRS},
                                   &in);
    int64_t place[] = {origin[SAMPLE], 0, origin[ROW] / p->side * p->span,
                       origin[COLUMN] / p->side * p->span};
    find_patch(out->rows, out, task->out, place, p->span, &task->box);
    if (p->finishing.addend)
        find_patch((float **)out->addends, out, addends, origin, p->side, &task->box);
    out->stride = task->out->strides[COLUMN];
    out->addend_stride = addends->strides[COLUMN];
    memcpy(batch->origins[batch->count++], origin, sizeof *batch->origins);
}

/* One output's sum, as the precise convolution has it. */
static float precise_sum(const struct batch *batch, const int64_t *out)
{
    const struct window *w = &batch->p->window;
    const struct slot *x = &batch->task->step->in[INPUT],
                      *weights = &batch->task->step->in[WEIGHTS];
    float total = 0, sum = 0;
    int64_t term = 0;
    for (int64_t tap = 0; tap < w->taps; tap++) {
        int64_t at[] = {out[SAMPLE], 0, window_source(w, 0, out[ROW], tap / 3),
                        window_source(w, 1, out[COLUMN], tap % 3)};
        bool inside =
            at[ROW] >= 0 && at[ROW] < w->in[0] && at[COLUMN] >= 0 && at[COLUMN] < w->in[1];
        const float *pixel = inside ? slot_at(x, at) : nullptr;
        for (int64_t i = 0; i < batch->p->inputs && !isnan(sum); i++) {
            float weight;
            memcpy(&weight, slot_at(weights, (int64_t[]){out[CHANNEL], i, tap / 3, tap % 3}),
                   sizeof weight);
            sum = fmaf(pixel ? pixel[i] : 0, weight, sum);
            if (++term % CHAIN_TERMS == 0 && term < w->taps * batch->p->inputs) {
                total = term == CHAIN_TERMS ? sum : total + sum;
                sum = 0;
            }
        }
    }
    return term > CHAIN_TERMS || isnan(total) ? total + sum : sum;
}

/* Stores a tile's sums as they are, replaces those that are not finite, and then finishes them. */
static void repair(const struct batch *batch, const struct patch *patch, const int64_t *origin,
                   struct points sums)
{
    const struct task *task = batch->task;
    task->kernels->transform_output(patch, sums, &(struct tile_finish){0});
    struct tile t = {.rows = 1, .resume = true, .finish = &batch->finish};
    for (int i = 0; i < sums.side; i++) {
        for (int j = patch->first; patch->rows[i] && j < patch->end; j++) {
            t.out[0] = patch->rows[i] + (j - patch->first) * patch->stride;
            if (batch->finish.has_addend)
                t.addend[0] = patch->addends[i] + (j - patch->first) * patch->addend_stride;
            for (int64_t k = 0; k < sums.count; k++)
                if (!isfinite(t.out[0][k]))
                    t.out[0][k] =
                        precise_sum(batch, (int64_t[]){origin[SAMPLE], task->box.lo[CHANNEL] + k,
                                                       origin[ROW] + i, origin[COLUMN] + j});
            for (t.column = 0; t.column < sums.count; t.column += t.columns) {
                t.columns = (int)min64(batch->p->width, sums.count - t.column);
                task->kernels->tile(TILE_PRODUCT, &t);
            }
        }
    }
}

/* The maxima of the 2x2 squares of `from`, a whole tile, that fall inside `to`. */
static void halve(const struct kernels *kernels, const struct patch *to, const struct patch *from,
                  int span, int64_t channels)
{
    struct stretch taps[4];
    struct tile t = {taps, COUNT_OF(taps)};
    int height = kernels->tile_rows(TILE_MAXIMUM, kernels->panel);
    for (int pixel = 0; pixel < span * span; pixel++) {
        int64_t i = pixel / span, j = pixel % span;
        if (to->rows[i] && j >= to->first && j < to->end) {
            for (int tap = 0; tap < 4; tap++)
                for (int r = t.rows; r < (t.rows ? t.rows + 1 : height); r++)
                    taps[tap].a[r] = from->rows[2 * i + tap / 2] + (2 * j + tap % 2) * from->stride;
            t.out[t.rows++] = to->rows[i] + (j - to->first) * to->stride;
        }
        if (t.rows == 0 || (t.rows < height && pixel + 1 < span * span))
            continue;
        for (t.column = 0; t.column < channels; t.column += t.columns) {
            t.columns = (int)min64(kernels->panel, channels - t.column);
            t.a_shift = t.column;
            kernels->tile(TILE_MAXIMUM, &t);
        }
        t.rows = 0;
    }
}

static void write_tile(const struct batch *batch, int tile, int64_t channels)
{
    const struct params *p = batch->p;
    const struct kernels *kernels = batch->task->kernels;
    struct points sums = {p->side, batch->m + tile * p->pitch, p->stride, channels,
                          p->kind == TILE_PAIRS};
    const struct patch *patch = p->span < p->side ? &batch->unpooled : &batch->outputs[tile];
    if (!kernels->transform_output(patch, sums, &batch->finish))
        repair(batch, patch, batch->origins[tile], sums);
    if (p->span < p->side)
        halve(kernels, &batch->outputs[tile], patch, p->span, channels);
}

/* Shares the tiles among as few register tiles as can be, and says how many. */
static int list_groups(const struct batch *batch, struct tile *groups, struct stretch *stretches)
{
    const struct params *p = batch->p;
    int height = batch->task->kernels->tile_rows(p->kind, (int)p->width), count = 0;
    for (int first = 0; first < batch->count; first += height, count++) {
        int rows = (int)min64(height, batch->count - first);
        groups[count] =
            (struct tile){&stretches[count], 1, rows, (int)p->width, .b_stride = p->width};
        stretches[count].length = p->inputs;
        for (int r = 0; r < height; r++) {
            int64_t tile = first + (r < rows ? r : 0);
            stretches[count].a[r] = batch->v + tile * p->pitch;
            groups[count].out[r] = batch->m + tile * p->pitch;
        }
    }
    /* Between them they fetch the next panel of filters. */
    for (int i = 0; i < count; i++)
        groups[i].ahead_step = p->width * (int64_t)sizeof(float) / max64(count, 2);
    return count;
}

static void flush(struct batch *batch)
{
    const struct params *p = batch->p;
    const struct task *task = batch->task;
    const struct slot *filters = &task->step->in[FILTERS];
    struct tile groups[MOST_TILES / 4];
    struct stretch stretches[MOST_TILES / 4];
    int group_count = list_groups(batch, groups, stretches);
    int64_t channels = task->box.hi[CHANNEL] - task->box.lo[CHANNEL];
    const float *first = slot_at(filters, (int64_t[]){task->box.lo[CHANNEL] / p->width, 0, 0});
    for (int point = 0; point < p->points; point++, first += filters->strides[1]) {
        const float *u = first;
        for (int64_t column = 0; column < channels; column += p->width, u += filters->strides[0]) {
            bool last = column + p->width >= channels;
            uintptr_t next =
                (uintptr_t)(last ? first : u) + (uintptr_t)filters->strides[last] * sizeof(float);
            for (struct tile *t = groups; t < groups + group_count; t++) {
                t->a_shift = point * p->stride;
                t->column = point * p->stride + column;
                t->b = u;
                t->ahead = next + (uintptr_t)((t - groups) * t->ahead_step * p->inputs);
                task->kernels->tile(p->kind, t);
            }
        }
    }
    for (int tile = 0; tile < batch->count; tile++)
        write_tile(batch, tile, channels);
    batch->count = 0;
}

static void run(const struct task *task)
{
    const struct params *p = task->step->params;
    struct batch batch;
    batch.task = task;
    batch.p = p;
    batch.finish = finishing_for(&p->finishing, task);
    batch.m = task->scratch;
    batch.v = batch.m + p->stride;
    batch.count = 0;
    batch.unpooled = (struct patch){.end = p->side, .stride = p->channels};
    for (int64_t i = 0; p->span < p->side && i < p->side; i++)
        batch.unpooled.rows[i] = batch.v + p->points * p->stride + i * p->side * p->channels;
    struct box tiles = task->box;
    tiles.hi[CHANNEL] = tiles.lo[CHANNEL] + 1;
    for (int d = ROW; d <= COLUMN; d++) {
        tiles.lo[d] /= p->span;
        tiles.hi[d] = ceil_div(tiles.hi[d], p->span);
    }
    struct box at = tiles;
    /* Even batches, since each reads all the filters. */
    int64_t count = box_count(&tiles), height = task->kernels->tile_rows(p->kind, (int)p->width);
    int64_t size = min64(round_up(ceil_div(count, ceil_div(count, p->tiles)), height), p->tiles);
    for (bool more = true; more;) {
        add_tile(&batch,
                 (int64_t[]){at.lo[SAMPLE], 0, at.lo[ROW] * p->side, at.lo[COLUMN] * p->side});
        more = box_next(&tiles, 0, at.lo);
        if (batch.count == size || !more)
            flush(&batch);
    }
}

static struct range reach(const struct step *step, int axis, struct range out)
{
    const struct params *p = step->params;
    if (axis < ROW)
        return out;
    int64_t pad = p->window.pad_begin[axis - ROW], size = p->window.in[axis - ROW];
    return (struct range){clamp64(out.begin / p->span * p->side - pad, 0, size),
                          clamp64(ceil_div(out.end, p->span) * p->side + 2 - pad, 0, size)};
}

static int absorb(struct step *step, int count)
{
    return finishing_absorb(&((struct params *)step->params)->finishing, step, count);
}

static bool absorb_halving(struct step *step)
{
    struct params *p = step->params;
    if (p->finishing.addend || p->span < p->side)
        return false;
    p->span /= 2;
    step->grain[ROW] = step->grain[COLUMN] = p->span;
    step->suits[COLUMN] /= 2;
    step->least /= 4;
    step->least_region /= 4;
    step->cost *= 4;
    step->scratch += (size_t)(p->channels * p->side * p->side) * sizeof(float);
    return true;
}

static const struct kernel winograd_kernel = {"winograd",
                                              .run = run,
                                              .local = true,
                                              .reach = reach,
                                              .whole_inputs = 1U << FILTERS | 1U << WEIGHTS,
                                              .unaligned_inputs = 1U << WEIGHTS,
                                              .absorb = absorb,
                                              .absorb_halving = absorb_halving};
static const struct kernel pairs_kernel = {"integer winograd", .run = run, .local = true,
                                           .reach = reach, .whole_inputs = 1U << FILTERS};

/* [panel, tap, channels] to [panel, point, channels]. */
static void run_filters(const struct task *task)
{
    const struct params *p = task->step->params;
    const struct slot *taps = task->step->in;
    for (int64_t at[LKS_MAX_RANK] = {task->box.lo[0], 0, task->box.lo[2]}; at[0] < task->box.hi[0];
         at[0]++) {
        struct points to = {p->side, slot_at(task->out, at), task->out->strides[1],
                            task->box.hi[2] - at[2], p->kind == TILE_PAIRS};
        task->kernels->transform_filters(to, slot_at(taps, at), taps->strides[1]);
    }
}

static const struct kernel filters_kernel = {"winograd", .run = run_filters};

/* Each point's filters are padded, or all that a task writes at once would share a cache set. */
static struct slot transform_filters(struct builder *b, struct params *p, struct slot panels)
{
    int64_t length = p->inputs * p->width;
    lks_tensor shape = {LKS_FLOAT32, 3, {panels.dims[0], p->points, length + SKEW}};
    struct slot taps = reshaped(b, panels, 3, (int64_t[]){panels.dims[0], 9, length});
    struct slot filters = slot_slice(new_slot(b, &shape, nullptr), 2, 0, 1, length);
    struct step *step = add_step(b, &filters_kernel, p, 1, &filters, 1, &taps);
    step->grain[1] = p->points;
    step->cost = 0.3;
    return filters;
}

static void size_tasks(struct step *step, const struct params *p, bool heavy,
                       const struct kernels *kernels)
{
    int64_t outputs = step->out->dims[CHANNEL], pixels = (int64_t)p->tiles * p->side * p->side;
    step->unit_axis = CHANNEL;
    step->whole_axes = 1U << CHANNEL;
    step->grain[CHANNEL] = p->width;
    step->most[CHANNEL] = p->channels;
    step->grain[ROW] = step->grain[COLUMN] = p->side;
    step->suits[COLUMN] = (int64_t)p->side * kernels->tile_rows(p->kind, (int)p->width);
    step->cost =
        0.3 + 0.15 * (double)(p->inputs * p->points) / (kernels->lanes * p->side * p->side);
    step->scratch = (size_t)((p->points + 1) * p->stride) * sizeof(float);
    step->least = pixels * outputs;
    step->least_region = 2 * step->least;
    if (heavy && slot_count(step->out) < step->least_region)
        step_cut_first(step, CHANNEL);
}

/* `weights` is NULL for pairs, whose sums never need repair. */
static struct slot convolve(struct builder *b, const struct convolution *conv, int side,
                            struct slot x, const struct slot *weights, struct slot panels)
{
    struct params *p = NEW(b, struct params, 1);
    *p = (struct params){conv->window,
                         weights ? TILE_PRODUCT : TILE_PAIRS,
                         side,
                         (side + 2) * (side + 2),
                         .span = side,
                         .inputs = x.dims[CHANNEL],
                         .width = panels.dims[2]};
    bool heavy = p->points * p->inputs * conv->outputs * (int64_t)sizeof(float) > LIGHT_BYTES;
    int64_t tiles =
        conv->batch * ceil_div(conv->window.out[0], side) * ceil_div(conv->window.out[1], side);
    int usual = (heavy ? HEAVY_TILES : LIGHT_TILES) * (int)ceil_div(b->kernels->lanes, 8);
    p->tiles = (int)min64(side == 2 ? MOST_TILES : min64(usual, MOST_TILES), tiles);
    p->channels = round_up(min64(conv->outputs, max64(p->inputs, TASK_CHANNELS)), p->width);
    p->pitch = round_up(max64(p->inputs, p->channels), 16);
    p->stride = round_up(p->tiles * p->pitch, 2 * SKEW) + SKEW;
    lks_tensor shape = convolution_output(conv, LKS_FLOAT32);
    struct slot in[] = {with_unit_axis(b, x, CHANNEL), transform_filters(b, p, panels),
                        weights ? *weights : x};
    struct slot out = new_slot_along(b, &shape, CHANNEL);
    struct step *step =
        add_step(b, weights ? &winograd_kernel : &pairs_kernel, p, 1, &out, weights ? 3 : 2, in);
    size_tasks(step, p, heavy, b->kernels);
    return out;
}

struct slot winograd(struct builder *b, const struct convolution *conv, int side, struct slot x,
                     struct slot weights, struct slot panels)
{
    return convolve(b, conv, side, x, &weights, panels);
}

bool winograd_suits_pairs(const struct convolution *conv)
{
    return is_plain_3x3(conv) && min64(conv->inputs, conv->outputs) >= LEAST_PAIRS_CHANNELS &&
           conv->inputs <= MOST_PAIRS_INPUTS && conv->window.out_count >= LEAST_PAIRS_PIXELS;
}

struct slot winograd_pairs(struct builder *b, const struct convolution *conv, struct slot x,
                           struct slot panels)
{
    return convolve(b, conv, 2, x, nullptr, panels);
}
