#include "conformance/windows.h"

#include "conformance/crop.h"
#include "conformance/locality.h"
#include "conformance/roles.h"

#include <string.h>

/* The least side, in the input's pixels, of what is exact in a window. */
#define INTERIOR 48
#define GRID_WINDOWS 9

struct cutter {
    struct arena arena;
    const lks_ref *ref;
    const struct graph *graph;
    const lks_tensor *inputs;
    int *axes;       /* by input: its height's, or -1 if it is not cut */
    int64_t size[2]; /* the picture's height and width */
    /* What worked for the last window, and so is tried first. */
    int step_index;
    int64_t side;
    /* The window in hand. */
    lks_tensor *parts, *results, *shapes;
    struct footing *input_footings, *output_footings;
    int *tile_sides;
    lks_error *err;
};

/* A window starts at a multiple of a step, which every stride and tile must divide. */
static const int64_t steps[] = {1,  2,  4,  8,   16,  32, 64, 128, 256, 3,   6,   12,
                                24, 48, 96, 192, 9,   18, 36, 72,  5,   10,  20,  40,
                                80, 15, 30, 60,  120, 7,  14, 28,  384, 768, 144, 288};

static lks_status cutter_open(struct cutter *c, const lks_ref *ref, const lks_tensor *inputs,
                              lks_error *err)
{
    const struct graph *graph = &ref->program.model->graph;
    *c =
        (struct cutter){.ref = ref, .graph = graph, .inputs = inputs, .side = INTERIOR, .err = err};
    TRY(ARENA_NEW(&c->arena, c->axes, graph->input_count, err));
    TRY(ARENA_NEW(&c->arena, c->parts, graph->input_count, err));
    TRY(ARENA_NEW(&c->arena, c->input_footings, graph->input_count, err));
    TRY(ARENA_NEW(&c->arena, c->results, graph->output_count, err));
    TRY(ARENA_NEW(&c->arena, c->shapes, graph->output_count, err));
    TRY(ARENA_NEW(&c->arena, c->output_footings, graph->output_count, err));
    TRY(ARENA_NEW(&c->arena, c->tile_sides, ref->program.model->node_count, err));
    for (int i = 0, axis; i < graph->input_count; i++) {
        const lks_type *type = &graph->inputs[i].type;
        c->axes[i] = -1;
        if (inputs[i].kind != LKS_TENSOR || !picture_axis(&graph->inputs[i], &axis) ||
            type->dims[axis] >= 0 || type->dims[axis + 1] >= 0)
            continue;
        if (!c->size[0])
            memcpy(c->size, &inputs[i].dims[axis], sizeof c->size);
        if (memcmp(c->size, &inputs[i].dims[axis], sizeof c->size) == 0)
            c->axes[i] = axis;
    }
    if (!c->size[0] || !c->size[1])
        return FAIL(err, LKS_UNSUPPORTED, "no input is a picture of dynamic size");
    return LKS_OK;
}

/* About `side` positions around a fraction of `length`. Both ends are whole steps from its ends. */
static struct range place(int64_t length, double fraction, int64_t side, int64_t step)
{
    int64_t spare = max64(length - side - step, 0) / step * step;
    int64_t begin = ((int64_t)(fraction * (double)length) - (length - spare) / 2 + step / 2) / step;
    begin = clamp64(begin * step, 0, spare);
    return (struct range){begin, begin + length - spare};
}

static lks_status trace_window(struct cutter *c, const double centre[2], int64_t step)
{
    for (int i = 0; i < c->graph->input_count; i++) {
        c->parts[i] = tensor_borrow(&c->inputs[i]);
        c->input_footings[i].spatial = c->axes[i] >= 0;
        for (int d = 0; d < 2 && c->axes[i] >= 0; d++) {
            struct range cut = place(c->size[d], centre[d], c->side, step);
            int64_t length = cut.end - cut.begin;
            c->parts[i].data = nullptr;
            c->parts[i].dims[c->axes[i] + d] = length;
            c->input_footings[i].tracks[d] = (struct track){
                c->axes[i] + d, {c->size[d], length}, {1, 1}, cut.begin, {0, length}};
        }
    }
    return locality_trace(c->ref, (const lks_tensor *[]){c->inputs, c->parts}, c->input_footings,
                          c->output_footings, c->shapes, c->tile_sides, c->err);
}

/* Whether enough of each output is exact, and the point that the window is for lies in that. */
static bool is_roomy(const struct cutter *c, const double centre[2])
{
    for (int i = 0; i < c->graph->output_count; i++) {
        for (int d = 0; d < 2 && c->output_footings[i].spatial; d++) {
            const struct track *t = &c->output_footings[i].tracks[d];
            double extent = (double)t->extent[WHOLE];
            double begin = (double)(t->valid.begin + t->offset) / extent;
            double end = (double)(t->valid.end + t->offset) / extent;
            if ((end - begin) * (double)c->size[d] < (double)min64(INTERIOR, c->size[d] / 2) ||
                centre[d] < begin || centre[d] > end)
                return false;
        }
    }
    return true;
}

/* Leaves in hand the smallest window found. One that is most of the picture would save nothing. */
static lks_status find_window(struct cutter *c, const double centre[2])
{
    lks_error reason = {LKS_OK};
    for (; 2 * c->side <= max64(c->size[0], c->size[1]); c->side += c->side / 8) {
        lks_status status = LKS_UNSUPPORTED;
        for (int tried = 0; tried < COUNT_OF(steps) && status != LKS_OK; tried++) {
            int index = (c->step_index + tried) % COUNT_OF(steps);
            if (2 * steps[index] > c->side)
                continue;
            status = trace_window(c, centre, steps[index]);
            if (status == LKS_RESOURCES)
                return status;
            if (status == LKS_OK)
                c->step_index = index;
            else if (status == LKS_UNSUPPORTED && (steps[index] & (steps[index] - 1)) == 0)
                reason = *c->err;
        }
        if (status == LKS_OK && is_roomy(c, centre))
            return LKS_OK;
        if (status == LKS_OK)
            reason.status = LKS_OK;
    }
    return FAIL(c->err, LKS_UNSUPPORTED, "%s",
                reason.status != LKS_OK ? reason.message : "its outputs see most of the picture");
}

/* Where window `index` is centred: a grid of three by three, then the seams at varied heights. */
static void window_centre(const struct windowing *w, int index, double centre[2])
{
    static const double grid[] = {0.5, 0, 1}, heights[] = {0.5, 0, 0.25, 1, 0.75};
    centre[0] = index < GRID_WINDOWS ? grid[index / 3]
                                     : heights[(index - GRID_WINDOWS) % COUNT_OF(heights)];
    centre[1] = index < GRID_WINDOWS ? grid[index % 3] : w->seams[index - GRID_WINDOWS];
}

lks_status windows_possible(const lks_ref *ref, const lks_tensor *inputs, lks_tensor *shapes,
                            lks_error *err)
{
    struct cutter c;
    lks_status status = cutter_open(&c, ref, inputs, err);
    for (int index = 0; status == LKS_OK && index < GRID_WINDOWS; index++) {
        double centre[2];
        window_centre(nullptr, index, centre);
        status = find_window(&c, centre);
    }
    for (int i = 0; status == LKS_OK && i < c.graph->output_count; i++)
        shapes[i] = c.shapes[i];
    arena_free(&c.arena);
    return status;
}

/* The index in the whole output of element i of the part, or -1 if it is not exact. */
static int64_t whole_index(const struct footing *f, const lks_tensor *const shapes[2], int64_t i)
{
    if (!f->spatial)
        return i;
    int lower = track_stride(&f->tracks[1], shapes[PART], PART) <=
                track_stride(&f->tracks[0], shapes[PART], PART);
    int64_t index = 0, units[2] = {1, 1};
    for (int k = 0; k < 2; k++) {
        const struct track *t = &f->tracks[k ? 1 - lower : lower];
        int64_t stride = track_stride(t, shapes[WHOLE], WHOLE);
        int64_t between = track_stride(t, shapes[PART], PART) / units[PART];
        int64_t position = i / between % t->extent[PART];
        if (position < t->valid.begin || position >= t->valid.end)
            return -1;
        index += i % between * units[WHOLE] + (position + t->offset) * stride;
        i /= between * t->extent[PART];
        units[PART] *= between * t->extent[PART];
        units[WHOLE] = stride * t->extent[WHOLE];
    }
    return index + i * units[WHOLE];
}

/* Gives how many elements it wrote that `written`, a bit for each, did not have yet. */
static int64_t overlay(const struct footing *f, const lks_tensor *part, const lks_tensor *whole,
                       uint8_t *written)
{
    int64_t fresh = 0, count = tensor_count(part);
    for (int64_t i = 0; i < count; i++) {
        int64_t at = whole_index(f, (const lks_tensor *[]){whole, part}, i);
        if (at < 0)
            continue;
        memcpy(tensor_at(whole, at), tensor_at(part, i), dtype_size(part->dtype));
        fresh += !(written[at / 8] >> at % 8 & 1);
        written[at / 8] |= 1 << at % 8;
    }
    return fresh;
}

static lks_status run_window(struct cutter *c, const lks_stop *stop)
{
    lks_status status = LKS_OK;
    for (int i = 0; status == LKS_OK && i < c->graph->input_count; i++) {
        int64_t start[LKS_MAX_RANK] = {0};
        if (c->axes[i] < 0)
            continue;
        for (int d = 0; d < 2; d++)
            start[c->axes[i] + d] = c->input_footings[i].tracks[d].offset;
        status = tensor_crop(&c->inputs[i], start, &c->parts[i], c->err);
    }
    if (status == LKS_OK)
        status = ref_run(c->ref, c->parts, c->results, &(lks_run_options){stop},
                         &(struct observer){.tile_sides = c->tile_sides}, c->err);
    tensors_free(c->parts, c->graph->input_count);
    return status;
}

static lks_status overlay_all(struct cutter *c, const struct windowing *w, lks_tensor *outputs,
                              int *windows, int64_t *elements)
{
    int count = c->graph->output_count;
    uint8_t **written;
    TRY(ARENA_NEW(&c->arena, written, count, c->err));
    for (int i = 0; i < count; i++)
        TRY(ARENA_NEW(&c->arena, written[i], tensor_count(&outputs[i]) / 8 + 1, c->err));
    *elements = 0;
    for (int index = 0; index < GRID_WINDOWS + w->seam_count; index++) {
        double centre[2];
        window_centre(w, index, centre);
        TRY(find_window(c, centre));
        TRY(run_window(c, w->stop));
        for (int i = 0; i < count; i++)
            *elements += overlay(&c->output_footings[i], &c->results[i], &outputs[i], written[i]);
        tensors_free(c->results, count);
    }
    *windows = GRID_WINDOWS + w->seam_count;
    return LKS_OK;
}

lks_status windows_overlay(const struct windowing *windowing, lks_tensor *outputs, int *windows,
                           int64_t *elements, lks_error *err)
{
    struct cutter c;
    lks_status status = cutter_open(&c, windowing->ref, windowing->inputs, err);
    if (status == LKS_OK)
        status = overlay_all(&c, windowing, outputs, windows, elements);
    arena_free(&c.arena);
    return status;
}
