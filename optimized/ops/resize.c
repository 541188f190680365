/* Resize and Upsample. Nearest picks elements, and the other modes filter one axis at a time. */
#include "ref/rules/resize.h"
#include "optimized/ops/picking.h"
#include "optimized/ops/table.h"

struct pass {
    int axis;
    struct filter filter;
    /* For each output, the lowest input that it or a later one reads, and the end of the earlier.
     */
    struct range *bounds;
};

static struct range reach(const struct step *step, int axis, struct range out)
{
    const struct pass *p = step->params;
    return axis == p->axis ? (struct range){p->bounds[out.begin].begin, p->bounds[out.end - 1].end}
                           : out;
}

/* A task's taps all fit in the input's ring, so they pass its end at most once. */
static struct filter filter_for(const struct task *task)
{
    const struct pass *p = task->step->params;
    const struct slot *x = task->step->in;
    const struct track *rows = &x->tracks[ROWS];
    int64_t first = task->box.lo[p->axis];
    struct filter f = p->filter;
    f.taps += first;
    f.weights += first * f.pitch;
    f.origin = p->bounds[first].begin;
    if (wrapping_axes(x) >> p->axis & 1) {
        int64_t left = x->ring - (rows->start + f.origin * rows->scale) % x->ring;
        f.wrap = f.origin + ceil_div(left, rows->scale);
        f.wrap_span = x->ring_span;
    }
    return f;
}

static void run(const struct task *task)
{
    const struct pass *p = task->step->params;
    const struct slot *x = task->step->in, *y = task->out, *slots[] = {x, y};
    const struct filter f = filter_for(task);
    unsigned own = 1U << p->axis, held = own | wrapping_axes(x);
    int inner = innermost_axis(task, held);
    int64_t length = box_merge(&task->box, inner, slots, COUNT_OF(slots), &held);
    held = (held & ~wrapping_axes(x)) | own;
    struct sheet to = {nullptr, y->strides[p->axis], stride_along(y, inner)};
    struct sheet from = {nullptr, x->strides[p->axis], stride_along(x, inner)};
    struct box at = task->box;
    do {
        struct box source = at;
        source.lo[p->axis] = f.origin;
        to.data = slot_at(y, at.lo);
        from.data = slot_at(x, source.lo);
        task->kernels->filter(to, from, &f, at.hi[p->axis] - at.lo[p->axis], length);
    } while (box_next(&task->box, held, at.lo));
}

static const struct kernel filter_kernel = {"resize", .run = run, .local = true, .reach = reach};

static struct pass *tabulate(struct builder *b, const struct resize *resize, int axis)
{
    const struct resize_axis *a = &resize->axes[axis];
    struct filter_taps *taps = NEW(b, struct filter_taps, a->out);
    struct range *bounds = NEW(b, struct range, a->out);
    float *weights = NEW(b, float, a->out * a->max_taps);
    double *exact = NEW(b, double, a->max_taps);
    for (int64_t i = 0, end = 0; i < a->out; i++) {
        struct taps found = resize_taps(resize, axis, i, exact);
        taps[i] = (struct filter_taps){(int32_t)found.first, (int32_t)found.count};
        bounds[i].end = end = max64(end, found.first + found.count);
        for (int64_t t = 0; t < found.count; t++)
            weights[i * a->max_taps + t] = (float)exact[t];
    }
    for (int64_t i = a->out - 1, begin = a->in; i >= 0; i--)
        bounds[i].begin = begin = min64(begin, taps[i].first);
    struct pass *p = NEW(b, struct pass, 1);
    *p = (struct pass){axis, {taps, weights, a->max_taps, .wrap = a->in}, bounds};
    return p;
}

static struct slot filter_axis(struct builder *b, const struct resize *resize, int axis,
                               struct slot x)
{
    lks_tensor shape = slot_shape(&x);
    shape.dims[axis] = resize->axes[axis].out;
    struct slot out = new_resized(b, &x, shape.dims);
    struct step *step = add_step(b, &filter_kernel, tabulate(b, resize, axis), 1, &out, 1, &x);
    step->unit_axis = step->order[x.rank - 1];
    step->cost = (step->unit_axis == axis ? 0.5 : 0.1) * (double)resize->axes[axis].max_taps;
    return out;
}

/* Rounds half to even and saturates. Adding +0 turns -0 into it. */
static struct slot rounded(struct builder *b, struct slot x, lks_dtype dtype)
{
    x = map2(b, MAP_at_least, map1(b, MAP_round, x), scalar(b, (float)dtype_min(dtype)));
    x = map2(b, MAP_at_most, x, scalar(b, (float)dtype_max(dtype)));
    return map2(b, MAP_add, x, scalar(b, 0));
}

static bool interpolate(struct builder *b, const struct resize *resize)
{
    lks_dtype dtype = slot_dtype(b->in[0]);
    if (!dtype_in(dtype, FLOAT32 | HALVES | (SHORT_INTEGERS & ~BOOLS)))
        return false;
    struct slot x = converted(b, *b->in[0], LKS_FLOAT32);
    for (int d = x.rank - 1; d >= 0; d--)
        if (!resize->axes[d].unchanged)
            x = filter_axis(b, resize, d, x);
    b->out[0] = dtype_is_float(dtype) ? x : rounded(b, x, dtype);
    return true;
}

static bool nearest(struct builder *b, const struct resize *resize)
{
    struct choice choices[LKS_MAX_RANK] = {0};
    for (int d = 0; d < b->in[0]->rank; d++) {
        const struct resize_axis *a = &resize->axes[d];
        if (a->unchanged)
            continue;
        int64_t *sources = NEW(b, int64_t, a->out);
        double weight;
        for (int64_t i = 0; i < a->out; i++)
            sources[i] = resize_taps(resize, d, i, &weight).first;
        choices[d] = (struct choice){a->out, .sources = sources, .ascending = true};
    }
    b->out[0] = pick(b, *b->in[0], choices, nullptr);
    return true;
}

static bool resize(struct builder *b)
{
    struct resize r;
    must(b, resize_of(b->call, &r));
    for (int d = 0; d < b->in[0]->rank; d++)
        if (!r.axes[d].unchanged && r.axes[d].out * r.axes[d].max_taps > MAX_TABLE)
            return false;
    return !r.extrapolates && (r.mode == RESIZE_NEAREST ? nearest(b, &r) : interpolate(b, &r));
}

LOWERINGS(resize) = {
    {"Resize", resize, .types = ANY_TYPE},
    {"Upsample", resize, .types = ANY_TYPE},
    {0},
};
