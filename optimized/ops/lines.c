#include "optimized/ops/lines.h"

#include "ref/real.h"

#include <assert.h>

/* From this length on, the blocks of a line may be shared among tasks. */
#define LONG_LINE (INT64_C(4) * SUM_BLOCK)
#define FEW_LINES 256
/* Contiguous lines up to this long would leave vectors half empty, so tasks turn them. */
#define SHORT_LINE 8
/* The floats that a kernel of several passes would like to hold, and the most that it may. */
#define CACHED_FLOATS 4096
#define MOST_FLOATS 65536

struct params {
    int axis;
    int beside; /* the axis along which lines are bundled, or the same one if there is no other */
    bool side_by_side, has_centres;
    int64_t most_lines;
    enum fold fold;
    double divisor;
    struct layer layer;
};

/* Makes the last of `axes` stand for them all, if their elements are evenly spaced. */
static bool merge_axes(struct lined *l, uint32_t axes)
{
    int64_t length = 1, stride = 1;
    for (int d = l->axis; d >= 0; d--) {
        if (!(axes >> d & 1) || l->x.dims[d] == 1)
            continue;
        if (length == 1)
            stride = l->x.strides[d];
        else if (l->x.strides[d] != stride * length)
            return false;
        length *= l->x.dims[d];
        l->x.dims[d] = 1;
    }
    l->x.dims[l->axis] = length;
    l->x.strides[l->axis] = stride;
    return true;
}

/* The innermost other axis that has several lines, or else the lines' own. */
static int axis_beside(const struct lined *l)
{
    int order[LKS_MAX_RANK];
    slot_order(&l->x, order);
    for (int i = l->x.rank - 1; i >= 0; i--)
        if (order[i] != l->axis && l->x.dims[order[i]] > 1)
            return order[i];
    return l->axis;
}

struct lined line_up(struct builder *b, struct slot x, uint32_t axes)
{
    struct lined l = {x, 31 - __builtin_clz(axes)};
    if (merge_axes(&l, axes)) {
        int beside = axis_beside(&l);
        l.side_by_side = beside != l.axis && l.x.strides[beside] == 1;
        if (l.side_by_side || l.x.strides[l.axis] == 1)
            return l;
    }
    int order[LKS_MAX_RANK], count = 0;
    for (unsigned chosen = 0; chosen < 2; chosen++)
        for (int d = 0; d < x.rank; d++)
            if ((axes >> d & 1) == chosen)
                order[count++] = d;
    lks_tensor shape = slot_shape(&x);
    l.x = new_slot(b, &shape, order);
    copy_into(b, l.x, x);
    merge_axes(&l, axes);
    return l;
}

/* Calls `work` on each bundle of the task's lines, with the address of its start in each slot. */
static void each_bundle(const struct task *task,
                        void (*work)(const struct task *, const struct bundle *, void *out,
                                     const float *centres))
{
    const struct step *step = task->step;
    const struct params *p = step->params;
    const struct slot *x = step->in, *centres = p->has_centres ? x + 1 : x;
    const struct slot *slots[] = {task->out, x, centres};
    unsigned held = 1U << p->axis;
    int64_t lines = box_merge(&task->box, p->beside, slots, COUNT_OF(slots), &held);
    int64_t out_step = task->out->strides[p->beside] * task->out->buffer->element_size;
    struct bundle bundle = {.length = x->dims[p->axis],
                            .pitch = x->strides[p->side_by_side ? p->axis : p->beside],
                            .side_by_side = p->side_by_side};
    struct box at = task->box;
    do {
        char *out = slot_at(task->out, at.lo);
        const float *in = slot_at(x, at.lo), *centre = slot_at(centres, at.lo);
        for (int64_t r = 0; r < lines; r += bundle.count) {
            bundle.data = in + r * x->strides[p->beside];
            bundle.count = min64(lines - r, p->most_lines);
            work(task, &bundle, out + r * out_step, centre + r * centres->strides[p->beside]);
        }
    } while (box_next(&task->box, held, at.lo));
}

static bool is_short(const struct bundle *x)
{
    return !x->side_by_side && x->length <= SHORT_LINE;
}

/* Row by row, since the partial vectors of a transposition this narrow are slower. */
static void copy_rows(const struct task *task, struct sheet to, struct sheet from,
                      const struct bundle *x)
{
    for (int64_t i = 0; i < x->length; i++) {
        task->kernels->copy(to, from, 1, x->count, sizeof(float));
        to.data += to.row_stride * (int64_t)sizeof(float);
        from.data += from.row_stride * (int64_t)sizeof(float);
    }
}

/* A copy of short lines in `space`, side by side. */
static struct bundle turned(const struct task *task, const struct bundle *x, float *space)
{
    copy_rows(task, (struct sheet){(char *)space, MAX_BUNDLE, 1},
              (struct sheet){(char *)x->data, 1, x->pitch}, x);
    return (struct bundle){space, x->count, x->length, MAX_BUNDLE, true};
}

static void fold_bundle(const struct task *task, const struct bundle *x, void *out,
                        const float *centres)
{
    const struct params *p = task->step->params;
    int64_t stride = task->out->strides[p->beside];
    float gathered[MAX_BUNDLE] = {0};
    double totals[MAX_BUNDLE];
    if (p->has_centres)
        for (int64_t r = 0; r < x->count; r++)
            gathered[r] = centres[r * task->step->in[1].strides[p->beside]];
    float space[SHORT_LINE * MAX_BUNDLE];
    struct bundle lines = is_short(x) ? turned(task, x, space) : *x;
    task->kernels->fold(p->fold, &lines, gathered, totals);
    lks_dtype dtype = slot_dtype(task->out);
    for (int64_t r = 0; p->divisor != 1 && r < x->count; r++)
        totals[r] /= p->divisor;
    if (dtype == LKS_FLOAT32)
        for (int64_t r = 0; r < x->count; r++)
            ((float *)out)[r * stride] = (float)totals[r];
    else if (dtype == LKS_FLOAT64)
        for (int64_t r = 0; r < x->count; r++)
            ((double *)out)[r * stride] = totals[r];
    else
        for (int64_t r = 0; r < x->count; r++)
            ((int64_t *)out)[r * stride] = (int64_t)totals[r];
}

static void softmax_bundle(const struct task *task, const struct bundle *x, void *out,
                           const float *)
{
    const struct params *p = task->step->params;
    int64_t pitch = task->out->strides[p->side_by_side ? p->axis : p->beside];
    if (!is_short(x)) {
        task->kernels->softmax(out, pitch, x, task->scratch);
        return;
    }
    float space[SHORT_LINE * MAX_BUNDLE];
    struct bundle lines = turned(task, x, space);
    task->kernels->softmax(space, lines.pitch, &lines, task->scratch);
    copy_rows(task, (struct sheet){out, 1, pitch}, (struct sheet){(char *)space, lines.pitch, 1},
              x);
}

static void layer_bundle(const struct task *task, const struct bundle *x, void *out, const float *)
{
    const struct step *step = task->step;
    const struct params *p = step->params;
    struct layer layer = p->layer;
    layer.scale = slot_at(&step->in[1], (int64_t[LKS_MAX_RANK]){0});
    layer.bias =
        step->first_operand > 2 ? slot_at(&step->in[2], (int64_t[LKS_MAX_RANK]){0}) : nullptr;
    task->kernels->normalize(out, task->out->strides[p->beside], x, &layer);
}

static void run_layer(const struct task *task)
{
    each_bundle(task, layer_bundle);
}

static void run_fold(const struct task *task)
{
    each_bundle(task, fold_bundle);
}

static void run_softmax(const struct task *task)
{
    each_bundle(task, softmax_bundle);
}

/* Adds the sums of a line's blocks, which are doubles. */
static void run_total(const struct task *task)
{
    const struct params *p = task->step->params;
    const struct slot *blocks = task->step->in;
    struct box at = task->box;
    do {
        const double *sums = slot_at(blocks, at.lo);
        double total = 0;
        for (int64_t i = 0; i < blocks->dims[p->axis]; i++)
            total += sums[i * blocks->strides[p->axis]];
        *(float *)slot_at(task->out, at.lo) = (float)(total / p->divisor);
    } while (box_next(&task->box, 0, at.lo));
}

static const struct kernel fold_kernel = {"reduction", .run = run_fold, .local = true};
static const struct kernel total_kernel = {"reduction", .run = run_total};
static const struct kernel softmax_kernel = {"softmax", .run = run_softmax, .local = true,
                                             .works_in_place = true};
static const struct kernel layer_kernel = {"layer norm", .run = run_layer, .local = true,
                                           .whole_inputs = 1U << 1 | 1U << 2};

/* Room for `length` results of each line, laid out as the lines are. */
static struct slot new_lines(struct builder *b, const struct lined *l, lks_dtype dtype,
                             int64_t length)
{
    int order[LKS_MAX_RANK];
    lks_tensor shape = tensor_of(dtype, l->x.rank, l->x.dims);
    shape.dims[l->axis] = length;
    slot_order(&l->x, order);
    return new_slot_after(b, &shape, order, &l->x);
}

/* in[0] is l->x. */
static struct step *add_line_step(struct builder *b, const struct kernel *kernel,
                                  const struct lined *l, struct slot out, int in_count,
                                  const struct slot *in)
{
    struct params *p = NEW(b, struct params, 1);
    *p = (struct params){l->axis, axis_beside(l), l->side_by_side, .most_lines = MAX_BUNDLE};
    struct step *step = add_step(b, kernel, p, 1, &out, in_count, in);
    step->grain[p->beside] = l->side_by_side ? SUM_LANES : 1;
    step->grain[l->axis] = out.dims[l->axis];
    assert(l->axis >= 0);
    step->whole_axes = 1U << l->axis;
    return step;
}

static void fold_into(struct builder *b, const struct kernel *kernel, struct slot out,
                      const struct lined *l, enum fold fold, const struct slot *centres,
                      double divisor)
{
    struct slot in[] = {l->x, centres ? slot_broadcast(*centres, out.rank, out.dims) : l->x};
    struct step *step = add_line_step(b, kernel, l, out, centres ? 2 : 1, in);
    struct params *p = step->params;
    p->has_centres = centres != nullptr;
    p->fold = fold;
    p->divisor = divisor;
    step->cost =
        3 + (double)line_length(l) * (fold == FOLD_EXPS || fold == FOLD_PRODUCT ? 0.6 : 0.1);
    step->least = l->side_by_side ? MAX_BUNDLE : 0;
}

/* The fold of each block of each line, as lines again. A sum is left unrounded. */
static struct lined fold_blocks(struct builder *b, const struct lined *l, enum fold fold,
                                const struct slot *centres)
{
    int axis = l->axis;
    int64_t length = line_length(l), full = length / SUM_BLOCK, rest = length % SUM_BLOCK;
    struct lined results = *l, part = *l;
    results.x = new_lines(b, l, fold <= FOLD_EXPS ? LKS_FLOAT64 : LKS_FLOAT32, full + (rest > 0));
    if (rest) {
        part.x = slot_slice(l->x, axis, length - rest, 1, rest);
        fold_into(b, &fold_kernel, slot_slice(results.x, axis, full, 1, 1), &part, fold, centres,
                  1);
    }
    part.x = slot_split_axis(slot_slice(l->x, axis, 0, 1, length - rest), axis, SUM_BLOCK);
    part.axis++;
    struct slot out = slot_insert_axis(slot_slice(results.x, axis, 0, 1, full), part.axis);
    struct slot repeated = centres ? slot_insert_axis(*centres, part.axis) : out;
    fold_into(b, &fold_kernel, out, &part, fold, centres ? &repeated : nullptr, 1);
    return results;
}

static struct slot fold_and_divide(struct builder *b, const struct lined *l, enum fold fold,
                                   const struct slot *centres, double divisor)
{
    struct slot out =
        new_lines(b, l, fold == FOLD_FIRST || fold == FOLD_LAST ? LKS_INT64 : LKS_FLOAT32, 1);
    if (fold > FOLD_MIN || line_length(l) < LONG_LINE || l->x.rank == LKS_MAX_RANK ||
        (!l->side_by_side && slot_count(&out) > FEW_LINES)) {
        fold_into(b, &fold_kernel, out, l, fold, centres, divisor);
    } else {
        struct lined blocks = fold_blocks(b, l, fold, centres);
        fold_into(b, fold <= FOLD_EXPS ? &total_kernel : &fold_kernel, out, &blocks, fold, nullptr,
                  divisor);
    }
    return out;
}

struct slot fold_lines(struct builder *b, const struct lined *l, enum fold fold,
                       const struct slot *centres)
{
    return fold_and_divide(b, l, fold, centres, 1);
}

struct slot average_lines(struct builder *b, const struct lined *l, enum fold fold,
                          const struct slot *centres)
{
    return fold_and_divide(b, l, fold, centres, (double)line_length(l));
}

struct slot line_norms(struct builder *b, const struct lined *l, int64_t p)
{
    return p == 1 ? fold_lines(b, l, FOLD_MAGNITUDES, nullptr)
                  : map1(b, MAP_sqrt, fold_lines(b, l, FOLD_SQUARES, nullptr));
}

static struct slot softmax_in_passes(struct builder *b, const struct lined *l)
{
    struct slot e = map1(b, MAP_exp, map2(b, MAP_sub, l->x, fold_lines(b, l, FOLD_MAX, nullptr)));
    struct lined terms = line_up(b, e, 1U << l->axis);
    return map2(b, MAP_mul, e,
                map2(b, MAP_div, scalar(b, 1), fold_lines(b, &terms, FOLD_SUM, nullptr)));
}

struct slot softmax_lines(struct builder *b, const struct lined *l)
{
    int64_t length = line_length(l),
            padded = l->side_by_side ? length : round_up(length, SUM_LANES);
    int64_t lines = clamp64(CACHED_FLOATS / padded, 1, MAX_BUNDLE);
    if (l->side_by_side || lines > SUM_LANES / 2)
        lines = round_up(lines, SUM_LANES);
    if (lines * padded > MOST_FLOATS)
        return softmax_in_passes(b, l);
    struct slot out = new_lines(b, l, LKS_FLOAT32, length);
    struct step *step = add_line_step(b, &softmax_kernel, l, out, 1, &l->x);
    struct params *p = step->params;
    p->most_lines = lines;
    step->unit_axis = l->side_by_side ? p->beside : l->axis;
    step->scratch = (size_t)(lines * padded) * sizeof(float);
    step->least = lines * length;
    step->cost = 0.8;
    return out;
}

bool normalize_lines(struct builder *b, const struct lined *l, bool centred, float epsilon,
                     const struct slot *scale, const struct slot *bias, struct slot *y)
{
    int64_t length = line_length(l);
    if (l->side_by_side || length > MOST_FLOATS)
        return false;
    struct slot in[] = {l->x, *scale, bias ? *bias : *scale};
    int count = bias ? 3 : 2;
    for (int i = 1; i < count; i++)
        in[i] = row_major(b, reshaped(b, in[i], 1, &length));
    *y = new_lines(b, l, LKS_FLOAT32, length);
    struct step *step = add_line_step(b, &layer_kernel, l, *y, count, in);
    struct params *p = step->params;
    p->layer = (struct layer){centred, epsilon};
    p->most_lines = clamp64(CACHED_FLOATS / length, 1, MAX_BUNDLE);
    step->unit_axis = l->axis;
    step->cost = 0.4;
    return true;
}
