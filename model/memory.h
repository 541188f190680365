/* The one allocator, which checks overflow and a budget, and arenas on top of it. */
#ifndef MODEL_MEMORY_H
#define MODEL_MEMORY_H

#include "model/error.h"

/*
 * An account of bytes in use, for one thread at a time. With no limit, or with a NULL account,
 * growth is still refused when the system does not have the memory available.
 */
struct memory {
    size_t limit; /* 0 is none */
    size_t used, peak;
};

/* Refuses, saying how many bytes are needed, if `bytes` more would not fit. */
lks_status memory_require(const struct memory *memory, size_t bytes, lks_error *err);

/* A shareable block, uninitialized and 64-byte aligned. NULL, with `err` set, on failure. */
void *memory_alloc(struct memory *memory, size_t count, size_t size, lks_error *err);
/* Adds a reference, from any thread. */
void memory_retain(void *block);
bool memory_is_shared(void *block);
/* Drops a reference; the last one calls `finish`, if not NULL, and frees. Accepts NULL. */
void memory_release(void *block, void (*finish)(void *block, size_t bytes));
/* memory_release with nothing to finish. */
void memory_free(void *block);
/* The size of a block if it is on this account, and otherwise 0. Either may be NULL. */
size_t memory_held(const struct memory *memory, void *block);
/* Takes a block off its account, so that it may outlive it. */
void memory_detach(void *block);

/* Allocations that are freed together. Zero it, set `memory` if wanted, and use it. */
struct arena {
    struct memory *memory;
    struct chunk *chunks;
};

/* Zeroed and 16-byte aligned. NULL, with `err` set, on failure. */
void *arena_alloc(struct arena *arena, size_t count, size_t size, lks_error *err);
/* A terminated copy of `length` bytes. */
char *arena_string(struct arena *arena, const char *text, size_t length, lks_error *err);
char *arena_format(struct arena *arena, lks_error *err, const char *format, ...) PRINTF_LIKE(3, 4);
/* Frees everything, and leaves the arena usable. */
void arena_free(struct arena *arena);

/* Points `pointer` at `count` zeroed elements, and gives a status. */
#define ARENA_NEW(arena, pointer, count, err)                                                      \
    (((pointer) = arena_alloc(arena, (size_t)(count), sizeof *(pointer), err))                     \
         ? LKS_OK                                                                                  \
         : error_status(err))

void *arena_push(struct arena *arena, void *array, int *count, size_t size, lks_error *err);

/*
 * Appends a zeroed element to `array`, whose length is the int `count`, and gives its address, or
 * NULL on failure. The array must start empty and grow only this way; it may move.
 */
#define ARENA_PUSH(arena, array, count, err)                                                       \
    ((typeof(array))arena_push(arena, &(array), &(count), sizeof *(array), err))

/* A size for people, such as "1.5 GB", in powers of 1024. Use `.text` within one expression. */
struct size_text {
    char text[24];
};
struct size_text size_text(size_t bytes);

#endif
