#include "model/memory.h"

#include "model/sanitizer.h"

#include <limits.h>
#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <string.h>

#define FIRST_CHUNK 2048
#define LARGEST_CHUNK 65536

struct chunk {
    struct chunk *next;
    size_t used, capacity;
    alignas(16) char bytes[];
};

/* A request too large to share a chunk gets its own, behind the one being filled. */
static struct chunk *add_chunk(struct arena *arena, size_t bytes, lks_error *err)
{
    struct chunk *current = arena->chunks;
    size_t capacity = FIRST_CHUNK;
    if (current)
        capacity = current->capacity < LARGEST_CHUNK / 2 ? current->capacity * 2 : LARGEST_CHUNK;
    bool own = UNDER_ASAN || bytes > capacity / 2;
    if (own)
        capacity = bytes;
    struct chunk *chunk = memory_alloc(arena->memory, 1, sizeof *chunk + capacity, err);
    if (!chunk)
        return nullptr;
    struct chunk **link = own && current ? &current->next : &arena->chunks;
    *chunk = (struct chunk){.next = *link, .capacity = capacity};
    *link = chunk;
    return chunk;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size, lks_error *err)
{
    size_t bytes;
    if (ckd_mul(&bytes, count, size) || bytes > PTRDIFF_MAX)
        bytes = PTRDIFF_MAX; /* which no account allows */
    struct chunk *chunk = arena->chunks;
    if (!chunk || chunk->used + bytes > chunk->capacity)
        chunk = add_chunk(arena, bytes, err);
    if (!chunk)
        return nullptr;
    void *block = chunk->bytes + chunk->used;
    chunk->used += (bytes + 15) & ~(size_t)15;
    return memset(block, 0, bytes);
}

char *arena_string(struct arena *arena, const char *text, size_t length, lks_error *err)
{
    char *copy = arena_alloc(arena, length + 1, 1, err);
    if (copy && length)
        memcpy(copy, text, length);
    return copy;
}

char *arena_format(struct arena *arena, lks_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(nullptr, 0, format, args) + 1;
    va_end(args);
    char *text = arena_alloc(arena, size, 1, err);
    if (!text)
        return nullptr;
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

/* The capacity is implied: the count rounded up to a power of two. */
void *arena_push(struct arena *arena, void *array, int *count, size_t size, lks_error *err)
{
    char *elements;
    memcpy((void *)&elements, array, sizeof elements);
    size_t n = (size_t)*count;
    if (n > INT_MAX / 2) {
        error_set(err, LKS_LIMIT, "a list has more than %d items", INT_MAX / 2);
        return nullptr;
    }
    if ((n & (n - 1)) == 0) {
        char *grown = arena_alloc(arena, n ? 2 * n : 1, size, err);
        if (!grown)
            return nullptr;
        if (n)
            memcpy(grown, elements, n * size);
        elements = grown;
        memcpy(array, (const void *)&elements, sizeof elements);
    }
    ++*count;
    return memset(elements + n * size, 0, size);
}

void arena_free(struct arena *arena)
{
    while (arena->chunks) {
        struct chunk *next = arena->chunks->next;
        memory_free(arena->chunks);
        arena->chunks = next;
    }
}
