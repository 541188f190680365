/* Cuts chains as coarsely as memory allows, and lets buffers that never meet share their bytes. */
#include "optimized/plan/schedule.h"

#include "model/limits.h"

#include <math.h>
#include <stdlib.h>

#define KB (INT64_C(1) << 10)
#define MB ((size_t)1 << 20)
/* Beyond this many live buffers, gaps between them are not looked for. */
#define MOST_TRACKED 512

/* Each cut is tried while the buffers take more than `enough`, or the plan is over its budget. */
static const struct rung {
    struct effort effort;
    size_t enough;
} rungs[] = {
    {{1024 * KB, INT64_MAX, 1}},
    {{512 * KB, INT64_MAX, 1}, 32 * MB},
    {{256 * KB, 2048, 1.04}, 32 * MB},
    {{256 * KB, 2048, 1.25}, 52 * MB},
    {{256 * KB, 1024, 1.5}, 52 * MB},
    {{256 * KB, 1024, INFINITY, true}, SIZE_MAX},
    {{128 * KB, 512, INFINITY, true}, SIZE_MAX},
    {{64 * KB, 256, INFINITY, true}, SIZE_MAX},
    {{16 * KB, 128, INFINITY, true}, SIZE_MAX},
    {{4 * KB, 64, INFINITY, true}, SIZE_MAX},
    {{1 * KB, 32, INFINITY, true}, SIZE_MAX},
};

/* Sums saturate, since a model may claim any size. */
static size_t plus(size_t a, size_t b)
{
    return a + b < a ? SIZE_MAX : a + b;
}

static size_t end_of(const struct buffer *buffer)
{
    return plus(buffer->offset, (buffer->bytes + 63) / 64 * 64);
}

static int by_first_use(const void *a, const void *b)
{
    const struct buffer *x = *(struct buffer *const *)a, *y = *(struct buffer *const *)b;
    if (x->first_use != y->first_use)
        return x->first_use < y->first_use ? -1 : 1;
    return (x->bytes < y->bytes) - (x->bytes > y->bytes);
}

/* The buffers that are alive, in order of their offsets, above `floor`. */
struct shelf {
    struct buffer *live[MOST_TRACKED];
    int count;
    size_t floor, top;
};

/* Takes the first gap that is wide enough. */
static void shelve(struct shelf *shelf, struct buffer *buffer, bool reuse)
{
    int kept = 0, at = 0;
    for (int i = 0; i < shelf->count; i++)
        if (shelf->live[i]->last_use >= buffer->first_use)
            shelf->live[kept++] = shelf->live[i];
    shelf->count = kept;
    if (!reuse || kept == MOST_TRACKED) {
        shelf->floor = shelf->top;
        shelf->count = 0;
    }
    buffer->offset = shelf->floor;
    for (; at < shelf->count && end_of(buffer) > shelf->live[at]->offset; at++)
        buffer->offset = end_of(shelf->live[at]);
    for (int i = shelf->count++; i > at; i--)
        shelf->live[i] = shelf->live[i - 1];
    shelf->live[at] = buffer;
    if (end_of(buffer) > shelf->top)
        shelf->top = end_of(buffer);
}

/* The bytes that the working buffers take at that effort. */
static size_t arrange(struct planner *p, struct effort effort, bool final)
{
    struct plan *plan = p->plan;
    struct scheduler s = {p, effort, final};
    for (int i = 0; i < plan->buffer_count; i++) {
        plan->buffers[i]->first_use = INT64_MAX;
        plan->buffers[i]->last_use = -1;
    }
    for (int i = 0; i < plan->chain_count; i++)
        schedule_chain(&s, &plan->chains[i]);
    if (plan->buffer_count > 0)
        qsort((void *)plan->buffers, (size_t)plan->buffer_count, sizeof *plan->buffers,
              by_first_use);
    struct shelf shelf = {0};
    for (int i = 0; i < plan->buffer_count; i++)
        if (plan->buffers[i]->storage == STORE_WORKING)
            shelve(&shelf, plan->buffers[i], pass_is_on(p->shop, PASS_REUSE));
    return shelf.top;
}

/* Lists each buffer that a step uses, marking it by its offset. Kept ones are listed already. */
static void list_buffers(struct planner *p, const struct step *step)
{
    struct plan *plan = p->plan;
    for (int i = 0; i < step_slot_count(step); i++) {
        struct buffer *buffer = step->out[i].buffer;
        if (buffer->offset || buffer->storage == STORE_KEPT)
            continue;
        if (buffer->storage != STORE_FIXED)
            *PUSH(&p->b, plan->buffers, plan->buffer_count) = buffer;
        else if (step_origin(step) == FROM_DATA && tensor_count(&buffer->shape) > SMALL_CONSTANT)
            plan->mapped += buffer->bytes;
        else
            continue;
        buffer->offset = 1;
    }
}

static void survey(struct planner *p)
{
    struct plan *plan = p->plan;
    for (int i = 0; i < p->b.step_count; i++) {
        const struct step *step = p->b.steps[i];
        list_buffers(p, step);
        if (step_scratch(step) > plan->scratch)
            plan->scratch = step_scratch(step);
        if (step->reserve > plan->reserve)
            plan->reserve = step->reserve;
        if (step_origin(step) == FROM_DATA)
            plan->cost += step->cost * (double)slot_count(step->out);
    }
    for (int i = 0; i < plan->export_count; i++)
        if (!p->shop->values[plan->exports[i]->value].output)
            plan->reserve = plus(plan->reserve, plan->exports[i]->bytes);
}

/* What the account must hold besides the working buffers. */
static size_t other_bytes(const struct planner *p)
{
    const struct workshop *shop = p->shop;
    size_t frame = shop->memory.used - shop->kept.held - memory_held(&shop->memory, shop->working);
    return plus(plus(frame + (size_t)shop->threads * p->plan->scratch, shop->kept.wanted),
                p->plan->reserve);
}

/* A plan too large for the system is refused before its regions, which may be countless, are
 * listed. */
static void refuse_huge_results(struct planner *p)
{
    size_t bytes =
        p->shop->kept.wanted - min64((int64_t)p->shop->kept.held, (int64_t)p->shop->kept.wanted);
    for (int i = 0; i < p->plan->export_count; i++)
        bytes = plus(bytes, p->plan->exports[i]->bytes);
    must(&p->b, memory_require(nullptr, bytes, p->b.err));
    for (int i = 0; i < p->plan->buffer_count; i++)
        if (p->plan->buffers[i]->bytes > MAX_STREAMED_BYTES)
            must(&p->b, memory_require(nullptr, p->plan->buffers[i]->bytes, p->b.err));
}

void fit_memory(struct planner *p)
{
    survey(p);
    refuse_huge_results(p);
    size_t budget = p->shop->memory.limit ? p->shop->memory.limit : SIZE_MAX,
           other = other_bytes(p);
    const struct rung *chosen = rungs;
    size_t bytes = arrange(p, chosen->effort, false);
    for (const struct rung *next = rungs + 1; next < rungs + COUNT_OF(rungs); next++) {
        bool over = plus(bytes, other) > budget;
        if (!over && bytes <= next->enough)
            break;
        must(&p->b, watch_check(p->shop->frame.watch, p->b.err));
        size_t tried = arrange(p, next->effort, false);
        if (tried < (over ? bytes : bytes - bytes / 8)) {
            chosen = next;
            bytes = tried;
        }
    }
    size_t need = plus(bytes, other);
    struct memory account = {p->shop->memory.limit, .peak = SIZE_MAX};
    if (need > budget || p->folding_peak > budget)
        must(&p->b,
             memory_require(&account, need > p->folding_peak ? need : p->folding_peak, p->b.err));
    must(&p->b, memory_require(nullptr, bytes, p->b.err));
    p->plan->working = arrange(p, chosen->effort, true);
}
