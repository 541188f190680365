#include "conformance/judge/readings.h"

#include "conformance/judge/family.h"

#include <math.h>

/* Beyond this a coordinate no longer says which pixel it means. */
#define FARTHEST_COORDINATE 0x1p20

static const lks_tensor *given(const struct operands *o, int i)
{
    return i < o->node->input_count && o->in[i].dtype != LKS_UNDEFINED ? &o->in[i] : nullptr;
}

static bool has_within(const lks_tensor *t, double low, double high)
{
    for (int64_t i = t ? tensor_count(t) : 0; i-- > 0;)
        if (number_at(t, i) >= low && number_at(t, i) <= high)
            return true;
    return false;
}

static bool is_unsorted(const struct operands *o)
{
    return operands_attr(o, "sorted") && !operands_attr(o, "sorted")->i;
}

static bool is_scalar(const struct operands *o)
{
    return o->in[0].rank == 0;
}

static bool has_empty_axes(const struct operands *o)
{
    const struct attr *axes = operands_attr(o, "axes");
    return axes ? axes->given && !axes->count : given(o, 1) && !tensor_count(given(o, 1));
}

static bool crops_and_copies(const struct operands *o)
{
    const struct attr *pads = operands_attr(o, "pads");
    bool crops = has_within(given(o, 1), -INFINITY, -1);
    for (int i = 0; pads && i < pads->count; i++)
        crops |= pads->ints[i] < 0;
    return crops && !operands_say(o, "mode", "constant");
}

static bool has_output_shape(const struct operands *o)
{
    return given(o, 2) != nullptr;
}

static bool rounds_up_valid(const struct operands *o)
{
    const struct attr *ceil_mode = operands_attr(o, "ceil_mode");
    return ceil_mode && ceil_mode->i && operands_say(o, "auto_pad", "VALID");
}

/* Whether the formula for SAME gives a negative pad at both ends of an axis. */
static bool pads_negatively(const struct operands *o)
{
    bool same =
        operands_say(o, "auto_pad", "SAME_UPPER") || operands_say(o, "auto_pad", "SAME_LOWER");
    for (int d = 0; same && d + 2 < o->in[0].rank; d++) {
        int64_t reach =
            (operands_item(o, "kernel_shape", d, 1) - 1) * operands_item(o, "dilations", d, 1);
        if ((o->in[0].dims[d + 2] - 1) % operands_item(o, "strides", d, 1) > reach + 1)
            return true;
    }
    return false;
}

static bool aligns_one_pixel(const struct operands *o)
{
    const lks_tensor *size = &o->in[1];
    lks_tensor spatial = {size->dtype, 1, {size->dims[0] - 2}, tensor_at(size, 2)};
    return operands_attr(o, "align_corners")->i && has_within(&spatial, 1, 1);
}

static bool samples_far_away(const struct operands *o)
{
    return has_within(&o->in[1], FARTHEST_COORDINATE, INFINITY) ||
           has_within(&o->in[1], -INFINITY, -FARTHEST_COORDINATE);
}

static bool has_integer_mask(const struct operands *o)
{
    return given(o, 3) && dtype_in(given(o, 3)->dtype, INTEGERS);
}

/* Any quantizer whose result has the scale 0. */
static bool divides_by_zero(const struct operands *o)
{
    for (int i = 0; family_of(o) == FAMILY_QUANTIZES && i < o->node->input_count; i++)
        if (op_is_among(op_input_at(o->binding.row.f32, i)->name, " y_scale Y_scale C_scale ") &&
            has_within(given(o, i), 0, 0))
            return true;
    return false;
}

static bool biases_split_heads(const struct operands *o)
{
    return given(o, 3) && given(o, 1) && given(o, 1)->rank == 4;
}

static bool has_empty_sample(const struct operands *o)
{
    return has_within(given(o, 4), 0, 0);
}

/* Whether it matters how a length that is not whole, or a scale that is not exact, is read. */
static bool scales_inexactly(const struct operands *o)
{
    const lks_tensor *scales = given(o, o->node->opset < 11 ? 1 : 2);
    const struct attr *axes = operands_attr(o, "axes");
    const char *transform = "coordinate_transformation_mode";
    bool uses_length = operands_say(o, transform, "align_corners") ||
                       operands_say(o, transform, "tf_crop_and_resize");
    for (int64_t i = scales ? tensor_count(scales) : 0; i-- > 0;) {
        int64_t axis = axes && axes->count ? axes->ints[i] : i;
        double scale = number_at(scales, i);
        double length = scale * (double)o->in[0].dims[axis < 0 ? axis + o->in[0].rank : axis];
        bool nearly_whole = fabs(remainder(length, 1)) < 1e-6 * length;
        if (length != floor(length) && (uses_length || nearly_whole))
            return true;
        if (operands_say(o, "mode", "nearest") &&
            (remainder(scale * 1024, 1) != 0 || (o->node->opset < 11 && scale < 1)))
            return true;
    }
    return false;
}

static const struct {
    const char *ops;
    bool (*applies)(const struct operands *o);
} readings[] = {
    {" TopK ", is_unsorted},
    {" NonZero ", is_scalar},
    {" Squeeze ", has_empty_axes},
    {" Pad ", crops_and_copies},
    {" MaxUnpool ", has_output_shape},
    {" MaxPool AveragePool LpPool ", rounds_up_valid},
    {" MaxPool AveragePool LpPool ", pads_negatively},
    {" AffineGrid ", aligns_one_pixel},
    {" GridSample ", samples_far_away},
    {" Attention ", has_integer_mask},
    {" MultiHeadAttention ", biases_split_heads},
    {" RNN GRU LSTM ", has_empty_sample},
    {" Resize Upsample ", scales_inexactly},
};

bool readings_differ(const struct operands *o)
{
    for (int i = 0; i < COUNT_OF(readings); i++)
        if (op_is_among(o->node->op, readings[i].ops) && readings[i].applies(o))
            return true;
    return divides_by_zero(o);
}
