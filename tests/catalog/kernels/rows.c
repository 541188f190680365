/* Kernels over elements and rows: activations, softmax, layer norm and the quantizer. */
#include "tests/catalog/kernels/kernels.h"

#define VECTOR 8

static void run_relu(const lks_call *call)
{
    const float *x = call->in[0].data;
    float *y = call->out->data;
    int64_t count = count_of(call->out), body = count - count % VECTOR;
    for (int64_t i = 0; i < count; i++)
        y[i] = chosen == relu_drops_nan_in_body && i < body ? fmaxf(x[i], 0) : x[i] < 0 ? 0 : x[i];
    for (int64_t i = count; chosen == tail_written_past_end && i % VECTOR; i++)
        y[i] = 0;
}

static void run_neg(const lks_call *call)
{
    const float *x = call->in[0].data;
    for (int64_t i = 0; i < count_of(call->out); i++)
        ((float *)call->out->data)[i] = chosen == neg_loses_zero_sign ? 0 - x[i] : -x[i];
}

static void run_tanh(const lks_call *call)
{
    for (int64_t i = 0; i < count_of(call->out); i++) {
        float x = ((const float *)call->in[0].data)[i];
        if (chosen == tanh_clamps_nan || (chosen != tanh_overflows && !isnan(x)))
            x = fminf(fmaxf(x, -10), 10);
        ((float *)call->out->data)[i] = (expf(2 * x) - 1) / (expf(2 * x) + 1);
    }
}

static bool takes_add(const lks_call *call)
{
    return is_float(call) && call->opset >= 7;
}

static float broadcast_at(const lks_tensor *t, const lks_tensor *y, int64_t i)
{
    int64_t offset = 0;
    for (int d = 0, axis = y->rank - t->rank; d < t->rank; d++, axis++)
        offset = offset * t->dims[d] + i / span(y, axis + 1, y->rank) % y->dims[axis] % t->dims[d];
    return ((const float *)t->data)[chosen == broadcast_by_remainder ? i % count_of(t) : offset];
}

static void run_add(const lks_call *call)
{
    for (int64_t i = 0; i < count_of(call->out); i++)
        ((float *)call->out->data)[i] =
            broadcast_at(&call->in[0], call->out, i) + broadcast_at(&call->in[1], call->out, i);
}

static int axis_of(const lks_call *call)
{
    int axis = (int)call->attribute(call, "axis")->i;
    return axis < 0 ? axis + call->in[0].rank : axis;
}

/* The short one is good to 6 parts in 100,000. */
static float exponential(float x)
{
    if (chosen != short_exp_polynomial || !(x > -87))
        return expf(x);
    float n = roundf(x * 1.442695F), r = x - n * 0.6931472F;
    return ldexpf(1 + r * (1 + r * (0.5F + r * (1 / 6.F + r / 24))), (int)n);
}

static void softmax_line(float *x, float *y, int64_t length, int64_t stride)
{
    float most = chosen == softmax_without_maximum ? 0 : -INFINITY, sum = 0;
    for (int64_t i = 0; chosen != softmax_without_maximum && i < length * stride; i += stride) {
        float next = fmaxf(most, x[i]);
        if (chosen == online_softmax && x[i] != -INFINITY)
            sum = sum * exponential(most - next) + exponential(x[i] - next);
        most = next;
    }
    for (int64_t i = 0; chosen != online_softmax && i < length * stride; i += stride)
        sum += exponential(x[i] - most);
    for (int64_t i = 0; i < length * stride; i += stride) {
        y[i] = exponential(x[i] - most) * (1 / sum);
        if (chosen == input_used_as_scratch)
            x[i] -= most;
    }
}

static void run_softmax(const lks_call *call)
{
    const lks_tensor *x = call->in;
    int axis = axis_of(call);
    int end = call->opset < 13 && chosen != softmax_ignores_opset ? x->rank : axis + 1;
    int64_t length = span(x, axis, end), stride = span(x, end, x->rank);
    for (int64_t line = 0; line < count_of(x) / length; line++) {
        int64_t first = line / stride * length * stride + line % stride;
        softmax_line((float *)x->data + first, (float *)call->out->data + first, length, stride);
    }
}

static void run_layer_norm(const lks_call *call)
{
    const lks_tensor *out = call->out;
    int64_t length = span(out, axis_of(call), out->rank);
    for (int64_t first = 0; first < count_of(out); first += length) {
        const float *x = (const float *)call->in[0].data + first;
        float sum = 0, squares = 0, deviations = 0, running = 0, updates = 0;
        for (int64_t i = 0; i < length; i++) {
            float step = x[i] - running;
            running += step / (float)(i + 1);
            updates += step * (x[i] - running);
            sum += x[i];
            squares += x[i] * x[i];
        }
        float mean = chosen == welford ? running : sum / (float)length;
        for (int64_t i = 0; i < length; i++)
            deviations += (x[i] - mean) * (x[i] - mean);
        float variance = chosen == one_pass_variance
                             ? fmaxf(squares / (float)length - mean * mean, 0)
                             : (chosen == welford ? updates : deviations) / (float)length;
        float factor = 1 / sqrtf(variance + call->attribute(call, "epsilon")->f);
        for (int64_t i = first; i < first + length; i++)
            ((float *)out->data)[i] =
                (x[i - first] - mean) * factor * broadcast_at(&call->in[1], out, i) +
                (call->in[2].data ? broadcast_at(&call->in[2], out, i) : 0);
    }
}

static bool takes_quantize(const lks_call *call)
{
    const lks_attribute *precision = call->attribute(call, "precision");
    return is_float(call) && call->in[1].dtype == LKS_FLOAT32 && count_of(&call->in[1]) == 1 &&
           (call->out->dtype == LKS_INT8 || call->out->dtype == LKS_UINT8) &&
           !(precision && precision->i);
}

static void run_quantize(const lks_call *call)
{
    float scale = *(const float *)call->in[1].data;
    float low = call->out->dtype == LKS_INT8 ? INT8_MIN : 0, zero = (float)byte_at(&call->in[2], 0);
    for (int64_t i = 0; i < count_of(call->out); i++) {
        float x = ((const float *)call->in[0].data)[i];
        x = chosen == by_reciprocal ? x * (1 / scale) : x / scale;
        x = chosen == ties_round_away ? roundf(x) : nearbyintf(x);
        if (chosen == converts_before_clamping && !(fabsf(x) < 0x1p31F))
            x = -0x1p31F; /* what cvtps2dq gives */
        ((uint8_t *)call->out->data)[i] = (uint8_t)(int)fminf(fmaxf(x + zero, low), low + 255);
    }
}

const struct operator_kernel row_kernels[] = {
    {"Relu", is_float, run_relu},
    {"Neg", is_float, run_neg},
    {"Tanh", is_float, run_tanh},
    {"Add", takes_add, run_add},
    {"Softmax", is_float, run_softmax},
    {"LayerNormalization", is_float, run_layer_norm},
    {"QuantizeLinear", takes_quantize, run_quantize},
    {0},
};
