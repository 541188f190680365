/*
 * Steps that do not depend on data run once. Their results are kept if a later kind of step reads
 * them, and those made from weights alone carry a signature by which the next plan finds them.
 */
#include "optimized/plan/planner.h"

#include <xxhash.h>

static uint64_t mix(uint64_t hash, const void *bytes, size_t size)
{
    return XXH3_64bits_withSeed(bytes, size, hash);
}

static uint64_t mix_slot(uint64_t hash, const struct slot *s)
{
    uint64_t head[] = {s->buffer->signature, (uint64_t)s->offset, slot_dtype(s)};
    hash = mix(hash, head, sizeof head);
    hash = mix(hash, s->dims, (size_t)s->rank * sizeof *s->dims);
    return mix(hash, s->strides, (size_t)s->rank * sizeof *s->strides);
}

static void sign(const struct step *step)
{
    uint64_t hash = mix(step->signature, step->expression.code,
                        (size_t)step->expression.count * sizeof *step->expression.code);
    for (int i = 0; i < step_slot_count(step); i++)
        hash = mix_slot(hash, &step->out[i]);
    for (int i = 0; i < step->out_count; i++)
        step->out[i].buffer->signature = mix(hash, &i, sizeof i);
}

static void keep(struct planner *p, struct buffer *buffer)
{
    struct plan *plan = p->plan;
    uint64_t signature = buffer->signature;
    if (buffer->origin != FROM_WEIGHTS)
        signature = mix(plan->number, &plan->buffer_count, sizeof plan->buffer_count);
    *PUSH(&p->b, plan->buffers, plan->buffer_count) = buffer;
    buffer->storage = STORE_KEPT;
    buffer->kept =
        must_have(&p->b, kept_acquire(&p->shop->kept, signature, buffer->bytes, p->b.err));
}

/* A step that can fail on its data runs even if only its result's shape is wanted. */
static bool is_needed(const struct step *step)
{
    for (int i = 0; i < step->out_count; i++) {
        const struct buffer *out = step->out[i].buffer;
        if (out->storage == STORE_FRAME ||
            (out->read_count > 0 && !(out->kept && out->kept->ready)))
            return true;
    }
    return step->kernel && step->kernel->serial && step_origin(step) == FROM_DATA;
}

void keep_constants(struct planner *p)
{
    struct builder *b = &p->b;
    for (int i = 0; i < b->step_count; i++)
        if (step_origin(b->steps[i]) == FROM_WEIGHTS)
            sign(b->steps[i]);
    for (int i = b->step_count - 1; i >= 0; i--) {
        const struct step *step = b->steps[i];
        if (!is_needed(step)) {
            b->steps[i] = nullptr;
            continue;
        }
        for (int k = 0; k < step->in_count; k++) {
            struct buffer *in = step->in[k].buffer;
            in->read_count++;
            if (in->storage == STORE_WORKING && in->origin < step_origin(step))
                keep(p, in);
        }
    }
    compact_steps(b);
}
