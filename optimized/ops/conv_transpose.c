/*
 * Transposed convolution, on maps whose channels are innermost. Within a box of bands all pixels
 * have the same taps, so they fill tiles together, and each tap resumes the sums of the one before.
 */
#include "optimized/ops/contraction.h"
#include "optimized/ops/table.h"
#include "ref/real.h"
#include "ref/rules/bands.h"
#include "ref/rules/product.h"

/* A task takes so few channels that the weights of one box stay in the second-level cache. */
#define TASK_WEIGHT_BYTES (192 << 10)

enum { INPUT, PANELS, BIAS };

struct params {
    struct convolution conv;
    struct banded_axis axes[MAX_SPATIAL];
    enum tile_kind kind;
    int64_t most_taps; /* of any box */
};

struct tap {
    struct stretch stretch;
    const float *line; /* its input for the first pixel of the present line */
    int64_t number;    /* in the kernel */
};

/* A task's walk over one box. */
struct walk {
    const struct task *task;
    const struct params *p;
    struct band bands[MAX_SPATIAL];
    struct tap *taps;
    int64_t tap_count;
    struct tile tile;
    int height;
};

/* Runs the tile's pixels against each panel of the task. */
static void flush(struct walk *w)
{
    const struct convolution *conv = &w->p->conv;
    const struct step *step = w->task->step;
    const struct slot *panels = &step->in[PANELS];
    const float *weights = slot_at(panels, (int64_t[3]){0});
    int64_t first = w->task->box.lo[1], width = panels->dims[2];
    struct tile_finish finish = {0};
    struct tile *t = &w->tile;
    if (step->first_operand > BIAS)
        finish.bias = slot_at(&step->in[BIAS], &first);
    for (int64_t i = 0; i < w->tap_count; i++)
        for (int r = t->rows; r < w->height; r++)
            w->taps[i].stretch.a[r] = w->taps[i].stretch.a[0];
    int64_t group = first / conv->outputs, within = first % conv->outputs;
    int64_t panel = group * ceil_div(conv->outputs, width) + within / width;
    for (int64_t channel = first; channel < w->task->box.hi[1]; channel += t->columns, panel++) {
        t->columns = (int)min64(width, conv->outputs - within);
        t->column = channel - first;
        t->a_shift = w->p->kind == TILE_DEPTHWISE ? channel : group * conv->inputs;
        t->stretch_count = w->tap_count > 0;
        for (int64_t i = 0; i < max64(w->tap_count, 1); i++) {
            int64_t term = w->tap_count > 0 ? w->taps[i].number * conv->inputs : 0;
            t->stretches = &w->taps[i].stretch;
            t->b = weights + panel * panels->strides[0] + term * width;
            t->resume = i > 0;
            t->finish = i + 1 >= w->tap_count ? &finish : nullptr;
            w->task->kernels->tile(w->p->kind, t);
        }
        within += t->columns;
        if (within == conv->outputs)
            within = 0, group++;
    }
    t->rows = 0;
}

/* `u` is a sample, then a position in each band. */
static void find_taps(struct walk *w, const int64_t *u)
{
    const struct window *window = &w->p->conv.window;
    int64_t t[MAX_SPATIAL] = {0}, counts[MAX_SPATIAL], at[LKS_MAX_RANK] = {u[0]};
    for (int d = 0; d < window->rank; d++)
        counts[d] = w->bands[d].taps;
    for (struct tap *tap = w->taps; tap < w->taps + w->tap_count; tap++) {
        tap->number = 0;
        for (int d = 0; d < window->rank; d++) {
            const struct banded_axis *axis = &w->p->axes[d];
            tap->number = tap->number * window->kernel[d] + w->bands[d].tap + t[d] * axis->tap_step;
            at[2 + d] = w->bands[d].in + u[1 + d] - t[d] * axis->in_step;
        }
        tap->line = slot_at(&w->task->step->in[INPUT], at);
        tap->stretch.length = w->p->conv.inputs;
        index_next(t, counts, window->rank);
    }
}

static void walk_line(struct walk *w, const int64_t *u, int64_t count)
{
    const struct window *window = &w->p->conv.window;
    const struct slot *y = w->task->out;
    int64_t at[LKS_MAX_RANK] = {u[0], w->task->box.lo[1]};
    for (int d = 0; d < window->rank; d++)
        at[2 + d] = w->bands[d].out + u[1 + d] * window->stride[d];
    float *out = slot_at(y, at);
    int64_t out_stride = y->strides[y->rank - 1] * window->stride[window->rank - 1];
    int64_t in_stride = w->task->step->in[INPUT].strides[y->rank - 1];
    find_taps(w, u);
    for (int64_t i = 0; i < count; i++) {
        for (struct tap *tap = w->taps; tap < w->taps + w->tap_count; tap++)
            tap->stretch.a[w->tile.rows] = tap->line + i * in_stride;
        w->tile.out[w->tile.rows++] = out + i * out_stride;
        if (w->tile.rows == w->height)
            flush(w);
    }
}

static void walk_box(struct walk *w)
{
    const struct window *window = &w->p->conv.window;
    const struct box *task = &w->task->box;
    struct box part = {1 + window->rank, {task->lo[0]}, {task->hi[0]}};
    w->tap_count = 1;
    for (int d = 0; d < window->rank; d++) {
        struct range u = range_inside(w->bands[d].out - task->lo[2 + d], window->stride[d],
                                      w->bands[d].count, task->hi[2 + d] - task->lo[2 + d]);
        if (u.begin == u.end)
            return;
        part.lo[1 + d] = u.begin;
        part.hi[1 + d] = u.end;
        w->tap_count *= w->bands[d].taps;
    }
    struct box at = part;
    do
        walk_line(w, at.lo, part.hi[window->rank] - part.lo[window->rank]);
    while (box_next(&part, 1U << window->rank, at.lo));
    if (w->tile.rows > 0)
        flush(w);
}

static void run(const struct task *task)
{
    const struct params *p = task->step->params;
    int64_t width = task->step->in[PANELS].dims[2], choice[MAX_SPATIAL] = {0}, choices[MAX_SPATIAL];
    struct walk w = {task, p, .taps = task->scratch, .tile.b_stride = width,
                     .height = task->kernels->tile_rows(p->kind, (int)width)};
    int rank = p->conv.window.rank;
    for (int d = 0; d < rank; d++)
        choices[d] = p->axes[d].count;
    do {
        for (int d = 0; d < rank; d++)
            w.bands[d] = p->axes[d].bands[choice[d]];
        walk_box(&w);
    } while (index_next(choice, choices, rank));
}

static struct range reach(const struct step *step, int axis, struct range out)
{
    const struct window *w = &((const struct params *)step->params)->conv.window;
    int d = axis - 2;
    if (d < 0)
        return out;
    int64_t begin = ceil_div(out.begin - window_source(w, d, 0, w->kernel[d] - 1), w->stride[d]);
    int64_t end = ceil_div(out.end + w->pad_begin[d], w->stride[d]);
    return (struct range){clamp64(begin, 0, w->in[d]), clamp64(end, 0, w->in[d])};
}

static const struct kernel transposed_kernel = {"transposed convolution", .run = run, .local = true,
                                                .reach = reach,
                                                .whole_inputs = 1U << PANELS | 1U << BIAS};

static void size_tasks(struct step *step, const struct params *p, const struct kernels *kernels)
{
    const struct convolution *conv = &p->conv;
    int64_t width = step->in[PANELS].dims[2], terms = p->most_taps * conv->inputs, phases = 1;
    int64_t grain = conv->groups > 1 ? conv->outputs : width;
    for (int d = 0; d < conv->window.rank; d++)
        phases *= min64(conv->window.stride[d], conv->window.out[d]);
    step->unit_axis = 1;
    step->whole_axes = 1U << 1;
    step->grain[1] = grain;
    step->most[1] = round_up(max64(TASK_WEIGHT_BYTES / (terms * (int64_t)sizeof(float)), 1), grain);
    int64_t channels = min64(step->most[1], step->out->dims[1]);
    step->least = min64(48 * phases, 1024) * channels;
    step->least_region = min64(48 * phases, 1024) * step->out->dims[1];
    step->cost = 0.1 + 0.15 * (double)(terms * round_up(conv->outputs, kernels->lanes)) /
                           (double)(kernels->lanes * conv->outputs);
    step->scratch = (size_t)p->most_taps * sizeof(struct tap);
    if (channels < step->out->dims[1])
        step_cut_first(step, 1);
}

static bool conv_transpose(struct builder *b)
{
    const struct call *call = b->call;
    struct params *p = NEW(b, struct params, 1);
    struct convolution *conv = &p->conv;
    must(b, convolution_transposed(call, call->in[0], call->in[1], call->in[2], conv));
    if (!window_fits(&conv->window))
        return false;
    p->most_taps = 1;
    for (int d = 0; d < conv->window.rank; d++) {
        must(b, bands_of(call, &conv->window, d, b->arena, &p->axes[d]));
        p->most_taps *=
            min64(ceil_div(conv->window.kernel[d], p->axes[d].tap_step), conv->window.in[d]);
    }
    if (p->most_taps * conv->inputs > CHAIN_TERMS)
        return false;
    struct slot weights = slot_insert_axis(*b->in[1], 0);
    if (conv->groups > 1 && conv->inputs == 1 && conv->outputs == 1) {
        p->kind = TILE_DEPTHWISE;
        conv->outputs = conv->groups;
        conv->groups = 1;
    } else {
        p->kind = TILE_PRODUCT;
        weights = slot_swap_axes(slot_split_axis(*b->in[1], 0, conv->inputs), 1, 2);
    }
    struct slot in[3] = {with_unit_axis(b, *b->in[0], 1), pack_groups(b, weights)};
    if (b->in[2])
        in[BIAS] = with_unit_axis(b, *b->in[2], 0);
    lks_tensor y = tensor_like(call->out, LKS_FLOAT32);
    b->out[0] = new_slot_along(b, &y, 1);
    size_tasks(add_step(b, &transposed_kernel, p, 1, b->out, b->in[2] ? 3 : 2, in), p, b->kernels);
    return true;
}

LOWERINGS(conv_transpose) = {
    {"ConvTranspose", conv_transpose},
    {0},
};
