#include "model/guard.h"

#include "model/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

lks_status guarded_alloc(struct guarded *buffer, size_t bytes, enum guard_side side, lks_error *err)
{
    *buffer = (struct guarded){0};
    TRY(memory_require(nullptr, bytes, err));
    size_t page = (size_t)sysconf(_SC_PAGESIZE), usable = (bytes + page - 1) / page * page;
    char *mapping = mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping != MAP_FAILED) {
        *buffer = (struct guarded){mapping + page + (side == GUARD_END ? usable - bytes : 0),
                                   mapping, usable + 2 * page};
        if (usable == 0 || mprotect(mapping + page, usable, PROT_READ | PROT_WRITE) == 0)
            return LKS_OK;
    }
    error_set(err, LKS_RESOURCES, "could not map %zu bytes: %s", bytes, strerror(errno));
    guarded_free(buffer);
    return LKS_RESOURCES;
}

void guarded_free(struct guarded *buffer)
{
    if (buffer->mapping)
        munmap(buffer->mapping, buffer->mapping_size);
    *buffer = (struct guarded){0};
}
