/* The gathers. One step checks the indices and lists the slices that they name; a second picks. */
#include "optimized/ops/picking.h"
#include "optimized/ops/table.h"
#include "ref/rules/indexing.h"

#include <xxhash.h>

/*
 * Each position holds `depth` indices. Its slice is the sum of its own coordinates times `bases`,
 * and of those indices times `strides`.
 */
struct addressing {
    struct box positions;
    int64_t bases[LKS_MAX_RANK];
    int depth;
    int64_t lengths[LKS_MAX_RANK], strides[LKS_MAX_RANK];
};

static lks_status list_slices(const struct step *step, struct frame *, lks_error *err)
{
    const struct addressing *a = step->params;
    const struct call call = {.err = err};
    int64_t at[LKS_MAX_RANK] = {0}, *slices = slot_at(step->out, at), next = 0;
    const void *indices = slot_at(step->in, at);
    bool wide = slot_dtype(step->in) == LKS_INT64;
    int last = a->positions.rank - 1;
    do {
        int64_t base = index_offset(at, a->bases, last);
        for (int64_t i = 0; i < a->positions.hi[last]; i++) {
            int64_t slice = base + i * a->bases[last];
            for (int k = 0; k < a->depth; k++, next++) {
                int64_t index =
                    wide ? ((const int64_t *)indices)[next] : ((const int32_t *)indices)[next];
                lks_status status = resolve_index(&call, index, a->lengths[k], &index);
                if (status != LKS_OK) {
                    node_blame(step->node, err);
                    return status;
                }
                slice += index * a->strides[k];
            }
            *slices++ = slice;
        }
    } while (box_next(&a->positions, 1U << last, at));
    return LKS_OK;
}

static const struct kernel listing_kernel = {"gather", .serial = list_slices};

static bool gather_slices(struct builder *b, struct slot x, int axis, struct addressing addressing)
{
    struct addressing *a = NEW(b, struct addressing, 1);
    *a = addressing;
    lks_tensor shape = {LKS_INT64, 1, {box_count(&a->positions)}};
    struct slot list = new_slot(b, &shape, nullptr), indices = row_major(b, *b->in[1]);
    struct step *step = add_step(b, &listing_kernel, a, 1, &list, 1, &indices);
    /* Constant indices name other slices when the data changes shape. */
    const lks_tensor *data = b->call->in[0];
    step->signature =
        XXH3_64bits_withSeed(data->dims, (size_t)data->rank * sizeof *data->dims, step->signature);
    b->out[0] = reshaped(b, pick_listed(b, x, axis, list), b->call->out->rank, b->call->out->dims);
    return true;
}

static bool gather(struct builder *b)
{
    int axis;
    must(b, call_axis(b->call, &axis));
    struct slot x = *b->in[0];
    int64_t count = slot_count(b->in[1]), length = x.dims[axis];
    double index;
    if (count > 1 || !known_scalar(b->in[1], &index) || index < (double)-length ||
        index >= (double)length)
        return gather_slices(b, x, axis,
                             (struct addressing){{1, .hi = {count}}, .depth = 1, {length}, {1}});
    x = slot_pick(x, axis, (int64_t)index + (index < 0 ? length : 0));
    b->out[0] = reshaped(b, x, b->call->out->rank, b->call->out->dims);
    return true;
}

/* The row's code says whether each position has several indices, as in GatherND. */
static bool gather_indexed(struct builder *b)
{
    const lks_tensor *x = b->call->in[0];
    struct indexing indexing;
    must(b, indexing_of(b->call, &indexing));
    struct addressing a = {slot_box(b->in[1]), .depth = indexing.depth};
    if (b->code && a.positions.rank > 1)
        a.positions.rank--;
    else if (b->code)
        a.positions.hi[0] = 1;
    for (int d = 0; d < x->rank; d++) {
        int k = d - indexing.axis;
        int64_t stride = tensor_span(x, d + 1, x->rank) / indexing.run;
        if (k >= 0 && k < a.depth) {
            a.lengths[k] = x->dims[d];
            a.strides[k] = stride;
        } else if (k < 0 || !b->code) {
            a.bases[d] = stride;
        }
    }
    int64_t dims[] = {tensor_count(x) / indexing.run, indexing.run};
    return gather_slices(b, reshaped(b, *b->in[0], 2, dims), 0, a);
}

LOWERINGS(gather) = {
    {"Gather", gather, .types = ANY_TYPE},
    {"GatherElements", gather_indexed, false, ANY_TYPE},
    {"GatherND", gather_indexed, true, ANY_TYPE},
    {0},
};
