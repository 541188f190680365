/*
 * Conv on XNNPACK, as Debian 12 ships it. Link it with -lXNNPACK.
 *
 * XNNPACK wants channels last, so `pack` reorders the weights once and `run` transposes both ways.
 */
#include <lockstep/plugin.h>

#include <math.h>
#include <string.h>
#include <xnnpack.h>

/* [count, rows, columns] to [count, columns, rows]. */
static void transpose(const float *from, float *to, int64_t count, int64_t rows, int64_t columns)
{
    for (int64_t n = 0; n < count; n++)
        for (int64_t r = 0; r < rows; r++)
            for (int64_t c = 0; c < columns; c++)
                to[(n * columns + c) * rows + r] = from[(n * rows + r) * columns + c];
}

static size_t bytes_of(const lks_tensor *t)
{
    return (size_t)(t->dims[0] * t->dims[1] * t->dims[2] * t->dims[3]) * sizeof(float);
}

/* The pads are packed with the weights, so they must not depend on the input's size. */
static bool takes(const lks_call *call)
{
    return strcmp(call->op, "Conv") == 0 && call->in[0].dtype == LKS_FLOAT32 &&
           call->in[0].rank == 4 && bytes_of(&call->in[0]) > 0 && call->constant[1] &&
           (!call->in[2].data || call->constant[2]) &&
           strncmp(call->attribute(call, "auto_pad")->s, "SAME", 4) != 0;
}

static void *pack(const lks_call *call)
{
    const lks_tensor *w = &call->in[1];
    const lks_window *g = call->window;
    int64_t groups = call->attribute(call, "group")->i;
    float *filters = call->scratch(call, bytes_of(w));
    xnn_operator_t op = nullptr;
    if (!filters)
        return nullptr;
    transpose(w->data, filters, w->dims[0], w->dims[1], w->dims[2] * w->dims[3]);
    xnn_create_convolution2d_nhwc_f32(
        g->pad_begin[0], g->pad_end[1], g->pad_end[0], g->pad_begin[1], g->kernel[0], g->kernel[1],
        g->stride[0], g->stride[1], g->dilation[0], g->dilation[1], groups, w->dims[1],
        w->dims[0] / groups, w->dims[1] * groups, w->dims[0], filters, call->in[2].data, -INFINITY,
        INFINITY, 0, &op);
    return op;
}

static void release(void *packed)
{
    xnn_delete_operator(packed);
}

static const char *run(const lks_call *call)
{
    const lks_tensor *x = &call->in[0], *y = &call->out[0];
    /* XNNPACK reads a little past its input. */
    float *input = call->scratch(call, bytes_of(x) + XNN_EXTRA_BYTES);
    float *output = call->scratch(call, bytes_of(y));
    if (!call->packed || !input || !output)
        return "XNNPACK could not create the operator";
    transpose(x->data, input, x->dims[0], x->dims[1], x->dims[2] * x->dims[3]);
    if (xnn_setup_convolution2d_nhwc_f32(call->packed, x->dims[0], x->dims[2], x->dims[3], input,
                                         output, nullptr) != xnn_status_success ||
        xnn_run_operator(call->packed, nullptr) != xnn_status_success)
        return "XNNPACK could not run the operator";
    transpose(output, y->data, y->dims[0], y->dims[2] * y->dims[3], y->dims[1]);
    return nullptr;
}

const lks_plugin *lockstep_plugin(const char *)
{
    static const lks_plugin plugin = {
        LKS_PLUGIN_VERSION, "XNNPACK Conv", takes, run, pack, release};
    return xnn_initialize(nullptr) == xnn_status_success ? &plugin : nullptr;
}
