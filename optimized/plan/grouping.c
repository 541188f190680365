/* Groups steps into chains: each joins the chain of its latest input, if it reads that row by row.
 */
#include "optimized/plan/planner.h"

/* This bounds the scheduler's recursion, and the work that it does for each band. */
#define MAX_CHAIN_STEPS 256

static bool is_local(const struct step *step)
{
    return step_origin(step) == FROM_DATA && (!step->kernel || step->kernel->local);
}

static bool is_read_whole(const struct step *step, const struct slot *slot)
{
    ptrdiff_t i = slot - step->in;
    return i >= 0 && i < step->first_operand && step->kernel->whole_inputs >> i & 1;
}

static bool is_written_in(const struct slot *slot, int chain)
{
    return slot->buffer->write_count > 0 && slot->buffer->written_at == chain;
}

static void take_axes(struct step *step, struct slot *slot)
{
    if (is_read_whole(step, slot) || !slot_find_tracks(slot))
        return;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        int axis = slot->tracks[direction].axis;
        if (step->axes[direction] < 0 && axis >= 0 && !(step->whole_axes >> axis & 1) &&
            axis != step->axes[!direction])
            step->axes[direction] = axis;
    }
}

/* A kernel with a reach can follow its input around a ring along only one axis. */
static bool may_wrap(const struct step *step, const struct slot *slot, int axis)
{
    return slot != step->in || !step->kernel || !step->kernel->reach || axis == slot->rank - 2;
}

static struct use use_of(struct step *step, struct slot *slot)
{
    struct use use = {step, slot, .writes = slot == step->out};
    bool tracked = slot_find_tracks(slot);
    for (int direction = 0; tracked && direction < DIRECTIONS; direction++) {
        int axis = slot->tracks[direction].axis;
        use.placed[direction] =
            axis < 0 || (axis == step->axes[direction] && !is_read_whole(step, slot) &&
                         (direction == COLUMNS || may_wrap(step, slot, axis)));
    }
    return use;
}

/* Chooses the step's axes for a chain, and says whether they follow what it reads from there. */
static bool aim(struct step *step, int chain)
{
    step->axes[ROWS] = step->axes[COLUMNS] = -1;
    for (int i = 0; i < step->in_count; i++)
        if (is_written_in(&step->in[i], chain))
            take_axes(step, &step->in[i]);
    take_axes(step, step->out);
    for (int i = 0; i < step->in_count; i++) {
        struct slot *in = &step->in[i];
        enum direction direction = buffer_length(in->buffer, ROWS) > 1 ? ROWS : COLUMNS;
        if (is_written_in(in, chain) &&
            (!use_of(step, in).placed[direction] || in->tracks[direction].axis < 0))
            return false;
    }
    return true;
}

static bool can_join(const struct planner *p, struct step *step, int number)
{
    const struct chain *chain = number >= 0 ? &p->plan->chains[number] : nullptr;
    return chain && is_local(chain->steps[0]) && chain->step_count < MAX_CHAIN_STEPS &&
           aim(step, number);
}

static void join(struct planner *p, struct step *step)
{
    struct plan *plan = p->plan;
    bool local = is_local(step) && pass_is_on(p->shop, PASS_TILE);
    int number = -1;
    for (int i = 0; i < step->in_count; i++)
        if (step->in[i].buffer->write_count > 0 && step->in[i].buffer->written_at > number)
            number = step->in[i].buffer->written_at;
    if (!local || !can_join(p, step, number))
        number = plan->chain_count - 1;
    if (!local || !can_join(p, step, number)) {
        number = plan->chain_count;
        PUSH(&p->b, plan->chains, plan->chain_count);
        if (local)
            aim(step, number);
    }
    struct chain *chain = &plan->chains[number];
    *PUSH(&p->b, chain->steps, chain->step_count) = step;
    for (int i = 0; i < step->out_count; i++)
        if (step->out[i].buffer->written_at < number)
            step->out[i].buffer->written_at = number;
}

static void finish_link(struct link *link)
{
    const struct buffer *buffer = link->buffer;
    link->enclosed = buffer->storage == STORE_WORKING &&
                     link->use_count == buffer->read_count + buffer->write_count;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        link->windowed[direction] = link->enclosed && buffer_axis(buffer, direction) >= 0;
        for (int i = 0; i < link->use_count; i++)
            link->windowed[direction] &= link->uses[i].placed[direction];
    }
}

static void find_links(struct builder *b, struct chain *chain, int number)
{
    for (int s = 0; s < chain->step_count; s++) {
        for (int i = 0; i < chain->steps[s]->in_count; i++) {
            struct slot *in = &chain->steps[s]->in[i];
            if (!is_written_in(in, number) || in->buffer->link)
                continue;
            in->buffer->link = *PUSH(b, chain->links, chain->link_count) = NEW(b, struct link, 1);
            *in->buffer->link = (struct link){chain, in->buffer};
        }
    }
    for (int s = 0; s < chain->step_count; s++) {
        struct step *step = chain->steps[s];
        for (int i = 0; i < step_slot_count(step); i++) {
            struct link *link = chain_link(chain, step->out[i].buffer);
            if (link)
                *PUSH(b, link->uses, link->use_count) = use_of(step, &step->out[i]);
        }
    }
    for (int i = 0; i < chain->link_count; i++)
        finish_link(chain->links[i]);
}

void form_chains(struct planner *p)
{
    struct builder *b = &p->b;
    struct plan *plan = p->plan;
    for (int i = 0; i < b->buffer_count; i++)
        b->buffers[i]->written_at = -1;
    for (int i = 0; i < b->step_count; i++)
        if (step_origin(b->steps[i]) != FROM_DATA)
            join(p, b->steps[i]);
    plan->setup_count = plan->chain_count;
    for (int i = 0; i < b->step_count; i++)
        if (step_origin(b->steps[i]) == FROM_DATA)
            join(p, b->steps[i]);
    for (int i = 0; i < plan->chain_count; i++)
        find_links(b, &plan->chains[i], i);
}
