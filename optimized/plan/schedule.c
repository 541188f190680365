/* Each result is pulled a band at a time, which first pulls the bands that it reads. */
#include "optimized/plan/schedule.h"

#include <math.h>
#include <stdckdint.h>

#define THIN_BAND 12

static void extend_life(struct buffer *buffer, int64_t from, int64_t to)
{
    buffer->first_use = min64(buffer->first_use, from);
    buffer->last_use = max64(buffer->last_use, to);
}

/* A ring must reach from the lowest row that will yet be read to the highest that is written. */
static void widen_ring(struct link *link, const struct dispatch *writing)
{
    int64_t low = INT64_MAX;
    for (int i = 0; i < link->use_count; i++) {
        const struct use *use = &link->uses[i];
        struct range rest = {use->step->rows_done, step_length(use->step, ROWS)};
        if (use->slot == writing->step->out) {
            struct range written = use_touches(use, ROWS, writing->rows);
            low = min64(low, written.begin);
            link->rows_written = max64(link->rows_written, written.end);
        } else if (!use->writes && rest.begin < rest.end) {
            low = min64(low, use_touches(use, ROWS, rest).begin);
        }
    }
    link->held[ROWS] = max64(link->held[ROWS], link->rows_written - low);
}

static void emit(struct scheduler *s, struct chain *chain, struct dispatch dispatch)
{
    const struct step *step = dispatch.step;
    struct link *link = chain_link(chain, step->out->buffer);
    if (link && chain->tiled)
        widen_ring(link, &dispatch);
    for (int i = 0; i < step_slot_count(step); i++)
        extend_life(step->out[i].buffer, s->clock, s->clock);
    s->clock++;
    if (s->final)
        *PUSH(&s->planner->b, chain->dispatches, chain->dispatch_count) = dispatch;
}

static void pull_band(struct scheduler *s, struct chain *chain, struct step *step);

static void pull_input(struct scheduler *s, struct chain *chain, const struct link *link,
                       const struct slot *input, struct range rows)
{
    const struct use *reader = link->uses;
    while (reader->slot != input)
        reader++;
    struct range needed = use_touches(reader, ROWS, rows);
    for (const struct use *use = link->uses; use < reader; use++)
        for (int64_t end = use->writes ? use_covers(use, ROWS, needed).end : 0;
             use->step->rows_done < end;)
            pull_band(s, chain, use->step);
}

static void pull_band(struct scheduler *s, struct chain *chain, struct step *step)
{
    struct range rows = {step->rows_done,
                         min64(step->rows_done + step->band, step_length(step, ROWS))};
    for (int i = 0; i < step->in_count; i++) {
        const struct link *link = chain_link(chain, step->in[i].buffer);
        if (link)
            pull_input(s, chain, link, &step->in[i], rows);
    }
    emit(s, chain, (struct dispatch){step, rows});
    step->rows_done = rows.end;
}

/* The unfinished sink that is furthest behind, or NULL. */
static struct step *next_sink(const struct chain *chain)
{
    struct step *next = nullptr;
    double least = 1;
    for (int i = 0; i < chain->step_count; i++) {
        struct step *step = chain->steps[i];
        double done = (double)step->rows_done / (double)step_length(step, ROWS);
        if (done < least && step_is_sink(chain, step)) {
            least = done;
            next = step;
        }
    }
    return next;
}

/* The longest link that could be held in part, or 0. */
static int64_t longest(const struct chain *chain, enum direction direction)
{
    int64_t length = 0;
    for (int i = 0; i < chain->link_count; i++)
        if (chain->links[i]->windowed[direction])
            length = max64(length, buffer_length(chain->links[i]->buffer, direction));
    return length;
}

static int64_t band_of(const struct scheduler *s, const struct chain *chain,
                       const struct step *step)
{
    int64_t length = step_length(step, ROWS), forced = s->planner->shop->tuning.region_rows;
    double bytes = 1, rows = (double)length * (double)chain->strips;
    for (int i = 0; i < step_slot_count(step); i++)
        if (chain_link(chain, step->out[i].buffer))
            bytes = fmax(bytes, (double)lks_tensor_bytes(&step->out[i].buffer->shape));
    double band = rows * (double)s->effort.band_bytes / bytes;
    if (!s->effort.frugal)
        band = fmax(band, rows * (double)step->least_region / (double)slot_count(step->out));
    if (forced)
        band = (double)forced * (double)length / (double)max64(longest(chain, ROWS), 1);
    int64_t bands = ceil_div(length, (int64_t)fmin(fmax(band, 1), (double)length));
    return round_up(ceil_div(length, bands), step_grain(step, ROWS));
}

/* Sets the columns that each link holds, and gives the work relative to that of a single strip. */
static double try_strips(struct chain *chain, int64_t strips)
{
    double work = 0, whole = 0;
    chain->strips = strips;
    for (int i = 0; i < chain->link_count; i++) {
        struct link *link = chain->links[i];
        link->held[COLUMNS] =
            link->windowed[COLUMNS] && strips > 1 ? 1 : buffer_length(link->buffer, COLUMNS);
    }
    for (int64_t strip = 0; strips > 1 && strip < strips; strip++) {
        chain_enter_strip(chain, strip);
        for (int i = 0; i < chain->link_count; i++) {
            struct range columns = link_columns(chain->links[i]);
            chain->links[i]->held[COLUMNS] =
                max64(chain->links[i]->held[COLUMNS], columns.end - columns.begin);
        }
        for (int i = 0; i < chain->step_count; i++) {
            const struct step *step = chain->steps[i];
            double cost = step->cost * (double)slot_count(step->out);
            work += cost * (double)(step->columns.end - step->columns.begin) /
                    (double)step_length(step, COLUMNS);
            whole += cost / (double)strips;
        }
    }
    return strips > 1 ? work / whole : 1;
}

static void choose_strips(const struct scheduler *s, struct chain *chain)
{
    int64_t forced = s->planner->shop->tuning.region_columns;
    int64_t strips = ceil_div(longest(chain, COLUMNS), forced ? forced : s->effort.strip_columns);
    if (!chain->tiled || strips < 1)
        strips = 1;
    while (try_strips(chain, strips) > s->effort.most_work && !forced)
        strips = strips * 3 / 4;
}

static bool is_worth_tiling(const struct scheduler *s, const struct chain *chain)
{
    const struct engine_tuning *tuning = &s->planner->shop->tuning;
    for (int i = 0; i < chain->link_count; i++) {
        const struct link *link = chain->links[i];
        if (tuning->region_rows || tuning->region_columns ||
            ((link->windowed[ROWS] || link->windowed[COLUMNS]) &&
             (int64_t)lks_tensor_bytes(&link->buffer->shape) > 2 * s->effort.band_bytes))
            return true;
    }
    return false;
}

/* Rows that a slot takes as one, and a writer's grain, must not straddle the end of the ring. */
static int64_t ring_rows(const struct link *link)
{
    int64_t length = buffer_length(link->buffer, ROWS), unit = 1;
    if (!link->windowed[ROWS] || !link->chain->tiled)
        return length;
    for (int i = 0; i < link->use_count && unit < length; i++) {
        const struct use *use = &link->uses[i];
        const struct track *track = &use->slot->tracks[ROWS];
        int64_t part = track->extent > 1 ? track->scale : 1;
        if (use->writes && track->axis >= 0)
            part = max64(part, min64(step_grain(use->step, ROWS) * track->scale, length));
        if (ckd_mul(&unit, unit, part / greatest_common_divisor(unit, part)))
            return length;
    }
    return min64(round_up(max64(link->held[ROWS], 1), unit), length);
}

/* Shrinks the buffer to what it holds. */
static void fit_window(struct link *link, bool final)
{
    struct buffer *buffer = link->buffer, window;
    struct slot whole = slot_of(buffer);
    lks_tensor shape = buffer->shape;
    int order[LKS_MAX_RANK], rows = buffer_axis(buffer, ROWS);
    link->held[ROWS] = ring_rows(link);
    for (int direction = 0; direction < DIRECTIONS; direction++)
        if (link->windowed[direction])
            shape.dims[buffer_axis(buffer, direction)] = link->held[direction];
    slot_order(&whole, order);
    buffer_lay_out(&window, &shape, order);
    buffer->bytes = window.bytes;
    buffer->shift = 0;
    if (!final || tensor_same_shape(&shape, &buffer->shape))
        return;
    for (int i = 0; i < link->use_count; i++) {
        struct slot *slot = link->uses[i].slot;
        slot_restride(slot, window.strides);
        if (link->held[ROWS] < buffer_length(buffer, ROWS)) {
            slot->ring = link->held[ROWS];
            slot->ring_span = slot->ring * window.strides[rows];
        }
    }
    link->column_stride = window.strides[shape.rank - 1];
}

/*
 * A thread then keeps to the same columns from step to step, and finds them in its own cache. A
 * step that cuts its channels first has heavy weights, and there it matters more to share those
 * out.
 */
static void prefer_columns(struct step *step)
{
    if (step->axes[COLUMNS] >= 0 && step->band <= THIN_BAND &&
        !(step->whole_axes >> step->order[0] & 1))
        step_cut_first(step, step->axes[COLUMNS]);
}

void schedule_chain(struct scheduler *s, struct chain *chain)
{
    int64_t start = s->clock;
    chain->tiled = is_worth_tiling(s, chain);
    choose_strips(s, chain);
    for (int i = 0; i < chain->link_count; i++)
        chain->links[i]->held[ROWS] = chain->links[i]->rows_written = 0;
    for (int i = 0; i < chain->step_count; i++) {
        struct step *step = chain->steps[i];
        step->rows_done = 0;
        if (chain->tiled)
            step->band = band_of(s, chain, step);
        else
            emit(s, chain, (struct dispatch){step, {0, step_length(step, ROWS)}});
    }
    for (int i = 0; s->final && chain->tiled && i < chain->step_count; i++)
        prefer_columns(chain->steps[i]);
    for (struct step *sink; chain->tiled && (sink = next_sink(chain));)
        pull_band(s, chain, sink);
    for (int i = 0; i < chain->link_count; i++)
        fit_window(chain->links[i], s->final);
    /* Only what the chain encloses is done with at the end of each strip. */
    for (int i = 0; chain->strips > 1 && i < chain->step_count; i++) {
        for (int k = 0; k < step_slot_count(chain->steps[i]); k++) {
            struct buffer *buffer = chain->steps[i]->out[k].buffer;
            if (!chain_link(chain, buffer) || !buffer->link->enclosed)
                extend_life(buffer, start, s->clock - 1);
        }
    }
}
