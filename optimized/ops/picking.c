#include "optimized/ops/picking.h"

#include <string.h>

/* From this many bytes on, a run is worth a call. */
#define LONG_RUN 1024
/* So many rows are still in the cache when their far ends are written. */
#define MOST_ROWS 16
#define SHORT_ROW 64

/* in[1] is the constant, or else the sources of the axis `listed`. */
struct params {
    struct choice choices[LKS_MAX_RANK];
    unsigned chosen; /* the axes that have a choice */
    int listed;
    int stacked; /* the axis across which to stack rows, or -1 for the innermost */
};

static bool is_within(struct range r, int64_t i)
{
    return i >= r.begin && i < r.end;
}

static const int64_t *entry(const struct choice *c, int64_t i)
{
    return c->sources + (i < c->straight.end ? i : i - (c->straight.end - c->straight.begin));
}

/* -1 for the constant. */
static int64_t source_of(const struct choice *c, int64_t i)
{
    return is_within(c->straight, i) ? i - c->straight.begin : c->sources ? *entry(c, i) : -1;
}

static struct range reach(const struct step *step, int axis, struct range out)
{
    const struct params *p = step->params;
    const struct choice *c = &p->choices[axis];
    int64_t length = step->in->dims[axis];
    if (axis == p->listed)
        return (struct range){0, length};
    if (!c->sources)
        return (struct range){clamp64(out.begin - c->straight.begin, 0, length),
                              clamp64(out.end - c->straight.begin, 0, length)};
    struct range in = {length, 0};
    for (int64_t i = out.begin; i < out.end; i++) {
        in = (struct range){min64(in.begin, source_of(c, i)), max64(in.end, source_of(c, i) + 1)};
        if (c->ascending || is_within(c->straight, i))
            i = max64(i, (c->ascending ? out.end : min64(out.end, c->straight.end)) - 2);
    }
    return in;
}

/* Runs of `bytes`, with strides in bytes too. */
struct runs {
    char *to;
    const char *from;
    int64_t to_stride, from_stride, bytes;
};

/* Each run is moved in pieces, of which the last overlaps the one before it. */
[[gnu::always_inline]] static inline void move_runs(struct runs r, const int64_t *sources,
                                                    int64_t count, int64_t piece)
{
    int64_t last = r.bytes - piece;
    if (last == 0) {
        for (int64_t j = 0; j < count; j++)
            memcpy(r.to + j * r.to_stride, r.from + sources[j] * r.from_stride, (size_t)piece);
        return;
    }
    for (int64_t j = 0; j < count; j++, r.to += r.to_stride) {
        const char *from = r.from + sources[j] * r.from_stride;
        for (int64_t at = 0; at < last; at += piece)
            memcpy(r.to + at, from + at, (size_t)piece);
        memcpy(r.to + last, from + last, (size_t)piece);
    }
}

static void pick_runs(struct runs r, const int64_t *sources, int64_t count)
{
    if (r.bytes >= LONG_RUN)
        move_runs(r, sources, count, r.bytes);
    else if (r.bytes >= 64)
        move_runs(r, sources, count, 64);
    else if (r.bytes >= 16)
        move_runs(r, sources, count, 16);
    else if (r.bytes >= 8)
        move_runs(r, sources, count, 8);
    else if (r.bytes >= 4)
        move_runs(r, sources, count, 4);
    else
        move_runs(r, sources, count, 1);
}

/*
 * A row is some outputs along one axis, each a contiguous run. A task goes through stacks of rows
 * that are neighbours along a second axis in the input too. Either axis is -1 if there is none.
 */
struct stack {
    const struct task *task;
    struct choice choices[LKS_MAX_RANK];
    int along, across;
    int64_t height, length;
    int64_t at[LKS_MAX_RANK];
};

/* Copies a part of each row that lies wholly before, within or after the straight range. */
static void copy_part(const struct stack *s, struct range part)
{
    const struct task *task = s->task;
    const struct slot *x = task->step->in, *y = task->out;
    int64_t at[LKS_MAX_RANK] = {0}, source[LKS_MAX_RANK] = {0}, count = part.end - part.begin;
    if (count <= 0)
        return;
    bool inside = true;
    for (int d = 0; d < x->rank; d++) {
        at[d] = d == s->along ? part.begin : s->at[d];
        source[d] = source_of(&s->choices[d], at[d]);
        inside &= source[d] >= 0;
    }
    int64_t size = x->buffer->element_size;
    int64_t to_step = stride_along(y, s->along), from_step = inside * stride_along(x, s->along);
    struct sheet to = {slot_at(y, at), stride_along(y, s->across), 1};
    struct sheet from = {slot_at(inside ? x : x + 1, source), inside * stride_along(x, s->across),
                         inside};
    bool tabled = inside && count > 1 && !is_within(s->choices[s->along].straight, part.begin);
    if (count == 1 || (!tabled && to_step == s->length && from_step == inside * s->length)) {
        task->kernels->copy(to, from, s->height, count * s->length, (size_t)size);
        return;
    }
    for (int64_t r = 0; r < s->height; r++) {
        char *out = to.data + r * to.row_stride * size,
             *in = from.data + r * from.row_stride * size;
        if (tabled)
            pick_runs((struct runs){out, in - source[s->along] * from_step * size, to_step * size,
                                    from_step * size, s->length * size},
                      entry(&s->choices[s->along], part.begin), count);
        else
            task->kernels->copy((struct sheet){out, to_step, 1},
                                (struct sheet){in, from_step, inside}, count, s->length,
                                (size_t)size);
    }
}

static void copy_stack(const struct stack *s)
{
    struct range all = {0, 1}, straight = all;
    if (s->along >= 0) {
        all = (struct range){s->task->box.lo[s->along], s->task->box.hi[s->along]};
        straight.begin = clamp64(s->choices[s->along].straight.begin, all.begin, all.end);
        straight.end = clamp64(s->choices[s->along].straight.end, all.begin, all.end);
    }
    copy_part(s, (struct range){all.begin, straight.begin});
    copy_part(s, straight);
    copy_part(s, (struct range){straight.end, all.end});
}

/* The stacks that lie one after another across the rows. */
static void copy_stacks(struct stack *s)
{
    struct range straight = s->choices[s->across].straight;
    int64_t *at = &s->at[s->across], end = s->task->box.hi[s->across];
    for (*at = s->task->box.lo[s->across]; *at < end; *at += s->height) {
        s->height = is_within(straight, *at) ? min64(straight.end, end) - *at : 1;
        s->height = min64(s->height, MOST_ROWS);
        copy_stack(s);
    }
}

int innermost_axis(const struct task *task, unsigned excluded)
{
    for (int i = task->box.rank - 1; i >= 0; i--) {
        int d = task->step->order[i];
        if (!(excluded >> d & 1) && task->box.hi[d] - task->box.lo[d] > 1)
            return d;
    }
    return -1;
}

static void run(const struct task *task)
{
    const struct params *p = task->step->params;
    const struct slot *x = task->step->in, *slots[] = {task->out, x};
    const struct box *box = &task->box;
    struct stack s = {task, .height = 1, .length = 1};
    memcpy(s.choices, p->choices, sizeof s.choices);
    memcpy(s.at, box->lo, sizeof s.at);
    if (p->listed >= 0)
        s.choices[p->listed].sources = slot_at(x + 1, (int64_t[LKS_MAX_RANK]){0});

    unsigned special = p->chosen | wrapping_axes(x), held = special;
    int inner = innermost_axis(task, 0);
    if (inner >= 0 && x->strides[inner] == 1 && task->out->strides[inner] == 1)
        s.length = box_merge(box, inner, slots, COUNT_OF(slots), &held);
    held &= ~special;
    s.along = innermost_axis(task, held | wrapping_axes(x));
    held |= s.along < 0 ? 0 : 1U << s.along;
    unsigned taken = held | wrapping_axes(x);
    s.across =
        p->stacked >= 0 && !(taken >> p->stacked & 1) ? p->stacked : innermost_axis(task, taken);
    held |= s.across < 0 ? 0 : 1U << s.across;
    do {
        if (s.across < 0)
            copy_stack(&s);
        else
            copy_stacks(&s);
    } while (box_next(box, held, s.at));
}

static const struct kernel pick_kernel = {"pick",
                                          .run = run,
                                          .local = true,
                                          .reach = reach,
                                          .whole_inputs = 1U << 1,
                                          .unaligned_inputs = 1U << 0};

struct slot new_resized(struct builder *b, const struct slot *x, const int64_t *dims)
{
    lks_tensor shape = tensor_of(slot_dtype(x), x->rank, dims);
    bool channels_last = x->rank == 4 && x->dims[1] > 1 && x->strides[1] == 1;
    return channels_last ? new_slot_along(b, &shape, 1) : new_slot_like(b, &shape, x);
}

/* Short rows of planes stack better across the planes, where no border breaks the stack. */
static int stack_planes(struct step *step, unsigned chosen)
{
    const struct slot *out = step->out;
    if (!(chosen >> step->unit_axis & 1) || out->dims[step->unit_axis] > SHORT_ROW)
        return -1;
    for (int i = out->rank - 1; i >= 0; i--) {
        int d = step->order[i];
        if (chosen >> d & 1 || out->dims[d] < MOST_ROWS / 2)
            continue;
        if (i < out->rank - 2)
            step->most[d] = MOST_ROWS;
        return d;
    }
    return -1;
}

static struct slot add_pick(struct builder *b, struct slot x, const struct choice *choices,
                            int listed, const struct slot *second)
{
    struct params *p = NEW(b, struct params, 1);
    int64_t dims[LKS_MAX_RANK];
    p->listed = listed;
    for (int d = 0; d < x.rank; d++) {
        p->chosen |= choices[d].length ? 1U << d : 0;
        p->choices[d] = choices[d].length ? choices[d] : (struct choice){x.dims[d], {0, x.dims[d]}};
        dims[d] = p->choices[d].length;
    }
    if (!p->chosen)
        return x;
    struct slot out = new_resized(b, &x, dims), in[] = {x, second ? *second : x};
    struct step *step = add_step(b, &pick_kernel, p, 1, &out, second ? 2 : 1, in);
    step->unit_axis = step->order[x.rank - 1];
    p->stacked = stack_planes(step, p->chosen);
    step->cost = p->chosen >> step->unit_axis & 1 ? 0.4 : 0.15;
    return out;
}

struct slot pick(struct builder *b, struct slot x, const struct choice *choices,
                 const struct slot *constant)
{
    struct slot element = constant ? reshaped(b, *constant, 0, nullptr) : x;
    return add_pick(b, x, choices, -1, constant ? &element : nullptr);
}

struct slot pick_listed(struct builder *b, struct slot x, int axis, struct slot list)
{
    struct choice choices[LKS_MAX_RANK] = {0};
    choices[axis].length = list.dims[0];
    return add_pick(b, x, choices, axis, &list);
}
