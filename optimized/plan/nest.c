/*
 * Attention that a graph spells out is a product, a softmax and another product. They become one
 * step, which takes a few rows of one head through all three while their scores are in cache.
 */
#include "optimized/plan/planner.h"
#include "optimized/steps/split.h"

#define PARTS 3
/* A block has about this many scores, in a multiple of the fewest rows. */
#define BLOCK_SCORES 73728
#define FEWEST_ROWS 12
#define MOST_ROWS 96

struct nest {
    const struct step *parts[PARTS];
    int64_t rows, pitch; /* of a block of scores */
};

/* `operands` are the nest's inputs that are still unclaimed. */
static void run_part(const struct task *task, int part, const struct slot *scores,
                     const struct slot **operands, struct box box)
{
    const struct nest *nest = task->step->params;
    struct step step = *nest->parts[part];
    struct slot slots[MAX_STEP_SLOTS];
    slots[0] = part == PARTS - 1 ? *task->out : *scores;
    for (int i = 0; i < step.in_count; i++)
        slots[1 + i] = part > 0 && i == 0 ? *scores : *(*operands)++;
    step.out = slots;
    step.in = slots + 1;
    box.hi[box.rank - 1] = slots->dims[box.rank - 1];
    struct split split;
    split_box(&split, &step, &box, 1, false);
    for (int32_t i = 0; i < split.count; i++)
        step_run(&step, split_task(&split, i), task->kernels,
                 (float *)task->scratch + nest->rows * nest->pitch);
}

static void run(const struct task *task)
{
    const struct nest *nest = task->step->params;
    const struct box *box = &task->box;
    int rows = box->rank - 2, last = box->rank - 1;
    struct buffer buffer = {
        .shape.dtype = LKS_FLOAT32, .element_size = sizeof(float), .data = task->scratch};
    int64_t blocks = ceil_div(box->hi[rows] - box->lo[rows], nest->rows);
    int64_t height = round_up(ceil_div(box->hi[rows] - box->lo[rows], blocks), FEWEST_ROWS);
    struct box at = *box;
    do {
        for (int d = 0; d < rows; d++)
            at.hi[d] = at.lo[d] + 1;
        at.hi[last] = nest->pitch;
        for (at.lo[rows] = box->lo[rows]; at.lo[rows] < box->hi[rows]; at.lo[rows] += height) {
            at.hi[rows] = min64(at.lo[rows] + height, box->hi[rows]);
            struct slot scores = slot_for_box(&buffer, nest->parts[0]->out, &at);
            const struct slot *operands = task->step->in;
            for (int part = 0; part < PARTS; part++)
                run_part(task, part, &scores, &operands, at);
        }
    } while (box_next(box, 1U << rows | 1U << last, at.lo));
}

static const struct kernel nest_kernel = {"attention", .run = run};

/* Whether each row of its output, along the last axis, needs only that row of in[0]. */
static bool goes_by_row(const struct step *step)
{
    int rank = step->out->rank;
    return step->kernel && step->kernel->local && !step->kernel->reach && rank >= 2 &&
           step->whole_axes == 1U << (rank - 1) && step->unit_axis == rank - 1 &&
           step_slot_count(step) <= MAX_STEP_SLOTS;
}

/* The step that writes such rows of floats for `reader`'s kernel alone, or NULL. */
static struct step *feeder(const struct step *reader)
{
    struct step *writer = reader && goes_by_row(reader) ? sole_writer(reader, reader->in) : nullptr;
    bool fits = writer && goes_by_row(writer) && reader->in->buffer->read_count == 1 &&
                slot_equal(writer->out, reader->in) && slot_is_row_major(writer->out) &&
                slot_dtype(writer->out) == LKS_FLOAT32;
    return fits ? writer : nullptr;
}

static void size_tasks(struct step *step, const struct nest *nest)
{
    int rows = step->out->rank - 2, last = rows + 1;
    for (int d = 0; d <= last; d++) {
        step->order[d] = d;
        step->grain[d] = d == last ? step->out->dims[d] : d == rows ? FEWEST_ROWS : 1;
    }
    step->least = nest->rows * step->out->dims[last];
    step->cost = 0;
    for (int part = 0; part < PARTS; part++) {
        const struct step *inner = nest->parts[part];
        step->cost += inner->cost * (double)inner->out->dims[last] / (double)step->out->dims[last];
        if (step_scratch(inner) > step->scratch)
            step->scratch = step_scratch(inner);
    }
    step->scratch += (size_t)(nest->rows * nest->pitch) * sizeof(float);
}

static void join(struct builder *b, const struct step *const parts[PARTS])
{
    const struct step *first = parts[0], *last = parts[PARTS - 1];
    struct nest *nest = NEW(b, struct nest, 1);
    struct step *step = NEW(b, struct step, 1);
    *step = (struct step){&nest_kernel,
                          nest,
                          first->node,
                          last->last_node,
                          NEW(b, struct slot, PARTS * MAX_STEP_SLOTS),
                          .out_count = 1,
                          .own = *last->out,
                          .unit_axis = -1,
                          .axes = {-1, -1}};
    *step->out = *last->out;
    step->in = step->out + 1;
    for (int part = 0; part < PARTS; part++) {
        nest->parts[part] = parts[part];
        for (int i = part > 0; i < parts[part]->in_count; i++)
            step->in[step->in_count++] = parts[part]->in[i];
        b->steps[parts[part]->position] = nullptr;
    }
    step->first_operand = step->in_count;
    nest->pitch = round_up(first->out->dims[first->out->rank - 1], LINE_FLOATS);
    nest->rows = min64(
        clamp64(BLOCK_SCORES / nest->pitch / FEWEST_ROWS * FEWEST_ROWS, FEWEST_ROWS, MOST_ROWS),
        first->out->dims[first->out->rank - 2]);
    size_tasks(step, nest);
    b->steps[last->position] = step->out->buffer->last_writer = step;
}

void nest_steps(struct planner *p)
{
    struct builder *b = &p->b;
    for (int i = 0; pass_is_on(p->shop, PASS_FUSE) && i < b->step_count; i++) {
        const struct step *last = b->steps[i], *middle = feeder(last), *first = feeder(middle);
        /* With fixed weights, or a result larger than its scores, a depth-first chain is better. */
        if (first && slot_count(last->out) <= slot_count(first->out) &&
            middle->kernel->works_in_place && last->first_operand > 1 &&
            last->in[1].buffer->origin == FROM_DATA && step_origin(first) == FROM_DATA)
            join(b, (const struct step *[]){first, middle, last});
    }
    compact_steps(b);
}
