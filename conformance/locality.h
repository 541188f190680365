/*
 * Which outputs of a run on a window of the input are those of the run on all of it.
 *
 * It follows the two directions of the picture through both graphs of shapes, by the operators'
 * definitions alone. An operator that it does not know to be local ends the attempt.
 */
#ifndef CONFORMANCE_LOCALITY_H
#define CONFORMANCE_LOCALITY_H

#include "ref/interpreter.h"
#include "ref/rules/window.h"

enum { WHOLE, PART };

/*
 * Where one direction of the picture lies in a value. The index along `axis` is
 * (outer * extent + position) * inner + rest, and position p of the part is p + offset of the
 * whole.
 */
struct track {
    int axis;
    int64_t extent[2], inner[2]; /* by WHOLE and PART */
    int64_t offset;
    struct range valid; /* the part's positions that are exact */
};

/* A value that is not spatial is the same in both runs. */
struct footing {
    bool spatial;
    struct track tracks[2]; /* down, then across */
};

/* The distance, in elements, between neighbouring positions. */
static inline int64_t track_stride(const struct track *track, const lks_tensor *shape, int run)
{
    return track->inner[run] * tensor_span(shape, track->axis + 1, shape->rank);
}

/*
 * Takes the inputs of both runs, which need data only where it decides a shape, and their footings.
 * Gives the footing of each output, its shape in the whole run, and the `tile_sides` (ref/frame.h)
 * that the part must run with. LKS_UNSUPPORTED if the model is not local, or the window is out of
 * step with its strides or tiles.
 */
lks_status locality_trace(const lks_ref *ref, const lks_tensor *const inputs[2],
                          const struct footing *input_footings, struct footing *output_footings,
                          lks_tensor *output_shapes, int *tile_sides, lks_error *err);

#endif
