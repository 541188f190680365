#include "model/memory.h"

#include "model/system.h"

#include <stdatomic.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>

#define ALIGNMENT 64
/* Asking the system takes a while, so it is asked each time an account grows by this much. */
#define ASK_STEP ((size_t)32 << 20)

/* Lies in the ALIGNMENT bytes before a block. */
struct header {
    struct memory *memory;
    size_t bytes;
    atomic_size_t references;
};

static struct header *header_of(void *block)
{
    return (struct header *)((char *)block - ALIGNMENT);
}

lks_status memory_require(const struct memory *memory, size_t bytes, lks_error *err)
{
    const struct memory account = memory ? *memory : (struct memory){0};
    size_t total;
    if (ckd_add(&total, account.used, bytes) || total > PTRDIFF_MAX)
        return FAIL(err, LKS_LIMIT, "needs more memory than can be addressed");
    if (account.limit && total > account.limit)
        return FAIL(err, LKS_LIMIT, "needs %zu bytes (%s) of memory, over the budget of %s", total,
                    size_text(total).text, size_text(account.limit).text);
    if (bytes < ASK_STEP && total / ASK_STEP <= account.peak / ASK_STEP)
        return LKS_OK;
    size_t available = system_available_memory();
    if (bytes > available)
        return FAIL(err, LKS_LIMIT, "needs %zu bytes (%s) of memory, and only %s is available",
                    bytes, size_text(bytes).text, size_text(available).text);
    return LKS_OK;
}

void *memory_alloc(struct memory *memory, size_t count, size_t size, lks_error *err)
{
    size_t bytes;
    if (ckd_mul(&bytes, count, size))
        bytes = SIZE_MAX;
    if (memory_require(memory, bytes, err) != LKS_OK)
        return nullptr;
    void *start;
    if (posix_memalign(&start, ALIGNMENT, ALIGNMENT + bytes) != 0) {
        error_set(err, LKS_RESOURCES, "out of memory: could not allocate %zu bytes", bytes);
        return nullptr;
    }
    struct header *header = start;
    header->memory = memory;
    header->bytes = bytes;
    atomic_init(&header->references, 1);
    if (memory) {
        memory->used += bytes;
        if (memory->used > memory->peak)
            memory->peak = memory->used;
    }
    system_advise_dense(start, bytes);
    return (char *)start + ALIGNMENT;
}

void memory_retain(void *block)
{
    atomic_fetch_add(&header_of(block)->references, 1);
}

bool memory_is_shared(void *block)
{
    return atomic_load(&header_of(block)->references) > 1;
}

size_t memory_held(const struct memory *memory, void *block)
{
    return memory && block && header_of(block)->memory == memory ? header_of(block)->bytes : 0;
}

void memory_detach(void *block)
{
    struct header *header = header_of(block);
    if (header->memory) {
        header->memory->used -= header->bytes;
        header->memory = nullptr;
    }
}

void memory_release(void *block, void (*finish)(void *block, size_t bytes))
{
    if (!block || atomic_fetch_sub(&header_of(block)->references, 1) != 1)
        return;
    if (finish)
        finish(block, header_of(block)->bytes);
    memory_detach(block);
    free(header_of(block));
}

void memory_free(void *block)
{
    memory_release(block, nullptr);
}

struct size_text size_text(size_t bytes)
{
    static const char *const units[] = {"KB", "MB", "GB", "TB", "PB", "EB"};
    struct size_text result;
    double value = (double)bytes;
    int unit = -1;
    for (; value >= 1024; unit++)
        value /= 1024;
    if (unit < 0)
        snprintf(result.text, sizeof result.text, "%zu B", bytes);
    else
        snprintf(result.text, sizeof result.text, "%.1f %s", value, units[unit]);
    return result;
}
