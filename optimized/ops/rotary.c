#include "optimized/ops/rotary.h"

#include "optimized/ops/table.h"

#include <string.h>

/* Most pairs go through a loop of this fixed length, which the compiler vectorizes. */
#define GROUP 8

enum { HEADS, COSINES, SINES, POSITIONS };

struct slot split_heads(struct slot x, int64_t size)
{
    return x.rank == 4 ? x : slot_swap_axes(slot_split_axis(x, 2, size), 1, 2);
}

struct slot join_heads(struct builder *b, struct slot heads)
{
    const lks_tensor *y = b->call->out;
    return y->rank == 4 ? heads : reshaped(b, slot_swap_axes(heads, 1, 2), 3, y->dims);
}

struct slot new_heads(struct builder *b, const int64_t *dims)
{
    lks_tensor shape = tensor_of(LKS_FLOAT32, 4, dims);
    return new_slot(b, &shape, b->call->out->rank == 4 ? nullptr : (int[]){0, 2, 1, 3});
}

static const void *positions_of(const struct step *step)
{
    return step->first_operand > POSITIONS
               ? slot_at(&step->in[POSITIONS], (int64_t[LKS_MAX_RANK]){0})
               : nullptr;
}

static lks_status check_positions(const struct step *step, struct frame *, lks_error *err)
{
    lks_status status = check_rotation(step->params, positions_of(step), err);
    if (status != LKS_OK)
        node_blame(step->node, err);
    return status;
}

/* The pairs are (x[i * step], x[i * step + gap]). */
static inline void turn(float *restrict first, float *restrict second, const float *restrict x,
                        int64_t gap, const float *restrict cosines, const float *restrict sines,
                        int64_t step, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        first[i * step] = cosines[i] * x[i * step] - sines[i] * x[i * step + gap];
        second[i * step] = sines[i] * x[i * step] + cosines[i] * x[i * step + gap];
    }
}

static void turn_head(const struct rotation *r, float *y, const float *x, const float *cosines,
                      const float *sines)
{
    int64_t i = 0, n = r->pairs;
    if (r->interleaved) {
        turn(y, y + 1, x, 1, cosines, sines, 2, n);
        return;
    }
    for (; i + GROUP <= n; i += GROUP)
        turn(y + i, y + n + i, x + i, n, cosines + i, sines + i, 1, GROUP);
    turn(y + i, y + n + i, x + i, n, cosines + i, sines + i, 1, n - i);
}

/* Tables may be HALVES, and lie at any address. */
static const float *table_row(const struct task *task, int input, int64_t row, float *room)
{
    const struct slot *table = &task->step->in[input];
    int64_t pairs = table->dims[1];
    void *copy = slot_dtype(table) == LKS_FLOAT32 ? room : room + pairs;
    memcpy(copy, slot_at(table, (int64_t[]){row, 0}),
           (size_t)(pairs * table->buffer->element_size));
    if (copy != room)
        task->kernels->widen(room, copy, slot_dtype(table), pairs);
    return room;
}

static void run(const struct task *task)
{
    const struct rotation *r = task->step->params;
    const struct box *box = &task->box;
    size_t rest = (size_t)(task->out->dims[3] - 2 * r->pairs) * sizeof(float);
    float *room = task->scratch;
    struct box at = *box;
    do {
        int64_t row = rotation_row(r, positions_of(task->step), at.lo[0], at.lo[2]);
        const float *cosines = table_row(task, COSINES, row, room);
        const float *sines = table_row(task, SINES, row, room + r->pairs);
        for (at.lo[1] = box->lo[1]; at.lo[1] < box->hi[1]; at.lo[1]++) {
            const float *x = slot_at(&task->step->in[HEADS], at.lo);
            float *y = slot_at(task->out, at.lo);
            turn_head(r, y, x, cosines, sines);
            memcpy(y + 2 * r->pairs, x + 2 * r->pairs, rest);
        }
    } while (box_next(box, 1U << 1 | 1U << 3, at.lo));
}

static const struct kernel rotary_kernel = {"rotary", .serial = check_positions, .run = run,
                                            .unaligned_inputs = 1U << COSINES | 1U << SINES};

static struct slot table_of(struct builder *b, const struct rotation *r, int input)
{
    return with_unit_axis(b, reshaped(b, *b->in[input], 2, (int64_t[]){r->rows, r->pairs}), 1);
}

struct slot rotated(struct builder *b, const struct rotation *r, struct slot heads)
{
    struct rotation *p = NEW(b, struct rotation, 1);
    *p = *r;
    struct slot in[4] = {with_unit_axis(b, converted(b, heads, LKS_FLOAT32), 3),
                         table_of(b, r, r->cosines), table_of(b, r, r->sines)};
    if (r->positions >= 0)
        in[POSITIONS] = row_major(b, *b->in[r->positions]);
    struct slot out = new_heads(b, heads.dims);
    struct step *step = add_step(b, &rotary_kernel, p, 1, &out, r->positions < 0 ? 3 : 4, in);
    step->unit_axis = 3;
    step->grain[3] = out.dims[3];
    step->cost = 0.5;
    step->scratch = 3 * (size_t)r->pairs * sizeof(float);
    return out;
}

static bool rotary_embedding(struct builder *b)
{
    struct heads x;
    struct rotation r;
    must(b, rotary_of(b->call, &x, &r));
    b->out[0] = join_heads(b, rotated(b, &r, split_heads(*b->in[0], x.size)));
    return true;
}

LOWERINGS(rotary) = {
    {"RotaryEmbedding", rotary_embedding, .takes_halves = true},
    {"RotaryEmbedding", rotary_embedding, .domain = "com.microsoft", .takes_halves = true},
    {0},
};
