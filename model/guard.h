/* Buffers between inaccessible pages, where a stray access faults at once. */
#ifndef MODEL_GUARD_H
#define MODEL_GUARD_H

#include "model/error.h"

struct guarded {
    void *data;
    void *mapping;
    size_t mapping_size;
};

/* Which end of the buffer touches an inaccessible page. */
enum guard_side { GUARD_END, GUARD_START };

/* With GUARD_END, `data` is aligned to any power of two, up to a page, that divides `bytes`. */
lks_status guarded_alloc(struct guarded *buffer, size_t bytes, enum guard_side side,
                         lks_error *err);
/* Unmaps the buffer. Accepts a zeroed one. */
void guarded_free(struct guarded *buffer);

#endif
