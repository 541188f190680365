#include "optimized/plan/kept.h"

struct kept *kept_acquire(struct kept_store *store, uint64_t signature, size_t bytes,
                          lks_error *err)
{
    struct kept **bucket = &store->buckets[signature % KEPT_BUCKETS], *kept = *bucket;
    while (kept && (kept->signature != signature || kept->bytes != bytes))
        kept = kept->next;
    if (!kept) {
        if (!(kept = memory_alloc(nullptr, 1, sizeof *kept, err)))
            return nullptr;
        *kept = (struct kept){*bucket, signature, bytes};
        *bucket = kept;
    }
    if (kept->users++ == 0)
        store->wanted += bytes;
    return kept;
}

void kept_release(struct kept_store *store, struct kept *kept)
{
    if (--kept->users == 0)
        store->wanted -= kept->bytes;
}

lks_status kept_allocate(struct kept_store *store, struct kept *kept, struct memory *memory,
                         lks_error *err)
{
    if (kept->data)
        return LKS_OK;
    if (!(kept->data = memory_alloc(memory, kept->bytes, 1, err)))
        return error_status(err);
    store->held += kept->bytes;
    return LKS_OK;
}

void kept_sweep(struct kept_store *store)
{
    for (int i = 0; i < KEPT_BUCKETS; i++) {
        for (struct kept **link = &store->buckets[i], *kept; (kept = *link);) {
            if (kept->users > 0) {
                link = &kept->next;
                continue;
            }
            *link = kept->next;
            store->held -= kept->data ? kept->bytes : 0;
            memory_free(kept->data);
            memory_free(kept);
        }
    }
}
