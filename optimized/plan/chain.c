#include "optimized/plan/chain.h"

struct link *chain_link(const struct chain *chain, const struct buffer *buffer)
{
    return buffer->link && buffer->link->chain == chain ? buffer->link : nullptr;
}

bool step_is_sink(const struct chain *chain, const struct step *step)
{
    const struct link *link = chain_link(chain, step->out->buffer);
    return !link || !link->enclosed;
}

static bool is_empty(struct range r)
{
    return r.begin >= r.end;
}

static struct range hull(struct range a, struct range b)
{
    if (is_empty(a) || is_empty(b))
        return is_empty(a) ? b : a;
    return (struct range){min64(a.begin, b.begin), max64(a.end, b.end)};
}

struct range use_touches(const struct use *use, enum direction direction, struct range part)
{
    const struct step *step = use->step;
    const struct track *track = &use->slot->tracks[direction];
    if (!use->placed[direction])
        return (struct range){0, buffer_length(use->slot->buffer, direction)};
    if (track->axis < 0)
        return (struct range){track->start, track->start + track->extent};
    if (use->slot == step->in && step->kernel && step->kernel->reach)
        part = step->kernel->reach(step, track->axis, part);
    int64_t begin = track->start + part.begin * track->scale;
    if (is_empty(part))
        return (struct range){begin, begin};
    return (struct range){begin, track->start + (part.end - 1) * track->scale + track->extent};
}

struct range use_covers(const struct use *use, enum direction direction, struct range part)
{
    const struct track *track = &use->slot->tracks[direction];
    int64_t length = step_length(use->step, direction);
    struct range all = {0, length}, touched = use_touches(use, direction, all);
    if (is_empty(part) || part.end <= touched.begin || part.begin >= touched.end)
        return (struct range){0, 0};
    if (!use->placed[direction] || track->axis < 0)
        return all;
    int64_t begin = floor_div(part.begin - track->start - track->extent, track->scale) + 1;
    return (struct range){clamp64(begin, 0, length),
                          clamp64(ceil_div(part.end - track->start, track->scale), 0, length)};
}

/* A step computes its share of a result that is wanted whole, and all that later steps read. */
static struct range columns_of(const struct chain *chain, const struct step *step, int64_t strip)
{
    int64_t length = step_length(step, COLUMNS), grain = step_grain(step, COLUMNS);
    int64_t share = round_up(ceil_div(length, chain->strips), grain);
    struct range columns = {0, 0};
    if (step_is_sink(chain, step))
        columns = (struct range){min64(strip * share, length), min64((strip + 1) * share, length)};
    const struct link *link = chain_link(chain, step->out->buffer);
    const struct use *own = nullptr;
    for (int i = 0; link && i < link->use_count; i++) {
        const struct use *use = &link->uses[i];
        if (use->slot == step->out)
            own = use;
        else if (own && !use->writes && !is_empty(use->step->columns))
            columns = hull(columns,
                           use_covers(own, COLUMNS, use_touches(use, COLUMNS, use->step->columns)));
    }
    if (is_empty(columns))
        return columns;
    return (struct range){columns.begin / grain * grain,
                          min64(round_up(columns.end, grain), length)};
}

struct range link_columns(const struct link *link)
{
    struct range columns = {0, 0};
    for (int i = 0; i < link->use_count; i++)
        if (!is_empty(link->uses[i].step->columns))
            columns =
                hull(columns, use_touches(&link->uses[i], COLUMNS, link->uses[i].step->columns));
    return columns;
}

void chain_enter_strip(const struct chain *chain, int64_t strip)
{
    for (int i = chain->step_count - 1; i >= 0; i--)
        chain->steps[i]->columns = columns_of(chain, chain->steps[i], strip);
    for (int i = 0; i < chain->link_count; i++) {
        const struct link *link = chain->links[i];
        struct buffer *buffer = link->buffer;
        if (link->held[COLUMNS] < buffer_length(buffer, COLUMNS))
            buffer->shift = link_columns(link).begin * link->column_stride;
    }
}

struct box dispatch_box(const struct chain *chain, const struct dispatch *dispatch)
{
    const struct step *step = dispatch->step;
    struct box box = slot_box(step->out);
    struct range parts[DIRECTIONS] = {dispatch->rows, step->columns};
    for (int direction = 0; direction < (chain->strips > 1 ? DIRECTIONS : 1); direction++) {
        int axis = step->axes[direction];
        if (axis >= 0) {
            box.lo[axis] = parts[direction].begin;
            box.hi[axis] = parts[direction].end;
        } else if (is_empty(parts[direction])) {
            return (struct box){.rank = 1};
        }
    }
    return box;
}
