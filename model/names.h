/* A hash table from names to numbers. */
#ifndef MODEL_NAMES_H
#define MODEL_NAMES_H

#include "model/memory.h"

/* Zero it to start. It borrows its keys, and lives in the arena passed to names_put. */
struct names {
    struct name_slot *slots;
    size_t capacity, count;
};

/* -1 if absent. */
int names_get(const struct names *names, const char *name);
/* Adds or replaces. */
lks_status names_put(struct names *names, struct arena *arena, const char *name, int number,
                     lks_error *err);

#endif
