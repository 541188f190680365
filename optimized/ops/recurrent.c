/*
 * RNN, GRU and LSTM. One product gives every step's input to the gates. A task then takes a few
 * samples of one direction through all their steps, with one tile's worth of rows at a time.
 */
#include "optimized/ops/contraction.h"
#include "optimized/ops/matmul.h"
#include "optimized/ops/table.h"
#include "ref/rules/activations.h"

#include <string.h>

/* The most rows of `hidden` values that a sample's step computes, each into its own place. */
#define TEMPORARIES 32

/* All but LENGTHS begin with the directions. FROM_X and the states go on with the samples. */
enum { FROM_X, PANELS, RESET_PANELS, BIAS, PEEPHOLES, FIRST_H, FIRST_C, LENGTHS, INPUT_COUNT };

struct params {
    struct recurrence r;
    bool has_bias, has_peepholes, has_lengths;
    bool coupled, resets_first; /* input_forget; a GRU without linear_before_reset */
};

struct sample {
    int64_t length;
    const float *from_x;
    float *y, *h, *c;
    float *from_h, *reset;
};

struct walk {
    const struct task *task;
    const struct params *p;
    int64_t direction, step, n;
    struct sample samples[MAX_TILE_ROWS];
    int count;
    const float *ones, *low, *high;
    float *temporary;
};

static const float *row_of(const struct walk *w, int input, int64_t index)
{
    return slot_at(&w->task->step->in[input], (int64_t[LKS_MAX_RANK]){w->direction, index});
}

static float *fresh(struct walk *w)
{
    w->temporary += w->n;
    return w->temporary - w->n;
}

static const float *apply(struct walk *w, enum map_op op, const float *a, const float *b)
{
    float *y = fresh(w);
    w->task->kernels->map[op](y, a, b, w->high, w->n);
    return y;
}

static const float *activated(struct walk *w, int which, const float *x)
{
    const struct gate_activation *a = &w->p->r.activations[w->direction][which];
    if (a->kind == ACTIVATION_SIGMOID || a->kind == ACTIVATION_TANH)
        return apply(w, a->kind == ACTIVATION_TANH ? MAP_tanh : MAP_sigmoid, x, x);
    float *y = fresh(w);
    for (int64_t j = 0; j < w->n; j++)
        y[j] = activate(a, x[j]);
    return y;
}

/* Gate number `g` of a sample. `c` is the cell that its peephole sees, or NULL. */
static const float *gate(struct walk *w, const struct sample *s, int g, int which, const float *c)
{
    const float *x = apply(w, MAP_add, s->from_x + g * w->n, s->from_h + g * w->n);
    if (c && w->p->has_peepholes)
        x = apply(w, MAP_add, x, apply(w, MAP_mul, row_of(w, PEEPHOLES, g * w->n), c));
    return activated(w, which, isinf(w->p->r.clip) ? x : apply(w, MAP_clamp, x, w->low));
}

/*
 * from_h = h R' + Rb for the columns from `first` to `end`. Alternate steps take the panels in
 * opposite orders, and so begin with those that are still in the cache.
 */
static void recur(const struct walk *w, int input, int64_t first, int64_t end)
{
    const struct slot *panels = &w->task->step->in[input];
    int64_t count = panels->dims[1], width = panels->dims[3];
    struct stretch stretch = {.length = w->n};
    struct tile_finish finish = {.bias = w->p->has_bias ? row_of(w, BIAS, first) : nullptr};
    struct tile t = {&stretch, 1, w->count, .b_stride = width, .finish = &finish};
    for (int r = 0; r < MAX_TILE_ROWS; r++) {
        const struct sample *s = &w->samples[r < w->count ? r : 0];
        stretch.a[r] = input == RESET_PANELS ? s->reset : s->h;
        t.out[r] = s->from_h + first;
    }
    for (int64_t i = 0; i < count; i++) {
        int64_t panel = w->step % 2 ? count - 1 - i : i;
        t.column = panel * width;
        t.columns = (int)min64(width, end - first - t.column);
        t.b = row_of(w, input, panel);
        w->task->kernels->tile(TILE_PRODUCT, &t);
    }
}

static void keep(const struct walk *w, float *to, const float *row)
{
    memcpy(to, row, (size_t)w->n * sizeof *to);
}

static const float *gru_state(struct walk *w, const struct sample *s)
{
    float *linear = s->from_h + 2 * w->n;
    if (!w->p->resets_first)
        keep(w, linear, apply(w, MAP_mul, linear, gate(w, s, 1, 0, nullptr)));
    const float *z = gate(w, s, 0, 0, nullptr), *candidate = gate(w, s, 2, 1, nullptr);
    const float *taken = apply(w, MAP_mul, apply(w, MAP_sub, w->ones, z), candidate);
    return apply(w, MAP_add, taken, apply(w, MAP_mul, z, s->h));
}

static const float *lstm_state(struct walk *w, const struct sample *s)
{
    const float *in = gate(w, s, 0, 0, s->c), *candidate = gate(w, s, 3, 1, nullptr);
    const float *forget = w->p->coupled ? apply(w, MAP_sub, w->ones, in) : gate(w, s, 2, 0, s->c);
    const float *kept = apply(w, MAP_mul, forget, s->c);
    keep(w, s->c, apply(w, MAP_add, kept, apply(w, MAP_mul, in, candidate)));
    const float *out = gate(w, s, 1, 0, s->c);
    return apply(w, MAP_mul, out, activated(w, 2, s->c));
}

static int64_t time_of(const struct walk *w, const struct sample *s)
{
    return w->p->r.reverse || w->direction == 1 ? s->length - 1 - w->step : w->step;
}

/* Takes one step with the samples that have not ended. */
static void advance(struct walk *w, const struct sample *all, int count)
{
    const struct recurrence *r = &w->p->r;
    float *temporaries = w->temporary;
    w->count = 0;
    for (int i = 0; i < count; i++) {
        if (w->step >= all[i].length)
            continue;
        w->samples[w->count] = all[i];
        w->samples[w->count++].from_x += time_of(w, &all[i]) * w->task->step->in[FROM_X].strides[2];
    }
    recur(w, PANELS, 0, (w->p->resets_first ? 2 : r->gates) * w->n);
    struct sample *end = w->samples + w->count;
    if (w->p->resets_first) {
        for (struct sample *s = w->samples; s < end; s++, w->temporary = temporaries)
            keep(w, s->reset, apply(w, MAP_mul, gate(w, s, 1, 0, nullptr), s->h));
        recur(w, RESET_PANELS, 2 * w->n, 3 * w->n);
    }
    for (struct sample *s = w->samples; s < end; s++, w->temporary = temporaries) {
        keep(w, s->h,
             r->gates == 1   ? gate(w, s, 0, 0, nullptr)
             : r->gates == 3 ? gru_state(w, s)
                             : lstm_state(w, s));
        keep(w, s->y + time_of(w, s) * w->task->out->strides[2], s->h);
    }
}

static int64_t length_of(const struct step *step, int64_t sample)
{
    const struct params *p = step->params;
    return p->has_lengths ? *(const int32_t *)slot_at(&step->in[LENGTHS], &sample) : p->r.steps;
}

/* A sample's output is a row for each step, then h and c. Rows that it does not reach are zero. */
static void run_samples(struct walk *w, int64_t first, int count, float *room)
{
    const struct recurrence *r = &w->p->r;
    struct sample all[MAX_TILE_ROWS];
    int64_t pitch = w->task->out->strides[2], longest = 0;
    for (int i = 0; i < count; i++, room += 5 * w->n) {
        float *y = slot_at(w->task->out, (int64_t[4]){w->direction, first + i});
        struct sample *s = &all[i];
        *s = (struct sample){
            length_of(w->task->step, first + i), .y = y,         .h = y + r->steps * pitch,
            .c = y + (r->steps + 1) * pitch,     .from_h = room, .reset = room + 4 * w->n};
        s->from_x = row_of(w, FROM_X, first + i);
        for (int64_t t = s->length; t < r->steps + 2; t++)
            memset(y + t * pitch, 0, (size_t)w->n * sizeof *y);
        if (s->length > 0) {
            keep(w, s->h, row_of(w, FIRST_H, first + i));
            keep(w, s->c, row_of(w, FIRST_C, first + i));
        }
        longest = max64(longest, s->length);
    }
    for (w->step = 0; w->step < longest; w->step++)
        advance(w, all, count);
}

static const float *filled(struct walk *w, float value)
{
    float *row = fresh(w);
    for (int64_t j = 0; j < w->n; j++)
        row[j] = value;
    return row;
}

static void run(const struct task *task)
{
    const struct params *p = task->step->params;
    const struct box *box = &task->box;
    struct walk w = {task, p, .n = p->r.hidden, .temporary = task->scratch};
    float *room = w.temporary + (3 + TEMPORARIES) * w.n;
    int height = task->kernels->tile_rows(TILE_PRODUCT, task->kernels->panel);
    w.ones = filled(&w, 1);
    w.low = filled(&w, -p->r.clip);
    w.high = filled(&w, p->r.clip);
    for (w.direction = box->lo[0]; w.direction < box->hi[0]; w.direction++)
        for (int64_t first = box->lo[1]; first < box->hi[1]; first += height)
            run_samples(&w, first, (int)min64(height, box->hi[1] - first), room);
}

static lks_status check_lengths(const struct step *step, struct frame *frame, lks_error *err)
{
    const struct params *p = step->params;
    lks_status status = LKS_OK;
    (void)frame;
    for (int64_t sample = 0; sample < p->r.batch && status == LKS_OK; sample++)
        status = check_sequence_length(&p->r, length_of(step, sample), err);
    if (status != LKS_OK)
        node_blame(step->node, err);
    return status;
}

static const struct kernel cell_kernel = {"recurrent cell", .serial = check_lengths, .run = run};

/* x W' + Wb, as [directions, samples, steps, gates * hidden]. */
static struct slot gate_inputs(struct builder *b, const struct recurrence *r)
{
    int64_t width = r->gates * r->hidden;
    struct slot weights = slot_insert_axis(transposed(*b->in[RNN_W]), 1);
    struct slot x = r->batch_first ? *b->in[RNN_X] : slot_swap_axes(*b->in[RNN_X], 0, 1);
    struct slot y = multiply_slots(b, x, weights);
    if (b->in[RNN_B]) {
        struct slot bias = slot_slice(*b->in[RNN_B], 1, 0, 1, width);
        y = map2(b, MAP_add, y, slot_insert_axis(slot_insert_axis(bias, 1), 1));
    }
    return with_unit_axis(b, y, 3);
}

static struct slot gate_panels(struct builder *b, int64_t first, int64_t count)
{
    return pack_panels(b, transposed(slot_slice(*b->in[RNN_R], 1, first, 1, count)), 1);
}

static struct slot first_state(struct builder *b, const struct recurrence *r, int input)
{
    if (!b->in[input])
        return with_unit_axis(
            b, slot_broadcast(scalar(b, 0), 3, (int64_t[]){r->directions, r->batch, r->hidden}), 2);
    return with_unit_axis(b, r->batch_first ? slot_swap_axes(*b->in[input], 0, 1) : *b->in[input],
                          2);
}

static void show_results(struct builder *b, const struct recurrence *r, struct slot rows)
{
    b->out[0] = slot_permute(slot_slice(rows, 2, 0, 1, r->steps),
                             r->batch_first ? (int[]){1, 2, 0, 3} : (int[]){2, 0, 1, 3});
    for (int i = 1; i < b->call->out_count; i++) {
        struct slot state = slot_pick(rows, 2, r->steps + i - 1);
        b->out[i] = r->batch_first ? slot_swap_axes(state, 0, 1) : state;
    }
}

static bool recurrent(struct builder *b)
{
    struct params *p = NEW(b, struct params, 1);
    const struct recurrence *r = &p->r;
    must(b, recurrence_of(b->call, &p->r));
    int64_t n = r->hidden, width = r->gates * n;
    if (n > CHAIN_TERMS)
        return false;
    p->has_bias = b->in[RNN_B];
    p->has_peepholes = b->in[RNN_P];
    p->has_lengths = b->in[RNN_LENGTHS];
    p->coupled = r->gates == 4 && attr_of(b->call, "input_forget")->i;
    p->resets_first = r->gates == 3 && !attr_of(b->call, "linear_before_reset")->i;

    struct slot in[INPUT_COUNT], absent = scalar(b, 0);
    in[FROM_X] = gate_inputs(b, r);
    in[PANELS] = gate_panels(b, 0, p->resets_first ? 2 * n : width);
    in[RESET_PANELS] = p->resets_first ? gate_panels(b, 2 * n, n) : absent;
    in[BIAS] =
        p->has_bias ? with_unit_axis(b, slot_slice(*b->in[RNN_B], 1, width, 1, width), 1) : absent;
    in[PEEPHOLES] = p->has_peepholes ? with_unit_axis(b, *b->in[RNN_P], 1) : absent;
    in[FIRST_H] = first_state(b, r, RNN_H);
    in[FIRST_C] = first_state(b, r, RNN_C);
    in[LENGTHS] = p->has_lengths ? *b->in[RNN_LENGTHS] : absent;
    lks_tensor shape = {LKS_FLOAT32, 4, {r->directions, r->batch, r->steps + 2, n}};
    struct slot rows = new_slot(b, &shape, (int[]){1, 2, 0, 3});
    struct step *step = add_step(b, &cell_kernel, p, 1, &rows, INPUT_COUNT, in);
    step_cut_first(step, 0);
    step->unit_axis = 3;
    step->grain[2] = shape.dims[2];
    step->grain[3] = n;
    step->least = MAX_TILE_ROWS * shape.dims[2] * n;
    step->cost = 2 + 0.05 * (double)width;
    step->scratch = (size_t)((3 + TEMPORARIES + 5 * MAX_TILE_ROWS) * n) * sizeof(float);
    show_results(b, r, rows);
    return true;
}

LOWERINGS(recurrent) = {
    {"RNN", recurrent},
    {"GRU", recurrent},
    {"LSTM", recurrent},
    {0},
};
