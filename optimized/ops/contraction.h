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

/*
 * Gives the result, of that shape. `panels` is NULL for TILE_MAXIMUM. Its axes before the last
 * three are the output's, without the channels, and may be broadcast. Groups follow each other
 * along its axis of panels.
 */
struct slot contract(struct builder *b, const struct contraction *c, const lks_tensor *shape,
                     struct slot x, const struct slot *panels);

#endif
