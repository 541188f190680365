#include "optimized/plan/planner.h"

#include <string.h>

/*
 * Shape arithmetic may exceed the budget by this much, so that a refusal can give the whole plan's
 * need. Only the last try may, since no run may go on from there.
 */
#define FOLDING_ALLOWANCE (1 << 20)

void compact_steps(struct builder *b)
{
    int count = 0;
    for (int i = 0; i < b->step_count; i++) {
        if (!b->steps[i])
            continue;
        b->steps[i]->position = count;
        b->steps[count++] = b->steps[i];
    }
    b->step_count = count;
}

static lks_status run_passes(struct planner *p)
{
    if (setjmp(p->b.escape))
        return error_status(p->b.err);
    struct memory *memory = &p->shop->memory;
    size_t budget = memory->limit;
    if (p->packing == PACK_NONE && budget && budget < SIZE_MAX - FOLDING_ALLOWANCE)
        memory->limit += FOLDING_ALLOWANCE;
    memory->peak = memory->used;
    lower_nodes(p);
    p->folding_peak = memory->peak;
    memory->limit = budget;
    keep_constants(p);
    fuse_steps(p);
    nest_steps(p);
    form_chains(p);
    fit_memory(p);
    return LKS_OK;
}

static lks_status try_plan(struct workshop *shop, int first, enum packing packing,
                           struct plan **plan, lks_error *err)
{
    if (!(*plan = memory_alloc(nullptr, 1, sizeof **plan, err)))
        return error_status(err);
    **plan = (struct plan){.number = ++shop->plans_made, .first = first, .end = first};
    struct planner p = {{&(*plan)->arena, shop->kernels, .err = err}, shop, *plan, packing};
    struct memory before = shop->memory;
    lks_status status = run_passes(&p);
    shop->memory.limit = before.limit;
    if (before.peak > shop->memory.peak)
        shop->memory.peak = before.peak;
    call_close(&p.call);
    arena_free(&p.call_arena);
    if (status != LKS_OK) {
        plan_free(shop, *plan);
        *plan = nullptr;
    }
    return status;
}

/* Packed copies only save time, so they give way to a budget. */
lks_status plan_create(struct workshop *shop, int first, struct plan **plan, lks_error *err)
{
    lks_status status = try_plan(shop, first, shop->packing, plan, err);
    bool crowded = status == LKS_LIMIT && shop->memory.limit && shop->packing != PACK_NONE;
    return crowded ? try_plan(shop, first, PACK_NONE, plan, err) : status;
}

void plan_free(struct workshop *shop, struct plan *plan)
{
    for (struct plan *next; plan; plan = next) {
        next = plan->next;
        for (int i = 0; i < plan->buffer_count; i++)
            if (plan->buffers[i]->kept)
                kept_release(&shop->kept, plan->buffers[i]->kept);
        arena_free(&plan->arena);
        memory_free(plan);
    }
}

bool plan_matches(const struct plan *plan, const struct workshop *shop)
{
    for (int i = 0; i < plan->import_count; i++) {
        const lks_tensor *seen = &plan->imports[i].seen;
        const lks_tensor *now = &shop->frame.values[plan->imports[i].value];
        if (plan->imports[i].planned_in) {
            if (plan->imports[i].planned_in != shop->values[plan->imports[i].value].planned_in)
                return false;
            continue;
        }
        const lks_tensor *room = shop->values[plan->imports[i].value].room;
        if (room ? !tensor_same_shape(room, &plan->imports[i].room) : plan->imports[i].room.dtype)
            return false;
        if (now->kind != seen->kind || now->dtype != seen->dtype || !tensor_same_shape(now, seen))
            return false;
        if (seen->data &&
            (!now->data || memcmp(now->data, seen->data, lks_tensor_bytes(seen)) != 0))
            return false;
    }
    return true;
}
