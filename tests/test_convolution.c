/* Convolutions and pools, against values and formulas from the specification. */
#include "model/tensor.h"
#include "tests/support/expect.h"
#include "tests/support/scripts.h"

#include <math.h>
#include <stdio.h>

#define FIVE "f32[1,1,5]{1,2,3,4,5}"

/* The same along both axes, but for the pads, which swap ends. */
struct geometry {
    int kernel, stride, dilation, before, after;
};

enum { GEOMETRIES = 3 * 3 * 2 * 3 * 3, HEIGHT = 6, WIDTH = 7, GROUPS = 2, INPUTS = 3, OUTPUTS = 2 };

static struct geometry geometry_at(int i)
{
    return (struct geometry){1 + i % 3, 1 + i / 3 % 3, 1 + i / 9 % 2, i / 18 % 3, i / 54};
}

static int reach(struct geometry g)
{
    return (g.kernel - 1) * g.dilation + 1;
}

/* Runs the script that has the attributes of `g` between those two texts. */
static struct script_run run_with(struct geometry g, const char *before, const char *after)
{
    char script[512];
    snprintf(script, sizeof script,
             "%s, kernel_shape=[%d,%d], strides=[%d,%d], dilations=[%d,%d], pads=[%d,%d,%d,%d]%s",
             before, g.kernel, g.kernel, g.stride, g.stride, g.dilation, g.dilation, g.before,
             g.after, g.after, g.before, after);
    struct script_run run = run_script(script, nullptr);
    assert_ok(run.status, run.err);
    return run;
}

/* Element [i][j][row][column], or 0 outside the last two axes. */
static float at(const lks_tensor *t, int i, int j, int row, int column)
{
    if (row < 0 || row >= t->dims[2] || column < 0 || column >= t->dims[3])
        return 0;
    return ((float *)t->data)[((i * t->dims[1] + j) * t->dims[2] + row) * t->dims[3] + column];
}

typedef float formula(struct geometry g, const lks_tensor *inputs, int m, int row, int column);

static void expect_formula(struct geometry g, struct script_run *run, int rows, int columns,
                           formula *f)
{
    const lks_tensor *y = run->outputs;
    assert_int_equal(y->dims[2], rows);
    assert_int_equal(y->dims[3], columns);
    for (int i = 0; i < tensor_count(y); i++) {
        float wanted = f(g, y + 1, i / columns / rows, i / columns % rows, i % columns);
        assert_memory_equal((float *)y->data + i, &wanted, sizeof wanted);
    }
    tensors_free(run->outputs, run->count);
}

static float convolved(struct geometry g, const lks_tensor *in, int m, int row, int column)
{
    float sum = 0;
    for (int i = 0; i < g.kernel; i++)
        for (int j = 0; j < g.kernel; j++)
            for (int c = 0; c < INPUTS; c++)
                sum = fmaf(at(&in[1], m, c, i, j),
                           at(&in[0], 0, m / OUTPUTS * INPUTS + c,
                              row * g.stride + i * g.dilation - g.before,
                              column * g.stride + j * g.dilation - g.after),
                           sum);
    return sum + ((float *)in[2].data)[m];
}

static float transposed(struct geometry g, const lks_tensor *in, int m, int row, int column)
{
    float sum = 0;
    for (int i = 0; i < g.kernel; i++)
        for (int j = 0; j < g.kernel; j++) {
            int down = row + g.before - i * g.dilation, across = column + g.after - j * g.dilation;
            bool lands = down % g.stride == 0 && across % g.stride == 0;
            for (int c = m / OUTPUTS * INPUTS; lands && c < (m / OUTPUTS + 1) * INPUTS; c++)
                sum = fmaf(at(&in[1], c, m % OUTPUTS, i, j),
                           at(&in[0], 0, c, down / g.stride, across / g.stride), sum);
        }
    return sum + ((float *)in[2].data)[m];
}

static struct script_run run_convolution(struct geometry g, const char *op, int first, int second)
{
    char start[256];
    snprintf(start, sizeof start,
             "x = f32[1,%d,%d,%d]; w = f32[%d,%d,%d,%d]; b = f32[%d]; y = %s(x, w, b, group=%d",
             GROUPS * INPUTS, HEIGHT, WIDTH, GROUPS * first, second, g.kernel, g.kernel,
             GROUPS * OUTPUTS, op, GROUPS);
    return run_with(g, start, "); return y, x, w, b");
}

static void conv_is_one_chain_by_row_column_and_channel(void **)
{
    for (int i = 0; i < GEOMETRIES; i++) {
        struct geometry g = geometry_at(i);
        struct script_run run = run_convolution(g, "Conv", OUTPUTS, INPUTS);
        int more = g.before + g.after - reach(g);
        expect_formula(g, &run, (HEIGHT + more) / g.stride + 1, (WIDTH + more) / g.stride + 1,
                       convolved);
    }
}

static void conv_transpose_is_one_chain_in_the_same_order(void **)
{
    for (int i = 0; i < GEOMETRIES; i++) {
        struct geometry g = geometry_at(i);
        struct script_run run = run_convolution(g, "ConvTranspose", INPUTS, OUTPUTS);
        int more = reach(g) - g.before - g.after;
        expect_formula(g, &run, (HEIGHT - 1) * g.stride + more, (WIDTH - 1) * g.stride + more,
                       transposed);
    }
}

/* The inputs are whole and positive, so sums are exact and 0 means outside. */
static float averaged(struct geometry g, const lks_tensor *in, int m, int row, int column)
{
    float sum = 0, count = 0;
    for (int i = 0; i < g.kernel; i++)
        for (int j = 0; j < g.kernel; j++) {
            float x = at(in, 0, m, row * g.stride + i * g.dilation - g.before,
                         column * g.stride + j * g.dilation - g.after);
            sum += x;
            count += x > 0;
        }
    return sum / count;
}

/* With ceil_mode, a last window that would start beyond the input is dropped. */
static int windows_rounded_up(struct geometry g, int size, int before)
{
    int count = (size + g.before + g.after - reach(g) + g.stride - 1) / g.stride + 1;
    return count - ((count - 1) * g.stride >= size + before);
}

static void an_average_counts_the_taps_on_the_input(void **)
{
    for (int i = 0; i < GEOMETRIES; i++) {
        struct geometry g = geometry_at(i);
        if (g.before >= g.kernel || g.after >= g.kernel)
            continue;
        struct script_run run = run_with(
            g, "x = Add(f32[1,2,6,7]~ramp, 1.0); y = AveragePool(x, ceil_mode=1", "); return y, x");
        expect_formula(g, &run, windows_rounded_up(g, HEIGHT, g.before),
                       windows_rounded_up(g, WIDTH, g.after), averaged);
    }
}

static void auto_pad_puts_the_odd_pad_at_the_named_end(void **)
{
    expect_outputs("Conv(" FIVE ", f32[1,1,2]{10,1}, auto_pad=SAME_UPPER)",
                   "f32[1,1,5]{12,23,34,45,50}");
    expect_outputs("Conv(" FIVE ", f32[1,1,2]{10,1}, auto_pad=SAME_LOWER)",
                   "f32[1,1,5]{1,12,23,34,45}");
    expect_outputs("Conv(" FIVE
                   ", f32[1,1,2]{10,1}, auto_pad=SAME_UPPER, dilations=[3], strides=[2])",
                   "f32[1,1,3]{3,25,40}");
    expect_outputs("MaxPool(Neg(" FIVE "), kernel_shape=[2], auto_pad=SAME_LOWER, strides=[2])",
                   "f32[1,1,3]{-1,-2,-4}");
}

#define SPREAD "ConvTranspose(f32[1,1,2]{1,10}, f32[1,1,3]{1,2,3}, strides=[2]"

static void conv_transpose_crops_and_extends_its_full_result(void **)
{
    expect_outputs(SPREAD ")", "f32[1,1,5]{1,2,13,20,30}");
    expect_outputs(SPREAD ", output_padding=[1], pads=[1,0])", "f32[1,1,5]{2,13,20,30,0}");
    expect_outputs(SPREAD ", auto_pad=SAME_UPPER)", "f32[1,1,4]{1,2,13,20}");
    expect_outputs(SPREAD ", auto_pad=SAME_LOWER)", "f32[1,1,4]{2,13,20,30}");
    expect_outputs(SPREAD ", output_shape=[4])", "f32[1,1,4]{2,13,20,30}");
    expect_outputs(SPREAD ", output_shape=[6])", "f32[1,1,6]{1,2,13,20,30,0}");
}

static void padding_is_multiplied_but_gaps_are_not(void **)
{
    expect_outputs("Conv(f32[1,1,2]{1,2}, f32[1,1,2]{inf,1}, pads=[1,0])", "f32[1,1,2]{nan,inf}");
    expect_outputs("ConvTranspose(f32[1,1,2]{1,2}, f32[1,1,2]{inf,1}, strides=[3])",
                   "f32[1,1,5]{inf,1,0,inf,2}");
}

static void a_causal_convolution_continues_from_its_state(void **)
{
    expect_outputs("y, s = CausalConvWithState(f32[1,1,2]{3,4}, f32[1,1,3]{100,10,1}, [0.5], "
                   "f32[1,1,2]{1,2})",
                   "f32[1,1,2]{123.5,234.5}, f32[1,1,2]{3,4}");
    expect_outputs("y, s = CausalConvWithState(f32[1,1,1]{3}, f32[1,1,3]{100,10,1})",
                   "f32[1,1,1]{3}, f32[1,1,2]{0,3}");
    expect_outputs("opset 29; y, s = CausalConvWithState(f32[1,1,3]{3,4,5}, f32[1,1,2]{10,1}, _, "
                   "f32[1,1,2]{1,2}, dilation=2)",
                   "f32[1,1,3]{13,24,35}, f32[1,1,2]{4,5}");
    expect_refusal("opset 29; CausalConvWithState(f32[1,1,1], f32[1,1,2], dilation=0)", LKS_INVALID,
                   "dilation");
    expect_near("CausalConvWithState(f32[1,1,1]{1}, f32[1,1,1]{1}, activation=silu)",
                "f32[1,1,1]{0.7310586}");
}

static void padding_counts_in_an_average_but_overhang_does_not(void **)
{
    expect_outputs(
        "AveragePool(f32[1,1,5]{3,6,9,12,15}, kernel_shape=[3], strides=[2], pads=[1,0], "
        "ceil_mode=1, count_include_pad=1)",
        "f32[1,1,3]{3,9,13.5}");
}

static void max_pool_passes_nan_on_and_gives_positions(void **)
{
    expect_outputs("MaxPool(f32[1,1,5]{nan,1,-0.0,0,-0.0}, kernel_shape=[2])",
                   "f32[1,1,4]{nan,1,0,0}");
    expect_outputs("y, i = MaxPool(f32[1,2,1,2]{7,7,1,2}, kernel_shape=[1,2])",
                   "f32[1,2,1,1]{7,2}, i64[1,2,1,1]{0,3}");
    expect_outputs("y, i = MaxPool(f32[1,1,2,3]{0,0,9,0,0,0}, kernel_shape=[2,3], storage_order=1)",
                   "f32[1,1,1,1]{9}, i64[1,1,1,1]{4}");
    expect_outputs("MaxPool(i8[1,1,2]{-128,-5}, kernel_shape=[2], pads=[1,1])",
                   "i8[1,1,3]{-128,-5,-5}");
}

static void lp_pool_takes_the_norm_of_each_window(void **)
{
    expect_outputs("LpPool(f32[1,1,3]{-3,4,0}, kernel_shape=[2], pads=[1,0])", "f32[1,1,3]{3,5,4}");
    expect_outputs("LpPool(f32[1,1,3]{-3,4,0}, kernel_shape=[2], p=1)", "f32[1,1,2]{7,4}");
    expect_near("LpPool(f32[1,1,3]{3,-4,5}, kernel_shape=[3], p=3)", "f32[1,1,1]{6}");
}

static void unpooling_places_and_columns_add(void **)
{
    expect_outputs("MaxUnpool(f32[1,1,2]{5,6}, i64[1,1,2]{1,2}, kernel_shape=[2], strides=[2])",
                   "f32[1,1,4]{0,5,6,0}");
    expect_outputs("Col2Im(f32[1,2,3]{1,2,3,10,20,30}, [4], [2])", "f32[1,1,4]{1,12,23,30}");
}

static void shapes_that_disagree_are_refused(void **)
{
    expect_refusal("Conv(f32[1,3,4,4], f32[2,2,1,1])", LKS_INVALID, "channels");
    expect_refusal("Conv(f32[1,1,4], f32[1,1,2], strides=[0])", LKS_INVALID, "strides");
    expect_refusal("MaxPool(f32[1,1,4], kernel_shape=[2], auto_pad=SAME)", LKS_INVALID, "auto_pad");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conv_is_one_chain_by_row_column_and_channel),
        cmocka_unit_test(conv_transpose_is_one_chain_in_the_same_order),
        cmocka_unit_test(an_average_counts_the_taps_on_the_input),
        cmocka_unit_test(auto_pad_puts_the_odd_pad_at_the_named_end),
        cmocka_unit_test(conv_transpose_crops_and_extends_its_full_result),
        cmocka_unit_test(padding_is_multiplied_but_gaps_are_not),
        cmocka_unit_test(a_causal_convolution_continues_from_its_state),
        cmocka_unit_test(padding_counts_in_an_average_but_overhang_does_not),
        cmocka_unit_test(max_pool_passes_nan_on_and_gives_positions),
        cmocka_unit_test(lp_pool_takes_the_norm_of_each_window),
        cmocka_unit_test(unpooling_places_and_columns_add),
        cmocka_unit_test(shapes_that_disagree_are_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
