/* The geometry that PyTorch's convolutions and pools share. */
#ifndef MODEL_PYTORCH_WINDOW_H
#define MODEL_PYTORCH_WINDOW_H

#include "model/pytorch/tensors.h"

#define MAX_SPATIAL 3

struct sliding {
    int rank;
    int64_t kernel[MAX_SPATIAL], strides[MAX_SPATIAL], dilations[MAX_SPATIAL];
    int64_t pads[2 * MAX_SPATIAL]; /* each axis's start, then each one's end */
    bool ceil_mode;
};

/* Sets the pads at the ends to those at the starts. */
void sliding_mirror_pads(struct sliding *s);
/* The extent of the dilated kernel along spatial axis d, less one. */
struct ivalue *sliding_reach(struct trace *t, const struct sliding *s, int d);
/* The output's sizes for an input with a batch and channels. */
struct sizes sliding_sizes(struct trace *t, const struct sliding *s, const struct sizes *input);
/* Gives the node of `w` the kernel, strides, dilations and pads. */
struct wire *sliding_attrs(struct trace *t, const struct sliding *s, struct wire *w);

#endif
