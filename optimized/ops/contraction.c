#include "optimized/ops/contraction.h"

#include "optimized/ops/finishing.h"
#include "ref/real.h"

/* Terms taken at a time, so that their part of a panel stays in the second-level cache. */
#define BLOCK_TERMS 1024
/* Weights beyond this do not stay there, so a task takes few panels and many pixels. */
#define LIGHT_BYTES (320 << 10)
#define HEAVY_PIXELS INT64_C(288)

enum { INPUT, PANELS };

/* The window along the axis on which neighbouring pixels lie. */
struct line {
    int axis; /* -1 if there is but one pixel */
    int64_t size, taps, stride, dilation, pad;
    struct range interior; /* the outputs whose taps all land on input */
};

struct params {
    struct contraction c;
    struct kernel kernel;
    struct line line;
    struct range terms;
    int64_t width, block;
    bool fetches;
    const float *padding;
    struct finishing finishing;
};

/* A task's walk over its pixels, for one block of terms. */
struct sweep {
    const struct task *task;
    const struct params *p;
    struct range terms;
    struct tile tile;
    int height;
    struct stretch *stretches;
    const float **rows; /* for each tap across the line, its row of input, or NULL in the padding */
    int64_t row_start;  /* the pixel that those point at */
    const float *panels;
    int64_t shift; /* of the tile's pixels since its stretches were listed */
    int64_t first_column, first_group, first_panel;
    int64_t length; /* of a line, in the task's box */
    /* Heavy weights are fetched for the next block, a share with each tile. These count bytes. */
    int64_t ahead, share, shares_left;
};

static bool by_lane(enum tile_kind kind)
{
    return kind == TILE_DEPTHWISE || kind == TILE_MAXIMUM;
}

/* Runs the tile's pixels against each panel of the task. */
static void flush(struct sweep *s)
{
    const struct params *p = s->p;
    const struct slot *panels = &s->task->step->in[PANELS];
    struct tile *t = &s->tile;
    if (t->rows == 0)
        return;
    for (int r = t->rows; r < s->height; r++)
        for (int i = 0; i < t->stretch_count; i++)
            s->stretches[i].a[r] = s->stretches[i].a[0];
    int64_t first = s->task->box.lo[p->c.channel], end = s->task->box.hi[p->c.channel];
    int64_t within = s->first_column, group = s->first_group, panel = s->first_panel;
    for (int64_t channel = first; channel < end; channel += t->columns, panel++) {
        t->columns = (int)min64(p->width, p->c.outputs - within);
        t->column = channel - first;
        t->a_shift = s->shift + (by_lane(p->c.kind) ? channel : group * p->c.inputs);
        if (s->panels)
            t->b = s->panels + panel * panels->strides[p->c.channel];
        t->ahead = (uintptr_t)t->b + (uintptr_t)s->ahead;
        s->task->kernels->tile(p->c.kind, t);
        within += t->columns;
        if (within == p->c.outputs)
            within = 0, group++;
    }
    t->rows = 0;
    s->ahead += s->share;
    if (--s->shares_left == 0)
        s->ahead = s->share = t->ahead_step = 0;
}

/* Fills in s->rows, and says whether all of them are input. */
static bool find_rows(struct sweep *s, const int64_t *index)
{
    const struct window *w = &s->p->c.window;
    const struct slot *x = &s->task->step->in[INPUT];
    int64_t tap[MAX_SPATIAL] = {0}, at[LKS_MAX_RANK];
    int first = x->rank - w->rank, count = 0;
    bool all = true;
    for (int d = 0; d < x->rank; d++)
        at[d] = d == s->p->c.channel || d >= first ? 0 : index[d];
    s->row_start = s->p->line.axis < 0 ? 0 : at[s->p->line.axis];
    do {
        bool inside = true;
        for (int d = 0; d < w->rank - 1; d++) {
            at[first + d] = window_source(w, d, index[first + d], tap[d]);
            inside &= at[first + d] >= 0 && at[first + d] < w->in[d];
        }
        s->rows[count++] = inside ? slot_at(x, at) : nullptr;
        all &= inside;
    } while (w->rank > 1 && index_next(tap, w->kernel, w->rank - 1));
    return all;
}

/*
 * Lists the terms of `count` pixels from `x` on, as the tile's next rows. A stretch is the channels
 * under one tap or, if `merged`, under all the taps along the line.
 */
static void list_terms(struct sweep *s, int64_t x, int count, int64_t x_stride, bool merged)
{
    const struct line *line = &s->p->line;
    int64_t taps = merged ? 1 : line->taps, span = s->p->c.inputs * (merged ? line->taps : 1);
    int64_t term = s->terms.begin, within = 0, row = 0, tap = 0;
    if (term > 0) {
        within = term % span;
        row = term / span / taps;
        tap = term / span % taps;
    }
    struct stretch *stretch = s->stretches;
    for (; term < s->terms.end; term += stretch++->length, within = 0) {
        stretch->length = min64(span - within, s->terms.end - term);
        const float *input = s->rows[row], **a = stretch->a + s->tile.rows;
        int64_t source = x * line->stride + tap * line->dilation - line->pad;
        for (int r = 0; r < count; r++, source += line->stride)
            a[r] = input && source >= 0 && source < line->size
                       ? input + (source - s->row_start) * x_stride + within
                       : s->p->padding;
        if (++tap == taps)
            tap = 0, row++;
    }
    s->tile.stretch_count = (int)(stretch - s->stretches);
    s->shift = 0;
}

static int64_t stride_along(const struct slot *slot, int axis)
{
    return axis < 0 ? 0 : slot->strides[axis];
}

/* A change of panels ends a tile. Otherwise it runs on from one line into the next. */
static void use_panels(struct sweep *s, const int64_t *index)
{
    const struct slot *panels = &s->task->step->in[PANELS];
    int64_t at[LKS_MAX_RANK] = {0};
    for (int d = 0; d < panels->rank - 2; d++)
        at[d] = d == s->p->c.channel ? 0 : index[d];
    at[panels->rank - 2] = s->terms.begin;
    const float *start = slot_at(panels, at);
    if (start != s->panels)
        flush(s);
    s->panels = start;
    s->tile.b_stride = panels->strides[panels->rank - 2];
}

static void sweep_line(struct sweep *s, const int64_t *index)
{
    const struct params *p = s->p;
    const struct line *line = &p->line;
    const struct step *step = s->task->step;
    const struct slot *addends = finishing_addends(&p->finishing, s->task);
    struct tile *t = &s->tile;
    if (p->c.kind != TILE_MAXIMUM)
        use_panels(s, index);
    bool unpadded = find_rows(s, index), listed = false;
    int64_t x_stride = stride_along(&step->in[INPUT], line->axis);
    int64_t out_stride = stride_along(s->task->out, line->axis);
    int64_t addend_stride = stride_along(addends, line->axis);
    bool merges = !by_lane(p->c.kind) && line->dilation * x_stride == p->c.inputs;
    float *out = slot_at(s->task->out, index);
    const float *addend = slot_at(addends, index);
    int64_t first = line->axis < 0 ? 0 : index[line->axis];
    int64_t end = first + s->length;

    for (int64_t x = first; x < end;) {
        int count = (int)min64(s->height - t->rows, end - x);
        bool interior =
            count == s->height && x >= line->interior.begin && x + count <= line->interior.end;
        if (interior && listed)
            s->shift += count * line->stride * x_stride;
        else
            list_terms(s, x, count, x_stride, interior && merges);
        listed = interior && unpadded;
        for (; count > 0; count--, x++, t->rows++) {
            t->out[t->rows] = out + (x - first) * out_stride;
            t->addend[t->rows] = addend + (x - first) * addend_stride;
        }
        if (t->rows == s->height)
            flush(s);
    }
}

static int64_t most_stretches(const struct params *p)
{
    return min64(p->c.window.taps, p->block + 1);
}

/* With no window, lines that follow each other evenly are one. Gives the axes that a line holds. */
static unsigned find_lines(struct sweep *s)
{
    const struct task *task = s->task;
    const struct params *p = s->p;
    const struct slot *slots[] = {task->out, &task->step->in[INPUT], &task->step->in[PANELS],
                                  finishing_addends(&p->finishing, task)};
    unsigned held = 1U << p->c.channel;
    int axis = p->line.axis;
    if (p->c.window.rank == 0) {
        s->length = box_merge(&task->box, axis, slots, COUNT_OF(slots), &held);
        return held;
    }
    s->length = task->box.hi[axis] - task->box.lo[axis];
    return held | 1U << axis;
}

/* The next block is the same panels' next terms or else, most likely, the next task's panels. */
static void plan_fetching(struct sweep *s)
{
    const struct params *p = s->p;
    const struct box *box = &s->task->box;
    const struct slot *panels = &s->task->step->in[PANELS];
    int64_t channels = box->hi[p->c.channel] - box->lo[p->c.channel];
    int64_t row = p->width * (int64_t)sizeof(float), terms = s->terms.end - s->terms.begin;
    int64_t tiles = ceil_div(box_count(box) / channels, s->height);
    int64_t next = s->tile.finish ? ceil_div(channels, p->width) * panels->strides[p->c.channel] -
                                        (s->terms.begin - p->terms.begin) * p->width
                                  : terms * p->width;
    s->tile.ahead_step = row / clamp64(tiles, 2, 8);
    s->ahead = next * (int64_t)sizeof(float);
    s->share = s->tile.ahead_step * terms;
    s->shares_left = ceil_div(row, s->tile.ahead_step);
}

static void run(const struct task *task)
{
    const struct params *p = task->step->params;
    struct tile_finish finish = finishing_for(&p->finishing, task);
    int64_t first = task->box.lo[p->c.channel];
    struct sweep s = {.task = task,
                      .p = p,
                      .tile.stretches = task->scratch,
                      .height = task->kernels->tile_rows(p->c.kind, (int)p->width),
                      .stretches = task->scratch,
                      .first_column = first % p->c.outputs,
                      .first_group = first / p->c.outputs};
    s.rows = (const float **)(s.stretches + most_stretches(p));
    s.first_panel = s.first_group * ceil_div(p->c.outputs, p->width) + s.first_column / p->width;
    unsigned held = find_lines(&s);

    for (int64_t term = p->terms.begin; term < p->terms.end; term += p->block) {
        s.terms = (struct range){term, min64(term + p->block, p->terms.end)};
        s.tile.resume = term > p->terms.begin;
        s.tile.finish = s.terms.end == p->terms.end ? &finish : nullptr;
        if (p->fetches)
            plan_fetching(&s);
        struct box at = task->box;
        do
            sweep_line(&s, at.lo);
        while (box_next(&task->box, held, at.lo));
        flush(&s);
    }
}

static struct range reach(const struct step *step, int axis, struct range out)
{
    const struct window *w = &((const struct params *)step->params)->c.window;
    int d = axis - (step->out->rank - w->rank);
    if (d < 0)
        return out;
    return (struct range){
        clamp64(window_source(w, d, out.begin, 0), 0, w->in[d]),
        clamp64(window_source(w, d, out.end - 1, w->kernel[d] - 1) + 1, 0, w->in[d])};
}

static int absorb(struct step *step, int count)
{
    return finishing_absorb(&((struct params *)step->params)->finishing, step, count);
}

/* With no window, pixels lie along the innermost axis that has several and one set of panels. */
static struct line line_of(const struct contraction *c, const struct slot *out,
                           const struct slot *panels)
{
    const struct window *w = &c->window;
    if (w->rank > 0) {
        int d = w->rank - 1;
        struct range interior = {window_outputs_inside(w, d, 0).begin,
                                 window_outputs_inside(w, d, w->kernel[d] - 1).end};
        return (struct line){out->rank - 1,  w->in[d],        w->kernel[d], w->stride[d],
                             w->dilation[d], w->pad_begin[d], interior};
    }
    int axis = out->rank - 1;
    while (axis >= 0 && (axis == c->channel || out->dims[axis] == 1 || panels->strides[axis] != 0))
        axis--;
    return (struct line){axis,        INT64_MAX,     .taps = 1,
                         .stride = 1, .dilation = 1, .interior = {0, INT64_MAX}};
}

static void size_tasks(struct step *step, struct params *p, const struct kernels *kernels)
{
    const struct contraction *c = &p->c;
    int64_t terms = p->terms.end - p->terms.begin, channels = c->groups * c->outputs;
    int64_t padded = round_up(c->outputs, kernels->lanes);
    step->unit_axis = c->channel;
    step->whole_axes = 1U << c->channel;
    step->grain[c->channel] = c->groups > 1 ? c->outputs : p->width;
    step->cost = 0.05 + (by_lane(c->kind) ? 0.3 : 0.15) * (double)(terms * padded) /
                            (double)(kernels->lanes * c->outputs);
    step->scratch = (size_t)most_stretches(p) * sizeof(struct stretch) +
                    (size_t)(c->window.taps / p->line.taps) * sizeof(float *);
    if (p->line.axis >= 0)
        step->suits[p->line.axis] = kernels->tile_rows(c->kind, (int)p->width);
    step->least = 48 * channels;
    int64_t bytes = terms * channels * (int64_t)sizeof(float);
    if (bytes <= LIGHT_BYTES || by_lane(c->kind))
        return;
    int64_t panels = max64(LIGHT_BYTES / (p->block * p->width * (int64_t)sizeof(float)), 1);
    step->most[c->channel] = round_up(panels * p->width, step->grain[c->channel]);
    step->least_region = HEAVY_PIXELS * channels;
    p->fetches = step->in[PANELS].strides[step->out->rank] == p->width;
    int64_t pixels = slot_count(step->out) / channels;
    if (pixels >= 4 * HEAVY_PIXELS) {
        step->least = HEAVY_PIXELS * min64(step->most[c->channel], channels);
        return;
    }
    step->least = min64(pixels, HEAVY_PIXELS) * max64(step->grain[c->channel], 32);
    step_cut_first(step, c->channel);
}

/* `panels` with the output's axes, where its own axis of panels stands for the channels. */
static struct slot spread_panels(struct slot panels, const struct slot *out, int channel)
{
    int perm[LKS_MAX_RANK];
    while (panels.rank < out->rank + 2)
        panels = slot_insert_axis(panels, 0);
    for (int d = 0; d < panels.rank; d++) {
        perm[d] = d == channel ? out->rank - 1 : d > channel && d < out->rank ? d - 1 : d;
        if (panels.dims[d] == 1)
            panels.strides[d] = 0;
    }
    return slot_permute(panels, perm);
}

static bool halves(const struct contraction *c)
{
    const struct window *w = &c->window;
    bool fits = c->kind == TILE_MAXIMUM && w->rank == 2;
    for (int d = 0; fits && d < 2; d++)
        fits = w->kernel[d] == 2 && w->stride[d] == 2 && w->dilation[d] == 1 &&
               w->pad_begin[d] == 0 && 2 * w->out[d] <= w->in[d];
    return fits;
}

static struct slot contract_terms(struct builder *b, const struct contraction *c,
                                  const lks_tensor *shape, const struct slot *in,
                                  struct range terms)
{
    struct slot out = new_slot_along(b, shape, c->channel);
    bool weighted = c->kind != TILE_MAXIMUM;
    int64_t count = terms.end - terms.begin;
    struct params *p = NEW(b, struct params, 1);
    *p = (struct params){
        .c = *c,
        .kernel = {c->name, .run = run, .local = true, .reach = c->window.rank ? reach : nullptr,
                   .whole_inputs = 1U << PANELS, .unaligned_inputs = 1U << PANELS, .absorb = absorb,
                   .halves = halves(c)},
        .line = line_of(c, &out, &in[PANELS]),
        .terms = terms,
        .width = weighted ? in[PANELS].dims[in[PANELS].rank - 1] : b->kernels->panel,
        .block = ceil_div(count, ceil_div(count, BLOCK_TERMS))};
    if (c->window.rank > 0) {
        int64_t length = in[INPUT].dims[c->channel] + p->block;
        float *padding = NEW(b, float, length);
        for (int64_t i = 0; !weighted && i < length; i++)
            padding[i] = -INFINITY;
        p->padding = padding;
    }
    size_tasks(add_step(b, &p->kernel, p, 1, &out, 1 + weighted, in), p, b->kernels);
    return out;
}

/* A window of one tap that never lands on padding is only a choice of pixels. */
static bool is_pointwise(const struct contraction *c)
{
    const struct window *w = &c->window;
    bool pointwise = w->taps == 1 && !by_lane(c->kind);
    for (int d = 0; d < w->rank; d++)
        pointwise &= w->pad_begin[d] == 0 && window_source(w, d, w->out[d] - 1, 0) < w->in[d];
    return pointwise;
}

struct slot contract(struct builder *b, const struct contraction *c, const lks_tensor *shape,
                     struct slot x, const struct slot *panels)
{
    struct contraction plain = *c;
    plain.window.rank = 0;
    if (is_pointwise(c)) {
        for (int d = 0, axis = x.rank - c->window.rank; d < c->window.rank; d++, axis++)
            x = slot_slice(x, axis, 0, c->window.stride[d], c->window.out[d]);
        c = &plain;
    }
    struct slot in[] = {with_unit_axis(b, x, c->channel), x};
    lks_tensor pixels = *shape;
    pixels.dims[c->channel] = x.dims[c->channel];
    if (c->window.rank == 0)
        in[INPUT] = slot_broadcast(in[INPUT], pixels.rank, pixels.dims);
    if (panels)
        in[PANELS] = spread_panels(*panels, &in[INPUT], c->channel);
    int64_t terms = c->window.taps * c->inputs,
            chain = panels && c->kind != TILE_PAIRS ? CHAIN_TERMS : terms;
    struct slot sum = contract_terms(b, c, shape, in, (struct range){0, min64(chain, terms)});
    for (int64_t term = chain; term < terms; term += chain) {
        struct range part = {term, min64(term + chain, terms)};
        sum = map2(b, MAP_add, sum, contract_terms(b, c, shape, in, part));
    }
    return sum;
}
