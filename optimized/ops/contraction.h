/* The step behind matrix products, convolutions and pools, which drives the register tile. */
#ifndef OPTIMIZED_OPS_CONTRACTION_H
#define OPTIMIZED_OPS_CONTRACTION_H

#include "optimized/steps/builder.h"

/*
 * The output has one axis of channels, and each index along the others is a pixel. The input has
 * the output's rank. A pixel's terms are the input's channels under each tap of the window, which
 * slides along the last axes. A matrix product has a window of rank 0.
 */
struct contraction {
    const char *name;
    enum tile_kind kind;
    int channel;
    struct window window;
    int64_t groups;
    int64_t inputs, outputs; /* channels in a group; lane by lane, 1 and all of them */
};

/*
 * Lays out `weights`, of shape [..., terms..., outputs] with `term_axes` axes of terms, as the tile
 * reads them: [..., panels, terms, width].
 */
struct slot pack_panels(struct builder *b, struct slot weights, int term_axes);
/* The same as a view of [..., terms, outputs], if its layout allows one. */
bool view_panels(const struct builder *b, struct slot *weights);

/* [groups * outputs, inputs, taps...] as [groups, taps..., inputs, outputs], packed. */
struct slot pack_kernel(struct builder *b, struct slot weights, int64_t outputs);
/* The same from [groups, outputs, inputs, taps...]. */
struct slot pack_groups(struct builder *b, struct slot weights);

/* Packed weights take three more axes than the window has, and a window's taps are all listed. */
#define MAX_WINDOW_RANK (LKS_MAX_RANK - 4)
#define MAX_TAPS 65536

static inline bool window_fits(const struct window *w)
{
    return w->rank <= MAX_WINDOW_RANK && w->taps <= MAX_TAPS;
}

/* A list of one value for each channel, shaped to broadcast over a map of that rank. */
static inline struct slot per_channel(struct slot values, int rank)
{
    while (values.rank < rank - 1)
        values = slot_insert_axis(values, 1);
    return values;
}

/*
 * Gives the result, of that shape. `panels` is NULL for TILE_MAXIMUM. Its axes before the last
 * three are the output's, without the channels, and may be broadcast. Groups follow each other
 * along its axis of panels.
 */
struct slot contract(struct builder *b, const struct contraction *c, const lks_tensor *shape,
                     struct slot x, const struct slot *panels);

#endif
