#include "optimized/run/storage.h"

#include "model/sanitizer.h"

#include <string.h>

void storage_release(struct workshop *shop)
{
    memory_free(shop->working);
    shop->working = nullptr;
}

/* Under a budget, nothing is held beyond what this plan was fitted to. */
static lks_status allocate(struct workshop *shop, const struct plan *plan, lks_error *err)
{
    size_t wanted = plan_block_bytes(shop, plan), held = memory_held(&shop->memory, shop->working);
    if (held < wanted || (shop->memory.limit && held > wanted))
        storage_release(shop);
    for (int i = 0; !plan->set_up && i < plan->buffer_count; i++)
        if (plan->buffers[i]->kept)
            TRY(kept_allocate(&shop->kept, plan->buffers[i]->kept, &shop->memory, err));
    if (!shop->working && !(shop->working = memory_alloc(&shop->memory, wanted, 1, err)))
        return error_status(err);
    return LKS_OK;
}

static lks_status allocate_apart(const struct storage_lease *lease, struct guarded *block,
                                 size_t bytes, enum guard_side side, int poison, lks_error *err)
{
    if (lease->guards)
        TRY(guarded_alloc(block, bytes, side, err));
    else if (!(block->data = memory_alloc(nullptr, bytes, 1, err)))
        return error_status(err);
    if (poison >= 0)
        memset(block->data, poison, bytes);
    return LKS_OK;
}

static void free_apart(const struct storage_lease *lease, struct guarded *block)
{
    if (lease->guards)
        guarded_free(block);
    else
        memory_free(block->data);
    *block = (struct guarded){0};
}

lks_status storage_lease(struct workshop *shop, const struct plan *plan, int poison,
                         struct storage_lease *lease, lks_error *err)
{
    *lease = (struct storage_lease){.apart = shop->tuning.guard || UNDER_ASAN,
                                    .guards = shop->tuning.guard};
    TRY(allocate(shop, plan, err));
    lease->scratch = (char *)shop->working + plan->working;
    if (lease->apart) {
        TRY(allocate_apart(lease, &lease->guarded_scratch, (size_t)shop->threads * plan->scratch,
                           GUARD_END, poison, err));
        lease->scratch = lease->guarded_scratch.data;
    } else if (poison >= 0) {
        memset(shop->working, poison, plan_block_bytes(shop, plan));
    }
    for (int i = 0; i < plan->buffer_count; i++) {
        struct buffer *buffer = plan->buffers[i];
        if (buffer->storage == STORE_KEPT) {
            buffer->data = buffer->kept->data;
        } else if (buffer->storage == STORE_FRAME) {
            buffer->data = shop->frame.values[buffer->value].data;
        } else if (lease->apart) {
            /* Runs under different poisons guard different ends. */
            TRY(allocate_apart(lease, &buffer->guarded, buffer->bytes,
                               poison % 2 ? GUARD_END : GUARD_START, poison, err));
            buffer->data = buffer->guarded.data;
        } else {
            buffer->data = (char *)shop->working + buffer->offset;
        }
    }
    return LKS_OK;
}

void storage_return(const struct plan *plan, struct storage_lease *lease)
{
    if (!lease->apart)
        return;
    free_apart(lease, &lease->guarded_scratch);
    for (int i = 0; i < plan->buffer_count; i++)
        free_apart(lease, &plan->buffers[i]->guarded);
}
