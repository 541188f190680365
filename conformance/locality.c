#include "conformance/locality.h"

#include "conformance/difference.h"
#include "conformance/reach.h"

#include <string.h>

/* Values that depend only on shapes are evaluated, to compare the runs, up to this many elements.
 */
#define MAX_EVALUATED 4096

struct tracer {
    const struct program *program;
    struct arena arena;
    struct memory memory;
    struct frame frames[2];
    struct footing *footings; /* by value */
    int *tile_sides;
    lks_error *err;
};

/* One node in both runs. */
struct step {
    const struct node *node;
    struct call calls[2];
    struct op_reach reaches[2];
};

static bool same_reach(const struct reach *a, const struct reach *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* Positions past an end are padding in both runs if the part is exact right up to the whole's. */
static bool is_exact(const struct track *t, int64_t first, int64_t last)
{
    bool open_start = t->offset == 0 && t->valid.begin == 0;
    bool open_end =
        t->offset + t->extent[PART] == t->extent[WHOLE] && t->valid.end == t->extent[PART];
    return t->valid.begin < t->valid.end && (open_start || first >= t->valid.begin) &&
           (open_end || last < t->valid.end);
}

/* Moves a track through an operator that slides along its axis, to outputs of these lengths. */
static bool slide(struct track *t, const struct reach *whole, const struct reach *part,
                  const int64_t lengths[2], int64_t tile)
{
    if (part->slope <= 0 || part->slope != whole->slope || part->divisor != whole->divisor ||
        part->before != whole->before || part->after != whole->after)
        return false;
    __int128 shift = (__int128)t->offset * part->divisor + part->intercept - whole->intercept;
    if (shift % ((__int128)part->slope * tile) != 0)
        return false;
    struct track moved = {
        t->axis, {lengths[WHOLE], lengths[PART]}, {1, 1}, (int64_t)(shift / part->slope)};
    struct range shared = range_inside(moved.offset, 1, lengths[PART], lengths[WHOLE]);
    for (int64_t i = shared.begin; i < shared.end; i++) {
        int64_t start = part->slope * (i - i % tile) + part->intercept;
        int64_t first = floor_div(start, part->divisor);
        int64_t last = floor_div(start + part->slope * (tile - 1), part->divisor);
        if (is_exact(t, first - part->before, last + part->after))
            moved.valid = (struct range){moved.valid.end ? moved.valid.begin : i, i + 1};
    }
    *t = moved;
    return true;
}

static bool is_tracked(const struct footing *f, int axis)
{
    return f->tracks[0].axis == axis || f->tracks[1].axis == axis;
}

static bool through_axial(const struct step *s, struct footing *f)
{
    static const struct reach stays = {1, 0, 1};
    const struct op_reach *whole = &s->reaches[WHOLE], *part = &s->reaches[PART];
    for (int d = 0; d < s->calls[PART].in[0]->rank; d++)
        if (!is_tracked(f, d) && !same_reach(&whole->reaches[d], &part->reaches[d]))
            return false;
    bool apart = f->tracks[0].axis != f->tracks[1].axis;
    for (struct track *t = f->tracks; t < f->tracks + 2; t++) {
        int from = t->axis, to = part->destination[from];
        if (part->mixed & 1U << from || to != whole->destination[from])
            return false;
        bool alone = apart, still = true;
        int64_t lengths[2];
        for (int run = 0; run < 2; run++) {
            lengths[run] = s->calls[run].out[0].dims[to];
            alone &= s->calls[run].in[0]->dims[from] == t->extent[run];
            still &= s->calls[run].in[0]->dims[from] == lengths[run] &&
                     same_reach(&s->reaches[run].reaches[from], &stays);
        }
        if (!still && !(alone && slide(t, &whole->reaches[from], &part->reaches[from], lengths,
                                       max64(whole->tile, 1))))
            return false;
        t->axis = to;
    }
    return true;
}

/* Finds the axis that holds a track's positions, merging `factor` of them if it holds only part. */
static bool find_axis(const lks_tensor *shape, int64_t stride, int64_t extent, int *axis,
                      int64_t *inner, int64_t *factor)
{
    int64_t top = stride * extent, below = 1;
    for (*axis = shape->rank - 1; *axis >= 0 && below * shape->dims[*axis] < top; --*axis)
        below *= shape->dims[*axis];
    if (*axis < 0 || below == 0 || extent < 2 || below * shape->dims[*axis] % top != 0)
        return false;
    *inner = max64(stride / below, 1);
    *factor = max64(below / stride, 1);
    return stride * *factor == below * *inner && extent % *factor == 0;
}

/* What lies within a position, on the same axis, makes finer positions. */
static void refine(struct track *t)
{
    int64_t k = t->inner[PART];
    *t = (struct track){t->axis,
                        {t->extent[WHOLE] * k, t->extent[PART] * k},
                        {1, 1},
                        t->offset * k,
                        {t->valid.begin * k, t->valid.end * k}};
}

/* A reshape moves no element, so only the description of the tracks changes. */
static bool through_reshape(const struct step *s, struct footing *f)
{
    for (struct track *t = f->tracks; t < f->tracks + 2; t++) {
        int axes[2];
        int64_t factors[2];
        for (int run = 0; run < 2; run++)
            if (!find_axis(&s->calls[run].out[0], track_stride(t, s->calls[run].in[0], run),
                           t->extent[run], &axes[run], &t->inner[run], &factors[run]))
                return false;
        int64_t k = factors[PART], begin = ceil_div(t->valid.begin, k);
        if (axes[WHOLE] != axes[PART] || factors[WHOLE] != k || t->offset % k != 0)
            return false;
        *t = (struct track){axes[PART],
                            {t->extent[WHOLE] / k, t->extent[PART] / k},
                            {t->inner[WHOLE], t->inner[PART]},
                            t->offset / k,
                            {begin, max64(begin, t->valid.end / k)}};
    }
    const struct footing before = *f;
    for (int d = 0; d < 2; d++) {
        const struct track *t = &before.tracks[d], *other = &before.tracks[1 - d];
        if (t->axis == other->axis && t->inner[PART] > other->inner[PART])
            continue;
        if (t->inner[WHOLE] != t->inner[PART])
            return false;
        refine(&f->tracks[d]);
    }
    return true;
}

static bool merge(struct track *into, const struct track *t)
{
    int64_t begin = max64(into->valid.begin, t->valid.begin);
    into->valid = (struct range){begin, max64(begin, min64(into->valid.end, t->valid.end))};
    return into->axis == t->axis && into->offset == t->offset &&
           memcmp(into->extent, t->extent, sizeof t->extent) == 0 &&
           memcmp(into->inner, t->inner, sizeof t->inner) == 0;
}

static const struct footing *input_footing(const struct tracer *tr, const struct node *node, int i)
{
    static const struct footing none;
    return node->inputs[i].value == NO_VALUE ? &none : &tr->footings[node->inputs[i].value];
}

static bool is_operand(const struct tracer *tr, const struct node *node, int i)
{
    unsigned flags = binding_flags(&tr->program->bindings[node->id], node, i);
    return node->inputs[i].value != NO_VALUE && !(flags & (SHAPING | SHAPE_ONLY));
}

/* Along a tracked axis a spatial operand is as long as the result, and any other is constant. */
static bool broadcasts_evenly(const struct tracer *tr, const struct step *s, int axis)
{
    for (int run = 0; run < 2; run++) {
        const struct call *c = &s->calls[run];
        for (int i = 0; i < c->in_count; i++) {
            if (!is_operand(tr, s->node, i))
                continue;
            int own = axis - (c->out[0].rank - c->in[i]->rank);
            int64_t wanted = input_footing(tr, s->node, i)->spatial ? c->out[0].dims[axis] : 1;
            if ((own < 0 ? 1 : c->in[i]->dims[own]) != wanted)
                return false;
        }
    }
    return !(s->reaches[PART].mixed & 1U << axis);
}

static bool through_broadcast(const struct tracer *tr, const struct step *s, struct footing *f)
{
    const struct call *c = &s->calls[PART];
    *f = (struct footing){0};
    for (int i = 0; i < c->in_count; i++) {
        struct footing next = *input_footing(tr, s->node, i);
        if (!next.spatial || !is_operand(tr, s->node, i))
            continue;
        for (int d = 0; d < 2; d++) {
            next.tracks[d].axis += c->out[0].rank - c->in[i]->rank;
            if (f->spatial && !merge(&next.tracks[d], &f->tracks[d]))
                return false;
        }
        *f = next;
    }
    return f->spatial && broadcasts_evenly(tr, s, f->tracks[0].axis) &&
           broadcasts_evenly(tr, s, f->tracks[1].axis);
}

/* Whether the runs' shapes differ only by the tracks' extents. */
static bool is_consistent(const struct footing *f, const lks_tensor *whole, const lks_tensor *part)
{
    lks_tensor rest[2] = {*whole, *part};
    for (int run = 0; run < 2 && f->spatial; run++) {
        for (const struct track *t = f->tracks; t < f->tracks + 2; t++) {
            if (t->axis >= rest[run].rank || t->extent[run] == 0 ||
                rest[run].dims[t->axis] % t->extent[run] != 0)
                return false;
            rest[run].dims[t->axis] /= t->extent[run];
        }
    }
    return whole->kind == LKS_TENSOR && whole->rank >= 0 && tensor_same_shape(&rest[0], &rest[1]);
}

static bool follow(struct tracer *tr, const struct step *s)
{
    const struct node *node = s->node;
    enum op_class class = s->reaches[PART].class;
    if (class == OP_GLOBAL || class != s->reaches[WHOLE].class ||
        s->reaches[PART].mixed != s->reaches[WHOLE].mixed)
        return false;
    for (int i = 1; i < node->input_count && class != OP_BROADCAST; i++)
        if (input_footing(tr, node, i)->spatial)
            return false;
    struct footing f = *input_footing(tr, node, 0);
    if (!(class == OP_BROADCAST ? through_broadcast(tr, s, &f)
          : class == OP_AXIAL   ? through_axial(s, &f)
                                : through_reshape(s, &f)))
        return false;
    for (int i = 0; i < node->output_count; i++) {
        if (node->outputs[i].value == NO_VALUE)
            continue;
        if (!is_consistent(&f, &s->calls[WHOLE].out[i], &s->calls[PART].out[i]))
            return false;
        tr->footings[node->outputs[i].value] = f;
    }
    return true;
}

static lks_status refuse(const struct tracer *tr, const struct node *node, const char *reason)
{
    return FAIL(tr->err, LKS_UNSUPPORTED, "node '%s' (%s) %s", node_label(node), node->op, reason);
}

static lks_status trace_spatial(struct tracer *tr, const struct node *node)
{
    for (int run = 0; run < 2; run++)
        if (node->capture_count || !frame_can_shape(&tr->frames[run], node))
            return refuse(tr, node, "has a shape that depends on data");
    struct step s = {node};
    lks_status status = LKS_OK;
    int opened = 0;
    while (opened < 2 && status == LKS_OK) {
        status = call_open(&tr->frames[opened], node, &tr->arena, &s.calls[opened], tr->err);
        if (status == LKS_OK) {
            status = reach_of(&s.calls[opened], &s.reaches[opened]);
            opened++;
        }
    }
    if (status == LKS_OK && !follow(tr, &s))
        status = refuse(tr, node, "is not spatially local");
    tr->tile_sides[node->id] = s.reaches[WHOLE].tile;
    for (int run = 0; run < opened; run++)
        call_close(&s.calls[run]);
    return status;
}

/* For a value that is not spatial. One that depends on data is the same if its operands were. */
static bool is_same_in_both(const struct tracer *tr, int value)
{
    const lks_tensor *whole = &tr->frames[WHOLE].values[value];
    const lks_tensor *part = &tr->frames[PART].values[value];
    return tr->program->values[value].origin != FROM_SHAPES ||
           (whole->data && part->data && tensors_agree(whole, part));
}

/* The rules of the spatial operators account for what their shaping inputs do. */
static lks_status trace_node(struct tracer *tr, const struct node *node)
{
    const struct binding *binding = &tr->program->bindings[node->id];
    bool spatial = false;
    for (int i = 0; i < node_read_count(node); i++)
        spatial |= node_read(node, i) != NO_VALUE && tr->footings[node_read(node, i)].spatial;
    for (int i = 0; i < node_read_count(node); i++) {
        int value = node_read(node, i);
        if (value != NO_VALUE && !(spatial && binding_flags(binding, node, i) & SHAPING) &&
            !is_same_in_both(tr, value))
            return refuse(tr, node, "reads a value that depends on the picture's size");
    }
    return spatial ? trace_spatial(tr, node) : LKS_OK;
}

static bool is_cheap(const struct frame *frame, const struct node *node)
{
    const struct program *program = frame->program;
    for (int i = 0; i < node_read_count(node); i++) {
        int value = node_read(node, i);
        if (value != NO_VALUE && !frame->values[value].data &&
            !program->model->values[value].weight &&
            !(binding_flags(&program->bindings[node->id], node, i) & SHAPE_ONLY))
            return false;
    }
    for (int i = 0; i < node->output_count; i++) {
        int value = node->outputs[i].value;
        if (value != NO_VALUE && (frame->values[value].data || frame->values[value].rank < 0 ||
                                  tensor_count(&frame->values[value]) > MAX_EVALUATED))
            return false;
    }
    return true;
}

static lks_status advance(struct frame *frame, const struct node *node, lks_error *err)
{
    TRY(frame_foresee(frame, node, err));
    bool evaluate = frame->program->bindings[node->id].origin != FROM_DATA && is_cheap(frame, node);
    return evaluate ? frame_run(frame, node, err) : LKS_OK;
}

static lks_status trace(struct tracer *tr, const lks_tensor *const inputs[2],
                        const struct footing *input_footings)
{
    const lks_model *model = tr->program->model;
    const struct graph *graph = &model->graph;
    TRY(ARENA_NEW(&tr->arena, tr->footings, model->value_count, tr->err));
    for (int run = 0; run < 2; run++) {
        TRY(model_check_inputs(model, inputs[run], tr->err));
        TRY(frame_create(&tr->frames[run], tr->program, &tr->memory, tr->err));
        for (int i = 0; i < graph->input_count; i++) {
            tr->frames[run].values[graph->inputs[i].value] = tensor_borrow(&inputs[run][i]);
            tr->footings[graph->inputs[i].value] = input_footings[i];
        }
    }
    for (const struct node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (!tr->program->bindings[node->id].needed)
            continue;
        if (tr->program->bindings[node->id].origin == FROM_DATA)
            TRY(trace_node(tr, node));
        for (int run = 0; run < 2; run++)
            TRY(advance(&tr->frames[run], node, tr->err));
    }
    return LKS_OK;
}

lks_status locality_trace(const lks_ref *ref, const lks_tensor *const inputs[2],
                          const struct footing *input_footings, struct footing *output_footings,
                          lks_tensor *output_shapes, int *tile_sides, lks_error *err)
{
    struct tracer tr = {.program = &ref->program, .tile_sides = tile_sides, .err = err};
    for (int n = 0; n < ref->program.model->node_count; n++)
        tile_sides[n] = -1;
    const struct graph *graph = &ref->program.model->graph;
    lks_status status = trace(&tr, inputs, input_footings);
    for (int i = 0; status == LKS_OK && i < graph->output_count; i++) {
        int value = graph->outputs[i].value;
        const lks_tensor *whole = &tr.frames[WHOLE].values[value];
        output_footings[i] = tr.footings[value];
        output_shapes[i] = tensor_like(whole, whole->dtype);
        if (!is_same_in_both(&tr, value) ||
            !is_consistent(&output_footings[i], whole, &tr.frames[PART].values[value]))
            status = FAIL(err, LKS_UNSUPPORTED, "output '%s' is not spatially local",
                          graph->outputs[i].name);
    }
    frame_free(&tr.frames[WHOLE]);
    frame_free(&tr.frames[PART]);
    arena_free(&tr.arena);
    return status;
}
