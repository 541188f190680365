#include "model/pytorch/window.h"

void sliding_mirror_pads(struct sliding *s)
{
    for (int d = 0; d < s->rank; d++)
        s->pads[s->rank + d] = s->pads[d];
}

struct ivalue *sliding_reach(struct trace *t, const struct sliding *s, int d)
{
    return number_with(t, NUM_MUL, number_with(t, NUM_SUB, ivalue_int(t, s->kernel[d]), 1),
                       s->dilations[d]);
}

/* The last window starts at or before `last`, counted from the start of the padding. */
static struct ivalue *window_count(struct trace *t, struct ivalue *last, int64_t stride)
{
    return number_with(t, NUM_FLOOR_DIV, number_with(t, NUM_ADD, last, stride), stride);
}

struct sizes sliding_sizes(struct trace *t, const struct sliding *s, const struct sizes *input)
{
    struct sizes sizes = *input;
    for (int d = 0; d < s->rank; d++) {
        if (s->strides[d] <= 0)
            REFUSE(t, LKS_INVALID, "a stride must be positive");
        struct ivalue *inside =
            number_with(t, NUM_SUB, number_with(t, NUM_ADD, input->dims[2 + d], s->pads[d]), 1);
        struct ivalue *last = number_with(t, NUM_ADD, inside, s->pads[s->rank + d]);
        last = number_apply(t, NUM_SUB, last, sliding_reach(t, s, d));
        if (s->ceil_mode)
            last =
                number_apply(t, NUM_MIN, number_with(t, NUM_ADD, last, s->strides[d] - 1), inside);
        sizes.dims[2 + d] = window_count(t, last, s->strides[d]);
    }
    return sizes;
}

struct wire *sliding_attrs(struct trace *t, const struct sliding *s, struct wire *w)
{
    wire_ints(t, w, "kernel_shape", s->rank, s->kernel);
    wire_ints(t, w, "strides", s->rank, s->strides);
    wire_ints(t, w, "dilations", s->rank, s->dilations);
    return wire_ints(t, w, "pads", 2 * s->rank, s->pads);
}
