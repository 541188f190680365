/* Convolutions, plain and transposed, in each of PyTorch's spellings. */
#include "model/pytorch/aten.h"

#include "model/pytorch/window.h"

/* The positions of the arguments after input, weight, bias, stride and padding. 0 is absent. */
struct spelling {
    int dilation, groups, output_padding;
    bool transposed;
};

static struct sliding geometry(struct aten_call *c, const struct sizes *weight, int dilation)
{
    struct trace *t = c->t;
    struct sliding s = {weight->rank - 2};
    if (s.rank < 1 || s.rank > MAX_SPATIAL)
        REFUSE(t, LKS_INVALID, "its weight has rank %d", weight->rank);
    for (int d = 0; d < s.rank; d++)
        s.kernel[d] = number_settle(t, weight->dims[2 + d]);
    arg_ints(c, 3, s.rank, s.strides);
    arg_ints(c, dilation, s.rank, s.dilations);
    if (c->args[4]->kind != IV_STRING) {
        arg_ints(c, 4, s.rank, s.pads);
        sliding_mirror_pads(&s);
    }
    for (int d = 0; arg_is(c, 4, "same") && d < s.rank; d++) {
        int64_t total = sliding_reach(t, &s, d)->i;
        s.pads[d] = total / 2;
        s.pads[s.rank + d] = total - total / 2;
    }
    return s;
}

static struct sizes transposed_sizes(struct trace *t, const struct sliding *s,
                                     const struct sizes *input, const int64_t *extra)
{
    struct sizes sizes = *input;
    for (int d = 0; d < s->rank; d++) {
        struct ivalue *edge = number_with(t, NUM_ADD, sliding_reach(t, s, d), extra[d]);
        edge = number_with(t, NUM_SUB, number_with(t, NUM_SUB, edge, s->pads[d]), s->pads[d]);
        edge = number_with(t, NUM_SUB, number_with(t, NUM_ADD, edge, 1), s->strides[d]);
        sizes.dims[2 + d] = number_apply(
            t, NUM_ADD, number_with(t, NUM_MUL, input->dims[2 + d], s->strides[d]), edge);
    }
    return sizes;
}

static struct tensor *convolve(struct aten_call *c, struct spelling at)
{
    struct trace *t = c->t;
    struct tensor *weight = arg_tensor(c, 1);
    struct sliding s = geometry(c, &weight->sizes, at.dilation);
    struct tensor *x = with_batch(t, arg_tensor(c, 0), s.rank + 2);
    traced_wants_dtype(t, arg_tensor(c, 0), weight->dtype);
    int64_t groups = arg_int(c, at.groups), extra[MAX_SPATIAL];
    struct ivalue *whole = weight->sizes.dims[0];
    struct ivalue *grouped = number_with(t, NUM_MUL, weight->sizes.dims[1], groups);
    if (x->sizes.rank == arg_tensor(c, 0)->sizes.rank || !t->ranks_guessed)
        number_expect(t, x->sizes.dims[1], at.transposed ? whole : grouped);
    struct wire *w = NODE(t, at.transposed ? "ConvTranspose" : "Conv", wire_of(t, x),
                          wire_of(t, weight), wire_of(t, arg_optional(c, 2)));
    wire_int(t, sliding_attrs(t, &s, w), "group", groups);
    struct sizes sizes;
    if (at.transposed) {
        arg_ints(c, at.output_padding, s.rank, extra);
        wire_ints(t, w, "output_padding", s.rank, extra);
        sizes = transposed_sizes(t, &s, &x->sizes, extra);
    } else {
        sizes = sliding_sizes(t, &s, &x->sizes);
    }
    sizes.dims[1] = at.transposed ? grouped : whole;
    return without_batch(t, traced(t, w, x->dtype, &sizes), arg_tensor(c, 0));
}

static struct tensor *conv(struct aten_call *c)
{
    return convolve(c, (struct spelling){5, 6});
}

static struct tensor *conv_transpose(struct aten_call *c)
{
    return convolve(c, (struct spelling){7, 6, 5, true});
}

static struct tensor *convolution(struct aten_call *c)
{
    return convolve(c, (struct spelling){5, 8, 7, arg_bool(c, 6)});
}

static struct tensor *packed_conv(struct aten_call *c)
{
    unpack_context(c, 8);
    return clamped_by(c, conv(c), 7);
}

static struct tensor *packed_conv_transpose(struct aten_call *c)
{
    unpack_context(c, 9);
    return clamped_by(c, convolve(c, (struct spelling){6, 7, 5, true}), 8);
}

#define GENERAL "input weight bias stride padding dilation transposed output_padding groups"

const struct aten aten_convolution[] = {
    {"conv1d conv2d conv3d", "input weight bias=None stride=1 padding=0 dilation=1 groups=1", conv},
    {"conv1d.padding conv2d.padding conv3d.padding",
     "input weight bias=None stride=1 padding=valid dilation=1 groups=1", conv},
    {"_convolution_mode", "input weight bias stride padding dilation groups", conv},
    {"conv_transpose1d conv_transpose2d.input conv_transpose3d.input",
     "input weight bias=None stride=1 padding=0 output_padding=0 groups=1 dilation=1",
     conv_transpose},
    {"convolution", GENERAL, convolution},
    {"_convolution.deprecated", GENERAL " benchmark deterministic cudnn_enabled", convolution},
    {"_convolution", GENERAL " benchmark deterministic cudnn_enabled allow_tf32", convolution},
    {"prepacked::conv2d_clamp_run", "X W_prepack", packed_conv},
    {"prepacked::conv2d_transpose_clamp_run", "X W_prepack", packed_conv_transpose},
    {0},
};
