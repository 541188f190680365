#include "model/names.h"

#include <string.h>
#include <xxhash.h>

struct name_slot {
    const char *name;
    int number;
};

/* The slot that holds `name`, or the free one where it belongs. */
static struct name_slot *slot_for(const struct names *names, const char *name)
{
    size_t mask = names->capacity - 1, at = XXH3_64bits(name, strlen(name)) & mask;
    while (names->slots[at].name && strcmp(names->slots[at].name, name) != 0)
        at = (at + 1) & mask;
    return &names->slots[at];
}

int names_get(const struct names *names, const char *name)
{
    const struct name_slot *slot = names->capacity ? slot_for(names, name) : nullptr;
    return slot && slot->name ? slot->number : -1;
}

static lks_status grow(struct names *names, struct arena *arena, lks_error *err)
{
    struct names grown = {.capacity = names->capacity ? names->capacity * 2 : 16,
                          .count = names->count};
    TRY(ARENA_NEW(arena, grown.slots, grown.capacity, err));
    for (size_t i = 0; i < names->capacity; i++)
        if (names->slots[i].name)
            *slot_for(&grown, names->slots[i].name) = names->slots[i];
    *names = grown;
    return LKS_OK;
}

lks_status names_put(struct names *names, struct arena *arena, const char *name, int number,
                     lks_error *err)
{
    if (2 * names->count >= names->capacity)
        TRY(grow(names, arena, err));
    struct name_slot *slot = slot_for(names, name);
    names->count += !slot->name;
    *slot = (struct name_slot){name, number};
    return LKS_OK;
}
