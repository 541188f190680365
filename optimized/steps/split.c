#include "optimized/steps/split.h"

#include <math.h>

/* Nanoseconds: the least that is worth handing to a thread, the usual, and the most. */
#define SHORTEST_TASK 3e3
#define USUAL_TASK 25e3
#define LONGEST_TASK 500e3
#define MOST_TASKS (1 << 24)

static int64_t task_elements(const struct step *step, int64_t count, int threads, bool eagerly)
{
    double time = step->cost * (double)count, tasks = time / LONGEST_TASK;
    if (threads > 1)
        tasks = fmax(tasks, fmax(fmin(time / SHORTEST_TASK, 4.0 * threads),
                                 fmin(time / USUAL_TASK, 64.0 * threads)));
    int64_t elements = ceil_div(count, (int64_t)fmin(fmax(tasks, 1), MOST_TASKS));
    elements = max64(elements, min64(step->least, count / threads));
    if (eagerly)
        elements = min64(elements, count / (2 * threads + 1));
    if (step->kernel && step->has_expression)
        elements = min64(elements, TASK_ELEMENTS);
    return max64(elements, 1);
}

void split_box(struct split *split, const struct step *step, const struct box *box, int threads,
               bool eagerly)
{
    int64_t target = task_elements(step, box_count(box), threads, eagerly), elements = 1;
    split->box = *box;
    split->count = 1;
    for (int d = 0; d < box->rank; d++) {
        split->order[d] = step->order[d];
        split->lengths[d] =
            min64(box->hi[d] - box->lo[d], step->most[d] ? step->most[d] : INT64_MAX);
        elements *= split->lengths[d];
    }
    for (int i = 0; i < box->rank; i++) {
        int d = step->order[i];
        int64_t extent = box->hi[d] - box->lo[d], grain = step->grain[d],
                length = split->lengths[d];
        split->parts[d] = 1;
        if (elements <= target && length == extent)
            continue;
        int64_t others = elements / length;
        if (step->suits[d] && step->suits[d] <= target / others)
            grain = step->suits[d];
        length = min64(length, max64(target / others / grain, 1) * grain);
        int64_t parts = ceil_div(extent, length);
        if (parts > 1 && split->count % threads != 0 && !eagerly)
            parts = round_up(parts, threads);
        length = min64(length, round_up(ceil_div(extent, parts), grain));
        split->lengths[d] = length;
        split->parts[d] = ceil_div(extent, length);
        split->count *= (int32_t)split->parts[d];
        elements = others * length;
    }
}

struct box split_task(const struct split *split, int32_t task)
{
    struct box box = split->box;
    for (int i = box.rank - 1; i >= 0; i--) {
        int d = split->order[i];
        if (split->parts[d] == 1)
            continue;
        box.lo[d] += task % split->parts[d] * split->lengths[d];
        box.hi[d] = min64(box.hi[d], box.lo[d] + split->lengths[d]);
        task /= (int32_t)split->parts[d];
    }
    return box;
}
